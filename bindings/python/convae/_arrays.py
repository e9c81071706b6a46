"""Turning what users pass into the arrays that C reads. What suits already is not copied."""

import math
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._errors import ArgumentError
from ._library import CData, Handle, ffi, lib

Shape: TypeAlias = tuple[int, int, int]
Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float32]
Labels: TypeAlias = ArrayLike | Sequence[str | int | None]

C_TYPES: dict[np.dtype[Any], int] = {
    np.dtype(np.float32): lib.CONVAE_TYPE_FLOAT32,
    np.dtype(np.uint8): lib.CONVAE_TYPE_UINT8,
    np.dtype(np.uint16): lib.CONVAE_TYPE_UINT16,
}


def shape_of(struct: CData) -> Shape:
    return struct.channels, struct.rows, struct.columns


def c_shape(shape: Sequence[int]) -> CData:
    return ffi.new("convae_shape *", shape)


def c_array(array: Array, c_type: str = "float[]") -> CData:
    return ffi.from_buffer(c_type, array)


def as_floats(values: ArrayLike) -> Floats:
    """The same numbers as contiguous float32. One that overflows is left for C to refuse."""
    array = np.asarray(values)
    if array.dtype.kind not in "buif":
        raise TypeError(f"expected an array of real numbers, not of {array.dtype}")
    with np.errstate(over="ignore"):
        return np.require(array, np.float32, ("C", "A"))


def _as_c_type(array: Array) -> Array:
    """By the rules for .npy files, so that an array means the same in memory and on disk."""
    if array.dtype.kind not in "ui":
        return as_floats(array)
    if array.dtype.kind == "u" and array.itemsize <= 2:
        return np.require(array, f"u{array.itemsize}", ("C", "A"))
    if array.size and not 0 <= array.min() <= array.max() <= 255:
        raise ArgumentError(
            f"values of {array.dtype} are read as 8-bit pixels, but these go from {array.min()} "
            f"to {array.max()}: convert them to float32 or uint16"
        )
    return np.require(array, np.uint8, ("C", "A"))


def _sample_shape(given: tuple[int, ...], wanted: Shape | None) -> tuple[int, ...]:
    """Of an array of shape `given`. If it cannot be `wanted`, C says so, with its advice."""
    own = given[1:]
    if wanted and given:
        is_flat = len(own) <= 1 and math.prod(own) == math.prod(wanted)
        if is_flat or [n for n in own if n != 1] == [n for n in wanted if n != 1]:
            return wanted
    match own:
        case (features,):
            return features, 1, 1
        case rows, columns:
            return 1, rows, columns
        case _, _, _:
            return own
    raise ArgumentError(
        f"the array's shape is {given}, but must be (N, C, H, W), (N, H, W) or (N, features)"
    )


def as_samples(values: ArrayLike, wanted: Shape | None = None) -> Array:
    """A contiguous N, C, H, W array of one of C_TYPES, with samples of `wanted` if they can be."""
    array = np.asarray(values)
    flags = array.flags
    if not (array.dtype in C_TYPES and flags.c_contiguous and flags.aligned):
        array = _as_c_type(array)
    if array.shape[1:] == wanted:
        return array
    shape = _sample_shape(array.shape, wanted)
    return array.reshape(len(array), *shape)


def as_targets(values: ArrayLike, wanted: Shape | None) -> Array:
    array = np.asarray(values)
    if array.dtype.kind == "i" or (array.dtype.kind == "u" and array.itemsize > 2):
        raise ArgumentError(
            f"targets of {array.dtype} could be pixels or plain numbers: convert them to uint8 or "
            "float32, or give classes as labels"
        )
    return as_samples(array[:, None] if array.ndim == 1 else array, wanted)


def as_labels(labels: object, samples: int) -> NDArray[np.int32] | list[str | None]:
    """Class numbers with -1 for no label or, if any label is a string, texts with None."""
    array = np.asarray(labels, None if hasattr(labels, "dtype") else object)
    if array.shape not in ((samples,), (samples, 1)):
        raise ArgumentError(
            f"the labels' shape is {array.shape}, but {samples} samples need ({samples},)"
            + (": give one-hot rows as targets" if array.ndim == 2 else "")
        )
    array = array.reshape(samples)
    if array.dtype.kind not in "buif":
        items = [item.decode() if isinstance(item, bytes) else item for item in array.tolist()]
        if any(isinstance(item, str) for item in items):
            return [None if is_unlabelled(item) else str(item) for item in items]
        array = np.array([-1 if item is None else item for item in items], np.float64)
    # NumPy warns of casting a float that is out of range.
    castable = (
        np.where(abs(array) < np.float64(2**31), array, -1) if array.dtype.kind == "f" else array
    )
    numbers = castable.astype(np.int32)
    if (wrong := (numbers != array).nonzero()[0]).size:
        raise ArgumentError(
            f"the label of sample {wrong[0]} (from 0) is {array[wrong[0]]}, which is no class's "
            "number: give values to regress on as targets"
        )
    return numbers


def is_unlabelled(label: object) -> bool:
    """Data frames mark a missing text with NaN, or with pandas's NA, which cannot be compared."""
    if label is None or type(label).__name__ == "NAType":
        return True
    return label == -1 or (isinstance(label, float) and math.isnan(label))


def tensor_on(array: Floats, shape: Shape, context: Handle) -> Handle:
    """A tensor on the memory of a contiguous array, whose first axis counts samples of `shape`."""
    values = c_array(array)
    return Handle("tensor", values).make(
        lib.convae_tensor_wrap, context.pointer, len(array), c_shape(shape), values
    )
