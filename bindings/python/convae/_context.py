"""Contexts, which own the worker threads."""

import functools
import logging
from collections.abc import Callable
from dataclasses import dataclass
from typing import Unpack

from ._library import CData, Handle, ask, callback, lib, record_of, text_of
from ._options import ContextOptions, Options

_logger = logging.getLogger("convae")


def _log(_user: CData, message: CData) -> None:
    _logger.info("%s", text_of(message))


_on_log = callback("void(void *, char *)", _log)


@dataclass(frozen=True, slots=True)
class ContextInfo:
    threads: int
    isa: str
    convolution: str
    blas: str
    blas_core: str
    blas_is_narrow: bool


class Context:
    """Worker threads and a cap on memory. What is given no context shares a default one."""

    def __init__(self, **options: Unpack[ContextOptions]) -> None:
        self._options = options
        struct = Options("context_options", ContextOptions, options)
        struct.pointer.log = _on_log
        self._handle = Handle("context").make(lib.convae_context_new, struct.pointer)

    @property
    def info(self) -> ContextInfo:
        struct = ask("context_info", lib.convae_context_get_info, self._handle.pointer)
        return record_of(struct, ContextInfo)

    def __reduce__(self) -> tuple[Callable[[], "Context"], tuple[()]]:
        return functools.partial(shared_context, **self._options), ()


@functools.cache
def shared_context(**options: Unpack[ContextOptions]) -> Context:
    """The process's one context with these options, so that copies start no more threads."""
    return Context(**options)
