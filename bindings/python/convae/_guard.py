"""The library's rule for threads, as a lock: many may read a handle, or one may change it."""

import os
import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager
from operator import methodcaller
from threading import RLock, get_ident
from typing import TypeVar

from ._errors import StateError

Result = TypeVar("Result")
_acquire, _release = methodcaller("acquire"), methodcaller("release")


class Guard:
    """Each reading thread holds a lock of its own, and a writer holds them all.

    Only built-in code takes and releases them. That is quick, and Ctrl-C cannot leave it half done.
    """

    def __init__(self) -> None:
        self._reset()
        _guards.add(self)

    def _reset(self) -> None:
        self._gate = RLock()
        self._readers: dict[int, RLock] = {}
        self._writer: int | None = None

    def reading(self) -> AbstractContextManager[object]:
        lock = self._readers.get(get_ident())
        if lock is None or self._writer is not None:
            # Queueing behind a writer keeps busy readers from starving it.
            with self._gate:
                lock = self._readers.setdefault(get_ident(), RLock())
        return lock

    def write(self, change: Callable[[], Result]) -> Result:
        """Calls `change` once no other thread uses the handle. Its callbacks may still read it."""
        held: list[RLock] = []
        releases = map(_release, held)
        with self._gate:
            if self._writer is not None:
                raise StateError("a callback cannot change what is being trained")
            try:
                self._writer = get_ident()
                held.extend(filter(_acquire, list(self._readers.values())))
                return change()
            finally:
                self._writer = None
                list(releases)


_guards: weakref.WeakSet[Guard] = weakref.WeakSet()


def _forget_other_threads() -> None:
    for guard in _guards:
        if guard._writer != get_ident():
            guard._reset()


os.register_at_fork(after_in_child=_forget_other_threads)
