"""ONNX's own node tests: each passes, or is refused by its operator's name."""

import re
import warnings
from collections import Counter

import numpy as np
from onnx import TensorProto, numpy_helper
from onnx.backend.test.case.node import collect_testcases
from product import RefusalError, imported, predict

# Where ONNX's cases use the first axis as a batch, at least one must pass.
PASSING = """Add AveragePool BatchNormalization Conv ConvTranspose Div Dropout Flatten Gemm
GlobalAveragePool GlobalMaxPool Identity LeakyRelu Log LogSoftmax MatMul MaxPool Mul Neg Pad
ReduceMax ReduceMean Relu Reshape Resize Sigmoid Slice Softmax Sub Tanh Transpose Unsqueeze
Upsample"""


def with_constants(case):
    """The cases feed weights as inputs, where a model has initializers."""
    graph, inputs = case.model.graph, case.data_sets[0][0]
    for port, value in list(zip(graph.input, inputs, strict=True))[1:]:
        if isinstance(value, np.ndarray | np.generic):
            graph.initializer.append(numpy_helper.from_array(np.asarray(value), port.name))
    return case.model


def test_nodes(tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        cases = [case for case in collect_testcases(None) if len(case.model.graph.node) == 1]
    passed, faults = Counter(), []
    for case in cases:
        op_type = case.model.graph.node[0].op_type
        try:
            model = imported(with_constants(case), tmp_path)
        except RefusalError as refusal:
            if not re.search(rf"node 0 '.*' \({op_type}\)", str(refusal)):
                faults.append(f"{case.name}: {refusal}")
            continue
        inputs, (wanted, *_) = case.data_sets[0]
        if isinstance(wanted, TensorProto):
            inputs, wanted = [numpy_helper.to_array(inputs[0])], numpy_helper.to_array(wanted)
        if not (inputs[0].size and np.isfinite(inputs[0]).all()):  # No data set may be so.
            continue
        got = predict(model, inputs[0])
        got = got[:, 0] if wanted.ndim == 1 else got
        if got.shape == wanted.shape and np.allclose(got, wanted, case.rtol, 1e-5):
            passed[op_type] += 1
        else:
            faults.append(case.name)
    print(f"{passed.total()} of {len(cases)} pass: {dict(passed)}")
    assert not faults
    assert set(PASSING.split()) <= set(passed)
