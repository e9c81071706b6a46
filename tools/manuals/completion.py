"""Prints the command's completion for a shell. Usage: completion.py bash|fish|zsh PROGRAM..."""

import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from shlex import quote

from help_pages import Command, Option, Verb, read_command


@dataclass(frozen=True)
class Offer:
    """What may stand in one place of a call."""

    words: str = ""
    files: bool = False


def offer_for(placeholder: str) -> Offer:
    if re.fullmatch(r"[a-z0-9-]+(\|[a-z0-9-]+)+", placeholder):
        return Offer(words=placeholder.replace("|", " "))
    return Offer(files=bool(re.search(r"DATA|FILE|FOLDER|MODEL|\.[a-z]", placeholder)))


def operands(verb: Verb, command: Command) -> Iterator[Offer]:
    """NET may be a built-in name, of which the help has one list for all verbs and one for some."""
    lists = re.findall(r"^(NET|For \w+) .*: (.+)\.$", command.operands, re.MULTILINE)
    names = " ".join(names for whose, names in lists if whose in ("NET", f"For {verb.name}"))
    words = (word.strip("[]") for word in verb.usage.split())
    for word in takewhile(lambda word: not word.startswith("-"), words):
        yield Offer(names.replace(",", ""), files=True) if word == "NET" else offer_for(word)


def spellings(option: Option) -> list[str]:
    return [f"-{option.letter}"] * bool(option.letter) + [f"--{option.name}"]


def offer_table(command: Command) -> Iterator[tuple[str, Offer]]:
    """Names each place as a verb with an operand's number, or with an option that takes a value."""
    for verb in command.verbs:
        for number, offer in enumerate(operands(verb, command), 1):
            yield f"{verb.name} {number}", offer
        for option in verb.options:
            if option.placeholder:
                for spelling in spellings(option):
                    yield f"{verb.name} {spelling}", offer_for(option.placeholder)


def template(shell: str) -> str:
    return Path(__file__).with_name(f"completion.{shell}").read_text(encoding="utf-8")


def bash(command: Command) -> Iterator[str]:
    places = {
        " 0": Offer(" ".join(verb.name for verb in command.verbs)),
        **dict(offer_table(command)),
    }
    places["help 1"] = places[" 0"]
    places[" -"] = Offer("--help --version")
    for verb in command.verbs:
        places[f"{verb.name} -"] = Offer(" ".join(f"--{option.name}" for option in verb.options))
    yield template("bash")
    yield "declare -gA _convae_offers=("
    for place, offer in places.items():
        yield f"    [{quote(place)}]={quote(offer.words + ' /' * offer.files)}"
    yield ")"


def fish(command: Command) -> Iterator[str]:
    def text(words: str) -> str:
        return "'" + re.sub(r"(['\\])", r"\\\1", words) + "'"

    def values(offer: Offer) -> str:
        return ("-F" if offer.files else "-f") + f" -a {text(offer.words)}" * bool(offer.words)

    yield template("fish")
    valued = (place for place, _ in offer_table(command) if " -" in place)
    yield f"set -g __convae_valued {' '.join(map(text, valued))}"
    for verb in command.verbs:
        yield f"complete -c convae -n __convae_wants_verb -a {verb.name} -d {text(verb.summary)}"
        start = f"complete -c convae -n '__convae_in {verb.name}"
        for number, offer in enumerate(operands(verb, command), 1):
            yield f"{start} {number}' {values(offer)}"
        for option in verb.options:
            letter = f" -s {option.letter}" * bool(option.letter)
            value = f" -r {values(offer_for(option.placeholder))}" * bool(option.placeholder)
            yield f"{start}'{letter} -l {option.name} -d {text(option.help)}{value}"


def zsh(command: Command) -> Iterator[str]:
    def action(offer: Offer) -> str:
        if offer.files and offer.words:
            return f'_alternative "names:name:({offer.words})" files:file:_files'
        return "_files" if offer.files else f"({offer.words})" if offer.words else " "

    def specifications(verb: Verb) -> Iterator[str]:
        for number, offer in enumerate(operands(verb, command), 1):
            yield f"{number}:operand:{action(offer)}"
        for option in verb.options:
            meaning = re.sub(r"([][\\])", r"\\\1", option.help)
            value = f":{option.placeholder}:{action(offer_for(option.placeholder))}"
            for spelling in spellings(option):
                joint = "=" if spelling.startswith("--") else "+"
                yield (
                    f"{spelling}{joint}[{meaning}]{value}"
                    if option.placeholder
                    else f"{spelling}[{meaning}]"
                )

    yield "#compdef convae"
    yield "local -a verbs=("
    yield from (f"    {quote(f'{verb.name}:{verb.summary}')}" for verb in command.verbs)
    yield ")"
    yield template("zsh")
    yield "case $words[1] in"
    for verb in command.verbs:
        yield f"{verb.name}) _arguments -S \\"
        yield " \\\n".join(f"    {quote(line)}" for line in specifications(verb)) + " ;;"
    yield "esac"


if __name__ == "__main__":
    write = {"bash": bash, "fish": fish, "zsh": zsh}[sys.argv[1]]
    print(*write(read_command(sys.argv[2:])), sep="\n")
