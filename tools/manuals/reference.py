"""Writes the C API's reference as one web page. Usage: reference.py convae.h VERSION OUT DEPFILE

A header opens with a comment on its topic. Each of its paragraphs is one entry: declarations, after
any comment that they share.
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from html import escape
from pathlib import Path

COMMENT = r"/\*.*?\*/"
DECLARED_NAME = re.compile(
    r"""\bconvae_\w+(?=\()  # A function,
    | (?<=\}\ )convae_\w+(?=;)  # a struct or an enum,
    | (?<=\w\ )convae_\w+(?=;)  # a handle,
    | (?<=\(\*)convae_\w+(?=\))  # a callback's type,
    | \bCONVAE_\w+(?=\ =)  # or a constant.
    """,
    re.VERBOSE,
)


@dataclass(frozen=True)
class Entry:
    comment: str
    code: str

    @property
    def names(self) -> list[str]:
        return DECLARED_NAME.findall(re.sub(COMMENT, "", self.code, flags=re.DOTALL))


@dataclass(frozen=True)
class Header:
    name: str
    topic: str
    entries: list[Entry]


def prose(comment: str) -> str:
    return re.sub(r"^ \* ?", "", comment[2:-2], flags=re.MULTILINE).strip()


def without_visibility(code: str) -> str:
    """Drops CONVAE_API, and as much of the indentation of the lines that are aligned with it."""
    mark = "CONVAE_API "
    return (
        re.sub(rf"^(?:{mark}| {{{len(mark)}}}(?= ))", "", code, flags=re.MULTILINE)
        if mark in code
        else code
    )


def read_entries(declarations: str) -> Iterator[Entry]:
    # A blank line ends an entry, unless an indented line shows that it is within a struct.
    for paragraph in re.split(r"\n\n(?=\S)", declarations.strip()):
        comment = re.match(COMMENT, paragraph, re.DOTALL)
        code = paragraph[comment.end() if comment else 0 :].strip()
        yield Entry(prose(comment[0]) if comment else "", without_visibility(code))


def read_header(path: Path) -> Header:
    text = path.read_text(encoding="utf-8")
    declarations = text.split("\nCONVAE_BEGIN_DECLS\n")[1].split("\nCONVAE_END_DECLS\n")[0]
    return Header(path.name, prose(text[: text.index("*/") + 2]), list(read_entries(declarations)))


def linked(text: str, anchors: set[str]) -> str:
    def link(name: re.Match[str]) -> str:
        return f'<a href="#{name[0]}">{name[0]}</a>' if name[0] in anchors else name[0]

    return re.sub(r"\b\w+(?:\.h)?\b", link, escape(text, quote=False))


def paragraphs(text: str, anchors: set[str]) -> Iterator[str]:
    for paragraph in filter(None, linked(text, anchors).split("\n\n")):
        yield "<p>" + re.sub(r"`([^`]+)`", r"<code>\1</code>", paragraph) + "</p>"


def describe(header: Header, anchors: set[str]) -> Iterator[str]:
    yield f'<h2 id="{header.name}">{header.name}</h2>'
    yield from paragraphs(header.topic, anchors)
    for entry in header.entries:
        yield "<section>" + "".join(f'<span id="{name}"></span>' for name in entry.names)
        if entry.code:
            code = linked(entry.code, anchors - set(entry.names))
            yield "<pre>" + re.sub(COMMENT, r"<i>\g<0></i>", code, flags=re.DOTALL) + "</pre>"
        yield from paragraphs(entry.comment, anchors)
        yield "</section>"


def contents(header: Header, anchors: set[str]) -> Iterator[str]:
    yield f"<h3>{linked(header.name, anchors)}</h3>"
    names = (name for entry in header.entries for name in entry.names)
    yield from (linked(name, anchors) for name in names if name.islower())


def page(headers: list[Header], version: str) -> Iterator[str]:
    anchors = {name for header in headers for entry in header.entries for name in entry.names}
    anchors |= {header.name for header in headers}
    title = f"The C API of libconvae {version}"
    style = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
    yield f'<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>{title}</title>'
    yield f'<meta name="viewport" content="width=device-width"><style>{style}</style><nav>'
    for header in headers:
        yield from contents(header, anchors)
    yield f"</nav><main><h1>{title}</h1>"
    for header in headers:
        yield from describe(header, anchors)
    yield "</main></html>"


def main(umbrella: Path, version: str, output: Path, depfile: Path) -> None:
    names = re.findall(r"#include <convae/(.+)>", umbrella.read_text(encoding="utf-8"))
    paths = [umbrella.with_name(name) for name in names]
    lines = page([read_header(path) for path in paths], version)
    output.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    needs = " ".join(str(path).replace(" ", r"\ ") for path in paths)
    depfile.write_text(f"{output}: {needs}\n", encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4]))
