"""Reads the command's verbs and options from its pages of --help."""

import re
import subprocess
from dataclasses import dataclass


@dataclass(frozen=True)
class Option:
    letter: str
    name: str
    placeholder: str
    help: str


@dataclass(frozen=True)
class Verb:
    name: str
    usage: str
    summary: str
    options: list[Option]
    examples: list[str]


@dataclass(frozen=True)
class Command:
    version: str
    summary: str
    operands: str
    """The paragraph that explains them."""
    verbs: list[Verb]


VERB = re.compile(r"^  convae (\S+) ?(.*)\n {6}(.+)$", re.MULTILINE)
OPTION = re.compile(r"^  (?:-(\w), )?--(\S+)(?: (\S+))?\s+(.+)$", re.MULTILINE)


def section(page: str, title: str) -> str:
    return page.split(f"\n{title}:\n")[1].split("\n\n")[0]


def read_command(program: list[str]) -> Command:
    def ask(*words: str) -> str:
        return subprocess.check_output([*program, *words], text=True)

    def read_verb(name: str, usage: str, summary: str) -> Verb:
        page = ask(name, "--help")
        options = [Option(*fields) for fields in OPTION.findall(section(page, "Options"))]
        examples = [line.strip() for line in section(page, "Examples").splitlines()]
        return Verb(name, usage, summary, options, examples)

    overview = ask("--help")
    summary, _, operands = overview.split("\n\n")[:3]
    verbs = [read_verb(*fields) for fields in VERB.findall(section(overview, "Usage"))]
    return Command(ask("--version").strip(), summary, operands, verbs)
