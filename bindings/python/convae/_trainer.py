"""Trainers, for runs that keep their optimiser and for loops of your own."""

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Unpack

import numpy as np
from numpy.typing import ArrayLike

from ._arrays import (
    Array,
    Floats,
    Labels,
    Shape,
    as_floats,
    as_labels,
    as_samples,
    as_targets,
    tensor_on,
)
from ._dataset import Data, Dataset
from ._errors import ArgumentError
from ._library import Handle, Path, check, ffi, lib, text_of
from ._options import Training, TrainOptions
from ._progress import Progress

if TYPE_CHECKING:
    from ._network import Network


class Trainer:
    """The gradients and the optimiser of a network, which it changes in place."""

    def __init__(self, network: "Network", **options: Unpack[TrainOptions]) -> None:
        self.network = network
        self._training = Training(options)
        self._handle = Handle("trainer", network._handle)
        pointers = network._handle.pointer, self._training.pointer
        network._guard.write(lambda: self._handle.make(lib.convae_trainer_new, *pointers))
        self._handle.free_with(self)

    def _call(self, function: Callable[..., int], *arguments: object) -> None:
        self.network._guard.write(lambda: check(function(self._handle.pointer, *arguments)))

    def _floats(self, samples: Array, shape: Shape) -> Floats:
        """Scaled and fitted as a data set's samples are."""
        if samples.dtype == np.float32 and samples.shape[1:] == shape:
            return samples
        return Dataset(samples, context=self.network.context).read(shape=shape)

    def _tensor(self, values: ArrayLike, shape: Shape) -> tuple[Floats, Handle]:
        samples = self._floats(as_samples(values, shape), shape)
        return samples, tensor_on(samples, shape, self.network.context._handle)

    def fit(
        self, data: Data, labels: Labels | Path | None = None, *, targets: "Data | None" = None
    ) -> list[Progress]:
        """Shuffles, distorts, schedules and validates. Returns the report that ended each epoch."""
        dataset = self.network._dataset(data, labels, targets, split="train")
        pointers = self._handle.pointer, dataset._handle.pointer
        return self._training.run(self.network._guard, lib.convae_trainer_fit, *pointers)

    def _run_batch(
        self, inputs: ArrayLike, labels: ArrayLike | None, targets: ArrayLike | None, updates: bool
    ) -> float:
        shape, output = self.network._input, self.network._last
        samples = self._floats(as_samples(inputs, shape), shape)
        c_labels = c_targets = ffi.NULL
        if labels is not None:
            numbers = as_labels(labels, len(samples))
            if isinstance(numbers, list):
                raise TypeError("a batch takes the numbers of classes, not their names")
            c_labels = ffi.from_buffer(numbers)
        if targets is not None:
            wanted = self._floats(as_targets(targets, output.shape), output.shape)
            if len(wanted) != len(samples):
                raise ArgumentError(f"there are {len(wanted)} targets for {len(samples)} samples")
            c_targets = ffi.from_buffer(wanted)
        loss = ffi.new("double *")
        batch = updates, len(samples), ffi.from_buffer(samples), c_labels, c_targets, loss
        self.network._guard.write(
            lambda: check(lib.convae_python_step(output.request, self._handle.pointer, *batch))
        )
        return float(loss[0])

    def step(
        self,
        inputs: ArrayLike,
        labels: ArrayLike | None = None,
        *,
        targets: ArrayLike | None = None,
    ) -> float:
        """`compute_gradients` and `update` in one. With no labels or targets, it reconstructs."""
        return self._run_batch(inputs, labels, targets, updates=True)

    def compute_gradients(
        self,
        inputs: ArrayLike,
        labels: ArrayLike | None = None,
        *,
        targets: ArrayLike | None = None,
    ) -> float:
        """Replaces the gradients with one batch's, and returns its loss."""
        return self._run_batch(inputs, labels, targets, updates=False)

    def forward(self, inputs: ArrayLike) -> Floats:
        """The outputs as in training, for a loss of your own."""
        samples, tensor = self._tensor(inputs, self.network.input_shape)
        outputs, results = self.network._room_for(samples, None)
        self._call(lib.convae_trainer_forward, tensor.pointer, results.pointer)
        return outputs

    def backward(self, output_gradients: ArrayLike) -> None:
        """Replaces the gradients, given the loss's derivative by each output of `forward`."""
        _, tensor = self._tensor(as_floats(output_gradients), self.network._last.shape)
        self._call(lib.convae_trainer_backward, tensor.pointer)

    def update(self) -> None:
        """Moves the weights by the optimiser's rule."""
        self._call(lib.convae_trainer_update)

    def set_learning_rate(self, rate: float) -> None:
        """For later steps and updates. Schedules belong to `fit` alone."""
        self._call(lib.convae_trainer_set_learning_rate, rate)

    def gradients(self) -> dict[str, Floats]:
        """Copies of the trainable arrays' gradients, laid out as the arrays are."""
        network = self.network
        with network._guard.reading():
            arrays = network._each("array", network._info.arrays)
            names = [str(text_of(array.name)) for array in arrays if array.trainable]
            return network._copy_out(lib.convae_trainer_get_gradient, self._handle, names)

    def set_gradients(self, gradients: Mapping[str, ArrayLike]) -> None:
        self.network._copy_in(lib.convae_trainer_set_gradient, self._handle, gradients)

    def estimate_curvature(self, inputs: ArrayLike) -> None:
        """What the optimiser "sdlm" needs before `step`, and again as the weights change."""
        _, tensor = self._tensor(inputs, self.network.input_shape)
        self._call(lib.convae_trainer_estimate_curvature, tensor.pointer)
