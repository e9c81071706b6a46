"""The library's rule for threads, as a lock: many may read a handle, or one may change it."""

import os
import weakref
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from threading import RLock, get_ident

from ._errors import StateError


class Guard:
    """Each reading thread holds a lock of its own, and a writer holds them all.

    So reading is one built-in `with`, which is quick, and which Ctrl-C cannot leave half done.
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

    @contextmanager
    def writing(self) -> Iterator[None]:
        with self._gate, ExitStack() as held:
            if self._writer is not None:
                raise StateError("a callback cannot change what is being trained")
            held.callback(setattr, self, "_writer", None)
            self._writer = get_ident()
            for lock in list(self._readers.values()):
                held.enter_context(lock)
            yield


_guards: weakref.WeakSet[Guard] = weakref.WeakSet()


def _forget_other_threads() -> None:
    for guard in _guards:
        if guard._writer != get_ident():
            guard._reset()


os.register_at_fork(after_in_child=_forget_other_threads)
