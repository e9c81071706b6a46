"""Runs the convae command that the variable CONVAE names."""

from __future__ import annotations

import json
import os
import subprocess
from typing import Any

from rows import Row


def words(*arguments: object) -> list[str]:
    return [os.environ["CONVAE"], *map(str, arguments)]


def run(command: list[str]) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(command, capture_output=True, text=True)
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(command)} exited {done.returncode}: {done.stderr.strip()}")
    return done


def ask(*arguments: object) -> dict[str, Any]:
    answer: dict[str, Any] = json.loads(run(words(*arguments, "--json")).stdout)
    return answer


def bench_arguments(row: Row, seconds: float) -> list[object]:
    return ["bench", row.net, row.mode, "--batch", row.batch, "--seconds", seconds]


def bench_ms(row: Row, seconds: float, *options: object) -> float:
    return float(ask(*bench_arguments(row, seconds), *options)["ms"])
