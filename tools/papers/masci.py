"""The experiments of Masci, Meier, Ciresan and Schmidhuber 2011."""

import statistics
from dataclasses import dataclass

from lab import Lab, Word, mean_and_spread, print_table

LABELS = (1000, 10000, 50000)
STARTS = ("stack", "random")
RATES = (0.015, 0.03, 0.06)
STACK = "--corruption none --optimizer muon --lr 0.03 --weight-decay 0.5 --batch 32 --steps 400"
FINE_TUNING = "--optimizer muon --schedule annealed"
FILTER_TRAINING = "--lr 0.01 --weight-decay 0 --batch 8 --steps 7500 --validation 0"


@dataclass(frozen=True)
class Table:
    net: str
    options: str
    lengths: dict[int, str]
    paper: dict[str, tuple[float, float, float]]


MNIST = Table(
    "masci-mnist",
    "--augment none --label-smoothing 0.1",
    {
        1000: "--epochs 10 --batch 100 --weight-decay 0.3",
        10000: "--epochs 3 --batch 100 --weight-decay 0.2",
        50000: "--epochs 3 --batch 250 --weight-decay 0.1",
    },
    {"stack": (7.23, 1.88, 0.71), "random": (7.63, 2.21, 0.79)},
)
CIFAR = Table(
    "masci-cifar",
    "--shift 0.05",
    {
        1000: "--epochs 12 --batch 100 --weight-decay 0.3",
        10000: "--epochs 5 --batch 125 --weight-decay 0.1",
        50000: "--epochs 8 --batch 250 --weight-decay 0.05",
    },
    {"stack": (52.30, 34.35, 21.80), "random": (55.52, 35.23, 22.50)},
)


def options_for(lab: Lab, table: Table, labels: int) -> str:
    taken = 20 + labels // 1000 if lab.tiny else labels
    return f"{FINE_TUNING} {table.options} {table.lengths[labels]} --labelled {taken}"


def best_rate(lab: Lab, table: Table, start: str, net: Word, labels: int) -> float:
    """Tries each rate with a fifth of the labels held out. The test set has no say."""

    def trial(rate: float) -> tuple[float, float]:
        options = f"{options_for(lab, table, labels)} --lr {rate} --validation 0.2"
        run = lab.train(f"{table.net}-{start}-{labels}-rate-{rate}", net, options)
        return run["validation_error_percent"], run["validation_loss"]

    return min(RATES[:2] if lab.tiny else RATES, key=trial)


def cell(lab: Lab, table: Table, start: str, labels: int) -> tuple[list[float], float, float]:
    """The test error of each seed, the rate, and the CPU seconds of a run."""
    net = lab.model(f"{table.net}-stack") if start == "stack" else table.net
    # The largest runs are too dear to repeat, and take the rate of the middle ones.
    rate = best_rate(lab, table, start, net, min(labels, LABELS[1]))
    errors, seconds = [], []
    for seed in (1, 2, 3) if labels == LABELS[0] else (1,):
        name = f"{table.net}-{start}-{labels}-seed-{seed}"
        options = f"{options_for(lab, table, labels)} --lr {rate} --validation 0 --seed {seed}"
        seconds.append(lab.train(name, net, options)["cpu_seconds"])
        errors.append(lab.test(name)["error_percent"])
    return errors, rate, statistics.mean(seconds)


def print_cells(lab: Lab, table: Table) -> None:
    stack = lab.train(f"{table.net}-stack", table.net, f"{STACK} --validation 0", "pretrain")
    rows, gains = [], []
    for labels in [lab.labels] if lab.labels else LABELS:
        means = {}
        for start in STARTS:
            errors, rate, seconds = cell(lab, table, start, labels)
            means[start] = statistics.mean(errors)
            paper = f"{table.paper[start][LABELS.index(labels)]:.2f}"
            ours = mean_and_spread(errors)
            rows.append([f"{labels:,}", start, ours, paper, rate, round(seconds)])
        gains.append(f"{means['random'] - means['stack']:+.2f} with {labels:,} labels")
    print_table(["Labels", "Start", "Test error, %", "The paper", "Rate", "CPU seconds"], rows)
    print(f"\nThe stack took {stack['cpu_seconds']:.0f} CPU seconds, and gains {', '.join(gains)}.")


def table_1(lab: Lab) -> None:
    """Masci et al.: errors on MNIST, from a stack and from random weights"""
    print_cells(lab, MNIST)


def table_2(lab: Lab) -> None:
    """Masci et al.: the same on CIFAR-10"""
    print_cells(lab, CIFAR)


def draw_filters(lab: Lab, figure: str, shape: str, noise: str, pooled_noise: str) -> None:
    pooling = "maxpool 2 name=pool; unpool of=pool"
    settings = {
        "plain": ("", ""),
        "noise": (noise, ""),
        "pooling": ("", pooling),
        "pooling-noise": (pooled_noise, pooling),
    }
    rows = []
    for setting, (before, between) in settings.items():
        name = f"{figure}-{setting}"
        lines = [f"input {shape}", before, "conv 20 7 name=enc; stanh", between]
        net = lab.description(name, "\n".join([*lines, "deconv tied=enc; stanh"]))
        seconds = lab.train(name, net, FILTER_TRAINING)["cpu_seconds"]
        rows.append([setting, f"{lab.test(name)['loss']:.2g}", round(seconds), lab.draw(name)])
    print_table(["Setting", "Test loss", "CPU seconds", "Filters"], rows)


def figure_1(lab: Lab) -> None:
    """Masci et al.: twenty filters learned on MNIST, with and without pooling and noise"""
    draw_filters(lab, "figure-1", "1x28x28", "noise binomial 0.5", "noise binomial 0.3")


def figure_2(lab: Lab) -> None:
    """Masci et al.: the same on CIFAR-10"""
    draw_filters(lab, "figure-2", "3x32x32", "noise binomial 0.5", "noise binomial 0.5")


def unrolled(lab: Lab) -> None:
    """Masci et al.: a stack unrolled into a deep auto-encoder, and fine-tuned whole"""
    stack = lab.train("unrolled", "lenet-relu", "--stages all --unroll --epochs 1", "pretrain")
    tuned = lab.train("fine-tuned", lab.model("unrolled"), "--epochs 2")
    rows = [
        [name, f"{lab.test(name)['loss']:.3g}", round(run["cpu_seconds"]), lab.draw(name, lab.data)]
        for name, run in (("unrolled", stack), ("fine-tuned", tuned))
    ]
    print_table(["Auto-encoder", "Test loss", "CPU seconds", "Reconstructions"], rows)
