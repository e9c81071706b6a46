"""Runs the convae command for an experiment, and keeps each result so that no run is repeated."""

import hashlib
import json
import resource
import shlex
import statistics
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Result = dict[str, Any]
Word = str | Path

LENGTHS = ("--epochs", "--steps")
TINY_STEPS = "4"


def identity(word: Word) -> str:
    """What a result depends on in an argument: a file's content, or a folder's names and sizes."""
    if isinstance(word, str):
        return word
    if word.is_dir():
        files = sorted(path for path in word.rglob("*") if path.is_file())
        listing = [(str(path.relative_to(word)), path.stat().st_size) for path in files]
        return f"{word.resolve()} {hashlib.sha256(ascii(listing).encode()).hexdigest()}"
    return hashlib.sha256(word.read_bytes()).hexdigest()


def cpu_seconds_of_children() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


@dataclass
class Lab:
    convae: str
    data: Path
    folder: Path
    tiny: bool
    threads: int | None
    labels: int | None

    def run(self, name: str, words: Sequence[Word], outputs: dict[str, Path]) -> Result:
        """Gives a call's JSON and its `cpu_seconds`. Paths in `words` are its inputs."""
        record = self.folder / f"{name}.json"
        key = [identity(word) for word in words]
        if record.exists() and all(path.exists() for path in outputs.values()):
            kept: Result = json.loads(record.read_text())
            if kept["key"] == key:
                return kept
        record.unlink(missing_ok=True)

        call = [str(word) for word in words]
        for option, path in outputs.items():
            call += [option, str(path)]
        if self.threads:
            call += ["--threads", str(self.threads)]
        print("$ convae", shlex.join(call), file=sys.stderr, flush=True)
        before = cpu_seconds_of_children()
        done = subprocess.run([self.convae, *call, "--json"], stdout=subprocess.PIPE, check=True)
        result: Result = json.loads(done.stdout)
        result.update(key=key, cpu_seconds=cpu_seconds_of_children() - before)
        unfinished = record.with_suffix(".part")
        unfinished.write_text(json.dumps(result))
        unfinished.replace(record)
        return result

    def model(self, name: str) -> Path:
        return self.folder / f"{name}.safetensors"

    def description(self, name: str, text: str) -> Path:
        path = self.folder / f"{name}.net"
        path.write_text(text + "\n")
        return path

    def train(self, name: str, net: Word, options: str, verb: str = "train") -> Result:
        """Makes the model `name`. A tiny run takes a few steps, whatever `options` ask for."""
        words = options.split()
        for i, word in enumerate(words):
            if self.tiny and word in LENGTHS:
                words[i : i + 2] = ["--steps", TINY_STEPS]
        return self.run(name, [verb, net, self.data, *words], {"-o": self.model(name)})

    def test(self, name: str) -> Result:
        return self.run(f"{name}-test", ["eval", self.model(name), self.data], {})

    def draw(self, name: str, *words: Word) -> Path:
        picture = self.folder / f"{name}.png"
        self.run(f"{name}-picture", ["draw", self.model(name), *words], {"-o": picture})
        return picture


def mean_and_spread(values: Sequence[float]) -> str:
    """The mean and, of several values, the standard deviation and the values themselves."""
    if len(values) == 1:
        return f"{values[0]:.2f}"
    each = ", ".join(f"{value:.2f}" for value in values)
    return f"{statistics.mean(values):.2f} ± {statistics.stdev(values):.2f} ({each})"


def print_table(heading: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Prints Markdown whose columns line up."""
    cells = [list(heading), *([str(cell) for cell in row] for row in rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    for row in cells:
        padded = (cell.ljust(width) for cell, width in zip(row, widths, strict=True))
        print("|", " | ".join(padded), "|")
