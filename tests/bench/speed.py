"""Our time against the best peer's, row by row."""

from __future__ import annotations

import math
import statistics
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from command import bench_ms
from rows import ROW_COLUMNS, Row, Table
from workers import KEEP_MEMORY, PeerError, Worker

PEERS = ["torch", "compile", "onnxruntime", "openvino"]
RUNTIMES = {"onnxruntime", "openvino"}
# After the first round, a set-up this much slower than the best is not timed again.
HOPELESS = 1.5


@contextmanager
def reporting_failure(row: Row) -> Iterator[None]:
    try:
        yield
    except PeerError as error:
        print(f"Left out of {row.cells}: {error}", file=sys.stderr)


@dataclass
class Race:
    workers: dict[str, Worker]
    peers: list[str]
    rounds: int
    seconds: float
    folder: Path

    def prepare(self, row: Row) -> dict[str, Worker]:
        """Returns each set-up that can run the row, with its worker."""
        job = {"net": str(row.net), "batch": row.batch, "onnx": str(self.folder / "net.onnx")}
        peers = [peer for peer in self.peers if peer not in RUNTIMES]
        if row.mode == "predict" and peers != self.peers:
            with reporting_failure(row):
                self.workers["torch"].ask("export", **job)
                peers = self.peers
        setups: dict[str, Worker] = {}
        for worker in (self.workers[peer] for peer in peers):
            with reporting_failure(row):
                setups |= dict.fromkeys(worker.ask("prepare", mode=row.mode, **job), worker)
        return setups

    def run(self, row: Row) -> tuple[float, dict[str, float]]:
        """Alternates the sides, and returns each one's best median."""
        setups = self.prepare(row)
        ours = math.inf
        theirs: dict[str, float] = {}
        for _ in range(self.rounds):
            ours = min(ours, bench_ms(row, self.seconds))
            for name, worker in setups.items():
                with reporting_failure(row):
                    ms = worker.ask("time", name=name, seconds=self.seconds)
                    theirs[name] = min(theirs.get(name, ms), ms)
            limit = HOPELESS * min(theirs.values(), default=0)
            setups = {name: setups[name] for name in setups if theirs.get(name, math.inf) <= limit}
        return ours, theirs


def print_summary(ratios: dict[Row, float]) -> None:
    print()
    for mode in sorted({row.mode for row in ratios}, reverse=True):
        some = {row: ratio for row, ratio in ratios.items() if row.mode == mode}
        worst = min(some, key=some.__getitem__)
        print(
            f"- {mode}: geometric mean {statistics.geometric_mean(some.values()):.2f}; "
            f"worst {some[worst]:.2f}, {worst.net.stem} at batch {worst.batch}; "
            f"{sum(ratio >= row.target for row, ratio in some.items())} of {len(some)} on target"
        )


def compare(
    rows: list[Row], peers: list[str], rounds: int, seconds: float, folder: Path, verbose: bool
) -> None:
    columns = {"Our ms": 9, "Best peer": -21, "Its ms": 9, "Ratio": 6, "Target": 6, "Met": -3}
    table = Table(ROW_COLUMNS | columns)
    ratios = {}
    with ExitStack() as stack:
        workers = {peer: stack.enter_context(closing(Worker(peer, KEEP_MEMORY))) for peer in PEERS}
        race = Race(workers, peers, rounds, seconds, folder)
        for row in rows:
            ours, theirs = race.run(row)
            if verbose:
                print(*(f"{n}: {ms:.4g}" for n, ms in theirs.items()), sep=", ", file=sys.stderr)
            if not theirs:
                table.add(*row.cells, f"{ours:.4g}", "none", "", "", row.target, "")
                continue
            best = min(theirs, key=theirs.__getitem__)
            ratio = ratios[row] = theirs[best] / ours
            figures = f"{ours:.4g}", best, f"{theirs[best]:.4g}", f"{ratio:.2f}"
            table.add(*row.cells, *figures, row.target, "yes" if ratio >= row.target else "no")
    print_summary(ratios)
