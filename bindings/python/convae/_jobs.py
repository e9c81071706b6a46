"""The ready-made jobs, each of which designs a network and a recipe for the data.

A job's `train` makes a model, and the model's `fit` trains it further.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Self, Unpack, overload

import numpy as np
from numpy.typing import NDArray

from ._arrays import Floats, Labels, tensor_on
from ._context import Context
from ._dataset import Data, Dataset, as_dataset, as_images, is_array
from ._errors import ArgumentError, StateError
from ._library import CData, Handle, Path, Texts, ffi, lib, record_of, text_of
from ._network import Evaluation, Network
from ._options import (
    DesignOptions,
    GrammarOptions,
    Options,
    PageOptions,
    Split,
    Training,
    TrainOptions,
)
from ._progress import Progress


def _images(
    data: Data,
    labels: Labels | Path | None,
    targets: "Data | None",
    **options: Any,  # noqa: ANN401
) -> Dataset:
    if is_array(data):
        array = np.asarray(data)
        if array.ndim == 2 and options["split"] == "train":
            raise ArgumentError(
                f"the array's shape is {array.shape}, but a job learns from images: reshape its "
                "rows to N, C, H, W, or give a single image in a list"
            )
        data = as_images(array)
    if targets is not None and is_array(targets):
        targets = as_images(targets)  # type: ignore[arg-type]
    return as_dataset(data, labels, targets, **options)


class _Job(Network):
    """What the jobs share. A job's C functions and struct are named after it."""

    @classmethod
    def _function(cls, verb: str) -> Callable[..., int]:
        function: Callable[..., int] = getattr(lib, f"convae_{cls._job}_{verb}")
        return function

    @classmethod
    def _design(cls, fields: Mapping[str, object]) -> Options:
        return Options(f"{cls._job}_options", DesignOptions, fields)

    @classmethod
    def _train(cls, data: Dataset, options: TrainOptions, **fields: object) -> Self:
        design, training, handle = (
            cls._design(fields),
            Training(data._charge(options)),
            Handle("network"),
        )
        try:
            handle.make(
                cls._function("train"), data._handle.pointer, design.pointer, training.pointer
            )
        except BaseException as error:
            if handle.pointer:
                error.model = cls._adopt(handle, data.context)  # type: ignore[attr-defined]
                error.add_note(f"The {cls._job} as it stands is this exception's `model`.")
            raise
        if not handle.pointer:
            raise StateError(f"training was stopped before there was a {cls._job}")
        return cls._adopt(handle, data.context)

    def _fit(self, data: Dataset, options: TrainOptions, *designs: Options) -> list[Progress]:
        training = Training(data._charge(options))
        pointers = self._handle.pointer, data._handle.pointer, *(each.pointer for each in designs)
        return training.run(self._guard, self._function("fit"), *pointers, training.pointer)


class _AnySizeJob(_Job):
    """A job that takes images at their own size, whatever its network's input."""

    def _images(
        self,
        data: Data,
        labels: Labels | Path | None = None,
        targets: "Data | None" = None,
        *,
        split: Split = "test",
    ) -> Dataset:
        return _images(data, labels, targets, split=split, context=self.context)

    def write_report(
        self,
        path: Path,
        data: Data,
        labels: Labels | Path | None = None,
        **options: Unpack[PageOptions],
    ) -> None:
        self._write_page(path, self._images(data, labels), options)

    def _evaluate(self, data: Dataset, *others: object) -> CData:
        return self._measure(f"{self._job}_evaluation", self._function("evaluate"), data, *others)


class Classifier(_Job, job="classifier"):
    """Classifies your own images, from few labels or many. It learns from unlabelled ones too."""

    @classmethod
    def train(
        cls,
        data: Data,
        labels: Labels | Path | None = None,
        *,
        maps: int | None = None,
        side: int | None = None,
        mirror: bool | None = None,
        stack: bool | None = None,
        guesses: bool | None = None,
        context: Context | None = None,
        **options: Unpack[TrainOptions],
    ) -> Self:
        """Designs a classifier and trains it. Image files are shrunk to about `side` pixels."""
        # Until there is a network. Images up to three times its sides are then read only once.
        images = _images(
            data, labels, None, split="train", context=context, least_side=3 * (side or 32)
        )
        return cls._train(
            images, options, maps=maps, side=side, mirror=mirror, stack=stack, guesses=guesses
        )

    def fit(  # type: ignore[override]
        self,
        data: Data,
        labels: Labels | Path | None = None,
        *,
        mirror: bool | None = None,
        guesses: bool | None = None,
        **options: Unpack[TrainOptions],
    ) -> list[Progress]:
        """Trains it further, on the classes that it has."""
        images = self._dataset(data, labels, split="train")
        return self._fit(images, options, self._design({"mirror": mirror, "guesses": guesses}))


@dataclass(frozen=True)
class DenoiserEvaluation(Evaluation):
    psnr: float
    noisy_psnr: float


class Denoiser(_AnySizeJob, job="denoiser"):
    """Cleans noisy images of any size, grey or colour."""

    @classmethod
    def train(
        cls,
        data: Data,
        *,
        noise: float | None = None,
        targets: "Data | None" = None,
        maps: int | None = None,
        context: Context | None = None,
        **options: Unpack[TrainOptions],
    ) -> Self:
        """Learns from clean images and Gaussian `noise` (0 to 255), or noisy ones and `targets`."""
        images = _images(data, None, targets, split="train", context=context)
        return cls._train(images, options, maps=maps, noise=noise)

    def fit(  # type: ignore[override]
        self,
        data: Data,
        *,
        noise: float | None = None,
        targets: "Data | None" = None,
        **options: Unpack[TrainOptions],
    ) -> list[Progress]:
        """Trains it further."""
        images = self._images(data, None, targets, split="train")
        return self._fit(images, options, self._design({"noise": noise}))

    @overload
    def clean(self, data: NDArray[Any]) -> Floats: ...
    @overload
    def clean(self, data: Data) -> Floats | list[Floats]: ...
    def clean(self, data: Data) -> Floats | list[Floats]:
        """The images, on a scale of 0 to 1: in an array's own shape, or else a list of C, H, W."""
        images = self._images(data)
        cleaned = [np.empty(images.shape(i), np.float32) for i in range(len(images))]
        for index, image in enumerate(cleaned):
            tensor = tensor_on(image[None], images.shape(index), self.context._handle)
            self._read(lib.convae_denoiser_clean, images._handle.pointer, index, tensor.pointer)
        return np.stack(cleaned).reshape(np.shape(data)) if is_array(data) else cleaned  # type: ignore[arg-type]

    def evaluate(  # type: ignore[override]
        self,
        data: Data,
        *,
        noise: float | None = None,
        targets: "Data | None" = None,
        seed: int = 0,
    ) -> DenoiserEvaluation:
        """The mean PSNR after and before, against `targets` or under `noise` that it adds."""
        design = self._design({"noise": noise, "seed": seed})
        result = self._evaluate(self._images(data, None, targets), design.pointer)
        return record_of(result, DenoiserEvaluation, error_percent=math.nan)


@dataclass(frozen=True, eq=False)
class Inspection:
    """For each image, its score and whether that is above the threshold."""

    scores: NDArray[np.float64]
    anomalous: NDArray[np.bool_]
    threshold: float
    heat: list[Floats]
    """If they were asked for, maps of the images' own rows and columns."""


@dataclass(frozen=True)
class InspectorEvaluation(Evaluation):
    good: int
    auroc: float
    false_alarm_percent: float
    detected_percent: float


class Inspector(_AnySizeJob, job="inspector"):
    """Finds defects in images, having seen only good ones."""

    @classmethod
    def train(
        cls,
        data: Data,
        labels: Labels | Path | None = None,
        *,
        false_alarms: float | None = None,
        maps: int | None = None,
        side: int | None = None,
        context: Context | None = None,
        **options: Unpack[TrainOptions],
    ) -> Self:
        """Learns from the images of the class "good", or from all if they have no classes."""
        images = _images(data, labels, None, split="train", context=context)
        return cls._train(images, options, false_alarms=false_alarms, maps=maps, side=side)

    def fit(  # type: ignore[override]
        self,
        data: Data,
        labels: Labels | Path | None = None,
        *,
        false_alarms: float | None = None,
        **options: Unpack[TrainOptions],
    ) -> list[Progress]:
        """Trains it further, and sets its threshold anew."""
        images = self._images(data, labels, split="train")
        return self._fit(images, options, self._design({"false_alarms": false_alarms}))

    def inspect(self, data: Data, *, heat: bool = False) -> Inspection:
        """Scores the images. Higher is worse."""
        images = self._images(data)
        verdicts, maps = [], []
        for index in range(len(images)):
            tensor = None
            if heat:
                _, rows, columns = images.shape(index)
                maps.append(np.empty((rows, columns), np.float32))
                tensor = tensor_on(maps[-1][None], (1, rows, columns), self.context._handle)
            pointer = tensor.pointer if tensor else ffi.NULL
            verdicts.append(
                self._measure("inspection", self._function("inspect"), images, index, pointer)
            )
        scores = np.array([verdict.score for verdict in verdicts])
        anomalous = np.array([verdict.anomalous for verdict in verdicts], bool)
        return Inspection(scores, anomalous, verdicts[0].threshold, maps)

    def evaluate(  # type: ignore[override]
        self, data: Data, labels: Labels | Path | None = None
    ) -> InspectorEvaluation:
        """Compares scores with classes, taking "good" as normal."""
        result = self._evaluate(self._images(data, labels))
        return record_of(result, InspectorEvaluation, error_percent=math.nan)


@dataclass(frozen=True, eq=False)
class Readings:
    texts: list[str]
    confidences: NDArray[np.float64]


@dataclass(frozen=True)
class ReaderEvaluation(Evaluation):
    character_error_percent: float


class _Grammar(Options):
    def __init__(self, length: int | tuple[int, int] | None, allowed: Iterable[str] | None) -> None:
        shortest, longest = length if isinstance(length, tuple | list) else (length, length)
        super().__init__("grammar", GrammarOptions, {"shortest": shortest, "longest": longest})
        if allowed is not None:
            self._allowed = Texts(allowed)
            if not self._allowed:
                raise ArgumentError("the list of allowed texts is empty")
            self.pointer.allowed = self._allowed.pointer
            self.pointer.allowed_count = len(self._allowed)


class Reader(_AnySizeJob, job="reader"):
    """Reads images of strings, each one line of any size."""

    @classmethod
    def train(
        cls,
        data: Data,
        labels: Labels | Path | None = None,
        *,
        maps: int | None = None,
        context: Context | None = None,
        **options: Unpack[TrainOptions],
    ) -> Self:
        """Learns from images and their texts, which may be a CSV file of names and texts."""
        return cls._train(
            _images(data, labels, None, split="train", context=context), options, maps=maps
        )

    def fit(  # type: ignore[override]
        self, data: Data, labels: Labels | Path | None = None, **options: Unpack[TrainOptions]
    ) -> list[Progress]:
        """Trains it further. The texts must keep to its alphabet."""
        return self._fit(self._images(data, labels, split="train"), options)

    def read(
        self,
        data: Data,
        *,
        length: int | tuple[int, int] | None = None,
        allowed: Iterable[str] | None = None,
    ) -> Readings:
        """The best text for each image, of that `length` or range of them, or among `allowed`."""
        images, grammar = self._images(data), _Grammar(length, allowed)
        with self._guard.reading():
            readings = Handle("readings").make(
                lib.convae_reader_read,
                self._handle.pointer,
                images._handle.pointer,
                grammar.pointer,
            )
        each = range(len(images))
        return Readings(
            [str(text_of(lib.convae_readings_text(readings.pointer, i))) for i in each],
            np.array([lib.convae_readings_confidence(readings.pointer, i) for i in each]),
        )

    def evaluate(  # type: ignore[override]
        self,
        data: Data,
        labels: Labels | Path | None = None,
        *,
        length: int | tuple[int, int] | None = None,
        allowed: Iterable[str] | None = None,
    ) -> ReaderEvaluation:
        """Reads the images that have a text, and counts the wrong strings and characters."""
        grammar = _Grammar(length, allowed)
        result = self._evaluate(self._images(data, labels), grammar.pointer)
        return record_of(result, ReaderEvaluation)
