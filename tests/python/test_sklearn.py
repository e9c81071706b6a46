import pickle

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

import convae
from convae.sklearn import ConvAutoencoder, ConvClassifier, ConvOutlierDetector

ROWS, DIGITS = load_digits(return_X_y=True)
IMAGES = ROWS.reshape(-1, 8, 8)
SMALL = "input 1x8x8; conv 8 3 pad=1; relu; maxpool 2; dense 32; relu; {}"


@parametrize_with_checks(
    [ConvAutoencoder(steps=20), ConvClassifier(steps=150), ConvOutlierDetector(steps=50)]
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_features_serve_a_pipeline_in_a_grid_search():
    pipeline = make_pipeline(
        ConvAutoencoder(input_shape=(8, 8), steps=30, random_state=0), RidgeClassifier()
    )
    search = GridSearchCV(pipeline, {"convautoencoder__maps": [1, 8]}, cv=2, error_score="raise")
    search.fit(ROWS[:600], DIGITS[:600])
    assert search.best_params_ == {"convautoencoder__maps": 8}
    assert search.score(ROWS[600:900], DIGITS[600:900]) > 0.8
    assert len(search.best_estimator_[0].get_feature_names_out()) == 16 * 2 * 2


def test_a_grid_search_scores_only_labelled_samples():
    labels = np.where(np.arange(900) % 3 == 0, DIGITS[:900], -1)
    pipeline = make_pipeline(StandardScaler(), ConvClassifier(random_state=0))
    grid = {"convclassifier__steps": [1, 200]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise").fit(ROWS[:900], labels)
    assert search.best_params_ == {"convclassifier__steps": 200}
    assert search.best_score_ > 0.7
    assert list(search.classes_) == list(range(10))


def test_the_job_learns_from_images_with_named_and_missing_labels():
    names = np.array(["zero", "one", "two"], object)[DIGITS[DIGITS < 3]]
    labels = np.where(np.arange(len(names)) < 60, names, -1)
    model = ConvClassifier(steps=60, maps=8, batch=32, random_state=0)
    model.fit(IMAGES[DIGITS < 3], labels)
    assert isinstance(model.network_, convae.Classifier)
    assert list(model.classes_) == model.network_.class_names == ["one", "two", "zero"]
    assert model.score(IMAGES[DIGITS < 3], names) > 0.85


def test_unlabelled_samples_are_learned_from():
    labels = np.where(np.arange(200) < 50, DIGITS[:200], -1)
    model = ConvClassifier(network=SMALL.format("dense 10; softmax"), steps=5, random_state=0)
    fewer = clone(model).fit(ROWS[:100], labels[:100]).predict_proba(ROWS[:5])
    assert not np.allclose(fewer, model.fit(ROWS[:200], labels).predict_proba(ROWS[:5]))


@pytest.mark.parametrize("top", ["dense 12; softmax", "dense 84; stanh; rbf 10"])
def test_probabilities_agree_with_the_librarys_confidences(top):
    model = ConvClassifier(network=SMALL.format(top), steps=300, random_state=0).fit(ROWS, DIGITS)
    theirs = model.network_.classify(ROWS)
    assert model.score(ROWS, DIGITS) > 0.9
    assert (model.predict(ROWS) == theirs.classes).mean() > 0.999
    assert np.median(abs(model.predict_proba(ROWS).max(axis=1) - theirs.confidences)) < 1e-3


def test_a_model_keeps_its_classes_order_and_stays_as_it_was():
    images, names = IMAGES[DIGITS < 2], np.array(["b", "a"])[DIGITS[DIGITS < 2]]
    network = convae.Network(SMALL.format("dense 2; softmax"))
    network.class_names = ["b", "a"]
    network.fit(images, names, steps=100)
    before = network.predict(images)
    model = ConvClassifier(network=network, steps=1, learning_rate=1e-6).fit(images, names)
    assert model.score(images, names) > 0.95
    assert np.array_equal(network.predict(images), before)


@pytest.mark.parametrize("first", [np.uint8, np.uint16, np.int64, np.float64])
def test_numbers_mean_the_same_in_any_type(first):
    model = ConvAutoencoder(steps=3, random_state=0).fit(IMAGES[:50].astype(first))
    wanted = model.transform(IMAGES[:5].astype(first))
    for later in np.uint8, np.uint16, np.int64, np.float32:
        assert np.allclose(model.transform(IMAGES[:5].astype(later)), wanted, atol=1e-4)


def test_other_digits_are_outliers():
    zeros = IMAGES[DIGITS == 0]
    model = ConvOutlierDetector(steps=150, contamination=0.1, random_state=0).fit(zeros[:120])
    assert (model.predict(zeros[:120]) == -1).sum() == 12
    mixed = np.concatenate([zeros[120:], IMAGES[DIGITS != 0]])
    is_zero = np.arange(len(mixed)) < len(zeros) - 120
    assert roc_auc_score(is_zero, model.score_samples(mixed)) > 0.97


def test_the_inspector_decides_as_its_model_does(surfaces):
    good, spoilt = surfaces
    model = ConvOutlierDetector(network="inspector", maps=8, steps=20, random_state=0).fit(good)
    model = pickle.loads(pickle.dumps(model))
    both = np.concatenate([good, spoilt])
    assert np.array_equal(model.predict(both) == -1, model.network_.inspect(both).anomalous)
    assert (model.predict(spoilt) == -1).all()


def test_images_of_another_width_are_refused():
    model = ConvAutoencoder(steps=1).fit(IMAGES[:20])
    with pytest.raises(ValueError, match=r"samples of \(8, 7\)"):
        model.transform(IMAGES[:5, :, :7])
    with pytest.raises(ValueError, match=r"cannot be read as \(1, 8, 9\)"):
        ConvAutoencoder(input_shape=(8, 9)).fit(ROWS)


def test_a_model_is_known_whatever_its_file_is_called(tmp_path, network, bars):
    images, labels = bars[0], np.where(np.arange(96) < 40, bars[1], -1)
    network.fit(*bars, steps=5)
    network.save(tmp_path / "m.model")
    (tmp_path / "text.safetensors").write_text(network.description)

    def fitted(source):
        model = ConvClassifier(network=source, steps=3, random_state=0)
        return model.fit(images, labels).predict_proba(images)

    assert np.array_equal(fitted(tmp_path / "m.model"), fitted(network))
    assert np.array_equal(fitted(tmp_path / "text.safetensors"), fitted(network.description))


@pytest.mark.parametrize(
    ("labels", "outputs", "names"),
    [(["b", "c"], [1, 2], "abc"), ([1, 2], [1, 2], "abc"), (["c", "d"], [2, 3], "abcd")],
)
def test_classes_that_y_lacks_keep_their_names_and_outputs(labels, outputs, names):
    network = convae.Network(SMALL.format("dense 4; softmax"))
    network.class_names = ["a", "b", "c", ""]
    model = ConvClassifier(network=network, steps=1).fit(IMAGES[:8], labels * 4)
    assert model.network_.class_names == [*names, ""][:4]
    odds = model.network_.predict(IMAGES[:8])[:, outputs]
    assert np.allclose(model.predict_proba(IMAGES[:8]), odds / odds.sum(axis=1, keepdims=True))


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float64])
@pytest.mark.parametrize("shape", [(784,), (28, 28)])
def test_lenet5_takes_images_of_28x28(random, dtype, shape):
    images = np.pad(random.integers(0, 256, (8, 24, 24)), ((0,), (2,), (2,)))
    x = images.reshape(8, *shape)
    model = ConvClassifier(network="lenet5", steps=1).fit(x.astype(dtype), DIGITS[:8])
    padded = np.pad(images, ((0,), (2,), (2,))).astype(dtype)
    odds = np.exp(-np.float64(model.network_.predict(padded)[:, :8]))
    for later in np.uint8, np.float32:
        ours = model.predict_proba(x.astype(later))
        assert np.allclose(ours, odds / odds.sum(axis=1, keepdims=True), atol=1e-3)
    with pytest.raises(ValueError, match="1x20x20"):
        model.fit(np.zeros((8, 20, 20), dtype), DIGITS[:8])


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_a_network_may_have_its_channels_last(random, channels):
    x = random.random((8, 6, 5, channels))
    network = f"input 6x5x{channels}; permute 3x1x2; conv 2 3; relu; dense 2; softmax"
    model = ConvClassifier(network=network, steps=2).fit(x, ["a", "b"] * 4)
    assert np.allclose(model.predict_proba(x), model.network_.predict(x), atol=1e-6)


def test_narrow_samples_are_not_taken_for_colours(random):
    x = random.random((12, 8, 4))
    assert ConvAutoencoder(steps=2).fit(x).transform(x).shape == (12, 32 * 2 * 1)
