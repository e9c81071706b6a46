import gc
import pickle

import numpy as np
import pytest

import convae


def test_a_folder_gives_its_files_and_classes(tmp_path, bars, write_images):
    images = bars[0][:3]
    write_images(tmp_path, images, ["train/café/1", "train/tea/2", "test/tea/3"])
    data = convae.Dataset(tmp_path)
    assert [name.removeprefix("train/") for name in data.files] == ["café/1.pgm", "tea/2.pgm"]
    assert data.texts == ["café", "tea"]
    np.testing.assert_allclose(data.read()[:, 0], images[:2] / 255, atol=1e-6)
    assert len(convae.Dataset(str(tmp_path), split="test")) == 1


def test_training_takes_one_split_and_measuring_the_other(tmp_path, bars, network):
    for split, part in ("train", slice(80)), ("test", slice(80, None)):
        np.save(tmp_path / f"x_{split}.npy", bars[0][part])
        np.save(tmp_path / f"y_{split}.npy", bars[1][part])
    assert network.fit(tmp_path, epochs=1)[-1].samples == 80
    assert network.evaluate(tmp_path) == network.evaluate(bars[0][80:], bars[1][80:])
    assert np.array_equal(network.predict(tmp_path), network.predict(bars[0][80:]))


def test_large_images_give_the_commands_very_bits(tmp_path, network, random, write_images, command):
    folder = write_images(tmp_path / "large", random.integers(0, 256, (3, 90, 70), np.uint8), "abc")
    network.save(tmp_path / "model")
    command("predict", tmp_path / "model", folder, "-o", tmp_path / "out.npy")
    assert np.array_equal(network.predict(folder), np.load(tmp_path / "out.npy"))
    assert convae.Dataset(folder, network=network).shape() == (1, 12, 12)


def test_files_take_labels_from_a_file_or_from_memory(tmp_path, bars):
    np.save(tmp_path / "x.npy", bars[0][:3])
    np.save(tmp_path / "y.npy", [4, -1, 2])
    for labels in tmp_path / "y.npy", [4, -1, 2]:
        data = convae.Dataset(tmp_path / "x.npy", labels)
        assert data.read_labelled()[1].tolist() == [4, -1, 2]


def test_images_of_several_sizes_keep_their_order(random):
    images = [random.random((6, 5 + i), np.float32) for i in range(7)]
    data = convae.Dataset(images, range(7))
    for index, image in enumerate(images):
        values, labels = data.read_labelled(index, 1)
        assert np.array_equal(values[0, 0], image) and labels == [index]
    assert convae.Network("input 1x20x20; dense 2").predict(data).shape == (7, 2)
    assert convae.Network("input 1x20x20; dense 2").predict(images[:1]).shape == (1, 2)
    images[5][0, 0] = np.inf
    with pytest.raises(convae.ArgumentError, match="image 5"):
        convae.Dataset(images)


def test_channels_may_come_last(random):
    images = random.random((2, 6, 5, 3), np.float32)
    wanted = images.transpose(0, 3, 1, 2)
    assert np.array_equal(convae.Dataset(images, channels_last=True).read(), wanted)
    ragged = convae.Dataset([images[0], images[1, :4]], channels_last=True)
    assert np.array_equal(ragged.read(0, 1)[0], wanted[0]) and ragged.shape(1) == (3, 4, 5)


def test_derived_data_outlives_its_arrays_and_pickles():
    values = np.arange(2_000_000, dtype=np.float32).reshape(20, -1)
    wanted = values[:, 0].copy()
    whole = convae.Dataset(values * 1, np.arange(20) % 2)
    data = whole.pick_labelled(4, seed=3).join(whole.keep_labels(6))
    del whole
    copy = pickle.loads(pickle.dumps(data))
    data._recipe = None
    gc.collect()
    for each in data, copy:
        read, labels = each.read_labelled()
        assert np.array_equal(read[4:, 0, 0, 0], wanted)
        assert sorted(labels[:4]) == [0, 0, 1, 1] and (labels[4:] >= 0).sum() == 6


def test_targets_are_learned(random):
    features = random.normal(size=(64, 3))
    targets = features @ [1, -2, 0.5]
    network = convae.Network("input 3x1x1; dense 1")
    network.fit(features, targets=targets, steps=500, learning_rate=0.1, weight_decay=0)
    np.testing.assert_allclose(network.predict(features)[:, 0], targets, atol=0.01)
    with pytest.raises(convae.ArgumentError, match="pixels or plain numbers"):
        network.fit(features, targets=np.arange(64))
    with pytest.raises(convae.ArgumentError, match="63 targets"):
        network.fit(features, targets=targets[1:])


def test_labels_are_never_dropped_silently(network, bars):
    with pytest.raises(TypeError, match="when it is made"):
        network.fit(convae.Dataset(bars[0]), bars[1])
