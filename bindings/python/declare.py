"""Writes the module that tells cffi the library's functions and structs, from the C headers.

Usage: declare.py OUTPUT.py
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

import cffi

HERE = Path(__file__).resolve().parent
INCLUDE = HERE.parents[1] / "include"

# cffi reads declarations and comments, but has no preprocessor.
PREPROCESSED = re.compile(r"^#(?:.*\\\n)*.*|\bCONVAE_(?:API|BEGIN_DECLS|END_DECLS)\b", re.MULTILINE)


def declarations(header: Path, seen: set[Path]) -> Iterator[str]:
    """Those of a header, after those of the ones that it includes."""
    if header in seen:
        return
    seen.add(header)
    text = header.read_text(encoding="utf-8")
    for name in re.findall(r"^#include <(convae/.+)>", text, re.MULTILINE):
        yield from declarations(INCLUDE / name, seen)
    yield PREPROCESSED.sub("", text)


def main() -> None:
    ffi = cffi.FFI()
    seen: set[Path] = set()
    for header in INCLUDE / "convae/convae.h", HERE / "one_call.h":
        ffi.cdef("\n".join(declarations(header, seen)))
    ffi.set_source("convae._declarations", None)
    ffi.emit_python_code(sys.argv[1])


if __name__ == "__main__":
    main()
