"""Generated data that the tests share."""

import json
import os
import subprocess

import numpy as np
import pytest

import convae

BARS = "input 1x12x12; conv 4 3 name=c; relu; maxpool 2 name=p; dense 2 name=d; softmax"


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.fixture
def bars(random):
    """Noisy bytes of 12x12 with a bar in each, and the labels: 0 if it lies and 1 if it stands."""
    images = random.integers(0, 60, (96, 12, 12), np.uint8)
    labels = np.arange(len(images)) % 2
    for image, label in zip(images, labels, strict=True):
        (image.T if label else image)[random.integers(2, 10)] = 255
    return images, labels


@pytest.fixture
def network():
    """An untrained network for `bars`."""
    return convae.Network(BARS, seed=1)


@pytest.fixture
def surfaces(random):
    """Good surfaces, and some with a dark spot."""
    images = random.normal(160, 4, (48, 24, 24)).astype(np.uint8)
    images[40:, 9:15, 9:15] = 20
    return images[:40], images[40:]


@pytest.fixture
def write_images():
    def write(folder, images, names):
        for image, name in zip(images, names, strict=True):
            path = folder / f"{name}.pgm"
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(b"P5 %d %d 255\n" % image.shape[::-1] + image.tobytes())
        return folder

    return write


@pytest.fixture
def command():
    """Runs the convae command, as a second opinion, and gives its lines of JSON."""

    def run(*words):
        call = [os.environ["CONVAE"], *map(str, words), "--json"]
        output = subprocess.run(call, check=True, capture_output=True, text=True).stdout
        return [json.loads(line) for line in output.splitlines()]

    return run
