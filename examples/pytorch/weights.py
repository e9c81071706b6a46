"""Moves weights from PyTorch to libconvae and back, with safetensors alone.

    python weights.py [CONVAE]

It needs torch, numpy and safetensors. The `convae` command stands for any program on the library.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from safetensors import safe_open
from safetensors.torch import load_file, save_file
from torch import nn

# Layers are named by their positions, as in nn.Sequential. `dense` flattens by itself, so `reshape`
# is only there to keep Flatten's place. Any layer could take name= instead, to match other modules.
DESCRIPTION = """
input 3x16x16
conv 8 3 pad=1; batchnorm; relu; maxpool 2
reshape 512x1x1; dense 2; softmax
"""


def make_module() -> nn.Module:
    return nn.Sequential(
        nn.Conv2d(3, 8, 3, padding=1),
        nn.BatchNorm2d(8),
        nn.ReLU(),
        nn.MaxPool2d(2),
        nn.Flatten(),
        nn.Linear(512, 2),
        nn.Softmax(dim=1),
    )


def save_for_convae(module: nn.Module, description: str, path: Path) -> None:
    """A state_dict and two keys of metadata are a whole model."""
    arrays = {name: array.contiguous() for name, array in module.state_dict().items()}
    save_file(arrays, path, {"convae.format": "1", "convae.network": description})


class Preprocessed(nn.Module):
    """A module with a model's weights, behind the preprocessing that they were trained with."""

    def __init__(self, module: nn.Module, path: Path) -> None:
        super().__init__()
        module.load_state_dict(load_file(path))
        self.module = module
        with safe_open(path, "pt") as file:
            text = file.metadata().get("convae.preprocessing", "unset")
        pairs = {"scale": [1.0], "offset": [0.0]} if text == "unset" else json.loads(text)
        for name in "scale", "offset":
            self.register_buffer(name, torch.tensor(pairs[name]).float().view(-1, 1, 1))

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        return self.module(images * self.scale + self.offset)


def convae(*words: object) -> None:
    command = sys.argv[1] if len(sys.argv) > 1 else "convae"
    subprocess.run([command, *map(str, words)], check=True)


def compare(module: nn.Module, model: Path, images: Path) -> None:
    outputs = model.with_suffix(".npy")
    convae("predict", model, images, "-o", outputs)
    with torch.no_grad():
        ours = module.eval()(torch.from_numpy(np.load(images))).numpy()
    difference = abs(ours - np.load(outputs)).max()
    print(f"{model.stem}: the outputs differ by at most {difference:.1g}")
    if not difference < 1e-4:
        sys.exit("that is more than rounding")


def main(folder: Path) -> None:
    torch.manual_seed(0)
    classes = torch.arange(256) % 2
    pixels = torch.rand(256, 3, 16, 16)
    pixels[:, 0] += 0.1 * classes.view(-1, 1, 1)
    images, labels = folder / "images.npy", folder / "labels.npy"
    np.save(images, pixels.numpy())
    np.save(labels, classes.numpy())

    module = make_module()
    optimizer = torch.optim.AdamW(module.parameters())
    for _ in range(10):
        optimizer.zero_grad()
        nn.functional.nll_loss(module(pixels).log(), classes).backward()
        optimizer.step()
    model = folder / "from-pytorch.safetensors"
    save_for_convae(module, DESCRIPTION, model)
    compare(module, model, images)

    description, model = folder / "small.net", folder / "from-convae.safetensors"
    description.write_text(DESCRIPTION)
    convae("train", description, images, "--labels", labels, "--epochs", 2, "-o", model)
    compare(Preprocessed(make_module(), model), model, images)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        main(Path(name))
