"""Samples and labels mean the same as an array, a list, files or a data set."""

import numpy as np
import pytest

import convae

LAST = "input 6x5x3; permute 3x1x2; conv 2 3; dense 2; softmax"


@pytest.fixture
def folder(tmp_path, bars, write_images):
    return write_images(tmp_path / "bars", bars[0], [f"{i:02}" for i in range(len(bars[0]))])


@pytest.mark.parametrize("names", [None, ["0", "1"], ["1", "0"], ["b", "a"], ["same", "same"]])
def test_numbers_are_class_numbers_in_every_form(network, bars, folder, names):
    images, labels = bars[0], np.where(np.arange(96) % 7, bars[1], -1)
    network.fit(images, labels, steps=20)
    if names:
        network.class_names = names
    network._part = 25
    wanted, trained = network.evaluate(images, labels), network.copy()
    trained.fit(images, labels, steps=3, augment="none")
    for data in list(images), folder, sorted(folder.iterdir()):
        assert network.evaluate(data, labels).loss == pytest.approx(wanted.loss, rel=1e-5)
        other = network.copy()
        other.fit(data, labels, steps=3, augment="none")
        np.testing.assert_allclose(other.predict(images), trained.predict(images), atol=1e-5)
        assert other.class_names == names
    ours, theirs = (convae.Dataset(x, labels).keep_labels(9) for x in (list(images), images))
    assert network.evaluate(ours).loss == pytest.approx(network.evaluate(theirs).loss, rel=1e-5)


def test_numbers_never_pass_for_names(network, bars):
    images = list(bars[0][:2])
    network.class_names = ["1", "0"]
    both = convae.Dataset(images, [0, 1]).join(convae.Dataset(images, ["1", "0"]))
    assert network.evaluate(both).loss == pytest.approx(network.evaluate(images, [0, 1]).loss)
    with pytest.raises(convae.ArgumentError, match="-2"):
        convae.Dataset(images, [0, -2])


def test_an_array_file_of_any_channels_takes_numbers(tmp_path):
    np.save(tmp_path / "x.npy", np.zeros((2, 5, 4, 4), np.float32))
    assert convae.Dataset(tmp_path / "x.npy", [1, 0]).read_labelled()[1].tolist() == [1, 0]


@pytest.mark.parametrize("shape", ["4x20", "20x3", "3x1x20", "5x6x7"])
def test_a_list_of_what_is_no_image_is_stacked_and_never_resized(random, shape):
    network = convae.Network(f"input {shape}; dense 2")
    sizes = [int(size) for size in shape.split("x") if size != "1"]
    samples = random.integers(0, 256, (2, *sizes), np.uint8)
    for items in list(samples), [samples[0], samples[1] / 255]:
        np.testing.assert_allclose(network.predict(items), network.predict(samples), atol=1e-5)
    with pytest.raises(convae.ArgumentError, match=r"item 1 .* \(7, 50\)"):
        network.predict([samples[0], np.zeros((7, 50))])


def test_a_list_of_images_is_flattened_or_may_be_narrow(random):
    images = random.random((2, 20, 3), np.float32)
    assert np.array_equal(convae.Dataset(list(images)).read()[:, 0], images)
    flat = convae.Network("input 60x1x1; dense 2")
    assert np.array_equal(flat.predict(list(images)), flat.predict(images.reshape(2, -1)))


def test_a_list_of_paths_keeps_its_order(network, bars, folder):
    paths = [str(folder / "07.pgm"), folder / "02.pgm"]
    np.testing.assert_allclose(network.predict(paths), network.predict(bars[0][[7, 2]]), atol=1e-6)
    with pytest.raises(convae.FileError, match="absent"):
        network.predict([*paths, "absent.png"])


def test_parts_join_up_with_channels_last(tmp_path, bars, folder):
    network = convae.Network(LAST.replace("6x5", "12x12"))
    array = np.repeat(bars[0][..., None], 3, axis=3)
    np.save(tmp_path / "x.npy", array)
    wanted = network.predict(array)
    network._part = 25
    transposed = convae.Dataset(array, channels_last=True)
    for data in folder, array, list(array), list(bars[0]), tmp_path / "x.npy", transposed:
        np.testing.assert_allclose(network.predict(data), wanted, atol=1e-5)
        np.testing.assert_allclose(network.classify(data).confidences, wanted.max(1), atol=1e-5)


@pytest.mark.parametrize("channels", [1, 3])
def test_texts_label_arrays_with_channels_last(random, channels):
    network = convae.Network(LAST.replace("5x3", f"5x{channels}"))
    array, labels = random.random((8, 6, 5, channels)), np.arange(8) % 2
    names, numbered = np.array(["a", "b"])[labels], network.copy()
    numbered.fit(array, labels, steps=3, augment="none")
    network.fit(array, names, steps=3, augment="none")
    np.testing.assert_allclose(network.predict(array), numbered.predict(array), atol=1e-6)
    assert network.class_names == ["a", "b"]
    wanted = pytest.approx(numbered.evaluate(array, labels).loss, rel=1e-5)
    assert network.evaluate(convae.Dataset(array, names, channels_last=True)).loss == wanted
    assert network.evaluate(list(array), labels).loss == wanted


def test_a_list_of_planes_as_targets_is_never_resized(random):
    network, planes = convae.Network("input 4x20; relu"), random.random((2, 4, 20))
    wanted = network.evaluate(planes, targets=planes + 1).loss
    assert network.evaluate(planes, targets=list(planes + 1)).loss == wanted
    with pytest.raises(convae.ArgumentError, match=r"\(7, 50\)"):
        network.evaluate(planes, targets=list(np.zeros((2, 7, 50))))
