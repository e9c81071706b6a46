"""One peer, in a process of its own. It answers each line of JSON on its input with another.

    peer.py torch|compile|onnxruntime|openvino

A training step is forward, backward and an SGD-with-momentum update, in float32.
"""

from __future__ import annotations

import json
import os
import resource
import statistics
import sys
import time
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

Setup = Callable[[], object]
THREAD_COUNTS = sorted({1, len(os.sched_getaffinity(0))})
WARM_UP_SHARE = 0.2
# Compiling is slow, so it is tried on one thread only where that has a chance of winning.
SMALL_BATCH = 8


def time_calls(run: Setup, seconds: float, least_calls: int) -> list[float]:
    times: list[float] = []
    before = time.perf_counter()
    end = before + seconds
    while before < end or len(times) < least_calls:
        run()
        after = time.perf_counter()
        times.append(after - before)
        before = after
    return times


def median_ms(run: Setup, seconds: float) -> float:
    """Times a call as `convae bench` does."""
    time_calls(run, WARM_UP_SHARE * seconds, 1)
    return 1e3 * statistics.median(time_calls(run, (1 - WARM_UP_SHARE) * seconds, 3))


def torch_setup(net: Path, train: bool, batch: int, layout: str, compiled: bool) -> Setup:
    import torch
    from netspec import Network

    memory = torch.channels_last if layout == "nhwc" else torch.contiguous_format
    module = Network(net.read_text()).to(memory_format=memory).train(train)
    x = torch.rand(batch, *module.input_shape).contiguous(memory_format=memory)
    labels = torch.arange(batch) % module.output_shape[0]
    forward = module.loss if train else module
    if compiled:
        # Freezing folds batch norm into its neighbour, and packs the weights once.
        forward = torch.compile(forward, dynamic=False, options={"freezing": not train})
    if not train:
        return lambda: forward(x)
    optimizer = torch.optim.SGD(module.parameters(), lr=1e-7, momentum=0.9, fused=True)

    def step() -> None:
        optimizer.zero_grad()
        forward(x, labels).backward()
        optimizer.step()

    return step


class Torch:
    def __init__(self, compiled: bool) -> None:
        import torch

        torch.set_flush_denormal(True)
        self.torch, self.compiled = torch, compiled
        self.train = False
        self.setups: dict[str, tuple[int, Setup]] = {}

    def export(self, net: str, batch: int, onnx: str) -> None:
        from netspec import Network

        module = Network(Path(net).read_text()).eval()
        x = self.torch.rand(batch, *module.input_shape)
        self.torch.onnx.export(module, (x,), onnx, dynamo=False, input_names=["x"])

    def prepare(self, net: str, mode: str, batch: int, **_: str) -> list[str]:
        self.train, self.setups = mode == "train", {}
        name, layouts, counts = "torch", ["nchw", "nhwc"], THREAD_COUNTS
        if self.compiled:
            self.torch.compiler.reset()
            name, layouts = "torch.compile", ["nhwc"]
            counts = counts if batch < SMALL_BATCH else counts[-1:]
        for layout in layouts:
            for threads in counts:
                setup = torch_setup(Path(net), self.train, batch, layout, self.compiled)
                self.setups[f"{name} {layout} {threads}t"] = threads, setup
        return list(self.setups)

    def time(self, name: str, seconds: float) -> float:
        threads, setup = self.setups[name]
        self.torch.set_num_threads(threads)
        with self.torch.inference_mode(not self.train):
            setup()  # The first call compiles.
            return median_ms(setup, seconds)

    def memory(self, net: str, batch: int, layout: str) -> list[int]:
        """The peak in KiB with PyTorch loaded, and after a few steps of training."""
        step = torch_setup(Path(net), True, batch, layout, compiled=False)
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        time_calls(step, 0, 5)
        return [before, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss]


def onnxruntime_setup(onnx: str, threads: int) -> Setup:
    import numpy as np
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(onnx, options, providers=["CPUExecutionProvider"])
    x = np.random.default_rng(0).random(session.get_inputs()[0].shape, np.float32)
    (y,) = session.run(None, {"x": x})
    # Bound arrays spare each call a conversion and an allocation.
    binding = session.io_binding()
    arrays = [onnxruntime.OrtValue.ortvalue_from_numpy(array) for array in (x, y)]
    binding.bind_ortvalue_input("x", arrays[0])
    binding.bind_ortvalue_output(session.get_outputs()[0].name, arrays[1])
    return lambda: (session.run_with_iobinding(binding), arrays)


def openvino_setup(onnx: str, threads: int) -> Setup:
    import numpy as np
    import openvino

    settings = {
        "INFERENCE_PRECISION_HINT": "f32",
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_NUM_THREADS": threads,
    }
    model = openvino.Core().compile_model(onnx, "CPU", settings)
    if model.get_property("INFERENCE_PRECISION_HINT") != openvino.Type.f32:
        raise RuntimeError("OpenVINO would not keep to float32")
    request = model.create_infer_request()
    x = request.get_input_tensor().data
    x[...] = np.random.default_rng(0).random(x.shape, np.float32)
    return lambda: request.infer(share_outputs=True)


class Runtime:
    """A peer that only predicts, from an ONNX file."""

    def __init__(self, name: str, make: Callable[[str, int], Setup]) -> None:
        self.name, self.make = name, make
        self.onnx = ""
        self.threads = {f"{name} {threads}t": threads for threads in THREAD_COUNTS}

    def prepare(self, onnx: str, **_: object) -> list[str]:
        self.onnx = onnx
        return list(self.threads)

    def time(self, name: str, seconds: float) -> float:
        # Made anew each time, so that no other session's threads are left spinning.
        return median_ms(self.make(self.onnx, self.threads[name]), seconds)


def main() -> None:
    # Both runtimes would otherwise report their use over the network.
    os.environ.update(OPENVINO_TELEMETRY_OPTOUT="1", ORT_DISABLE_TELEMETRY="1")
    modules: dict[str, Any] = sys.modules
    modules["openvino_telemetry"] = None
    warnings.simplefilter("ignore")
    # Whatever a peer prints must not mix with the answers.
    answers = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())

    name = sys.argv[1]
    runtimes = {"onnxruntime": onnxruntime_setup, "openvino": openvino_setup}
    peer = Runtime(name, runtimes[name]) if name in runtimes else Torch(name == "compile")
    for line in sys.stdin:
        method, arguments = json.loads(line)
        try:
            answer = {"value": getattr(peer, method)(**arguments)}
        except Exception as error:  # One peer's failure on one network need not end the run.
            answer = {"error": f"{type(error).__name__}: {error}"[:300]}
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main()
