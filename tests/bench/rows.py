"""What the benchmark times, the targets that it is held to, and how its tables are printed."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

NETS = Path(__file__).parent / "nets"

# The best peer's time over ours, in training at batch 64 and at batch 1.
TRAINING_TARGETS = {
    "cae-mnist": {64: 8, 1: 15},
    "lenet5": {64: 6, 1: 15},
    "lenet-relu": {64: 5, 1: 15},
    "cae-layer2": {64: 3, 1: 3},
    "masci-mnist": {64: 3, 1: 3},
    "masci-cifar": {64: 3, 1: 3},
    "inspect-ae": {64: 2, 1: 3},
    "vgg-small": {64: 2, 1: 3},
}
PREDICTION_TARGETS = {64: 2, 1: 2}
LEAST_TARGET = 1


@dataclass(frozen=True)
class Row:
    net: Path
    mode: str
    batch: int

    @property
    def cells(self) -> tuple[str, str, int]:
        return self.net.stem, self.mode, self.batch

    @property
    def target(self) -> int:
        if self.net.parent != NETS:
            return LEAST_TARGET
        targets = TRAINING_TARGETS[self.net.stem] if self.mode == "train" else PREDICTION_TARGETS
        return targets.get(self.batch, LEAST_TARGET)


def find_net(name: str) -> Path:
    """One of the benchmark's networks by its name, or any description file."""
    return NETS / f"{name}.net" if name in TRAINING_TARGETS else Path(name)


class Table:
    """A Markdown table that prints each row as it comes. Negative widths align to the left."""

    def __init__(self, columns: dict[str, int]) -> None:
        self.widths = list(columns.values())
        self.add(*columns)
        self.add(*("-" * -width if width < 0 else "-" * (width - 1) + ":" for width in self.widths))

    def add(self, *cells: object) -> None:
        padded = (
            str(cell).ljust(-width) if width < 0 else str(cell).rjust(width)
            for cell, width in zip(cells, self.widths, strict=True)
        )
        print("| " + " | ".join(padded) + " |", flush=True)


ROW_COLUMNS = {"Network": -14, "Mode": -7, "Batch": 5}
