"""Networks: making, running and training them."""

import math
import os
import pathlib
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence, Sized
from dataclasses import dataclass
from typing import Any, ClassVar, Self, Unpack

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import (
    C_TYPES,
    Array,
    Floats,
    Labels,
    Shape,
    as_floats,
    as_labels,
    as_samples,
    as_targets,
    c_array,
    shape_of,
    tensor_on,
)
from ._context import Context, shared_context
from ._dataset import Data, Dataset, as_dataset, is_array, is_path, stack_items
from ._errors import ArgumentError
from ._guard import Guard
from ._library import (
    CData,
    Handle,
    Path,
    Texts,
    ask,
    c_path,
    c_text,
    check,
    ffi,
    lib,
    record_of,
    text_of,
)
from ._options import Loss, Options, PageOptions, Split, TrainOptions, enum_value
from ._progress import Progress
from ._trainer import Trainer

_PRODUCTS_PER_PART = 2 * 10**10
_VALUES_PER_PART = 2**24


@dataclass(frozen=True, slots=True)
class Layer:
    name: str
    kind: str
    text: str
    output_shape: tuple[int, ...]
    parameters: int
    connections: int
    frozen: bool


@dataclass(frozen=True)
class Evaluation:
    samples: int
    loss: float
    error_percent: float
    """NaN unless answers can be right or wrong."""


@dataclass(frozen=True, eq=False)
class Classification:
    """For each sample, its best class's number and name, and that class's probability."""

    classes: NDArray[np.int32]
    names: NDArray[np.str_]
    confidences: Floats
    gaps: Floats
    """Between the two best outputs. Reject the samples whose gap is small."""


class _Output:
    """What asking for a layer's output takes, worked out once: a sample takes microseconds."""

    def __init__(self, network: "Network", layer: str | None, shape: Shape, rank: int) -> None:
        self.name = c_text(layer)
        self.shape = shape
        self.axes: tuple[int, ...] = (math.prod(shape[: 4 - rank]), *shape[4 - rank :])
        handles = network.context._handle.pointer, network._handle.pointer
        self.request = ffi.new(
            "convae_python_request *", (*handles, self.name, network._input, shape)
        )

    def predict(self, samples: Array) -> Floats:
        outputs = np.empty((count := len(samples), *self.axes), np.float32)
        if count:
            inputs, results = ffi.from_buffer(samples), ffi.from_buffer(outputs)
            check(
                lib.convae_python_predict(
                    self.request, count, C_TYPES[samples.dtype], inputs, results
                )
            )
        return outputs


def _part_size(connections: int, input_shape: Shape) -> int:
    """How many samples to run in one call, after which Ctrl-C is heard."""
    size = max(
        min(_PRODUCTS_PER_PART // max(connections, 1), _VALUES_PER_PART // math.prod(input_shape)),
        1,
    )
    return 1 << (size.bit_length() - 1)  # So that it holds whole batches.


def _are_texts(labels: Labels | Path | None, samples: int) -> bool:
    return not (labels is None or is_path(labels)) and isinstance(as_labels(labels, samples), list)


class Network:
    """Layers, their weights, their preprocessing and the names of their classes.

    `source` is the text of a description, a built-in name such as "lenet5", or the path of a
    description or a model. `seed` draws the weights of all but a model.

    Threads may share a network. Any number run it at once, and wait while one changes it.
    """

    _job: ClassVar[str | None] = None
    _kinds: ClassVar[dict[str | None, type["Network"]]] = {}

    def __new__(cls, source: Path, *, seed: int = 0, context: Context | None = None) -> Self:
        if isinstance(source, str) and len(source.split()) > 1 and not os.access(source, os.F_OK):
            return cls._make(context, lib.convae_network_parse, c_text(source), seed)
        return cls._make(context, lib.convae_network_open, c_path(source), seed)

    def __init_subclass__(cls, job: str | None = None) -> None:
        if job:
            cls._job = job
            cls._kinds[job] = cls

    @classmethod
    def load(cls, path: Path, *, context: Context | None = None) -> Self:
        """Reads a model. One that a job made comes as that job's class."""
        return cls._make(context, lib.convae_network_load, c_path(path))

    @classmethod
    def import_onnx(cls, path: Path, *, context: Context | None = None) -> Self:
        """A network that computes what an ONNX file's graph does, and can train further."""
        return cls._make(context, lib.convae_network_import_onnx, c_path(path))

    @classmethod
    def _make(cls, context: Context | None, function: Callable[..., int], *given: object) -> Self:
        context = context or shared_context()
        handle = Handle("network").make(function, context._handle.pointer, *given)
        return cls._adopt(handle, context)

    @classmethod
    def _adopt(cls, handle: Handle, context: Context) -> Self:
        info = ask("network_info", lib.convae_network_get_info, handle.pointer)
        kind = cls._kinds.get(text_of(info.job), Network)
        if cls._job not in (None, kind._job):
            raise ArgumentError(f"the model is no {cls._job}, but a {kind._job or 'plain network'}")
        network = object.__new__(kind if issubclass(kind, cls) else cls)
        network._set_up(handle, context, info)
        return network

    def _set_up(self, handle: Handle, context: Context, info: CData) -> None:
        self.context = context
        self._handle = handle
        self._guard = Guard()
        self._info = info
        self._description = str(text_of(info.description))
        self._input = shape_of(info.input)
        self._channels_last = bool(info.channels_last)
        first, second, third = self._input
        self._image = (third, first, second) if self._channels_last else self._input
        self._part = _part_size(info.connections, self._input)
        self._outputs = {"input": _Output(self, "input", self._input, info.input_rank)}
        for layer in self._each("layer", info.layers):
            name = str(text_of(layer.name))
            self._outputs[name] = _Output(self, name, shape_of(layer.output), layer.rank)
        self._last = _Output(self, None, shape_of(info.output), info.output_rank)
        self._array_shapes = {
            str(text_of(array.name)): tuple(array.dimensions)[: array.rank]
            for array in self._each("array", info.arrays)
        }

    def _each(self, noun: str, count: int) -> list[CData]:
        function = getattr(lib, f"convae_network_get_{noun}_info")
        return [ask(f"{noun}_info", function, self._handle.pointer, i) for i in range(count)]

    def _read(self, function: Callable[..., int], *arguments: object) -> None:
        with self._guard.reading():
            check(function(self._handle.pointer, *arguments))

    def _write(self, function: Callable[..., int], *arguments: object) -> None:
        self._guard.write(lambda: check(function(self._handle.pointer, *arguments)))

    def _derive(self, function: Callable[..., int], *arguments: object) -> Handle:
        with self._guard.reading():
            return Handle("network").make(function, self._handle.pointer, *arguments)

    def _takes_images(self) -> bool:
        channels, rows, columns = self._image
        return self._info.input_rank == 3 and channels in (1, 3) and min(rows, columns) > 1

    def _from_list(self, items: Sequence[Any]) -> tuple[Data, bool]:
        """An array, unless the items are images to resize; and whether their channels are last."""
        if not items or is_path(items[0]) or isinstance(items[0], list | tuple):
            return items, False
        shape = np.shape(items[0])
        channels_last = self._channels_last and shape[2:] == self._input[2:]
        if self._takes_images() or (len(shape) < 2 and is_array(items)):
            return items, channels_last
        return stack_items(items, self._input, self.context), False

    def _dataset(
        self,
        data: Data,
        labels: Labels | Path | None = None,
        targets: "Data | None" = None,
        *,
        split: Split = "test",
    ) -> Dataset:
        """Whatever a call was given, as a data set that fits the input."""
        channels_last = False
        if isinstance(data, list | tuple):
            data, channels_last = self._from_list(data)
        if is_array(data, channels_last):
            data = as_samples(data, self._input)  # type: ignore[arg-type]
            if data.shape[1:] != self._input:
                # The library centres a few small shapes, and says what is wrong with the others.
                self.predict(Dataset(data[:1], context=self.context), "input")
            # Texts make images of the samples, and images have their channels first.
            channels_last = self._channels_last and _are_texts(labels, len(data))
        gives_images = min(self._info.input_rank, self._info.output_rank) == 3
        if targets is not None and is_array(targets):
            targets = as_targets(targets, self._last.shape)  # type: ignore[arg-type]
        elif isinstance(targets, list | tuple) and not (gives_images or is_path(targets[0])):
            targets = stack_items(targets, self._last.shape, self.context)
        dataset = as_dataset(
            data, labels, targets, split=split, network=self, channels_last=channels_last
        )
        if self._channels_last and dataset._is_transposed and dataset._array is not None:
            dataset = dataset._recipe(channels_last=False)
        dataset._check_fit(self._image)
        return dataset

    # What it is

    @property
    def description(self) -> str:
        return self._description

    @property
    def input_shape(self) -> Shape:
        """One sample's channels, rows and columns; in a model from Keras, with channels last."""
        return self._input

    @property
    def output_shape(self) -> tuple[int, ...]:
        """The shape of what `predict` gives for one sample."""
        return self._last.axes

    @property
    def classes(self) -> int:
        """How many classes it tells apart, or 0 if it is no classifier."""
        return int(self._info.classes)

    @property
    def parameters(self) -> int:
        return int(self._info.parameters)

    @property
    def layers(self) -> list[Layer]:
        with self._guard.reading():
            return [
                record_of(layer, Layer, output_shape=self._output(text_of(layer.name)).axes)
                for layer in self._each("layer", self._info.layers)
            ]

    def __repr__(self) -> str:
        shapes = ("x".join(map(str, shape)) for shape in (self._input, self.output_shape))
        return (
            f"<convae.{type(self).__name__}: {' to '.join(shapes)}, {self.parameters:,} parameters>"
        )

    # What it holds

    def weights(self) -> dict[str, Floats]:
        """Copies of the arrays, named and laid out as in PyTorch's state_dict."""
        with self._guard.reading():
            return self._copy_out(lib.convae_network_get_array, self._handle, self._array_shapes)

    def set_weights(self, arrays: Mapping[str, ArrayLike]) -> None:
        """Copies in some or all of the arrays. If one is refused, none changes."""
        self._copy_in(lib.convae_network_set_array, self._handle, arrays)

    def _copy_out(
        self, function: Callable[..., int], handle: Handle, names: Iterable[str]
    ) -> dict[str, Floats]:
        arrays = {name: np.empty(self._array_shapes[name], np.float32) for name in names}
        for name, array in arrays.items():
            check(function(handle.pointer, c_text(name), c_array(array), array.size))
        return arrays

    def _copy_in(
        self, function: Callable[..., int], handle: Handle, given: Mapping[str, ArrayLike]
    ) -> None:
        arrays = {
            name: as_floats(values)
            for name, values in given.items()
            if not name.endswith(".num_batches_tracked")
        }
        for name, array in arrays.items():
            if name not in self._array_shapes:
                known = ", ".join(self._array_shapes)
                raise ArgumentError(f"the network has no array {name!r}, only {known}")
            if array.shape != (shape := self._array_shapes[name]):
                raise ArgumentError(f"array {name} has the shape {shape}, not {array.shape}")
            if not np.isfinite(array).all():
                raise ArgumentError(f"the values for array {name} hold NaN or infinity")

        def copy_all() -> None:
            for name, array in arrays.items():
                check(function(handle.pointer, c_text(name), c_array(array), array.size))

        self._guard.write(copy_all)

    def freeze(self, *layers: str, frozen: bool = True) -> None:
        """Keeps training from changing the named layers, or lets it again."""
        for name in layers:
            self._output(name)
        for name in layers:
            self._write(lib.convae_network_freeze, c_text(name), frozen)

    @property
    def preprocessing(self) -> tuple[Floats, Floats]:
        """Each channel's scale and offset: inputs become `value * scale + offset`."""
        scales, offsets = np.empty((2, self._input[0]), np.float32)
        function = lib.convae_network_get_preprocessing
        self._read(function, c_array(scales), c_array(offsets), len(scales))
        return scales, offsets

    @preprocessing.setter
    def preprocessing(self, pair: tuple[ArrayLike, ArrayLike]) -> None:
        channels = self._input[0]
        scales, offsets = (c_array(as_floats(np.broadcast_to(each, channels))) for each in pair)
        self._write(lib.convae_network_set_preprocessing, scales, offsets, channels)

    @property
    def class_names(self) -> list[str] | None:
        with self._guard.reading():
            return self._class_names()

    @class_names.setter
    def class_names(self, names: Iterable[str]) -> None:
        texts = Texts(names)
        self._write(lib.convae_network_set_class_names, texts.pointer, len(texts))

    def _class_names(self) -> list[str] | None:
        pointer = self._handle.pointer
        names = [text_of(lib.convae_network_class_name(pointer, i)) for i in range(self.classes)]
        return [name or "" for name in names] if any(names) else None

    # Running it

    def _output(self, layer: str | None) -> _Output:
        if layer is None:
            return self._last
        if layer not in self._outputs:
            known = ", ".join(map(repr, self._outputs))
            raise ArgumentError(f"the network has no layer {layer!r}, only {known}")
        return self._outputs[layer]

    def predict(self, data: Data, layer: str | None = None) -> Floats:
        """The outputs of the last or the named layer: N, C, H, W, or N, C if they are vectors."""
        output = self._last if layer is None else self._output(layer)
        if type(data) is np.ndarray or (not isinstance(data, list | tuple) and is_array(data)):
            data = array = as_samples(data, self._input)  # type: ignore[arg-type]
            if len(array) <= self._part and array.shape[1:] == self._input:
                with self._guard.reading():
                    return output.predict(array)
        dataset = self._dataset(data)
        outputs = np.empty((len(dataset), *output.axes), np.float32)
        with self._guard.reading():
            for place, part in dataset._parts(self):
                tensor = tensor_on(outputs[place], output.shape, self.context._handle)
                handles = self._handle.pointer, part._handle.pointer
                check(lib.convae_network_predict_dataset(*handles, output.name, tensor.pointer))
        return outputs

    def _room_for(self, samples: Sized, layer: str | None) -> tuple[Floats, Handle]:
        """An array for a layer's outputs, and a tensor on it."""
        output = self._output(layer)
        outputs = np.empty((len(samples), *output.axes), np.float32)
        return outputs, tensor_on(outputs, output.shape, self.context._handle)

    def classify(self, data: Data) -> Classification:
        """Each sample's best class. Classes that have no names are named by their numbers."""
        dataset = self._dataset(data)
        classes = np.empty(len(dataset), np.int32)
        confidences, gaps = np.empty((2, len(dataset)), np.float32)
        with self._guard.reading():
            for place, part in dataset._parts(self):
                best = c_array(classes[place], "int32_t[]")
                results = best, c_array(confidences[place]), c_array(gaps[place])
                handles = self._handle.pointer, part._handle.pointer
                check(lib.convae_network_classify_dataset(*handles, *results))
            names = self._class_names()
        if names is None:
            return Classification(classes, classes.astype(np.str_), confidences, gaps)
        texts = np.array([name or str(number) for number, name in enumerate(names)])[classes]
        return Classification(classes, texts, confidences, gaps)

    def evaluate(
        self,
        data: Data,
        labels: Labels | Path | None = None,
        *,
        targets: "Data | None" = None,
        loss: Loss | None = None,
    ) -> Evaluation:
        """The mean loss and, for a classifier, the error."""
        dataset = self._dataset(data, labels, targets)
        number = 0 if loss is None else enum_value("loss", Loss, loss)
        result = self._measure("evaluation", lib.convae_network_evaluate, dataset, number)
        return record_of(result, Evaluation)

    def _measure(
        self, struct: str, function: Callable[..., int], dataset: Dataset, *others: object
    ) -> CData:
        with self._guard.reading():
            return ask(struct, function, self._handle.pointer, dataset._handle.pointer, *others)

    def fit(
        self,
        data: Data,
        labels: Labels | Path | None = None,
        *,
        targets: "Data | None" = None,
        **options: Unpack[TrainOptions],
    ) -> list[Progress]:
        """Trains from the weights that it has, and returns the report that ended each epoch.

        After Ctrl-C, or an exception in `progress`, it keeps the last whole step.
        """
        dataset = self._dataset(data, labels, targets, split="train")
        return Trainer(self, **dataset._charge(options)).fit(dataset)

    # Copies and files

    def copy(self) -> Self:
        return self._adopt(self._derive(lib.convae_network_copy), self.context)

    def slide(self, rows: int, columns: int) -> "Network":
        """A network that runs this one on every window of a larger image, sharing the work."""
        return Network._adopt(self._derive(lib.convae_network_slide, rows, columns), self.context)

    def save(self, path: Path) -> None:
        """Writes a safetensors model. What was at `path` stays whole until the new file is."""
        self._read(lib.convae_network_save, c_path(path))

    def export_onnx(self, path: Path) -> None:
        """Writes a graph from "input" to "output", with a free batch size and the preprocessing."""
        self._read(lib.convae_network_export_onnx, c_path(path))

    def __reduce__(self) -> tuple[Callable[..., "Network"], tuple[object, ...]]:
        with tempfile.TemporaryDirectory() as folder:
            path = pathlib.Path(folder, "model.safetensors")
            self.save(path)
            frozen = [layer.name for layer in self.layers if layer.frozen]
            return self._unpickle, (path.read_bytes(), frozen, self.context)

    @classmethod
    def _unpickle(cls, model: bytes, frozen: list[str], context: Context) -> Self:
        with tempfile.NamedTemporaryFile() as file:
            file.write(model)
            file.flush()
            network = cls.load(file.name, context=context)
        network.freeze(*frozen)
        return network

    def __copy__(self) -> Self:
        return self.copy()

    def __deepcopy__(self, _memo: dict[int, Any]) -> Self:
        return self.copy()

    # Pictures

    def draw_filters(self, path: Path, layer: str | None = None) -> None:
        """Writes a PNG file of the named layer's filters, or of the first that has any."""
        self._read(lib.convae_network_draw_filters, c_text(layer), c_path(path))

    def write_report(
        self,
        path: Path,
        data: Data,
        labels: Labels | Path | None = None,
        **options: Unpack[PageOptions],
    ) -> None:
        """Writes one web page of how it fares on `data`: mistakes, reconstructions or heat maps."""
        self._write_page(path, self._dataset(data, labels), options)

    def _write_page(self, path: Path, dataset: Dataset, options: PageOptions) -> None:
        struct = Options("html_options", PageOptions, options)
        handle = dataset._handle.pointer
        self._read(lib.convae_network_write_html, handle, ffi.NULL, struct.pointer, c_path(path))
