"""Keras's layers, optimizers, losses and the like, built from the one form `Name: {options}`.

Nothing written is handed to Keras's own deserialiser, which can import modules and open files.
"""

import inspect
import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

from assay.containers import other_than
from assay.errors import Mistake, Mistakes, collecting, no_such_option, raise_any, suggest
from assay.networks.backend import load_keras
from assay.yaml_files import name_and_options

_LOAD_CODE_OR_FILES = {
    "Lambda",
    "TFSMLayer",
    "FlaxLayer",
    "JaxLayer",
    "TorchModuleWrapper",
    "StringLookup",
    "IntegerLookup",
    "TextVectorization",
}
_REFUSED = {
    **dict.fromkeys(_LOAD_CODE_OR_FILES, "an experiment may load no code and no files"),
    **dict.fromkeys(["Input", "InputLayer"], "the input follows from the data"),
    **dict.fromkeys(["MixUp", "CutMix", "Mosaic"], "it would mix images but not their classes"),
}
_ABSTRACT = {
    "Layer",
    "Wrapper",
    "InputSpec",
    "Optimizer",
    "LossScaleOptimizer",
    "Loss",
    "Regularizer",
    "Initializer",
    "Constraint",
    "LearningRateSchedule",
}
_SET_BY_US = {"name", "dtype", "reduction", "from_logits"}
_NESTED = ("regularizer", "initializer", "constraint", "layer")
_REQUIRED_TEXT = ("equation", "name")
_FRACTION = re.compile(r"(-?(?:\d+\.?\d*|\.\d+)) */ *(\d+\.?\d*|\.\d+)")
_LOSS_NICKNAMES = {"mse": "MeanSquaredError", "mae": "MeanAbsoluteError"}

Maker = Callable[..., Any]
Makers = Mapping[str, Maker]


@cache
def catalogue(kind: str) -> dict[str, Maker]:
    """Keras's classes of one kind, by name."""
    keras = load_keras()
    module = {"loss": keras.losses, "schedule": keras.optimizers.schedules}.get(kind)
    return {
        name: found
        for name, found in vars(module or getattr(keras, f"{kind}s")).items()
        if isinstance(found, type) and name[0].isupper() and name not in {*_ABSTRACT, *_REFUSED}
    }


def find(written: Any, kind: str, ours: Mapping[str, Maker] = {}) -> tuple[str, Maker, Any]:
    """The name as written, what it names, and its options. `adam` is as good as `Adam`.

    A value without a name is the first option, as in Keras: `Dropout: 0.5`.
    """
    unnamed = None
    if isinstance(written, dict) and len(written) == 1:
        ((key, value),) = written.items()
        if not isinstance(value, dict):
            written = str(key)
            unnamed = value
    name, options = name_and_options(written, f"a {kind}")
    if name in _REFUSED:
        raise Mistake(f"{name} is not allowed, since {_REFUSED[name]}.", at=name)
    makers = {**catalogue(kind), **ours}
    wanted = _LOSS_NICKNAMES.get(name, name).replace("_", "").lower()
    for known, maker in makers.items():
        if known.lower() == wanted:
            if unnamed is not None:
                options = {next(iter(_options_of(maker)), "value"): unnamed}
            return name, maker, options
    raise Mistake(f"There is no {kind} called {name!r}. {suggest(name, makers)}", at=name)


def build(written: Any, kind: str, ours: Mapping[str, Makers] = {}) -> Any:
    """One Keras object, or one of `ours`, which are by kind and then by name."""
    name, maker, options = find(written, kind, ours.get(kind, {}))
    values = arguments(name, maker, options, ours)
    with explaining(name, name):
        return maker(**values)


def _options_of(maker: Maker) -> dict[str, inspect.Parameter]:
    return {
        option: parameter
        for option, parameter in inspect.signature(maker).parameters.items()
        if parameter.kind not in (parameter.VAR_KEYWORD, parameter.VAR_POSITIONAL)
        and not (option in _SET_BY_US and isinstance(maker, type))
    }


def arguments(
    name: str, maker: Maker, options: Mapping[str, Any], ours: Mapping[str, Makers] = {}
) -> dict[str, Any]:
    """The options as written, checked and turned into the arguments that `maker` takes."""
    known = _options_of(maker)
    values = {}
    mistakes: list[Mistake] = []
    for option, value in options.items():
        with collecting(mistakes, name, option):
            if option not in known:
                raise Mistake(no_such_option(name, option, known))
            values[option] = _argument(known[option], _divided(value), ours)
    raise_any(mistakes)
    return values


def _divided(value: Any) -> Any:
    """The number that a fraction such as 1/255 stands for; YAML reads it as text."""
    if isinstance(value, list):
        return [_divided(one) for one in value]
    if not (isinstance(value, str) and (fraction := _FRACTION.fullmatch(value))):
        return value
    if float(fraction[2]) == 0:
        raise Mistake(f"{value} divides by zero.")
    return float(fraction[1]) / float(fraction[2])


def _argument(parameter: inspect.Parameter, value: Any, ours: Mapping[str, Makers]) -> Any:
    option = parameter.name
    if value is None or option == "layers":  # a block's layers are built as they are stacked
        return value
    if option.endswith("activation"):
        return activation(value)
    if option == "learning_rate":
        if isinstance(value, str | dict):
            return build(value, "schedule", ours)
        if not isinstance(value, int | float) or value <= 0:
            raise Mistake(f"learning_rate should be above 0, or a schedule, but it is {value}.")
        return float(value)
    if (kind := option.rpartition("_")[2]) in _NESTED:
        return build(value, kind)
    if isinstance(value, str) and value.startswith("("):
        raise Mistake(f"YAML has square brackets for Python's round ones, as in {option}: [3, 3].")
    is_number = type(parameter.default) in (int, float) or parameter.default is parameter.empty
    if is_number and isinstance(value, str) and option not in _REQUIRED_TEXT:
        raise Mistake(f"{option} should be a number, such as 0.5 or 1/255, but it is {value!r}.")
    if _holds_mapping(value):
        raise Mistake(f"{option} takes a plain value or a list, and no options of its own.")
    return value


def _holds_mapping(value: Any) -> bool:
    return isinstance(value, dict) or (isinstance(value, list) and any(map(_holds_mapping, value)))


def activation(name: Any) -> str:
    """The name, if it is that of one of Keras's activation functions."""
    functions = dict(inspect.getmembers(load_keras().activations, inspect.isfunction))
    known = other_than(functions, ("get", "serialize", "deserialize"))
    if name not in known:
        raise Mistake(f"There is no activation {name!r}. {suggest(name, known)}")
    return name


@contextmanager
def explaining(context: str, *keys: str | int) -> Iterator[None]:
    """Tell Keras's complaint about what was written as a mistake, without its trimmings."""
    try:
        yield
    except Mistake as mistake:
        raise Mistakes(mistake.under(*keys)) from None
    except Exception as error:  # a bad value fails in whatever way the line that uses it does
        text = re.sub(r"\x1b\[\d+m|Exception encountered when calling .*", "", str(error))
        text = " ".join(text.split("Arguments received by")[0].split())
        raise Mistake(f"{context}: {text[:400]}", at=keys) from error
