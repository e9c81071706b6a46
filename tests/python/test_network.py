import copy
import html
import logging
import pickle

import numpy as np
import pytest
from safetensors.numpy import load_file

import convae


def test_it_opens_names_texts_and_files(tmp_path):
    lenet = convae.Network("lenet5")
    assert (lenet.parameters, lenet.input_shape, lenet.output_shape) == (60000, (1, 32, 32), (10,))
    assert lenet.layers[0] == convae.Layer(
        "c1", "conv", "conv 6 5 name=c1", (6, 28, 28), 156, 122304, frozen=False
    )
    path = tmp_path / "my own.net"
    path.write_text(lenet.description)
    for source in path, str(path), lenet.description, lenet.description + "#" * 5000:
        assert convae.Network(source).description == lenet.description
    assert not np.array_equal(
        convae.Network("lenet5", seed=1).weights()["c1.weight"], lenet.weights()["c1.weight"]
    )


def test_a_saved_model_is_what_safetensors_and_the_command_read(tmp_path, network, bars, command):
    network.fit(*bars, steps=5)
    model, images, outputs = (tmp_path / name for name in ("m.safetensors", "x.npy", "out.npy"))
    network.save(model)
    np.testing.assert_equal(load_file(model), network.weights())
    np.save(images, bars[0])
    command("predict", model, images, "-o", outputs)
    assert np.array_equal(convae.load(model).predict(bars[0]), np.load(outputs))


@pytest.mark.parametrize(
    "clone", [copy.copy, copy.deepcopy, lambda n: pickle.loads(pickle.dumps(n))]
)
def test_copies_are_whole_and_independent(network, bars, clone):
    network.class_names = ["a", "ü"]
    network.preprocessing = 2, -1
    network.freeze("c")
    other = clone(network)
    assert np.array_equal(other.predict(bars[0]), network.predict(bars[0]))
    assert other.class_names == ["a", "ü"]
    np.testing.assert_equal(other.preprocessing, ([2], [-1]))
    other.fit(*bars, steps=2)
    assert np.array_equal(other.weights()["c.weight"], network.weights()["c.weight"])
    assert not np.array_equal(other.weights()["d.weight"], network.weights()["d.weight"])


def test_a_pickle_keeps_its_number_of_threads():
    network = convae.Network("lenet5", context=convae.Context(threads=3))
    assert pickle.loads(pickle.dumps(network)).context.info.threads == 3


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"d.weight": np.zeros((100, 2))}, r"\(2, 100\), not \(100, 2\)"),
        ({"d.bias": [0, np.nan]}, "d.bias hold NaN"),
        ({"e.bias": [0, 0]}, "no array 'e.bias'"),
    ],
)
def test_refused_weights_change_nothing(network, arrays, message):
    before = network.weights()
    with pytest.raises(convae.ArgumentError, match=message):
        network.set_weights({"c.bias": np.ones(4), **arrays})
    np.testing.assert_equal(network.weights(), before)


def test_failures_are_exceptions_with_the_librarys_messages(tmp_path, network, bars):
    (tmp_path / "bad").write_bytes(b"\xff" * 20)
    trainer = convae.Trainer(network)
    cases = [
        (lambda: convae.load(tmp_path / "absent"), OSError, "absent: No such file"),
        (lambda: convae.load(tmp_path / "\udce9"), convae.FileError, r"\\xe9"),
        (lambda: convae.load(tmp_path / "bad"), convae.FormatError, "bad"),
        (lambda: network.save(f"{tmp_path}/a\0b"), ValueError, "null byte"),
        (lambda: convae.Network("input 1x4x4; conv 2 5"), ValueError, "5x5 .* 4x4"),
        (lambda: convae.Context(threads=10**6), convae.LimitError, "1000000 threads"),
        (lambda: trainer.backward(np.zeros((1, 2))), convae.StateError, "must follow"),
        (lambda: network.predict(bars[0], "q"), convae.ArgumentError, "no layer 'q'"),
        (lambda: convae.Denoiser("lenet5"), convae.ArgumentError, "no denoiser"),
        (lambda: network.fit(*bars, learning_rate=1e30), convae.DivergedError, "diverged"),
    ]
    for call, kind, message in cases:
        with pytest.raises(kind, match=message) as caught:
            call()
        assert isinstance(caught.value, convae.Error)


def test_remarks_go_to_logging(network, bars, caplog):
    with caplog.at_level(logging.INFO, "convae"):
        network.fit(*bars, steps=1, optimizer="muon")
    assert "muon" in caplog.text.lower()


def test_a_slid_network_gives_each_windows_outputs(network, random):
    image = random.random((1, 12, 16), np.float32)
    windows = np.stack([image[0, :, at : at + 12] for at in (0, 2, 4)])
    outputs = network.slide(12, 16).predict(image)
    np.testing.assert_allclose(outputs[0, :, 0].T, network.predict(windows), atol=1e-5)


def test_onnx_goes_both_ways(tmp_path, network, bars, command):
    network.fit(*bars, steps=5)
    ours, theirs, model = (tmp_path / name for name in ("ours.onnx", "theirs.onnx", "model"))
    network.export_onnx(ours)
    network.save(model)
    command("export", model, "-o", theirs)
    assert ours.read_bytes() == theirs.read_bytes()
    imported = convae.import_onnx(ours)
    np.testing.assert_allclose(imported.predict(bars[0]), network.predict(bars[0]), atol=1e-5)
    assert imported.fit(*bars, epochs=20)[-1].loss < network.evaluate(*bars).loss


@pytest.mark.parametrize("shape", [(24,), (4, 6), (2, 3, 4)])
def test_arrays_have_the_axes_of_their_description(shape, random):
    written = "x".join(map(str, shape))
    values = random.normal(size=(5, *shape)).astype(np.float32)
    network = convae.Network(f"input {written}; relu; reshape {written}")
    assert np.array_equal(network.predict(values), np.maximum(values, 0))
    assert np.array_equal(network.predict(values, "input"), values)


def test_it_draws(tmp_path, network, bars):
    network.draw_filters(tmp_path / "filters.png")
    assert (tmp_path / "filters.png").read_bytes().startswith(b"\x89PNG")
    network.write_report(tmp_path / "page.html", *bars, title="<Bars>")
    page = (tmp_path / "page.html").read_text()
    assert "<Bars>" not in page and "<Bars>" in html.unescape(page)
