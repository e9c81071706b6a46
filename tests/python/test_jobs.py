import pickle

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import convae


def test_the_classifier_learns_a_folder_as_the_command_does(tmp_path, bars, write_images, command):
    images, labels = bars
    names = np.array(["lying", "standing"])[labels]
    folder = write_images(tmp_path / "data", images, map("{}/{}".format, names, range(96)))
    model = tmp_path / "model.safetensors"
    options = "--steps", 30, "--maps", 8, "--batch", 16, "--mirror", "yes", "--stack", "no"
    command("train", "classifier", folder, "-o", model, "--seed", 4, *options)

    ours = convae.Classifier.train(
        folder, steps=30, maps=8, batch=16, mirror=True, stack=False, seed=4
    )
    assert type(convae.load(model)) is convae.Classifier
    np.testing.assert_equal(ours.weights(), convae.load(model).weights())
    ours.fit(images, names, steps=40, batch=16)
    assert (ours.classify(images).names == names).mean() > 0.9


def test_the_denoiser_cleans_any_size(random):
    clean = np.repeat(random.integers(60, 200, (16, 1, 1), np.uint8), 256).reshape(16, 16, 16)
    denoiser = convae.Denoiser.train(clean, noise=25, maps=8, steps=100)
    noisy = clean / 255 + random.normal(0, 0.1, clean.shape)
    cleaned = denoiser.clean(noisy)
    psnr = np.mean(-10 * np.log10(((cleaned - clean / 255) ** 2).mean(axis=(1, 2))))
    result = denoiser.evaluate(noisy, targets=clean)
    assert result.psnr == pytest.approx(psnr, abs=0.01) and result.psnr > result.noisy_psnr + 3
    assert denoiser.evaluate(clean, noise=25).noisy_psnr == pytest.approx(20.2, abs=0.3)

    assert np.array_equal(denoiser.clean(noisy[0]), cleaned[0])
    assert np.array_equal(denoiser.clean(noisy[..., None]), cleaned[..., None])
    ragged = denoiser.clean([noisy[0], noisy[:3, :9]])
    assert np.array_equal(ragged[0][0], cleaned[0]) and ragged[1].shape == (3, 9, 16)
    for colour in np.zeros((16, 16, 3)), np.zeros((2, 16, 16, 3)):
        with pytest.raises(convae.ArgumentError, match="channels_last"):
            denoiser.clean(colour)
    with pytest.raises(convae.ArgumentError, match="reshape its rows"):
        denoiser.fit(clean.reshape(16, -1), noise=25)
    assert denoiser.fit(noisy, targets=clean, steps=2)[-1].step == 2


def test_the_inspector_finds_spots(surfaces, tmp_path):
    good, spoilt = surfaces
    inspector = convae.Inspector.train(good, maps=8, steps=20)
    inspector = pickle.loads(pickle.dumps(inspector))
    images, names = np.concatenate(surfaces), ["good"] * len(good) + ["spot"] * len(spoilt)
    found = inspector.inspect(images, heat=True)
    assert np.array_equal(found.anomalous, found.scores > found.threshold)
    assert found.anomalous[len(good) :].all() and found.anomalous[: len(good)].mean() < 0.3
    assert found.heat[-1][7:17, 7:17].max() == pytest.approx(found.scores[-1])
    result = inspector.evaluate(images, names)
    assert result.auroc == roc_auc_score(np.array(names) != "good", found.scores)
    inspector.write_report(tmp_path / "page.html", images, names)
    assert "data:image/png" in (tmp_path / "page.html").read_text()
    inspector.fit(good, false_alarms=0.5, steps=1)
    assert inspector.inspect(good).anomalous.mean() > found.anomalous[: len(good)].mean()


def written(text):
    """0 is a box, and ł a post."""
    image = np.zeros((24, 16 * len(text) + 8), np.uint8)
    for place, character in enumerate(text):
        left = 6 + 16 * place
        image[4:20, left + 4 : left + 7] = 255
        if character == "0":
            image[4:20, left : left + 11] = 255
            image[7:17, left + 3 : left + 8] = 0
    return image


def test_the_reader_reads_strings_of_any_length(random):
    texts = ["".join(random.choice(["0", "ł"], random.integers(2, 5))) for _ in range(40)]
    images = [written(text) for text in texts]
    reader = convae.Reader.train(images, texts, maps=8, batch=8, steps=100)
    readings = reader.read(images)
    right = np.mean([ours == text for ours, text in zip(readings.texts, texts, strict=True)])
    assert right > 0.8 and (readings.confidences <= 1).all()
    assert reader.evaluate(images, texts).error_percent == pytest.approx(100 * (1 - right))
    assert {len(text) for text in reader.read(images, length=2).texts} == {2}
    assert reader.read(written("0ł0"), allowed=["00", "0ł0"]).texts == ["0ł0"]
    with pytest.raises(convae.ArgumentError, match="empty"):
        reader.read(images, allowed=[])
    assert reader.fit(images, texts, steps=1)[-1].step == 1


def test_a_stopped_job_hands_over_its_model(surfaces):
    def raise_later(kind):
        def listener(progress):
            if progress.step > 0:
                raise kind

        return {"noise": 10, "maps": 8, "steps": 10**6, "progress": listener}

    with pytest.raises(KeyboardInterrupt) as caught:
        convae.Denoiser.train(surfaces[0], **raise_later(KeyboardInterrupt))
    for model in (
        caught.value.model,
        convae.Denoiser.train(surfaces[0], **raise_later(StopIteration)),
    ):
        assert model.clean(surfaces[1]).shape == surfaces[1].shape
