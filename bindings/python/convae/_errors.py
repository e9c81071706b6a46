"""One exception for each of the library's statuses."""


class Error(Exception):
    """What all of the package's exceptions derive from."""


class ArgumentError(Error, ValueError):
    """A wrong shape, a bad value, or an option out of range."""


class OutOfMemoryError(Error, MemoryError):
    """Memory ran out."""


class FileError(Error, OSError):
    """The system could not open, read or write a file."""


class FormatError(Error, ValueError):
    """A file or a description is malformed or damaged."""


class LimitError(Error, ValueError):
    """Input is past a documented limit."""


class StateError(Error, RuntimeError):
    """Calls came in an order that makes no sense."""


class DivergedError(Error, ArithmeticError):
    """Training reached infinity or NaN."""
