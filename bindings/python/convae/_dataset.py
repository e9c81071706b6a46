"""Data sets, from arrays and from files."""

import functools
import math
import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import nullcontext
from typing import TYPE_CHECKING, Any, TypeAlias, TypeGuard

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import (
    C_TYPES,
    Array,
    Floats,
    Labels,
    Shape,
    as_labels,
    as_samples,
    as_targets,
    c_array,
    c_shape,
    shape_of,
    tensor_on,
)
from ._context import Context, shared_context
from ._errors import ArgumentError
from ._library import CData, Handle, Path, Texts, ask, c_path, check, ffi, lib, text_of
from ._options import FileOptions, Options, Split, TrainOptions

if TYPE_CHECKING:
    from ._network import Network

Data: TypeAlias = "Dataset | Path | ArrayLike | Sequence[ArrayLike | Path]"


def is_path(data: object) -> TypeGuard[Path]:
    return isinstance(data, str | os.PathLike)


def is_array(data: object, channels_last: bool = False) -> bool:
    """Whether it is one array, and not a data set, a path, or a list of images or paths."""
    if not isinstance(data, list | tuple):
        return not isinstance(data, Dataset) and not is_path(data)
    if not data or isinstance(data[0], list | tuple):
        return True
    if is_path(data[0]):
        return False
    shape = np.shape(data[0])
    is_image = len(shape) == 2 or (len(shape) == 3 and shape[-1 if channels_last else 0] in (1, 3))
    return not is_image and all(np.shape(item) == shape for item in data)


class Dataset:
    """Samples, with labels, targets or neither. It never changes, so threads may share it.

    `data` is a file or a folder; an array of N, C, H, W or N, H, W or N, features; or a list of
    paths, or of images of any sizes. An array that suits is not copied, and must then not change.
    `labels` are class numbers, with -1 for none, or texts, or a file of either.

    Image files are held no larger than `network` needs, or else are shrunk by a whole factor to
    sides of at least `least_side`. Arrays with `channels_last` are N, H, W, C.
    """

    # Samples become images when they get texts, and images are resized to fit. These are the
    # data sets from before that, by which an array of the wrong shape is still refused.
    _originals: tuple["Dataset", ...] = ()
    _array: Array | None = None  # The samples, if they are those of one array as it lies.
    _is_transposed = False  # That array came as N, H, W, C.
    _all_images = False  # Known to hold no arrays.
    _minutes = 0.0  # Spent on making it, if the call that uses it did so.

    def __init__(
        self,
        data: Path | ArrayLike | Sequence[ArrayLike | Path],
        labels: Labels | Path | None = None,
        *,
        targets: "Data | None" = None,
        split: Split = "train",
        network: "Network | None" = None,
        least_side: int | None = None,
        channels_last: bool = False,
        context: Context | None = None,
    ) -> None:
        self.context = context or (network.context if network else shared_context())
        options: dict[str, Any] = {"split": split, "least_side": least_side}
        self._recipe: Callable[..., Dataset] = functools.partial(
            Dataset, data, labels, targets=targets, channels_last=channels_last, context=context,
            network=network, **options,
        )  # fmt: skip
        is_list = not is_path(data) and not is_array(data, channels_last)
        if is_path(data):
            if is_path(labels):
                options["labels"], labels = labels, None
            if is_path(targets):
                options["targets"], targets = targets, None
            self._open(data, network, options)
        elif is_path(labels):
            raise TypeError("a file of labels goes with data in files: give these as an array")
        elif not is_list:
            labels = self._wrap(_channels_first(data, channels_last), labels)
            self._is_transposed = channels_last
        else:
            self._gather(data, channels_last, network=network, **options)
        if labels is not None:
            self._label(as_labels(labels, len(self)), keeps_size=not is_list)
        if targets is not None:
            self._aim_at(targets, split)

    def _make(self, needs: object, function: Callable[..., int], *arguments: object) -> None:
        self._handle = Handle("dataset", needs).make(function, *arguments)
        self._info = ask("dataset_info", lib.convae_dataset_get_info, self._handle.pointer)

    def _open(self, path: Path, network: "Network | None", options: dict[str, object]) -> None:
        struct = Options("dataset_options", FileOptions, options)
        context = self.context._handle.pointer
        struct.pointer.network = network._handle.pointer if network else ffi.NULL
        with network._guard.reading() if network else nullcontext():
            self._make(None, lib.convae_dataset_open, context, c_path(path), struct.pointer)
        self._all_images = bool(lib.convae_dataset_file(self._handle.pointer, 0))

    def _wrap(self, data: Array, labels: Labels | Path | None) -> list[str | None] | None:
        """Returns the labels if they are texts, which are still to be added."""
        array = self._array = as_samples(data)
        given = None if labels is None else as_labels(labels, len(array))
        numbers = c_array(given, "int32_t[]") if isinstance(given, np.ndarray) else ffi.NULL
        values = c_array(array, "char[]")
        samples = len(array), c_shape(array.shape[1:]), C_TYPES[array.dtype], values
        self._make(values, lib.convae_dataset_wrap, self.context._handle.pointer, *samples, numbers)
        return given if isinstance(given, list) else None

    def _gather(self, items: Any, channels_last: bool, **options: Any) -> None:  # noqa: ANN401
        parts = []
        for index, item in enumerate(items):
            try:
                source = item if is_path(item) else _one_image(item, channels_last)
                parts.append(Dataset(source, context=self.context, **options))
            except ArgumentError as error:
                raise ArgumentError(f"image {index} (from 0): {error}") from None
        # In pairs, since each join copies the lists of both sides.
        while len(parts) > 1:
            parts = [
                functools.reduce(Dataset.join, parts[i : i + 2]) for i in range(0, len(parts), 2)
            ]
        self._handle, self._info = parts[0]._handle, parts[0]._info
        self._all_images = parts[0]._all_images
        if not all(map(is_path, items)):
            self._give_texts([None] * len(self))

    def _give_texts(self, texts: Sequence[str | None]) -> None:
        images, strings, self._array = self._handle, Texts(texts), None
        self._make(images, lib.convae_dataset_with_texts, images.pointer, strings.pointer)
        self._all_images = True

    def _label(self, labels: NDArray[np.int32] | list[str | None], keeps_size: bool) -> None:
        if isinstance(labels, np.ndarray):
            samples, numbers = self._handle, c_array(labels, "int32_t[]")
            self._make(samples, lib.convae_dataset_with_labels, samples.pointer, numbers)
            return
        channels, rows, columns = self.shape()
        if rows * columns == 1:
            # Features pass as an image of one row, which a flat input takes as it is.
            self._wrap(self.read().reshape(-1, 1, 1, channels), None)
        elif channels not in (1, 3):
            raise ArgumentError(
                f"texts label features, or images of 1 or 3 channels, but these have {channels}: "
                "give arrays with class numbers, and set the network's class_names"
            )
        if keeps_size and not lib.convae_dataset_file(self._handle.pointer, 0):
            original = self._blank()
            original._handle, original._info = self._handle, self._info
            self._originals = (original,)
        self._give_texts(labels)

    def _aim_at(self, targets: Data, split: Split) -> None:
        wanted = as_targets(targets, None) if is_array(targets) else targets  # type: ignore[arg-type]
        theirs = as_dataset(wanted, None, None, split=split, context=self.context)._handle
        ours = self._handle
        self._make((ours, theirs), lib.convae_dataset_with_targets, ours.pointer, theirs.pointer)

    def _blank(self) -> "Dataset":
        blank = Dataset.__new__(Dataset)
        blank.context = self.context
        return blank

    def _derive(self, method: str, others: Sequence["Dataset"], *numbers: int) -> "Dataset":
        sources = [self, *others]
        handles = [source._handle for source in sources]
        derived = self._blank()
        function = getattr(lib, f"convae_dataset_{method}")
        derived._make(handles, function, *(handle.pointer for handle in handles), *numbers)
        derived._originals = tuple(each for source in sources for each in source._originals)
        derived._all_images = all(source._all_images for source in sources)
        derived._recipe = functools.partial(Dataset._derive, self, method, others, *numbers)
        return derived

    def pick_labelled(self, count: int, seed: int = 0) -> "Dataset":
        """Only `count` labelled samples, drawn evenly over the classes."""
        return self._derive("pick_labelled", (), count, seed)

    def keep_labels(self, count: int, seed: int = 0) -> "Dataset":
        """All samples, of which only those that `pick_labelled` draws keep their labels."""
        return self._derive("keep_labels", (), count, seed)

    def join(self, other: "Dataset") -> "Dataset":
        """These samples, then the other's."""
        return self._derive("join", (other,))

    def __len__(self) -> int:
        return int(self._info.samples)

    def __repr__(self) -> str:
        shape = "x".join(map(str, self.shape()))
        return f"<convae.Dataset: {len(self)} samples of {shape}, {self._info.labelled} labelled>"

    def __reduce__(self) -> tuple[Callable[[], "Dataset"], tuple[()]]:
        return self._recipe, ()

    def shape(self, sample: int = 0) -> Shape:
        """One sample's channels, rows and columns. Images may differ."""
        struct = ffi.new("convae_shape *")
        check(lib.convae_dataset_get_shape(self._handle.pointer, sample, struct))
        return shape_of(struct)

    @property
    def files(self) -> list[str | None]:
        """The name of each sample's file within the folder."""
        return self._strings(lib.convae_dataset_file)

    @property
    def texts(self) -> list[str | None]:
        """Each sample's label as it was written."""
        return self._strings(lib.convae_dataset_text)

    def _strings(self, function: Callable[..., CData]) -> list[str | None]:
        return [text_of(function(self._handle.pointer, i)) for i in range(len(self))]

    def read(self, first: int = 0, count: int | None = None, shape: Shape | None = None) -> Floats:
        """Samples from `first` on, scaled and fitted to `shape` as to a network's input."""
        return self.read_labelled(first, count, shape)[0]

    def read_labelled(
        self, first: int = 0, count: int | None = None, shape: Shape | None = None
    ) -> tuple[Floats, NDArray[np.int32]]:
        """As `read`, with the samples' class numbers. It stops at the data set's end."""
        own = self.shape(first)
        shape = own if shape is None else self._check_fit(shape)
        count = len(self) - first if count is None else min(count, len(self) - first)
        values, labels = np.empty((count, *shape), np.float32), np.empty(count, np.int32)
        tensor = tensor_on(values, shape, self.context._handle)
        numbers = c_array(labels, "int32_t[]")
        check(lib.convae_dataset_read(self._handle.pointer, first, tensor.pointer, numbers))
        return values, labels

    def _read_for(self, network: "Network", first: int) -> tuple[Floats, NDArray[np.int32]]:
        """One part's images as the array that the network takes, and their labels."""
        values, labels = self.read_labelled(first, network._part, network._image)
        return np.moveaxis(values, 1, -1) if network._channels_last else values, labels

    def _parts(self, network: "Network") -> Iterator[tuple[slice, "Dataset"]]:
        """Runs of as many samples as the network takes in one call, each with its place."""
        size = network._part
        # Images and arrays lie in different orders there, and only C knows which these are.
        is_in_doubt = network._channels_last and self._array is None and not self._all_images
        if len(self) <= size or is_in_doubt:
            yield slice(None), self
            return
        for first in range(0, len(self), size):
            place = slice(first, first + size)
            array = self._read_for(network, first)[0] if self._array is None else self._array[place]
            yield place, Dataset(array, context=self.context)

    def _charge(self, options: TrainOptions) -> TrainOptions:
        """The same options, with the loading counted against their minutes."""
        return {**options, "minutes_spent": (options.get("minutes_spent") or 0) + self._minutes}

    def _check_fit(self, shape: Shape) -> Shape:
        for original in self._originals:
            own = original.shape()
            original.read(0, 1, shape)
            if own != shape and math.prod(own) == math.prod(shape) != shape[0]:
                raise ArgumentError(f"samples of {own} with texts must be reshaped to {shape}")
        return shape


def _channels_first(data: Any, channels_last: bool) -> Array:  # noqa: ANN401
    array = np.asarray(data)
    return np.moveaxis(array, -1, 1) if channels_last and array.ndim == 4 else array


def _one_image(image: ArrayLike, channels_last: bool) -> Array:
    array = np.asarray(image)
    return as_images(array if array.ndim == 2 else _channels_first(array[None], channels_last))


def stack_items(items: Sequence[ArrayLike], shape: Shape, context: Context) -> Array:
    """One array of a list's items, each of which must be a sample of `shape` as it is."""
    samples = []
    for index, item in enumerate(map(np.asarray, items)):
        is_flat = math.prod(shape) == shape[0] == item.size
        samples.append(as_samples(item.reshape(1, -1) if is_flat else item[None], shape))
        if samples[-1].shape[1:] != shape:
            raise ArgumentError(
                f"item {index} (from 0) has the shape {item.shape}, but the network has "
                f"{'x'.join(map(str, shape))}, which is no image that it could be resized to"
            )
    if len({sample.dtype for sample in samples}) > 1:
        samples = [Dataset(sample, context=context).read() for sample in samples]
    return np.concatenate(samples)


def as_images(data: ArrayLike) -> Array:
    """N, C, H, W for a job that takes any size, and so cannot tell a wrong order by the shape."""
    array = np.asarray(data)
    if array.ndim == 2:
        return as_samples(array[None])
    if array.ndim == 4 and array.shape[1] in (1, 3):
        return as_samples(array)
    if array.ndim == 4 and array.shape[3] == 1:
        return as_samples(array[..., 0])
    if array.ndim in (3, 4) and array.shape[-1] in (3, 4) and array.shape[-2] > 4:
        raise ArgumentError(
            f"the array's shape is {array.shape}, but images must be N, C, H, W: if these have "
            "their channels last, give a Dataset of N, H, W, C with channels_last=True"
        )
    return as_samples(array)


def as_dataset(
    data: Data,
    labels: Labels | Path | None,
    targets: "Data | None",
    **options: Any,  # noqa: ANN401
) -> Dataset:
    """A data set of whatever a call was given."""
    if not isinstance(data, Dataset):
        start = time.monotonic()
        dataset = Dataset(data, labels, targets=targets, **options)
        dataset._minutes = (time.monotonic() - start) / 60
        return dataset
    if labels is not None or targets is not None:
        raise TypeError("a Dataset takes its labels and targets when it is made")
    return data
