"""What users pass as samples and labels."""

import tracemalloc

import numpy as np
import pytest

import convae


def by_numpy(weights, x):
    """The network of conftest.py, on N, 12, 12 floats."""
    windows = np.lib.stride_tricks.sliding_window_view(x, (3, 3), (1, 2))
    maps = np.einsum("nyxij,mij->nmyx", windows, weights["c.weight"][:, 0].astype(float))
    maps = np.maximum(maps + weights["c.bias"][:, None, None], 0)
    pooled = maps.reshape(-1, 4, 5, 2, 5, 2).max(axis=(3, 5))
    odds = np.exp(pooled.reshape(len(x), -1) @ weights["d.weight"].T + weights["d.bias"])
    return pooled, odds / odds.sum(axis=1, keepdims=True)


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


FORMS = {
    "float32": lambda x: np.float32(x / 255)[:, None],
    "float64": lambda x: x[:, None] / 255,
    "uint8": lambda x: x[:, None],
    "uint16": lambda x: x.astype(np.uint16) * 257,
    "int64": lambda x: x.astype(np.int64),
    "big-endian floats": lambda x: (x / 255).astype(">f4"),
    "big-endian words": lambda x: (x.astype(np.uint16) * 257).astype(">u2"),
    "unaligned": lambda x: unaligned(np.float32(x / 255)),
    "fortran": lambda x: np.asfortranarray(np.float32(x / 255)),
    "strided": lambda x: np.repeat(x, 2, axis=2)[:, :, ::2],
    "reversed": lambda x: x[::-1].copy()[::-1],
    "flat": lambda x: x.reshape(len(x), -1),
    "one channel last": lambda x: x[..., None],
    "lists": lambda x: (x / 255).tolist(),
    "list of arrays": list,
    "data set": convae.Dataset,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("count", [1, 7])
def test_every_form_gives_numpys_outputs(network, bars, form, count):
    images = bars[0][:count]
    pooled, outputs = by_numpy(network.weights(), images / 255)
    given = FORMS[form](images)
    np.testing.assert_allclose(network.predict(given), outputs, atol=1e-5)
    np.testing.assert_allclose(network.predict(given, "p"), pooled, atol=1e-5)
    assert network.predict(given).dtype == np.float32
    found, ranked = network.classify(given), np.sort(outputs, axis=1)
    assert np.array_equal(found.classes, outputs.argmax(axis=1))
    np.testing.assert_allclose(found.gaps, ranked[:, -1] - ranked[:, -2], atol=1e-6)


def test_random_views_read_as_their_copies(random):
    for _ in range(100):
        whole = random.integers(0, 256, random.integers(1, 6, 4), np.uint8)
        whole = whole.astype(random.choice(["u1", "i2", "f2", "f4", "f8"]))
        steps = tuple(slice(None, None, random.choice([1, 2, -1])) for _ in range(4))
        view = whole.transpose(random.permutation(4))[steps]
        wanted = view.astype(float) / (1 if view.dtype.kind == "f" else 255)
        np.testing.assert_allclose(convae.Dataset(view).read(), wanted, rtol=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.uint8])
def test_suitable_arrays_are_not_copied(network, dtype):
    images = np.zeros((5000, 144), dtype)
    images.flags.writeable = False
    tracemalloc.start()
    network.predict(images)
    network.fit(images, np.arange(5000, dtype=np.int32) % 2, steps=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < images.nbytes / 4


def test_no_samples_give_no_outputs(network):
    assert network.predict(np.zeros((0, 1, 12, 12))).shape == (0, 2)


def test_parts_of_a_large_array_join_up(network, bars):
    images = np.float32(bars[0] / 255)
    network._part = 25
    wanted = by_numpy(network.weights(), images)[1]
    for data in images, convae.Dataset(images[:9]).join(convae.Dataset(bars[0][9:])):
        np.testing.assert_allclose(network.predict(data), wanted, atol=1e-5)
        np.testing.assert_allclose(network.classify(data).confidences, wanted.max(1), atol=1e-5)
    images[60, 3, 3] = np.nan
    with pytest.raises(convae.ArgumentError, match=r"sample 60 .* NaN"):
        network.predict(images)


@pytest.mark.parametrize(
    ("samples", "message"),
    [
        (np.zeros((2, 8, 8, 3)), "channels come last"),
        (np.zeros((2, 3, 8, 9)), "3x8x9, but the network's input is 3x8x8"),
        (np.zeros((2, 191)), "191x1x1"),
        (np.zeros((3, 8, 8)), "1x8x8"),
        (np.zeros(192), r"shape is \(192,\)"),
        (np.zeros((1, 2, 3, 8, 8)), r"shape is \(1, 2, 3, 8, 8\)"),
        (3.0, r"shape is \(\)"),
        (np.full((2, 3, 8, 8), 256), "from 256 to 256"),
        (np.full((2, 3, 8, 8), -1, np.int8), "from -1 to -1"),
        (np.full((2, 3, 8, 8), 1e300), "infinity"),
    ],
)
@pytest.mark.parametrize("labels", [None, ["a", "b"]])
def test_wrong_samples_are_refused(samples, message, labels):
    network = convae.Network("input 3x8x8; dense 2; softmax")
    with pytest.raises(convae.ArgumentError, match=message):
        if labels and np.shape(samples)[:1] == (2,):
            network.fit(samples, labels)
        else:
            network.predict(samples)


@pytest.mark.parametrize("samples", [None, np.zeros((1, 144), complex), [["a"] * 144], {}])
def test_what_is_no_number_is_refused(network, samples):
    with pytest.raises(TypeError, match="real numbers"):
        network.predict(samples)


@pytest.mark.parametrize(
    "form",
    [
        lambda y: y.tolist(),
        lambda y: y.astype(float),
        lambda y: y.astype(bool),
        lambda y: y.astype(object),
        lambda y: y.astype(np.uint8)[:, None],
        lambda y: np.repeat(y, 2)[::2],
        lambda y: y.astype(str),
        lambda y: np.array([b"across", b"down"])[y],
        lambda y: [("couché", "debout")[label] for label in y],
    ],
)
def test_every_form_of_labels_trains_alike(network, bars, form):
    images, labels = bars
    other = network.copy()
    network.fit(images, labels, steps=3)
    other.fit(images, form(labels), steps=3)
    assert np.array_equal(other.predict(images), network.predict(images))


def test_names_come_back_and_match_by_name(network, bars):
    images, labels = bars
    names = np.array(["lying", "erect"])[labels]
    network.fit(images, names, epochs=40)
    assert network.class_names == ["erect", "lying"]
    assert np.array_equal(network.classify(images).names, names)
    assert network.evaluate(images[labels == 0], names[labels == 0]).error_percent == 0


def test_a_spare_output_goes_by_its_number(network, bars):
    numbers = network.classify(bars[0]).classes
    network.class_names = ["" if number == numbers[0] else "named" for number in range(2)]
    wanted = np.where(numbers == numbers[0], str(numbers[0]), "named")
    assert np.array_equal(network.classify(bars[0]).names, wanted)


def test_names_label_features(random):
    features = random.normal(size=(60, 5))
    names = np.where(features[:, 4] > 0, "high", "low")
    network = convae.Network("input 5x1x1; dense 2; softmax")
    numbered = network.copy()
    network.fit(convae.Dataset(features, names), steps=30)
    numbered.fit(features, names == "low", steps=30)
    assert np.array_equal(network.predict(features), numbered.predict(features))
    with pytest.raises(convae.ArgumentError, match="reshaped"):
        convae.Network("input 1x5x1; dense 2; softmax").fit(convae.Dataset(features, names))


def test_missing_names_are_no_class(bars):
    data = convae.Dataset(bars[0][:5], ["a", None, -1, float("nan"), "b"])
    assert data.texts == ["a", None, None, None, "b"]
    assert data.read_labelled()[1].tolist() == [0, -1, -1, -1, 1]


def test_a_column_of_strings_may_lack_names(bars):
    column = pytest.importorskip("pandas").Series(["a", None, "b"], dtype="string")
    assert convae.Dataset(bars[0][:3], column).texts == ["a", None, "b"]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([0, 1], "3 samples"),
        (np.eye(3), "one-hot"),
        ([0, 0.5, 1], r"sample 1 .* 0\.5"),
        (np.array([0, 1, 2**32]), "sample 2"),
        ([0, np.inf, 1], "sample 1 .* inf"),
        (np.array([0, 1, np.nan], ">f2"), "sample 2 .* nan"),
        (np.array([2**63, 0, 1], np.uint64), "sample 0"),
        ([0, 1, -2], "-2"),
        (["a", "b\0", "c"], "null byte"),
    ],
)
def test_wrong_labels_are_refused(network, bars, labels, message):
    with pytest.raises(convae.ArgumentError, match=message):
        network.fit(bars[0][:3], labels)
    with pytest.raises((convae.ArgumentError, TypeError)):
        convae.Trainer(network).step(bars[0][:3], labels)
