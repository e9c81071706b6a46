"""The convae command, which $CONVAE names, beside ONNX Runtime."""

import json
import os
import subprocess

import numpy as np
import onnx
import onnxruntime

TOLERANCE = 1e-4


class RefusalError(Exception):
    """The command failed as it should on bad input: with status 1 and a message."""


def convae(*words):
    call = [os.environ["CONVAE"], *map(str, words), "--json"]
    done = subprocess.run(call, capture_output=True, text=True)
    if done.returncode == 1:
        raise RefusalError(done.stderr)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def saved(path, array):
    np.save(path, array)
    return path


def predict(model, x):
    output = model.with_name("y.npy")
    convae("predict", model, saved(model.with_name("x.npy"), x), "-o", output)
    return np.load(output)


def run_onnx(model, x):
    """Without ONNX Runtime's rewriting of graphs, which is no part of their meaning."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    session = onnxruntime.InferenceSession(source, options)
    return session.run(None, {session.get_inputs()[0].name: x})[0]


def assert_close(got, wanted):
    """Within the tolerance, as a share of the largest value if that is above one."""
    assert got.shape == wanted.shape
    assert np.abs(got - wanted).max() <= TOLERANCE * max(1, np.abs(wanted).max())


def imported(source, folder):
    if isinstance(source, onnx.ModelProto):
        onnx.save(source, folder / "given.onnx")
        source = folder / "given.onnx"
    convae("import", source, "-o", folder / "imported.safetensors")
    return folder / "imported.safetensors"


def check_export(model, x):
    path = model.with_name("exported.onnx")
    convae("export", model, "-o", path)
    onnx.checker.check_model(path, full_check=True)
    assert_close(run_onnx(path, x), predict(model, x))
    return path


def check_training(model, x):
    """A few steps towards other outputs must bring it closer to them."""
    outputs = predict(model, x)
    data = [saved(model.with_name("x.npy"), x), "--loss", "mse", "--targets"]
    data.append(saved(model.with_name("targets.npy"), np.roll(outputs, 1, axis=-1) / 2))
    trained = model.with_name("trained.safetensors")
    recipe = ["--steps", 10, "--lr", 1e-4, "--validation", 0, "--augment", "none"]
    convae("train", model, *data, "-o", trained, *recipe)
    assert convae("eval", trained, *data)["loss"] < convae("eval", model, *data)["loss"]
    return trained


def check_import(source, x, folder, trains=True):
    """It must match ONNX Runtime, train further and export again. Returns its description."""
    model = imported(source, folder)
    assert_close(predict(model, x), run_onnx(source, x))
    check_export(check_training(model, x) if trains else model, x)
    return convae("info", model)["description"]


def noise(*shape, seed=0):
    return np.random.default_rng(seed).uniform(-1, 1, shape).astype(np.float32)
