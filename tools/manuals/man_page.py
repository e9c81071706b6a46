"""Prints convae.1. Usage: man_page.py docs/command.md PROGRAM..."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

from help_pages import Command, Option, Verb, read_command


def roff(text: str) -> str:
    """Keeps text from being read as requests, and the dashes of options from becoming hyphens."""
    for plain, escaped in ("\\", r"\e"), ("-", r"\-"), ("'", r"\(aq"):
        text = text.replace(plain, escaped)
    return re.sub(r"^\.", r"\\&.", text, flags=re.MULTILINE)


def from_markdown(text: str) -> str:
    text = re.sub(r"\[([^]]+)]\([^)]+\)", r"\1", text.replace(r"\|", "|"))
    return re.sub(r"`([^`]+)`", r"\\fB\1\\fR", roff(text))


def table_under(heading: str, markdown: str) -> Iterator[str]:
    """Gives the rows of a table of two columns as tagged paragraphs."""
    text = markdown.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    for term, meaning in re.findall(r"^\| (.+?) \| (.+) \|$", text, re.MULTILINE)[1:]:
        yield from (".TP", from_markdown(term), from_markdown(meaning))


def synopsis(verb: Verb) -> str:
    return rf"\fBconvae {roff(verb.name)}\fR {roff(verb.usage)} [OPTION...]"


def describe_option(option: Option, command: Command) -> Iterator[str]:
    letter = rf"\fB\-{option.letter}\fR, " if option.letter else ""
    value = rf" \fI{roff(option.placeholder)}\fR" if option.placeholder else ""
    verbs = [verb.name for verb in command.verbs if option in verb.options]
    takers = "every verb" if len(verbs) == len(command.verbs) else ", ".join(verbs)
    yield from (".TP", rf"{letter}\fB\-\-{roff(option.name)}\fR{value}", roff(f"{option.help}."))
    yield from (".br", roff(f"For {takers}."))


def page(command: Command, markdown: str) -> Iterator[str]:
    yield f'.TH CONVAE 1 "" "{command.version}" "User Commands"'
    yield from (".nh", ".ad l")
    yield from (".SH NAME", rf"convae \- {roff(command.summary.rstrip('.'))}")
    yield from (".SH SYNOPSIS", "\n.br\n".join(map(synopsis, command.verbs)))
    yield from (".SH DESCRIPTION", roff(command.operands))
    for verb in command.verbs:
        yield from (f".SS {roff(verb.name)}", roff(verb.summary))
        yield from (".IP", ".EX", *map(roff, verb.examples), ".EE")
    yield ".SH OPTIONS"
    options = {option for verb in command.verbs for option in verb.options}
    for option in sorted(options, key=lambda option: (option.name, option.help)):
        yield from describe_option(option, command)
    yield from ('.SH "EXIT STATUS"', *table_under("Failure", markdown))
    yield from (".SH ENVIRONMENT", *table_under("Environment", markdown))
    yield from ('.SH "SEE ALSO"', r"The reference of the C API is \fIdoc/convae/reference.html\fR,")
    yield "beside the folder of manual pages."


if __name__ == "__main__":
    lines = page(read_command(sys.argv[2:]), Path(sys.argv[1]).read_text(encoding="utf-8"))
    sys.stdout.buffer.write("".join(f"{line}\n" for line in lines).encode())
