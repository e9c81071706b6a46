"""The figures beside speed: layers, threads, memory, start-up, and a whole run of training."""

from __future__ import annotations

import statistics
import struct
import time
from contextlib import closing
from pathlib import Path

from command import ask, bench_arguments, bench_ms, run, words
from rows import ROW_COLUMNS, Row, Table, find_net
from workers import Worker

STARTS = 50


def threads(rows: list[Row], rounds: int, seconds: float) -> None:
    table = Table(ROW_COLUMNS | {"1 thread, ms": 12, "2 threads, ms": 13, "Gain": 5})
    for row in rows:
        pairs = [[bench_ms(row, seconds, "--threads", n) for n in (1, 2)] for _ in range(rounds)]
        one, two = (min(times) for times in zip(*pairs, strict=True))
        table.add(*row.cells, f"{one:.4g}", f"{two:.4g}", f"{one / two:.2f}")


def layers(rows: list[Row], seconds: float) -> None:
    for row in rows:
        result = ask(*bench_arguments(row, seconds), "--layers")
        print("{}, {}, batch {}:".format(*row.cells), f"peak {result['peak_gflops']:.0f} GFLOP/s\n")
        columns = {"Layer": -8, "Pass": -17, "Algorithm": -13, "Tasks": 5, "ms": 8, "Of peak": 7}
        table = Table(columns)
        for step in result["steps"]:
            share = f"{step['peak_percent']:.0f}%" if step["peak_percent"] else ""
            names = step["layer"], step["pass"], step["algorithm"]
            table.add(*names, step["tasks"] or "", f"{step['ms']:.4f}", share)
        print()


def megabytes(kibibytes: int) -> float:
    return round(kibibytes * 1024 / 1e6, 1)


def peak_kibibytes(*arguments: object) -> int:
    # A child of this process would start from Python's own peak, which GNU time's does not.
    return int(run(["time", "-f", "%M", *words(*arguments)]).stderr.split()[-1])


def torch_kibibytes(row: Row, layout: str) -> tuple[int, int]:
    """The peak of a fresh process, and how much of it came with the training steps."""
    with closing(Worker("torch", {})) as worker:
        before, peak = worker.ask("memory", net=str(row.net), batch=row.batch, layout=layout)
    return peak, peak - before


def memory(rows: list[Row], data: Path | None, folder: Path) -> None:
    table = Table(ROW_COLUMNS | {"Our MB": 7, "PyTorch's MB": 12, "Its steps' MB": 13, "Share": 5})
    for row in rows:
        ours = peak_kibibytes(*bench_arguments(row, 0.1))
        peak, steps = min(torch_kibibytes(row, layout) for layout in ("nchw", "nhwc"))
        table.add(*row.cells, *map(megabytes, (ours, peak, steps)), f"{ours / peak:.2f}")
    print("\nEach is a whole process's peak resident memory. The target is a share of at most 0.5.")
    if data:
        peak = peak_kibibytes("train", "lenet5", data, "--epochs", 1, "-o", folder / "model")
        print(f"LeNet-5 trains on {data.name} in {megabytes(peak)} MB. The target is under 100.")


def startup(folder: Path) -> None:
    image, label, model = folder / "image.idx", folder / "label.idx", folder / "model"
    image.write_bytes(struct.pack(">4I", 0x803, 1, 28, 28) + bytes(range(196)) * 4)
    label.write_bytes(struct.pack(">2IB", 0x801, 1, 7))
    ask("train", "lenet5", image, "--labels", label, "--steps", 1, "--validation", 0, "-o", model)
    times = []
    for _ in range(STARTS):
        start = time.perf_counter()
        run(words("predict", model, image))
        times.append(1e3 * (time.perf_counter() - start))
    print(
        f"A process that loads LeNet-5 and answers once takes {statistics.median(times):.1f}"
        f" ms: the median of {STARTS}, of which the slowest took {max(times):.1f}."
        " The target is under 20."
    )


def whole_run(data: Path, epochs: int, seconds: float, folder: Path) -> None:
    row = Row(find_net("lenet-relu"), "train", 64)
    before = bench_ms(row, seconds)
    options = "--epochs", epochs, "--batch", row.batch, "--validation", 0
    start = time.perf_counter()
    steps = ask("train", row.net, data, "-o", folder / "model", *options)["steps"]
    taken = time.perf_counter() - start
    promised = steps * min(before, bench_ms(row, seconds)) / 1e3
    print(
        f"{epochs} epochs of lenet-relu on {data.name} take {taken:.2f} s, where `convae bench`"
        f" promises {promised:.2f} s: {taken / promised:.2f} times. The target is at most 1.3."
    )
