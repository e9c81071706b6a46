"""Keyword arguments, and how they fill the C structs of options.

A field of a struct is one line of a TypedDict here. Its annotation gives the type that users pass,
and the function that turns it into C's. None leaves the library's default.
"""

import functools
import numbers
import operator
import typing
from collections.abc import Callable, Mapping
from typing import Annotated, Any, Literal, TypeAlias, TypedDict

from ._errors import ArgumentError
from ._guard import Guard
from ._library import CData, Path, c_path, c_text, check, lib, new_struct
from ._progress import Progress, Watcher


def _real(value: object) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"it must be a number, not {value!r}")
    return float(value)


def _positive(value: object) -> float:
    """To C, 0 would mean the default."""
    if not _real(value) > 0:
        raise ValueError(f"it must be above 0, not {value}")
    return _real(value)


def _count(value: int) -> int:
    _positive(value)
    return operator.index(value)


def _amount(value: object) -> float:
    if not _real(value) >= 0:
        raise ValueError(f"it must be at least 0, not {value}")
    return _real(value) or float(lib.CONVAE_NONE)


def _flag(value: object) -> bool:
    if value not in (True, False):
        raise TypeError(f"it must be True or False, not {value!r}")
    return bool(value)


def _choice(value: object) -> int:
    return int(lib.CONVAE_CHOICE_YES if _flag(value) else lib.CONVAE_CHOICE_NO)


def _names(value: str | list[str]) -> CData:
    return c_text(value if isinstance(value, str) else ",".join(value))


Index: TypeAlias = Annotated[int | None, operator.index]
Count: TypeAlias = Annotated[int | None, _count]
Positive: TypeAlias = Annotated[float | None, _positive]
Amount: TypeAlias = Annotated[float | None, _amount]
Flag: TypeAlias = Annotated[bool | None, _flag]
Choice: TypeAlias = Annotated[bool | None, _choice]
Text: TypeAlias = Annotated[str | None, c_text]
File: TypeAlias = Annotated[Path | None, c_path]

# A Literal's words are those of the enum that has the field's name: CONVAE_LOSS_L1 is "l1".
Loss: TypeAlias = Literal["cross-entropy", "map", "mle", "mse", "l1", "bce"]
Split: TypeAlias = Literal["train", "test"]


class ContextOptions(TypedDict, total=False):
    threads: Count
    memory: Count
    isa: Literal["baseline", "avx2", "avx512"] | None
    convolution: Literal["fastest", "im2col"] | None


class FileOptions(TypedDict, total=False):
    split: Split | None
    labels: File
    targets: File
    least_side: Count


class TrainOptions(TypedDict, total=False):
    """What every call that trains takes. At most one of epochs, steps and minutes."""

    epochs: Count
    steps: Count
    minutes: Positive
    minutes_spent: Annotated[float | None, _real]
    batch: Count
    seed: Index
    optimizer: Literal["sgd", "adamw", "muon", "sdlm"] | None
    loss: Loss | None
    schedule: Literal["constant", "annealed", "one-cycle", "stepped"] | None
    learning_rate: Positive
    momentum: Amount
    weight_decay: Amount
    validation: Amount
    label_smoothing: Amount
    augment: Literal["none", "shift", "affine"] | None
    shift: Amount
    rotation: Amount
    scale: Amount
    squeeze: Amount
    shear: Amount
    checkpoint: File
    checkpoint_seconds: Positive
    progress: Callable[[Progress], object] | None


class StackOptions(TypedDict, total=False):
    stages: Annotated[str | list[str] | None, _names]
    noise: Literal["none", "binomial", "gaussian"] | None
    noise_amount: Positive
    untied: Flag
    keep_scale: Flag
    seed: Index
    memory: Count


class DesignOptions(TypedDict, total=False):
    """The fields of all the jobs' structs."""

    maps: Count
    side: Count
    mirror: Choice
    stack: Choice
    guesses: Choice
    noise: Positive
    seed: Index
    false_alarms: Positive


class GrammarOptions(TypedDict, total=False):
    shortest: Index
    longest: Count


class PageOptions(TypedDict, total=False):
    title: Text
    subject: Text
    loss: Loss | None
    noise: Positive
    seed: Index


def enum_value(name: str, words: Any, word: object) -> int:  # noqa: ANN401
    """The constant CONVAE_NAME_WORD, for one of the Literal `words`."""
    if word not in typing.get_args(words):
        known = ", ".join(map(repr, typing.get_args(words)))
        raise ArgumentError(f"{name} must be one of {known}, not {word!r}")
    return int(getattr(lib, f"CONVAE_{name}_{word}".upper().replace("-", "_")))


def _converter(name: str, annotation: object) -> Callable[[Any], object]:
    first, second = typing.get_args(annotation)
    if typing.get_origin(annotation) is Annotated:
        return typing.cast(Callable[[Any], object], second)
    return functools.partial(enum_value, name, first)


class Options:
    """A convae_NAME filled from keyword arguments, and the memory that it points to."""

    def __init__(self, name: str, fields: type, given: Mapping[str, object]) -> None:
        self.pointer = new_struct(name)
        self._values: list[object] = []
        for field, value in given.items():
            if field not in fields.__annotations__:
                known = ", ".join(fields.__annotations__)
                raise TypeError(f"there is no option {field!r}, only {known}")
            if value is not None:
                self._set(field, _converter(field, fields.__annotations__[field]), value)

    def _set(self, field: str, convert: Callable[[Any], object], value: object) -> None:
        try:
            self._values.append(convert(value))
            setattr(self.pointer, field, self._values[-1])
        except ArgumentError:
            raise
        except TypeError as error:
            raise TypeError(f"the option {field}: {error}") from None
        except (ValueError, OverflowError) as error:
            raise ArgumentError(f"the option {field}: {error}") from None


class Training(Options):
    """A convae_train_options, whose progress goes to a watcher."""

    def __init__(self, given: TrainOptions) -> None:
        super().__init__("train_options", TrainOptions, {**given, "progress": None})
        self._watcher = Watcher(self.pointer, given.get("progress"))

    def run(self, guard: Guard, function: Callable[..., int], *arguments: object) -> list[Progress]:
        """Calls a function that trains, and returns the report that ended each epoch."""

        def train() -> list[Progress]:
            epochs = self._watcher.epochs = list[Progress]()
            check(function(*arguments))
            return epochs

        return guard.write(train)
