"""Checks that an installed package pre-trains, fine-tunes and predicts, on its own library."""

import importlib.metadata
import sys
from pathlib import Path

import numpy as np

import convae

package = Path(convae.__file__).parent
mapped = {word for word in Path("/proc/self/maps").read_text().split() if "libconvae" in word}
assert package.is_relative_to(sys.prefix) and mapped == {str(package.resolve() / "libconvae.so")}
assert (package / "py.typed").exists()
assert importlib.metadata.version("convae") == convae.__version__

random = np.random.default_rng(0)
images = random.integers(0, 60, (1000, 28, 28), np.uint8)
labels = np.arange(1000) % 2
for image, label in zip(images, labels, strict=True):
    (image.T if label else image)[random.integers(4, 24)] = 255

network = convae.Network("lenet-relu")
stack = convae.Stack(network)
stack.fit(images, epochs=2)
stack.initialise(network)
network.fit(images[:100], labels[:100], epochs=30)
network.save("model.safetensors")
outputs = convae.load("model.safetensors").predict(np.float32(images[100:, None] / 255))
error = (outputs.argmax(axis=1) != labels[100:]).mean()
print(f"{package}: {error:.1%} wrong")
assert error < 0.05
