"""Measures libconvae beside PyTorch, ONNX Runtime and OpenVINO, and prints Markdown.

  speed      our time against the best peer's (the default)
  generated  the same, on networks drawn from a seed
  layers     each step of each row: its time, and its share of the CPU's peak
  threads    one thread against two
  memory     peak memory in training, against PyTorch's; with --data, LeNet-5's on that too
  startup    from process start to a first answer
  whole      a whole run of training on --data, against what `convae bench` promises

examples:
  tests/bench/run
  tests/bench/run --nets lenet5,vgg-small --modes train --batches 64 --peers torch --rounds 1
  tests/bench/run generated --count 30 --seed 7 --write nets/
  tests/bench/run whole --data mnist/
"""

from __future__ import annotations

import argparse
import platform
import re
import tempfile
from importlib import metadata
from pathlib import Path
from random import Random

import costs
import speed
from command import ask
from generate import write_networks
from rows import TRAINING_TARGETS, Row, find_net

MODES = ["train", "predict"]
GENERATED_BATCHES = [1, 7, 24, 200]
# A generated network gets no batch with more products than this, to keep its rows bearable.
MOST_CONNECTIONS = 8e9


def names(text: str) -> list[str]:
    return text.split(",")


def numbers(text: str) -> list[int]:
    return [int(word) for word in names(text)]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "tests/bench/run", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    jobs = ["speed", "generated", "layers", "threads", "memory", "startup", "whole"]
    add = parser.add_argument
    add("job", nargs="?", choices=jobs, default="speed")
    add("--nets", type=names, default=list(TRAINING_TARGETS), help="names or description files")
    add("--modes", type=names, default=MODES, help="of " + ",".join(MODES))
    add("--batches", type=numbers, help="default: 64,1; generated: one of 1,7,24,200 each")
    add("--peers", type=names, default=speed.PEERS, help="of " + ",".join(speed.PEERS))
    add("--rounds", type=int, default=8, help="turns that each side takes (default: 8)")
    add("--seconds", type=float, default=0.2, help="the length of a turn (default: 0.2)")
    add("--verbose", action="store_true", help="show the time of every peer's set-ups")
    add("--count", type=int, default=30, help="networks to generate (default: 30)")
    add("--seed", type=int, default=0, help="of the generated networks")
    add("--write", type=Path, metavar="FOLDER", help="keep the generated descriptions there")
    add("--data", type=Path, metavar="FOLDER", help="IDX files, such as MNIST's")
    add("--epochs", type=int, default=20, help="of the whole run (default: 20)")
    args = parser.parse_args()
    if unknown := (set(args.modes) - set(MODES)) | (set(args.peers) - set(speed.PEERS)):
        parser.error(f"not a mode or a peer: {', '.join(sorted(unknown))}")
    if min(args.rounds, args.seconds, args.count, args.epochs, *(args.batches or [])) <= 0:
        parser.error("counts and times must be above 0")
    if args.job == "whole" and not args.data:
        parser.error("whole needs --data")
    return args


def print_machine() -> None:
    info = ask("info")
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    narrow = ", which is narrower than the CPU" if info["blas_is_narrow"] else ""
    print(
        f"{model[1] if model else platform.machine()}, {info['threads']} threads, {info['isa']};"
        f" {' '.join(info['blas'].split()[:2])} with its {info['blas_core']} core{narrow}."
    )
    peers = ("torch", "onnxruntime", "openvino")
    found = (package for name in peers for package in metadata.distributions(name=name))
    versions = [f"{package.name} {package.version}" for package in found]
    print(", ".join([f"convae {info['version']}", *versions]) + ".\n")


def chosen_rows(args: argparse.Namespace, modes: list[str], usual_batches: list[int]) -> list[Row]:
    batches = args.batches or usual_batches
    return [Row(find_net(net), mode, n) for net in args.nets for mode in modes for n in batches]


def generated_rows(args: argparse.Namespace, folder: Path) -> list[Row]:
    rng = Random(args.seed)
    rows = []
    for net in write_networks(args.count, rng, args.write or folder):
        most = MOST_CONNECTIONS / ask("info", net)["connections"]
        bearable = [n for n in args.batches or GENERATED_BATCHES if n <= most] or [1]
        batches = bearable if args.batches else [rng.choice(bearable)]
        rows += [Row(net, mode, n) for mode in args.modes for n in batches]
    return rows


def run_job(args: argparse.Namespace, folder: Path) -> None:
    rows = chosen_rows(args, args.modes, [64, 1])
    match args.job:
        case "speed" | "generated":
            rows = rows if args.job == "speed" else generated_rows(args, folder)
            speed.compare(rows, args.peers, args.rounds, args.seconds, folder, args.verbose)
        case "layers":
            costs.layers(rows, args.seconds)
        case "threads":
            costs.threads(rows, args.rounds, args.seconds)
        case "memory":
            costs.memory(chosen_rows(args, ["train"], [64]), args.data, folder)
        case "startup":
            costs.startup(folder)
        case "whole":
            costs.whole_run(args.data, args.epochs, args.seconds, folder)


def main() -> None:
    args = parse_arguments()
    print_machine()
    with tempfile.TemporaryDirectory() as folder:
        run_job(args, Path(folder))


if __name__ == "__main__":
    main()
