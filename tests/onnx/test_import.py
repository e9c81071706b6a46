"""Imported graphs compute what ONNX Runtime does, or are refused by their node."""

from random import Random

import numpy as np
import onnx
import pytest
from graphs import Graph, random_graph
from onnx import TensorProto, helper
from product import (
    RefusalError,
    assert_close,
    check_import,
    convae,
    imported,
    noise,
    predict,
    run_onnx,
    saved,
)


def test_random_graphs(seed, tmp_path):
    graph = random_graph(Random(seed))
    print(onnx.printer.to_text(graph.model()))
    check_import(graph.model(), graph.x, tmp_path, trains=False)


def channels_last_classifier():
    graph = Graph([12, 10, 3]).then("Mul", 2.0).then("Transpose", perm=[0, 3, 1, 2])
    graph.then("Conv", graph.weights(4, 3, 3, 3), auto_pad="SAME_UPPER", strides=[2, 2])
    graph.then("Transpose", perm=[0, 2, 3, 1]).then("Add", graph.weights(4)).then("Relu")
    return graph.then("Reshape", [-1, 120]).then("MatMul", graph.weights(120, 2) / 9)


def test_changes_of_layout_leave_no_trace(tmp_path):
    graph = channels_last_classifier()
    assert check_import(graph.model(), graph.x, tmp_path).splitlines() == [
        "input 12x10x3",
        "permute 3x1x2",
        "scale",
        "pad after=1",
        "conv 4 3 stride=2",
        "relu",
        "dense 2 bias=no",
        "logits",
    ]


def test_logits_learn_from_labels(tmp_path):
    model = imported(channels_last_classifier().model(), tmp_path)
    labels = np.arange(200) % 2
    x = noise(200, 12, 10, 3) + np.float32(0.5) * labels[:, None, None, None].astype(np.float32)
    data = [saved(tmp_path / "data.npy", x), "--labels", saved(tmp_path / "labels.npy", labels)]
    logits = predict(model, x).astype(np.float64)
    entropy = np.log(np.exp(logits).sum(axis=1)) - logits[np.arange(200), labels]
    assert convae("eval", model, *data)["loss"] == pytest.approx(entropy.mean(), rel=1e-4)
    convae("train", model, *data, "-o", model, "--steps", 300)
    assert convae("eval", model, *data)["error_percent"] < 5


def test_logits_with_targets_are_a_regression(tmp_path):
    graph = channels_last_classifier()
    model, targets = imported(graph.model(), tmp_path), noise(3, 2)
    wanted = ((predict(model, graph.x) - targets) ** 2).mean() / 2
    data = [tmp_path / "x.npy", "--targets", saved(tmp_path / "targets.npy", targets)]
    assert convae("eval", model, *data)["loss"] == pytest.approx(wanted, rel=1e-4)


def test_a_channels_last_model_reads_image_files(tmp_path):
    graph = channels_last_classifier()
    pixels = np.random.default_rng(0).integers(0, 256, (12, 10, 3), np.uint8)
    (tmp_path / "image.ppm").write_bytes(b"P6 10 12 255\n" + pixels.tobytes())
    model = imported(graph.model(), tmp_path)
    convae("predict", model, tmp_path / "image.ppm", "-o", tmp_path / "y.npy")
    assert_close(
        np.load(tmp_path / "y.npy"), run_onnx(graph.model(), pixels[None] / np.float32(255))
    )


def test_distortions_move_a_channels_last_image_as_any_other(tmp_path):
    x, trained = noise(8, 3, 9, 7), []
    for order in ([0, 1, 2, 3], [0, 2, 3, 1]):
        graph = Graph(x.transpose(order).shape[1:]).then(
            "Transpose", perm=np.argsort(order).tolist()
        )
        graph.then("Conv", graph.weights(3, 3, 3, 3), pads=[1] * 4).then("Transpose", perm=order)
        model, data = imported(graph.model(), tmp_path), x.transpose(order).copy()
        recipe = ["--steps", 5, "--augment", "affine", "--validation", 0, "--optimizer", "sgd"]
        convae("train", model, saved(tmp_path / "data.npy", data), "-o", model, *recipe)
        trained.append(predict(model, data).transpose(np.argsort(order)))
    assert_close(*trained)


ENDINGS = {
    "softmax over maps": lambda g: g.then("GlobalAveragePool").then("Softmax", axis=1),
    "conv": lambda g: g.then("Conv", g.weights(3, 3, 4, 4)).then("Flatten"),
    "pooling": lambda g: g.then("Relu").then("AveragePool", kernel_shape=[4, 4]).then("Flatten"),
    "maximum": lambda g: g.then("GlobalMaxPool"),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_classifiers_are_known_by_their_endings(ending, tmp_path):
    graph = ENDINGS[ending](Graph([3, 4, 4]))
    check_import(graph.model(), graph.x, tmp_path, trains=False)
    assert convae("info", tmp_path / "imported.safetensors")["classes"] == 3


def test_a_network_with_branches_is_pretrained(tmp_path):
    graph = Graph([2, 6, 6])
    paths = [graph.node("Conv", "x", graph.weights(3, 2, 1, 1)) for _ in range(2)]
    graph.top = graph.node("Add", *paths)
    model = imported(graph.then("Conv", graph.weights(2, 3, 3, 3)).model(), tmp_path)
    data, before = saved(tmp_path / "data.npy", noise(20, 2, 6, 6)), predict(model, graph.x)
    convae("pretrain", model, data, "--stages", "all", "--steps", 2, "-o", model)
    assert not np.allclose(predict(model, graph.x), before)


def test_pictures_do_not_depend_on_the_layout(tmp_path):
    x, pictures = abs(noise(2, 3, 9, 7)), []
    for order in ([0, 1, 2, 3], [0, 2, 3, 1]):
        graph = Graph(x.transpose(order).shape[1:])
        graph.then("Transpose", perm=np.argsort(order).tolist()).then("Mul", 0.5)
        model = imported(graph.then("Transpose", perm=order).model(), tmp_path)
        data = saved(tmp_path / "data.npy", x.transpose(order).copy())
        convae("draw", model, data, "--targets", data, "-o", tmp_path / "picture.png")
        pictures.append((tmp_path / "picture.png").read_bytes())
    assert pictures[0] == pictures[1]


def test_an_auto_encoder_of_bytes_has_them_scaled_as_its_target(tmp_path):
    model = Graph([1, 4, 4]).then("Cast", to=TensorProto.FLOAT).then("Div", 255.0).model()
    model.graph.input[0].type.tensor_type.elem_type = TensorProto.UINT8
    data = saved(tmp_path / "data.npy", np.arange(32, dtype=np.uint8).reshape(2, 1, 4, 4) * 8)
    assert convae("eval", imported(model, tmp_path), data)["loss"] < 1e-12


def test_a_graph_of_bytes_gets_the_very_bytes(tmp_path):
    model = Graph([1, 4, 4]).then("Cast", to=TensorProto.FLOAT).then("Sub", 100.0).model()
    model.graph.input[0].type.tensor_type.elem_type = TensorProto.UINT8
    x = np.arange(32, dtype=np.uint8).reshape(2, 1, 4, 4) * 8
    assert_close(predict(imported(model, tmp_path), x), run_onnx(model, x))


def test_data_files_count_only_within_the_folder(tmp_path):
    graph, folder = channels_last_classifier(), tmp_path / "model"
    folder.mkdir()
    path = folder / "model.onnx"
    onnx.save(graph.model(), path, save_as_external_data=True, location="data", size_threshold=99)
    check_import(path, graph.x, tmp_path)

    (folder / "data").rename(tmp_path / "data")
    with pytest.raises(RefusalError, match="cannot find its data file data"):
        imported(path, tmp_path)
    (folder / "data").symlink_to(tmp_path / "data")
    with pytest.raises(RefusalError, match="outside the model's folder"):
        imported(path, tmp_path)


def test_the_stated_length_of_outside_data_must_suit_its_shape(tmp_path):
    path, model = tmp_path / "model.onnx", Graph([3]).then("Add", noise(3)).model()
    onnx.save(model, path, save_as_external_data=True, location="data", size_threshold=0)
    entries = {entry.key: entry for entry in model.graph.initializer[0].external_data}
    entries["length"].value = "8"
    path.write_bytes(model.SerializeToString())
    with pytest.raises(RefusalError, match="8 bytes for the values of 3"):
        imported(path, tmp_path)


def leading(graph, count):
    return graph.node("Shape", "x", end=count)


def rows_of(graph, count):
    return graph.then("Reshape", graph.node("Concat", count, [-1], axis=0))


def test_the_batch_is_known_after_arithmetic_that_keeps_it(tmp_path):
    graph = Graph([1, 6, 6])
    size = graph.node("Cast", graph.node("ReduceProd", leading(graph, 2)), to=TensorProto.FLOAT)
    for op_type, number in ("Mul", 1.0), ("Div", 1.0), ("Add", 0.0), ("Sub", 0.0):
        size = graph.node(op_type, size, number)
    rows_of(graph, graph.node("Cast", graph.node("Floor", size), to=TensorProto.INT64))
    check_import(graph.then("Softmax").model(), graph.x, tmp_path, trains=False)


def test_a_batch_of_one_may_be_squeezed_only_if_an_axis_takes_its_place(tmp_path):
    graph = Graph([1, 4, 4], batch=1).then("Squeeze", axes=[0]).then("Softmax")
    check_import(graph.model(), graph.x, tmp_path, trains=False)
    with pytest.raises(RefusalError, match="must stay the batch"):
        imported(graph.then("Squeeze", axes=[0]).model(), tmp_path)
    with pytest.raises(RefusalError, match="name the axes"):
        imported(Graph([3, 1, 1], batch=1).then("Squeeze").model(), tmp_path)


def test_a_fixed_batch_is_not_resized(tmp_path):
    with pytest.raises(RefusalError, match="must stay the batch"):
        imported(Graph([1, 2, 2], batch=4).then("Resize", sizes=[1, 1, 4, 4]).model(), tmp_path)


HUGE = 2**30
REFUSED = {
    "Elu.*not supported": lambda g: g.then("Elu"),
    "Softmax.*batch": lambda g: g.then("Softmax", axis=0),
    "Reshape.*batch": lambda g: g.then("Reshape", [-1, 6]),
    "Reshape.*first axis": lambda g: rows_of(g, g.node("ReduceProd", leading(g, 2))),
    "Reshape.*stay the batch": lambda g: rows_of(g, g.node("Mul", leading(g, 1), 2)),
    "Resize.*batch": lambda g: g.then("Resize", "", "", g.node("Mul", leading(g, 4), 2)),
    "Unsqueeze.*9 axes are past": lambda g: g.then("Unsqueeze", axes=[1, 2, 3, 4, 5]),
    "Transpose.*batch": lambda g: g.then("Transpose", perm=[1, 0, 2, 3]),
    "Mul.*only with a constant": lambda g: g.then("Mul", "x"),
    "Div.*infinite": lambda g: g.then("Div", 0.0),
    "Div.*depends on the batch": lambda g: g.then(
        "Div", g.node("Cast", g.node("Shape", "x", end=1), to=TensorProto.FLOAT)
    ),
    "Resize.*cubic": lambda g: g.then("Resize", scales=[1.0, 1, 2, 2], mode="cubic"),
    "Resize.*whole": lambda g: g.then("Resize", scales=[1.0, 1, 1.3, 2]),
    "MaxPool.*dilated": lambda g: g.then("MaxPool", kernel_shape=[2, 2], dilations=[2, 2]),
    "Conv.*do not suit": lambda g: g.then("Conv", g.weights(4, 3, 3, 3)),
    "Conv.*does not fit": lambda g: g.then("Conv", g.weights(4, 2, 7, 7)),
    "Conv.*NaN": lambda g: g.then("Conv", g.weights(4, 2, 3, 3) * np.nan),
    "Conv.*float32": lambda g: g.then("Conv", g.weights(4, 2, 3, 3).astype(np.float16)),
    "Cast.*not supported": lambda g: g.then("Cast", to=TensorProto.INT32),
    "Relu.*attribute bound": lambda g: g.then("Relu", bound=6),
    "Add.*defined nowhere": lambda g: g.then("Add", "nothing"),
    "Add.*its own output": lambda g: g.then("Add", "v0_0"),
    "Pad.*limit": lambda g: g.then("Pad", [0, 0, 0, 0, 0, 0, HUGE, HUGE]),
    "ConstantOfShape.*proportion": lambda g: g.then("Add", g.node("ConstantOfShape", [HUGE])),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusals_name_the_node(cause, tmp_path):
    with pytest.raises(RefusalError, match=r"given.onnx: node \d+ 'n\d+' \(" + cause):
        imported(REFUSED[cause](Graph([2, 6, 6])).model(), tmp_path)
    assert not (tmp_path / "imported.safetensors").exists()


def test_a_deep_graph_needs_no_deep_stack(tmp_path):
    graph = Graph([3])
    graph.nodes = [helper.make_node("Identity", [f"{i}x"], [f"{i + 1}x"]) for i in range(50000)]
    graph.nodes[0].input[0], graph.top = "x", "50000x"
    assert np.array_equal(predict(imported(graph.model(), tmp_path), graph.x), graph.x)
