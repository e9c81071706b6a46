"""The experiments of LeCun, Bottou, Bengio and Haffner 1998."""

import itertools
import json
import math
import statistics
import struct
from collections.abc import Sequence
from pathlib import Path

from lab import Lab, mean_and_spread, print_table

SEEDS = (1, 2, 3)
RECIPE = "--optimizer sdlm --loss mle --batch 1 --validation 0"
PLAIN = f"{RECIPE} --epochs 20 --augment none"
DISTORTED = f"{RECIPE} --epochs 30 --shift 0.06 --scale 0.1 --squeeze 0.1 --shear 0.15"
BRIEF = "--optimizer sdlm --epochs 3 --augment none --validation 0"


def print_errors(lab: Lab, name: str, options: str, seeds: Sequence[int], paper: str) -> None:
    errors, seconds = [], []
    for seed in seeds:
        run = lab.train(f"{name}-{seed}", "lenet5", f"{options} --seed {seed}")
        errors.append(lab.test(f"{name}-{seed}")["error_percent"])
        seconds.append(run["cpu_seconds"])
    print_table(
        ["Test error, %", "The paper", "CPU seconds a run"],
        [[mean_and_spread(errors), paper, f"{statistics.mean(seconds):.0f}"]],
    )


def plain(lab: Lab) -> None:
    """LeCun et al.: LeNet-5 on MNIST, under sdlm and the loss mle"""
    print_errors(lab, "lenet5", PLAIN, SEEDS, "0.95 ± 0.1")


def distortions(lab: Lab) -> None:
    """LeCun et al.: the same with shifts, scaling, squeezing and shear"""
    print_errors(lab, "lenet5-distorted", DISTORTED, SEEDS[:1], "0.8")


def rejection(lab: Lab) -> None:
    """LeCun et al.: the share of MNIST to reject for 0.5% error, its curve, and the mistakes"""
    rows = []
    for seed in SEEDS:
        name = f"lenet5-{seed}"
        lab.train(name, "lenet5", f"{PLAIN} --seed {seed}")
        curve = lab.folder / f"{name}-rejection.png"
        result = lab.run(
            f"{name}-rejection",
            ["eval", lab.model(name), lab.data, "--reject-to", "0.5"],
            {"--curve": curve, "--mistakes": lab.folder / f"{name}-mistakes.png"},
        )
        found = result["rejection"]
        figures = (result["error_percent"], found["rejected_percent"], found["gap"])
        rows.append([seed, *(f"{figure:.2f}" for figure in figures), curve])
    print_table(["Seed", "Error, %", "Rejected for 0.5%, %", "Gap", "Curve"], rows)


def mean_distance_between_codes(model: Path) -> float:
    content = model.read_bytes()
    (header_bytes,) = struct.unpack_from("<Q", content)
    array = json.loads(content[8 : 8 + header_bytes])["out.weight"]
    first, end = (8 + header_bytes + offset for offset in array["data_offsets"])
    codes = struct.iter_unpack(f"<{array['shape'][1]}f", content[first:end])
    return statistics.mean(math.dist(*pair) for pair in itertools.combinations(codes, 2))


def collapse(lab: Lab) -> None:
    """LeCun et al.: trained RBF codes collapse under the loss mle, and not under map"""
    published = lab.run("lenet5-info", ["info", "lenet5"], {})["description"]
    rows = []
    for trained, loss in (("no", "mle"), ("yes", "mle"), ("yes", "map")):
        name = f"codes-{loss}-{'trained' if trained == 'yes' else 'fixed'}"
        net = lab.description(name, published.replace("rbf 10", f"rbf 10 trained={trained}"))
        lab.train(name, net, f"{BRIEF} --loss {loss}")
        result = lab.test(name)
        rows.append(
            [
                trained,
                loss,
                f"{mean_distance_between_codes(lab.model(name)):.3g}",
                f"{result['error_percent']:.2f}",
                lab.draw(name, "--layer", "out"),
            ]
        )
    print_table(["Trained", "Loss", "Distance between codes", "Test error, %", "Codes"], rows)
