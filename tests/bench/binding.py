"""What Python costs: predicting against ONNX Runtime's own Python API, and training against C.

Run it by `tests/python.sh bench BUILD`. The sides take turns, and figures are medians of rounds.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Mapping
from pathlib import Path

import command
import numpy as np
from peer import THREAD_COUNTS, Setup, Torch, median_ms, onnxruntime_setup
from rows import NETS, Row

import convae

NAMES = ["lenet5", "lenet-relu"]
BATCH = 64
SAMPLES = 9600


def take_turns(sides: Mapping[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    figures = [[measure() for measure in sides.values()] for _ in range(rounds)]
    return dict(zip(sides, map(statistics.median, zip(*figures, strict=True)), strict=True))


def plain_run(onnx: str, threads: int, image: object) -> Setup:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])
    return lambda: session.run(None, {"x": image})


def compare_prediction(name: str, folder: Path, seconds: float, rounds: int) -> None:
    network, onnx = convae.Network(name), str(folder / f"{name}.onnx")
    Torch(compiled=False).export(str(NETS / f"{name}.net"), 1, onnx)
    image = np.random.default_rng(0).random((1, *network.input_shape), np.float32)

    def timer(make: Callable[..., Setup], *arguments: object) -> Callable[[], float]:
        return lambda: 1e3 * median_ms(make(*arguments), seconds)

    sides = {"ours": timer(lambda: lambda: network.predict(image))}
    for threads in THREAD_COUNTS:
        sides[f"run {threads}"] = timer(plain_run, onnx, threads, image)
        sides[f"bound {threads}"] = timer(onnxruntime_setup, onnx, threads)
    times = take_turns(sides, rounds)
    ours = times["ours"]
    run, bound = (min(times[f"{way} {n}"] for n in THREAD_COUNTS) for way in ("run", "bound"))
    print(
        f"| `{name}` | {ours:.1f} | {run:.1f} ({run / ours:.2f}x) "
        f"| {bound:.1f} ({bound / ours:.2f}x) |"
    )


def compare_training(name: str, folder: Path, seconds: float, rounds: int) -> None:
    """A whole run by the reports of its epochs, and single steps as `convae bench` takes them."""
    network = convae.Network(name)
    images = np.random.default_rng(0).random((SAMPLES, *network.input_shape), np.float32)
    labels = np.arange(SAMPLES) % 10
    files = folder / "images.npy", folder / "labels.npy"
    np.save(files[0], images)
    np.save(files[1], labels)
    trainer = convae.Trainer(network, optimizer="sgd", learning_rate=1e-7, momentum=0.9)

    def fit_in_python() -> float:
        start = time.perf_counter()
        convae.Network(name).fit(images, labels, epochs=epochs)
        return time.perf_counter() - start

    def fit_in_c() -> float:
        """Less a run of one step, which is the time to read and write the files."""
        call = "train", name, files[0], "--labels", files[1], "-o", folder / "model.safetensors"
        whole, rest = (
            command.ask(*call, "--no-checkpoint", *n)["seconds"]
            for n in (("--epochs", epochs), ("--steps", 1))
        )
        return float(whole - rest)

    epochs = max(round(20 * seconds), 1)
    sides = {
        "fit": fit_in_python,
        "C fit": fit_in_c,
        "step": lambda: median_ms(lambda: trainer.step(images[:BATCH], labels[:BATCH]), seconds),
        "C step": lambda: command.bench_ms(Row(NETS / f"{name}.net", "train", BATCH), seconds),
    }
    fit, c_fit, step, c_step = take_turns(sides, rounds).values()
    print(
        f"| `{name}` | {fit:.2f} s against {c_fit:.2f} ({fit / c_fit - 1:+.1%}) "
        f"| {step:.3f} ms against {c_step:.3f} ({step / c_step - 1:+.1%}) |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=0.3, help="of each timing")
    parser.add_argument("--rounds", type=int, default=7)
    parser.add_argument("--only", choices=["predict", "train"])
    given = parser.parse_args()
    tables = {
        "predict": ("`predict`, µs | ONNX Runtime's `run` | With bound arrays", compare_prediction),
        "train": (f"`fit` | `Trainer.step` at batch {BATCH}", compare_training),
    }
    print(convae.Context().info)
    with tempfile.TemporaryDirectory() as folder:
        for key, (heading, compare) in tables.items():
            if given.only in (None, key):
                print(f"\n| Network | {heading} |\n" + "|---" * (heading.count("|") + 2) + "|")
                for name in NAMES:
                    compare(name, Path(folder), given.seconds, given.rounds)


if __name__ == "__main__":
    main()
