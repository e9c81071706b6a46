"""Stacks of auto-encoders, which learn a network's first weights without labels."""

import functools
from dataclasses import dataclass
from typing import Unpack

from ._arrays import Floats
from ._dataset import Data
from ._guard import Guard
from ._library import Handle, ask, check, lib, record_of, text_of
from ._network import Network
from ._options import Options, StackOptions, Training, TrainOptions
from ._progress import Progress


@dataclass(frozen=True, slots=True)
class Stage:
    """One auto-encoder. Its losses are those of held-out samples, and NaN until it is trained."""

    layer: str
    code_layer: str
    code_shape: tuple[int, ...]
    loss_before: float
    loss_after: float


class Stack:
    """One auto-encoder for each stage of a network, made from a copy of its weights."""

    def __init__(self, network: Network, **options: Unpack[StackOptions]) -> None:
        struct = Options("stack_options", StackOptions, options)
        self._network = network  # Only for its shapes, which never change.
        self._guard = Guard()
        with network._guard.reading():
            self._handle = Handle("stack").make(
                lib.convae_stack_new, network._handle.pointer, struct.pointer
            )

    @property
    def stages(self) -> list[Stage]:
        pointer = self._handle.pointer
        with self._guard.reading():
            count = lib.convae_stack_stages(pointer)
            infos = [
                ask("stage_info", lib.convae_stack_get_stage_info, pointer, i) for i in range(count)
            ]
        return [
            record_of(info, Stage, code_shape=self._network._output(text_of(info.code_layer)).axes)
            for info in infos
        ]

    def fit(self, data: Data, **options: Unpack[TrainOptions]) -> list[Progress]:
        """Trains the stages in turn. Epochs and steps count for each, and minutes for them all."""
        dataset = self._network._dataset(data, split="train")
        training = Training(dataset._charge(options))
        pointers = self._handle.pointer, dataset._handle.pointer, training.pointer
        return training.run(self._guard, lib.convae_stack_fit, *pointers)

    def initialise(self, network: Network) -> None:
        """Gives its weights and preprocessing to a network that begins with the same layers."""
        with self._guard.reading():
            network._write(functools.partial(lib.convae_stack_initialise, self._handle.pointer))

    def encode(self, data: Data) -> Floats:
        """The top stage's code for each sample."""
        dataset = self._network._dataset(data)
        codes, tensor = self._network._room_for(dataset, self.stages[-1].code_layer)
        with self._guard.reading():
            handles = self._handle.pointer, dataset._handle.pointer
            check(lib.convae_stack_encode(*handles, tensor.pointer))
        return codes

    def unroll(self) -> Network:
        """One deep auto-encoder, to be fine-tuned whole. It starts closest under `keep_scale`."""
        with self._guard.reading():
            handle = Handle("network").make(lib.convae_stack_unroll, self._handle.pointer)
        return Network._adopt(handle, self._network.context)
