"""Exported networks give our outputs in ONNX Runtime, and come back whole."""

import json
from pathlib import Path
from random import Random

import numpy as np
import onnx
import pytest
from product import RefusalError, assert_close, check_export, convae, imported, noise, predict
from safetensors import safe_open
from safetensors.numpy import load_file, save_file

BENCHMARK = sorted((Path(__file__).parents[1] / "bench/nets").glob("*.net"))


def random_block(rng, name):
    def size(low, high):
        return f"{rng.randint(low, high)}x{rng.randint(low, high)}"

    act = rng.choice(["stanh", "tanh", "sigmoid", "relu", "leaky 0.2", "leaky 0"])
    bias = rng.choice(["", "", "bias=no"])
    window = f"{size(1, 4)} stride={size(1, 2)} pad={size(0, 2)} dilation={size(1, 2)} {bias}"
    conv = f"conv {rng.randint(1, 9)} {window} name={name}"
    pooling = rng.choice(["2", "2", "3", "2x3", "3 stride=2", "3 stride=2 pad=1", "2 stride=3"])
    table = ",".join(rng.choice(["110", "011", "101", "100"]) for _ in range(4))
    border = rng.choice(["border=reflect", "border=edge", "border=wrap", "value=-0.5", ""])
    sampling = rng.choice(["linear", "linear", "floor", "ceil", "round-down", "round-up"])
    align = rng.choice(["edges", "corners", "origin"])
    return rng.choice([
        f"{conv}; {act}",
        f"{conv}; batchnorm epsilon=0.001; {act}; dropout 0.5",
        f"{conv}; {act}; deconv tied={name} {bias}",
        f"{conv}; maxpool {pooling} name={name}p; {act}; unpool of={name}p; deconv tied={name}",
        f"{rng.choice(['avgpool', 'subsample'])} {pooling} name={name}; unpool of={name}",
        f"{rng.choice(['maxpool', 'avgpool', 'subsample'])} {pooling}",
        f"globalavg name={name}; {act}; unpool of={name}",
        f"conv 3 1; conv 4 3 table={table}; noise gaussian 0.1",
        f"conv 6 1; conv 12 3 groups={rng.choice([2, 3, 6])}; noise binomial 0.2",
        f"deconv 3 {size(2, 4)} stride=2 pad={size(0, 1)} extra={size(0, 1)} {bias}",
        f"dense {rng.randint(1, 30)} name={name} {bias}; {act}; dense tied={name}",
        f"dense 24; batchnorm; reshape {rng.choice(['2x3x4', '4x6', '24'])}",
        f"conv 4 1 name={name}; conv 4 3 pad=1; add with={name}; concat with={name}",
        f"scale name={name}; conv 2 1 name={name}a; branch from={name}; concat with={name}a",
        f"upsample {size(1, 3)}",
        f"resize {size(1, 30)} sampling={sampling} align={align}",
        f"pad before={size(0, 2)} after={size(0, 3)} {border}",
        f"crop before={size(0, 2)} after={size(0, 2)}",
        f"permute {'x'.join(rng.sample('123', 3))}",
        "sigmoid; log",
    ])  # fmt: skip


def random_description(rng):
    side = f"{rng.randint(6, 25)}x{rng.randint(6, 25)}"
    blocks = [random_block(rng, name) for name in "abc"[: rng.randint(1, 3)]]
    heads = ["", "", "", "softmax", "logsoftmax", "dense 5; softmax", "dense 5; logits", "rbf 4"]
    start = rng.choice([side, "50", *(f"{channels}x{side}" for channels in (1, 1, 2, 3, 3, 5))])
    return "\n".join([f"input {start}", *blocks, rng.choice([*heads, "pixelrbf 3"])])


def make_model(description, folder):
    """With biases, statistics and preprocessing that all matter."""
    text, model = folder / "network.net", folder / "model.safetensors"
    text.write_text(description)
    shape = convae("info", text)["input"]
    convae("export", text, "-o", folder / "fresh.onnx")
    arrays = load_file(imported(folder / "fresh.onnx", folder))
    for seed, array in enumerate(arrays.values()):
        if array.ndim == 1:
            array += 0.1 * noise(*array.shape, seed=seed)
    channels = 1 if len(shape) == 2 else shape[0]
    preprocessing = {"scale": noise(channels) + 2, "offset": noise(channels, seed=1)}
    metadata = {
        "convae.format": "1",
        "convae.network": description,
        "convae.preprocessing": json.dumps(preprocessing, default=np.ndarray.tolist),
    }
    save_file(arrays, model, metadata)
    return model, shape


def check_both_ways(description, batch, folder):
    model, shape = make_model(description, folder)
    x = noise(batch, *shape)
    exported = check_export(model, x)
    again = imported(onnx.shape_inference.infer_shapes(onnx.load(exported)), folder)
    assert convae("info", again) == convae("info", model)
    assert np.array_equal(predict(again, x), predict(model, x))

    # As after a tool has edited it, when only its nodes can tell what it is.
    edited = onnx.load(exported)
    edited.graph.node[0].name = "edited"
    if not {"ReduceSum", "ScatterElements"} & {node.op_type for node in edited.graph.node}:
        assert_close(predict(imported(edited, folder), x), predict(model, x))


@pytest.mark.parametrize("path", BENCHMARK, ids=lambda path: path.stem)
def test_benchmark_networks(path, tmp_path):
    assert len(BENCHMARK) == 8
    check_both_ways(path.read_text(), 3, tmp_path)


def test_random_networks(seed, tmp_path):
    rng = Random(seed)
    while True:
        description = random_description(rng)
        (tmp_path / "network.net").write_text(description)
        try:
            convae("info", tmp_path / "network.net")
            break
        except RefusalError:  # A window outgrew its input.
            continue
    print(description)
    check_both_ways(description, rng.choice([1, 2, 5]), tmp_path)


def test_class_names_come_back(tmp_path):
    names = json.dumps(['a "cat"', "chien, é"])
    metadata = {"convae.format": "1", "convae.network": "input 2; softmax", "convae.classes": names}
    save_file({}, tmp_path / "model.safetensors", metadata)
    exported = check_export(tmp_path / "model.safetensors", noise(3, 2))
    with safe_open(imported(exported, tmp_path), "numpy") as again:
        assert json.loads(again.metadata()["convae.classes"]) == json.loads(names)
