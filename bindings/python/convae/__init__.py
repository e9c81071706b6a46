"""Train and run convolutional networks and auto-encoders on the CPU.

    outputs = convae.load("model.safetensors").predict(images)

The scikit-learn estimators are in `convae.sklearn`.
"""

from ._context import Context, ContextInfo
from ._dataset import Dataset
from ._errors import (
    ArgumentError,
    DivergedError,
    Error,
    FileError,
    FormatError,
    LimitError,
    OutOfMemoryError,
    StateError,
)
from ._jobs import (
    Classifier,
    Denoiser,
    DenoiserEvaluation,
    Inspection,
    Inspector,
    InspectorEvaluation,
    Reader,
    ReaderEvaluation,
    Readings,
)
from ._library import lib as _lib
from ._library import text_of as _text_of
from ._network import Classification, Evaluation, Layer, Network
from ._options import TrainOptions
from ._progress import Progress
from ._stack import Stack, Stage
from ._trainer import Trainer

__version__ = str(_text_of(_lib.convae_version()))

load = Network.load
import_onnx = Network.import_onnx

__all__ = [
    "ArgumentError",
    "Classification",
    "Classifier",
    "Context",
    "ContextInfo",
    "Dataset",
    "Denoiser",
    "DenoiserEvaluation",
    "DivergedError",
    "Error",
    "Evaluation",
    "FileError",
    "FormatError",
    "Inspection",
    "Inspector",
    "InspectorEvaluation",
    "Layer",
    "LimitError",
    "Network",
    "OutOfMemoryError",
    "Progress",
    "Reader",
    "ReaderEvaluation",
    "Readings",
    "Stack",
    "Stage",
    "StateError",
    "TrainOptions",
    "Trainer",
    "import_onnx",
    "load",
]
