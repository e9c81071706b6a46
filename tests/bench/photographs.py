"""Times classifying a folder of JPEG files, against Pillow in draft mode and ONNX Runtime.

Our time is that of the whole command. The peer has one process on each core, and its time leaves
out starting Python and loading the model. Each side's best round counts.
"""

from __future__ import annotations

import argparse
import multiprocessing
import os
import shutil
import sys
import tempfile
import time
from multiprocessing.queues import SimpleQueue
from multiprocessing.synchronize import Barrier
from pathlib import Path

import command
import numpy as np
from peer import Torch
from PIL import Image

NET = Path(__file__).parent / "nets" / "vgg-small.net"
SIZE, INPUT = (640, 480), (32, 32)
CLASSES, DISTINCT = 10, 50
PEER_BATCHES = (1, 20)
GOAL = 1.2


def draw_picture(seed: int) -> Image.Image:
    """Noise whose amplitude falls with its frequency, as a photograph's does."""
    rng = np.random.default_rng(seed)
    columns, rows = SIZE
    frequency = np.hypot(np.fft.fftfreq(rows)[:, None], np.fft.rfftfreq(columns)) + 1 / columns
    planes = np.fft.irfft2(np.fft.rfft2(rng.normal(size=(3, rows, columns))) / frequency**1.25)
    planes = 128 + planes / planes.std() * np.array([50, 12, 12])[:, None, None]
    bands = [Image.fromarray(plane.clip(0, 255).astype(np.uint8)) for plane in planes]
    return Image.merge("YCbCr", bands)


def write_folder(folder: Path, files: int, quality: int) -> list[Path]:
    paths = [folder / str(index % CLASSES) / f"{index}.jpg" for index in range(files)]
    for index, path in enumerate(paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        if index < DISTINCT:
            draw_picture(index).save(path, quality=quality)
        else:
            shutil.copyfile(paths[index % DISTINCT], path)
    return paths


def classify_share(
    onnx: str, paths: list[Path], batch: int, start: Barrier, seconds: SimpleQueue[float]
) -> None:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])
    pixels = np.zeros((batch, *INPUT, 3), np.uint8)
    start.wait()
    began = time.perf_counter()
    for first in range(0, len(paths), batch):
        for place, path in enumerate(paths[first : first + batch]):
            with Image.open(path) as image:
                image.draft("RGB", INPUT)
                pixels[place] = image.resize(INPUT, Image.Resampling.BOX)
        inputs = pixels.transpose(0, 3, 1, 2).astype(np.float32, order="C") / 255
        session.run(None, {"x": inputs})[0].argmax(1)
    seconds.put(time.perf_counter() - began)


def time_peer(onnx: str, paths: list[Path], batch: int) -> float:
    spawner = multiprocessing.get_context("spawn")
    cores = len(os.sched_getaffinity(0))
    start, seconds = spawner.Barrier(cores), spawner.SimpleQueue()
    processes = [
        spawner.Process(
            target=classify_share, args=(onnx, paths[core::cores], batch, start, seconds)
        )
        for core in range(cores)
    ]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
        if process.exitcode != 0:
            raise SystemExit("the peer failed")
    return float(max(seconds.get() for _ in processes))


def time_ours(model: Path, folder: Path, files: int) -> float:
    began = time.perf_counter()
    done = command.run(command.words("predict", model, folder))
    seconds = time.perf_counter() - began
    if len(done.stdout.splitlines()) != files:
        raise SystemExit("convae did not print one class for each file")
    return seconds


def compare(scratch: Path, files: int, quality: int, rounds: int) -> float:
    folder, model = scratch / "photographs", scratch / "model.safetensors"
    paths = write_folder(folder, files, quality)
    command.ask("train", NET, folder, "--steps", 1, "-o", model)
    exported = {batch: str(scratch / f"batch-{batch}.onnx") for batch in PEER_BATCHES}
    for batch, onnx in exported.items():
        Torch(compiled=False).export(str(NET), batch, onnx)
    ours = theirs = float("inf")
    for _ in range(rounds):
        ours = min(ours, time_ours(model, folder, files))
        theirs = min(theirs, *(time_peer(onnx, paths, batch) for batch, onnx in exported.items()))
    kilobytes = sum(path.stat().st_size for path in paths) / files / 1000
    print(f"{files} files of {kilobytes:.0f} kB, with {command.ask('info')['blas_core']} kernels")
    print(f"convae {ours:.2f} s, the peer {theirs:.2f} s: {theirs / ours:.2f} times as fast")
    return theirs / ours


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=5000)
    parser.add_argument("--quality", type=int, default=90)
    parser.add_argument("--rounds", type=int, default=2)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        return int(compare(Path(scratch), given.files, given.quality, given.rounds) < GOAL)


if __name__ == "__main__":
    sys.exit(main())
