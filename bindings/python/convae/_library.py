"""The C library: its statuses, handles, strings, structs and callbacks."""

import dataclasses
import importlib
import importlib.resources
import os
import weakref
from collections.abc import Callable, Iterable
from threading import get_ident
from types import TracebackType
from typing import Any, TypeAlias, TypeVar

from . import _errors

# The build writes this module from the headers.
ffi: Any = importlib.import_module("convae._declarations").ffi
# Never unloaded, as the threads of a context that outlives the interpreter are still in it.
lib: Any = ffi.dlopen(str(importlib.resources.files("convae") / "libconvae.so"), os.RTLD_NODELETE)

CData: TypeAlias = Any
Path: TypeAlias = str | os.PathLike[str]
Record = TypeVar("Record")

_ERRORS = {
    lib.CONVAE_ERROR_ARGUMENT: _errors.ArgumentError,
    lib.CONVAE_ERROR_MEMORY: _errors.OutOfMemoryError,
    lib.CONVAE_ERROR_FILE: _errors.FileError,
    lib.CONVAE_ERROR_FORMAT: _errors.FormatError,
    lib.CONVAE_ERROR_LIMIT: _errors.LimitError,
    lib.CONVAE_ERROR_STATE: _errors.StateError,
    lib.CONVAE_ERROR_DIVERGED: _errors.DivergedError,
}

# By thread, what a callback has raised. It cannot pass through C, so it waits for `check`.
_raised: dict[int, BaseException] = {}


def check(status: int) -> None:
    """Raises what a callback raised during a call, or else the call's failure."""
    if _raised and has_raised():
        raise _raised.pop(get_ident())
    if status and status != lib.CONVAE_CANCELLED:
        message = ffi.string(lib.convae_last_error()).decode(errors="backslashreplace")
        raise _ERRORS.get(status, _errors.Error)(message)


def has_raised() -> bool:
    return get_ident() in _raised


def _keep_raised(_: type, error: BaseException, traceback: TracebackType | None) -> None:
    _raised.setdefault(get_ident(), error.with_traceback(traceback))


def callback(signature: str, function: Callable[..., object], error: int | None = None) -> CData:
    """A pointer to `function`, which returns `error` if it raises. Ctrl-C counts as raising."""
    return ffi.callback(signature, function, error, _keep_raised)


class Handle:
    """Owns a convae_NOUN, and keeps what that `needs` alive.

    C code frees it. Python code that ran then would swallow a Ctrl-C.
    """

    def __init__(self, noun: str, *needs: object) -> None:
        self.pointer: CData = ffi.NULL
        self._noun = noun
        self._needs = needs

    def make(self, function: Callable[..., int], *arguments: object) -> "Handle":
        """Takes what `function` stores through its last argument, even if Ctrl-C came meanwhile."""
        cell, free = ffi.new(f"convae_{self._noun} **"), getattr(lib, f"convae_{self._noun}_free")
        try:
            check(function(*arguments, cell))
        finally:
            self.pointer = ffi.gc(cell[0], free)
        return self

    def free_with(self, owner: object) -> None:
        """Frees it before what it needs, even if `owner` dies in a cycle, which has no order."""
        weakref.finalize(owner, lambda: ffi.release(self.pointer)).atexit = False


def c_text(text: str | None) -> CData:
    if text is None:
        return ffi.NULL
    if not isinstance(text, str):
        raise TypeError(f"expected a str, not {text!r}")
    return _whole_string(text.encode())


def c_path(path: Path) -> CData:
    return _whole_string(os.fsencode(path))


def _whole_string(encoded: bytes) -> CData:
    if b"\0" in encoded:
        raise _errors.ArgumentError(f"{encoded!r} holds a null byte")
    return ffi.new("char[]", encoded)


class Texts:
    """An array of C strings, which last as long as it does."""

    def __init__(self, texts: Iterable[str | None]) -> None:
        if isinstance(texts, str):
            raise TypeError(f"expected a list of texts, not {texts!r}")
        self._strings = [c_text(text) for text in texts]
        self.pointer = ffi.new("char *[]", self._strings)

    def __len__(self) -> int:
        return len(self._strings)


def text_of(string: CData) -> str | None:
    return ffi.string(string).decode(errors="surrogateescape") if string else None


def new_struct(name: str) -> CData:
    """A convae_NAME of zeros, with its size set."""
    return ffi.new(f"convae_{name} *", {"size": ffi.sizeof(f"convae_{name}")})


def ask(name: str, function: Callable[..., int], *arguments: object) -> CData:
    """The convae_NAME that `function` fills through its last argument."""
    struct = new_struct(name)
    check(function(*arguments, struct))
    return struct


_CONVERSIONS: dict[object, Callable[[CData], object]] = {bool: bool, str: text_of}


def record_of(struct: CData, kind: type[Record], **others: object) -> Record:
    """A dataclass whose fields, but for `others`, are copies of the struct's."""
    for field in dataclasses.fields(kind):  # type: ignore[arg-type]
        if field.name not in others:
            value = getattr(struct, field.name)
            convert = _CONVERSIONS.get(field.type)
            others[field.name] = convert(value) if convert else value
    return kind(**others)
