import re
from pathlib import Path

import numpy as np
from sklearn.datasets import load_digits

import convae

MANUAL = (Path(__file__).parents[2] / "docs/python.md").read_text(encoding="utf-8")


def test_its_code_runs(tmp_path, monkeypatch, write_images):
    """All of it in order, on a few small images and with its minutes cut to two steps."""
    digits = load_digits()
    images = np.kron(np.uint8(15 * digits.images[:40]), np.ones((2, 2), np.uint8))
    write_images(tmp_path / "photos", images, [f"{'ab'[i % 2]}/{i}" for i in range(40)])
    for folder in "new", "good", "scans":
        write_images(tmp_path / folder, images, range(40))
    (tmp_path / "texts.csv").write_text("".join(f"{i}.pgm,x{i % 10}\n" for i in range(40)))
    monkeypatch.chdir(tmp_path)

    blocks = re.findall(r"^```python\n(.*?)^```", MANUAL, re.MULTILINE | re.DOTALL)
    assert len(blocks) > 5
    code = re.sub(r"minutes=\d+", "steps=2, maps=8, batch=8", "\n".join(blocks))
    exec(compile(code, "python.md", "exec"), {})


def test_it_names_every_option_and_exception():
    errors = [name for name in convae.__all__ if name.endswith("Error")]
    for name in *convae.TrainOptions.__annotations__, *errors:
        assert f"`{name}`" in MANUAL
