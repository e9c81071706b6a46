"""Watching a run. Python's signal handlers get their turn in each report, so Ctrl-C stops it."""

from collections.abc import Callable
from dataclasses import dataclass

from ._library import CData, callback, ffi, has_raised, record_of


@dataclass(frozen=True, slots=True)
class Progress:
    """How far a run has come. Stages and epochs count from 1, and what is unknown is NaN."""

    stage: int
    stages: int
    epoch: int
    epochs: int
    epoch_ended: bool
    step: int
    steps: int
    samples: int
    seconds: float
    learning_rate: float
    loss: float
    validation_loss: float
    validation_error_percent: float


class Watcher:
    """Takes the reports of the runs under a convae_train_options. It must outlive them."""

    def __init__(self, options: CData, listener: Callable[[Progress], object] | None) -> None:
        if listener is not None and not callable(listener):
            raise TypeError(f"the option progress: it must be a function, not {listener!r}")
        self._listener = listener
        self.epochs: list[Progress] = []
        self._user = ffi.new_handle(self)
        options.progress, options.user = _on_progress, self._user

    def cancels(self, struct: CData) -> bool:
        progress = record_of(struct, Progress)
        if progress.epoch_ended:
            self.epochs.append(progress)
        try:
            if self._listener is not None:
                self._listener(progress)
        except StopIteration:
            return True
        return False


def _report(user: CData, struct: CData) -> bool:
    return has_raised() or bool(ffi.from_handle(user).cancels(struct))


_on_progress = callback("int(void *, convae_progress *)", _report, error=1)
