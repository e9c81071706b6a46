"""Builds ONNX graphs node by node, in the form that their opset asks for."""

import copy

import numpy as np
from onnx import TensorProto, defs, helper, numpy_helper
from product import noise, run_onnx


class Graph:
    def __init__(self, shape, opset=17, batch="N"):
        self.opset, self.x = opset, noise(batch if isinstance(batch, int) else 3, *shape)
        self.input = helper.make_tensor_value_info("x", TensorProto.FLOAT, [batch, *shape])
        self.nodes, self.constants, self.top = [], [], "x"

    def constant(self, values):
        array = np.asarray(values)
        array = array.astype(np.float32) if array.dtype == np.float64 else array
        self.constants.append(numpy_helper.from_array(array, f"c{len(self.constants)}"))
        return self.constants[-1].name

    def weights(self, *shape):
        return noise(*shape, seed=len(self.constants) + 1)

    def node(self, op_type, *inputs, outputs=1, **settings):
        """A setting becomes an attribute or an input, as the operator has it at this opset."""
        schema = defs.get_schema(op_type, self.opset)
        names = [given if isinstance(given, str) else self.constant(given) for given in inputs]
        for index, formal in enumerate(schema.inputs):
            if formal.name in settings:
                names += [""] * (index - len(names)) + [self.constant(settings.pop(formal.name))]
        made = [f"v{len(self.nodes)}_{i}" for i in range(outputs)]
        self.nodes.append(helper.make_node(op_type, names, made, f"n{len(self.nodes)}", **settings))
        return made[0] if outputs == 1 else made

    def then(self, op_type, *inputs, **settings):
        self.top = self.node(op_type, self.top, *inputs, **settings)
        return self

    def model(self):
        output = helper.make_tensor_value_info(self.top, TensorProto.FLOAT, None)
        graph = helper.make_graph(self.nodes, "graph", [self.input], [output], self.constants)
        opsets = [helper.make_opsetid("", self.opset)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=10)

    @property
    def shape(self):
        return list((run_onnx(self.model(), self.x) if self.nodes else self.x).shape[1:])

    def fork(self):
        return copy.deepcopy(self)


def window(rng, shape, pools=False):
    kernel = [rng.randint(1, min(4, side)) for side in shape[1:]]
    settings = {"kernel_shape": kernel, "strides": [rng.randint(1, size) for size in kernel]}
    if rng.random() < 0.3:
        return {**settings, "auto_pad": rng.choice(["SAME_UPPER", "SAME_LOWER", "VALID"])}
    if not pools:
        settings["dilations"] = [rng.choice([1, 1, 2]) for _ in kernel]
    return {**settings, "pads": [rng.randrange(size) for size in kernel * 2]}


def convolution(graph, shape, rng):
    settings = window(rng, shape)
    groups = rng.choice([g for g in (1, 1, 2, shape[0]) if shape[0] % g == 0])
    maps, kernel = rng.randint(1, 3), settings["kernel_shape"]
    bias = [graph.weights(maps * groups)] * rng.randint(0, 1)
    if rng.random() < 0.6:
        weights = graph.weights(maps * groups, shape[0] // groups, *kernel)
        return graph.then("Conv", weights / 2, *bias, group=groups, **settings)
    if "pads" in settings:
        settings["output_padding"] = [rng.randrange(stride) for stride in settings["strides"]]
    weights = graph.weights(shape[0], maps, *kernel)
    return graph.then("ConvTranspose", weights / 2, *bias, group=groups, **settings)


def pooling(graph, shape, rng):
    settings = window(rng, shape, pools=True)
    if graph.opset >= 10 and "pads" in settings:
        settings["ceil_mode"] = rng.randint(0, 1)
    if rng.random() < 0.5:
        return graph.then("MaxPool", **settings)
    return graph.then("AveragePool", count_include_pad=rng.randint(0, 1), **settings)


def unpooling(graph, shape, rng):
    settings = {"kernel_shape": [2] * (len(shape) - 1), "strides": [2] * (len(shape) - 1)}
    whole = graph.node("Shape", graph.top)
    graph.top, indices = graph.node("MaxPool", graph.top, outputs=2, **settings)
    extra = [whole] if rng.random() < 0.5 or any(side % 2 for side in shape[1:]) else []
    return graph.then("Tanh").then("MaxUnpool", indices, *extra, **settings)


def normalisation(graph, shape, rng):
    arrays = [graph.weights(shape[0]) + offset for offset in (1, 0, 0.1, 1.5)]
    return graph.then("BatchNormalization", *arrays, epsilon=rng.choice([1e-5, 1e-3, 0.1]))


def function(graph, shape, rng):
    axis = rng.randint(1, len(shape))
    return rng.choice([
        lambda: graph.then(rng.choice(["Relu", "Tanh", "Sigmoid", "Identity", "Dropout", "Neg"])),
        lambda: graph.then("LeakyRelu", alpha=0.3).then("Cast", to=TensorProto.FLOAT),
        lambda: graph.then(rng.choice(["Softmax", "LogSoftmax"]), axis=axis),
        lambda: graph.then("Tanh").then("Softmax", axis=axis).then("Log"),
        lambda: graph.then("Tanh").then("Sigmoid").then("Log"),
    ])()  # fmt: skip


def arithmetic(graph, shape, rng):
    dims = [size if rng.random() < 0.4 else 1 for size in shape][rng.randint(0, len(shape)) :]
    constant = graph.weights(*dims) + np.float32(2)
    op_type = rng.choice(["Add", "Add", "Sub", "Mul", "Div"])
    if op_type == "Div" or rng.random() < 0.5:
        return graph.then(op_type, constant)
    graph.top = graph.node(op_type, constant, graph.top)
    return graph


def transposition(graph, shape, rng):
    return graph.then("Transpose", perm=[0, *rng.sample(range(1, len(shape) + 1), len(shape))])


def reshaping(graph, shape, rng):
    dims, left = [], int(np.prod(shape))
    for _ in range(rng.randint(0, 3)):
        dims.append(rng.choice([size for size in range(1, min(left, 30) + 1) if left % size == 0]))
        left //= dims[-1]
    batch = graph.node("Gather", graph.node("Shape", graph.top), np.int64(0))
    computed = graph.node("Concat", graph.node("Unsqueeze", batch, axes=[0]), [*dims, -1], axis=0)
    graph.then("Reshape", rng.choice([computed, [0, *dims, -1], [-1, *dims, left]]))
    if len(dims) == 3:
        transposition(graph, [*dims, left], rng).then("Flatten")
    return graph


def squeezing(graph, shape, rng):
    ones = [axis + 1 for axis, size in enumerate(shape) if size == 1]
    if len(shape) < 3:
        return graph.then("Unsqueeze", axes=[rng.randint(1, len(shape) + 1)])
    return graph.then("Squeeze", axes=[rng.choice(ones)]) if ones else graph.then("Flatten")


def product(graph, shape, rng):
    units, inputs = rng.randint(1, 12), int(np.prod(shape))
    if rng.random() < 0.4:
        return graph.then("MatMul", graph.weights(shape[-1], units) / 3)
    transposed = rng.randint(0, 1)
    weights = graph.weights(*[inputs, units][:: -1 if transposed else 1]) / np.float32(inputs**0.5)
    bias = graph.weights(*rng.choice([[units], [1, units], [1]]))
    return graph.then("Flatten").then("Gemm", weights, bias, transB=transposed, alpha=0.5, beta=2.0)


def reduction(graph, shape, rng):
    if len(shape) > 1 and rng.random() < 0.3:
        return graph.then(rng.choice(["GlobalAveragePool", "GlobalMaxPool"]))
    axes = rng.sample(range(1, len(shape) + 1), rng.randint(1, len(shape)))
    keeps = len(axes) == len(shape) or rng.random() < 0.5
    return graph.then(rng.choice(["ReduceMean", "ReduceMax"]), axes=axes, keepdims=int(keeps))


def two_axes(shape, rng):
    return rng.sample(range(1, len(shape) + 1), min(len(shape), rng.randint(1, 2)))


def margins(graph, shape, rng):
    axes, rank = two_axes(shape, rng), len(shape) + 1
    if rng.random() < 0.3:
        starts = [rng.randint(0, shape[axis - 1] // 3) for axis in axes]
        return graph.then(
            "Slice", starts=starts, ends=[rng.choice([-1, 999])] * len(axes), axes=axes
        )
    mode = rng.choice(["constant", "constant", "reflect", "edge", "wrap"][: 4 + (graph.opset > 18)])
    pads = [0] * 2 * rank
    for axis in axes + [axis + rank for axis in axes]:
        pads[axis] = rng.randint(-(mode == "constant"), min(3, shape[axis % rank - 1] - 1))
    value = {"constant_value" if graph.opset >= 11 else "value": rng.choice([0.0, 0.75])}
    return graph.then("Pad", pads=pads, mode=mode, **value)


def resizing(graph, shape, rng):
    mode = rng.choice(["nearest", "linear"])
    if graph.opset < 11:
        scales = [1.0, 1.0, float(rng.randint(1, 3)), float(rng.randint(1, 3))]
        return graph.then("Upsample" if graph.opset < 10 else "Resize", scales=scales, mode=mode)
    kept = graph.node("Slice", graph.node("Shape", graph.top), [0], [2])
    sizes = graph.node("Concat", kept, [rng.randint(2, 24), shape[-1] * 2], axis=0)
    transformations = ["half_pixel", "pytorch_half_pixel", "align_corners", "asymmetric"]
    settings = {
        "coordinate_transformation_mode": rng.choice(transformations),
        "nearest_mode": rng.choice(["floor", "ceil", "round_prefer_floor", "round_prefer_ceil"]),
    }
    nothing = np.zeros(0, np.float32)
    scales = [nothing, sizes] if rng.random() < 0.6 else [[1.0, 1.0, 2.0, 3.0]]
    return graph.then("Resize", nothing, *scales, mode=mode, **settings)


def repeating(graph, shape, rng):
    for axis in two_axes(shape, rng):
        factor = rng.randint(2, 3)
        repeats = [factor if i == axis + 1 else 1 for i in range(len(shape) + 2)]
        shape = [size * factor if i == axis - 1 else size for i, size in enumerate(shape)]
        graph.then("Unsqueeze", axes=[axis + 1]).then("Tile", repeats).then("Reshape", [0, *shape])
    return graph


def joining(graph, shape, rng):
    start, ends = graph.top, []
    for _ in range(2):
        graph.top = start
        for _ in range(rng.randint(0, 2)):
            rng.choice([function, arithmetic, normalisation])(graph, shape, rng)
        ends.append(graph.top)
    if rng.random() < 0.5:
        graph.top = graph.node(rng.choice(["Add", "Sub"]), *ends)
    else:
        parts = [*ends, start][: rng.randint(2, 3)]
        graph.top = graph.node("Concat", *parts, axis=rng.randint(1, len(shape)))
    return graph


def random_graph(rng):
    shape = [rng.randint(1, 6), rng.randint(4, 14), rng.randint(4, 14)]
    shape = rng.choice([shape, shape, shape[::-1], shape[1:], shape[2:]])
    graph = Graph(shape, rng.randint(7, 21), rng.choice(["N", "N", 1, 4]))
    for _ in range(rng.randint(2, 8)):
        steps = [function, arithmetic, transposition, reshaping, squeezing, product, reduction]
        steps += [margins, repeating, joining, normalisation]
        steps += [convolution, pooling] * 3 * (len(shape) > 1)
        steps += [resizing, resizing] * (len(shape) == 3)
        # Resizing makes near ties, whose winners rounding decides.
        has_ties = any(node.op_type in ("Resize", "Upsample") for node in graph.nodes)
        steps += [unpooling] * (len(shape) == 3 and graph.opset >= 9 and not has_ties)
        longer = rng.choice(steps)(graph.fork(), shape, rng)
        try:
            reached = longer.shape
        except Exception:  # ONNX Runtime finds that the node does not suit this shape.
            continue
        if 0 < np.prod(reached) < 20000:
            graph, shape = longer, reached
    return graph.then("Tanh")
