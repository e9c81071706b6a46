"""Estimators for scikit-learn: a transformer, a classifier and an outlier detector.

X holds images as N, C, H, W or N, H, W; or rows, which are images if `input_shape` or `network`
gives them a shape, and otherwise a table of features.
"""

import math
import pathlib
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import (
    BaseEstimator,
    ClassifierMixin,
    ClassNamePrefixFeaturesOutMixin,
    OutlierMixin,
    TransformerMixin,
)
from sklearn.metrics import accuracy_score
from sklearn.utils import Tags, assert_all_finite, check_consistent_length, check_random_state
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from ._arrays import Array, Floats, Shape, as_floats, as_samples, is_unlabelled
from ._context import Context, shared_context
from ._dataset import Dataset, as_images
from ._errors import ArgumentError, Error
from ._jobs import Classifier, Inspector
from ._library import Path
from ._network import Network
from ._options import TrainOptions
from ._stack import Stack

__all__ = ["ConvAutoencoder", "ConvClassifier", "ConvOutlierDetector"]

# The jobs, and two poolings, need images at least this wide and high.
_LEAST_SIDE = 4
# The options that a classifier's pre-training takes over. The others suit only its labels.
_SHARED = "epochs", "steps", "minutes", "seed", "progress"


def _is_image(shape: Shape) -> bool:
    return min(shape[1:]) >= _LEAST_SIDE


def _white(dtype: np.dtype[Any]) -> int:
    """The value that the library reads as 1."""
    return int(np.iinfo(dtype).max) if dtype.kind == "u" else 1


@dataclass(kw_only=True, eq=False, repr=False)
class _Estimator(BaseEstimator):
    """The parameters that all three share, and their reading of X."""

    network: Network | Path | None = None
    """A description, a built-in name, or a model to go on from. By default one that suits X."""
    input_shape: tuple[int, ...] | None = None
    """The C, H, W or H, W of the image in each row of X."""
    maps: int | None = None
    """The default network's width, as its first layer's maps: by default 16, or a job's choice."""
    epochs: int | None = None
    steps: int | None = None
    minutes: float | None = None
    batch: int | None = None
    learning_rate: float | None = None
    options: TrainOptions | None = None
    """Any other options of training."""
    threads: int | None = None
    random_state: int | np.random.RandomState | None = None

    if TYPE_CHECKING:
        network_: Network = field(init=False)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "network_")

    def _context(self) -> Context:
        return shared_context(threads=self.threads) if self.threads else shared_context()

    def _maps(self) -> int:
        return 16 if self.maps is None else self.maps

    def _training(self) -> TrainOptions:
        names = "epochs", "steps", "minutes", "batch", "learning_rate"
        given = {name: getattr(self, name) for name in names if getattr(self, name) is not None}
        seed = check_random_state(self.random_state).randint(2**31)
        return cast(TrainOptions, {"seed": seed, **(self.options or {}), **given})

    def _own_network(self, training: TrainOptions) -> Network | None:
        """A copy of the `network` parameter, which fitting must leave as it is."""
        if isinstance(self.network, Network):
            return self.network.copy()
        return None if self.network is None else self._parse(self.network, training)

    def _parse(self, source: Path, training: TrainOptions) -> Network:
        return Network(source, seed=training["seed"] or 0, context=self._context())

    def _default_network(self, layers: str, training: TrainOptions) -> Network:
        return self._parse(f"input {'x'.join(map(str, self.input_shape_))}; {layers}", training)

    def _validate(self, x: ArrayLike, *, reset: bool) -> Array:
        """Whole numbers from 0 to 255 become bytes, as they do for a network."""
        array = np.asarray(validate_data(self, x, reset=reset, allow_nd=True, dtype="numeric"))
        if array.dtype.kind == "u" and array.itemsize <= 2:
            return array
        are_bytes = array.dtype.kind in "ui" and 0 <= array.min() <= array.max() <= 255
        return array.astype(np.uint8) if are_bytes else as_floats(array)

    def _learn_samples(self, x: ArrayLike, network: Network | None) -> Array:
        """The samples of a fit, which fixes their shape and the meaning of their numbers."""
        self.__dict__.pop("network_", None)  # A fit that fails leaves it unfitted.
        array = self._validate(x, reset=True)
        if self.input_shape is not None:
            if len(self.input_shape) not in (2, 3):
                raise ArgumentError(f"input_shape must be C, H, W or H, W, not {self.input_shape}")
            samples = _shaped(array, cast(Shape, (1, *self.input_shape)[-3:]))
        elif network is not None and array.ndim == 2:
            samples = _shaped(array, _shape_of_row(array.shape[1], network))
        elif network is not None and not isinstance(network, Inspector):
            samples = as_samples(array, network.input_shape)
        else:
            samples = as_images(array) if array.ndim > 3 else as_samples(array)
        self.input_shape_ = cast(Shape, samples.shape[1:])
        self._white = _white(samples.dtype)
        return samples if network is None else _centred(samples, network)

    def _samples(self, x: ArrayLike) -> Array:
        """Numbers mean what they did in `fit`, whatever their type is now."""
        check_is_fitted(self)
        samples = _shaped(self._validate(x, reset=False), self.input_shape_)
        if _white(samples.dtype) != self._white:
            samples = np.divide(samples, self._white, dtype=np.float32)
        return _centred(samples, self.network_)


def _shape_of_row(values: int, network: Network) -> Shape:
    """The network's input, or else a square image, such as MNIST's 28x28 for an input of 32x32."""
    channels, rows, columns = network.input_shape
    side = math.isqrt(values // channels)
    is_square = rows == columns > side and channels * side**2 == values
    return (channels, side, side) if is_square else network.input_shape


def _centred(samples: Array, network: Network) -> Array:
    """The library centres integers that fall a little short of the input. Here floats do too."""
    if samples.dtype.kind != "f" or samples.shape[1:] == network.input_shape:
        return samples
    if isinstance(network, Inspector) or network._channels_last:
        return samples
    network.predict(np.zeros_like(samples[:1], np.uint8), "input")  # Refuses any other shape.
    if as_samples(samples, network.input_shape).shape[1:] == network.input_shape:
        return samples
    return Dataset(list(samples), context=network.context).read(shape=network.input_shape)


def _shaped(array: Array, shape: Shape) -> Array:
    samples = as_samples(array, shape)
    if samples.shape[1:] != shape:
        raise ArgumentError(f"X has samples of {array.shape[1:]}, which cannot be read as {shape}")
    return samples


@dataclass(kw_only=True, eq=False, repr=False)
class ConvAutoencoder(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Estimator):
    """Learns features without labels, by a stack of convolutional auto-encoders.

    After `fit`, `network_` has the stack's weights, and its layer `code_layer_` gives the features.
    """

    stages: str | list[str] | None = None
    noise_amount: float | None = None
    """The share of inputs that training zeroes."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags

    def _default_layers(self) -> str:
        if not _is_image(self.input_shape_):
            return f"dense {2 * self._maps()}; tanh"
        return (
            f"conv {self._maps()} 5 pad=2; relu; maxpool 2;"
            f"conv {2 * self._maps()} 3 pad=1; relu; maxpool 2"
        )

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        training = self._training()
        network = self._own_network(training)
        samples = self._learn_samples(X, network)
        if network is None:
            # A code as large as the input would pass for a reconstruction, and be no stage.
            network = self._default_network(f"{self._default_layers()}; dense 2; softmax", training)
        stack = Stack(
            network,
            stages=self.stages,
            noise="none" if self.noise_amount == 0 else None,
            noise_amount=self.noise_amount or None,
            seed=training["seed"],
        )
        stack.fit(samples, **training)
        stack.initialise(network)
        top = stack.stages[-1]
        self.code_layer_, self._n_features_out = top.code_layer, math.prod(top.code_shape)
        self.network_ = network
        return self

    def transform(self, X: ArrayLike) -> Floats:
        """Each sample's code, flattened in C, H, W order."""
        samples = self._samples(X)
        return self.network_.predict(samples, self.code_layer_).reshape(len(samples), -1)


def _is_minus_one(y: Array) -> NDArray[np.bool_]:
    """A list of strings and -1 becomes an array of strings."""
    if y.dtype.kind in "buif":
        return np.asarray(y == -1)
    return np.array([is_unlabelled(label) or label == "-1" for label in y.tolist()], bool)


@dataclass(kw_only=True, eq=False, repr=False)
class ConvClassifier(ClassifierMixin, _Estimator):
    """Classifies images, and learns also from the samples whose label is -1, for none.

    Images go to the `Classifier` job. A table, or a `network` that has not been trained, is
    pre-trained on all samples if any has no label, and then trained on the others.
    """

    def _learn_classes(self, y: ArrayLike | None) -> NDArray[np.intp]:
        if y is None:
            raise ArgumentError("fit requires y to be passed, but the target y is None")
        labels = column_or_1d(y, warn=True)
        known = ~_is_minus_one(labels)
        # As in the library's files, -1 is a class if the only other is 1.
        if labels.dtype.kind in "if" and set(np.unique(labels)) == {-1, 1}:
            known[:] = True
        # Object arrays are how numbers and -1 come out of a data frame's column of mixed types.
        given = np.array(labels[known].tolist()) if labels.dtype == object else labels[known]
        assert_all_finite(given, input_name="y")
        check_classification_targets(given)
        numbers = np.full(len(labels), -1)
        self.classes_, numbers[known] = np.unique(labels[known], return_inverse=True)
        if len(self.classes_) < 2:
            count = "one class" if len(self.classes_) else "no class"
            raise ArgumentError(f"a classifier needs two classes, but the labels have {count}")
        return numbers

    def _match_outputs(self, network: Network | None) -> NDArray[np.intp]:
        """The output that stands for each class: by name, or else by number, or else a free one."""
        if network is None or network.classes < len(self.classes_):
            return np.arange(len(self.classes_))
        names, labels = network.class_names or [""] * network.classes, [*map(str, self.classes_)]
        are_numbers = all(label in range(network.classes) for label in self.classes_.tolist())
        if are_numbers and not set(labels) <= set(names):
            return cast(NDArray[np.intp], self.classes_.astype(np.intp))
        named = {name: output for output, name in reversed([*enumerate(names)])}
        known = {label: named[label] for label in labels if label in named}
        others = sorted(set(range(len(names))) - set(known.values()))
        free = iter(sorted(others, key=lambda output: names[output] != ""))
        return np.array([known[label] if label in known else next(free) for label in labels])

    def _name_classes(self, network: Network) -> None:
        """Other outputs keep their names, and a class's number does not replace a word."""
        names = network.class_names or [""] * network.classes
        for output, label in zip(self._outputs.tolist(), self.classes_, strict=True):
            if label != output or not names[output] or names[output].isdigit():
                names[output] = str(label)
        if all(name.isprintable() for name in names):
            network.class_names = names

    def _is_trained(self) -> bool:
        """A model is known by what its file holds, whatever that is called."""
        source = self.network
        if source is None or isinstance(source, Network):
            return source is not None
        try:
            return pathlib.Path(source).is_file() and bool(
                Network.load(source, context=self._context())
            )
        except Error:
            return False

    def _train(
        self, network: Network | None, samples: Array, labels: Array, training: TrainOptions
    ) -> Network:
        if network is None and _is_image(self.input_shape_):
            return Classifier.train(
                samples, labels, maps=self.maps, context=self._context(), **training
            )
        if network is None:
            layers = f"dense {4 * self._maps()}; relu; dense {len(self.classes_)}; softmax"
            network = self._default_network(layers, training)
        if network.classes < len(self.classes_):
            raise ArgumentError(
                f"y has {len(self.classes_)} classes, but the network {network.classes}"
            )
        if (labels < 0).any() and not self._is_trained():
            if minutes := training.get("minutes"):
                training["minutes"] = minutes / 2
            stack = Stack(network, seed=training["seed"])
            stack.fit(samples, **cast(TrainOptions, {key: training.get(key) for key in _SHARED}))
            stack.initialise(network)
        network.fit(samples, labels, **training)
        return network

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        training = self._training()
        network = self._own_network(training)
        samples = self._learn_samples(X, network)
        numbers = self._learn_classes(y)
        check_consistent_length(samples, numbers)
        self._outputs = self._match_outputs(network)
        labels = np.where(numbers < 0, -1, self._outputs[numbers])
        network = self._train(network, samples, labels, training)
        self._name_classes(network)
        self.network_ = network
        return self

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Each class's probability, in the order of `classes_`."""
        samples = self._samples(X)
        *below, last = self.network_.layers
        if last.kind == "rbf":
            scores = -self.network_.predict(samples)
        else:
            scores = self.network_.predict(samples, below[-1].name if below else "input")
        # From the scores, so that a network's spare outputs take no share.
        scores = scores.reshape(len(samples), -1)[:, self._outputs]
        weights = np.exp(scores - scores.max(axis=1, keepdims=True))
        return cast(Floats, weights / weights.sum(axis=1, keepdims=True))

    def predict(self, X: ArrayLike) -> Array:
        best = self.predict_proba(X).argmax(axis=1)
        return cast(Array, self.classes_[best])

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """The accuracy over the samples that have a label."""
        answers, labels = self.predict(X), column_or_1d(y)
        check_consistent_length(answers, labels, sample_weight)
        known = ~_is_minus_one(labels) | _is_minus_one(self.classes_).any()
        weights = None if sample_weight is None else np.asarray(sample_weight)[known]
        return float(
            accuracy_score(labels[known].tolist(), answers[known].tolist(), sample_weight=weights)
        )


@dataclass(kw_only=True, eq=False, repr=False)
class ConvOutlierDetector(OutlierMixin, _Estimator):
    """Flags samples that an auto-encoder reconstructs badly.

    With `network="inspector"`, the `Inspector` job finds local defects in their place.
    """

    contamination: float = 0.05
    """The share of the training samples to flag; for the inspector, of good samples to come."""
    code: int | None = None
    """The size of the default auto-encoder's bottleneck: a quarter of the features, up to 16."""

    def _default_layers(self) -> str:
        code = self.code or min(math.ceil(math.prod(self.input_shape_) / 4), 16)
        middle = f"dense {code} name=code; dense tied=code; leaky"
        if not _is_image(self.input_shape_):
            return f"dense {4 * self._maps()} name=wide; leaky; {middle}; dense tied=wide"
        return (
            f"conv {self._maps()} 3 stride=2 pad=1 name=fine; leaky;"
            f"conv {2 * self._maps()} 3 stride=2 pad=1 name=coarse; leaky;"
            f"{middle}; deconv tied=coarse; leaky; deconv tied=fine"
        )

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        if not 0 < self.contamination <= 0.5:
            raise ArgumentError(
                f"contamination must be above 0 and at most 0.5, not {self.contamination}"
            )
        training = self._training()
        network = None if self.network == "inspector" else self._own_network(training)
        samples = self._learn_samples(X, network)
        if self.network == "inspector":
            network = Inspector.train(
                samples,
                false_alarms=self.contamination,
                maps=self.maps,
                context=self._context(),
                **training,
            )
        elif isinstance(network, Inspector):
            network.fit(samples, false_alarms=self.contamination, **training)
        else:
            network = network or self._default_network(self._default_layers(), training)
            network.fit(samples, **training)
        if isinstance(network, Inspector):
            self.offset_ = -network.inspect(samples[:1]).threshold
        else:
            self.offset_ = float(np.quantile(_scores(network, samples), self.contamination))
        self.network_ = network
        return self

    def score_samples(self, X: ArrayLike) -> NDArray[np.float64]:
        """Minus the mean squared error, or minus the inspector's score: lower is stranger."""
        samples = self._samples(X)
        return _scores(self.network_, samples)

    def decision_function(self, X: ArrayLike) -> NDArray[np.float64]:
        """Negative for outliers."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: ArrayLike) -> NDArray[np.intp]:
        """-1 for outliers, and 1 for the others."""
        return np.where(self.decision_function(X) >= 0, 1, -1)


def _scores(network: Network, samples: Array) -> NDArray[np.float64]:
    if isinstance(network, Inspector):
        return -network.inspect(samples).scores
    errors = network.predict(samples).reshape(len(samples), -1)
    errors -= network.predict(samples, "input").reshape(errors.shape)
    return cast(NDArray[np.float64], -np.square(errors, out=errors).mean(axis=1, dtype=np.float64))
