"""A function's keyword-only parameters are the schema of the options that YAML may give it."""

import inspect
from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from pydantic import ConfigDict, TypeAdapter, ValidationError

from assay.containers import other_than, unique
from assay.errors import Keys, Mistake, raise_any, suggest
from assay.yaml_files import inline, plain

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails

REQUIRED = inspect.Parameter.empty
_OUR_NAMES = {"color": "hue", "colour": "hue", "n_clusters": "k"}
_STRICT = ConfigDict(strict=True, arbitrary_types_allowed=True, allow_inf_nan=False)


@cache
def parameters(function: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """The function's keyword-only parameters, which are its options."""
    every = inspect.signature(function, eval_str=True).parameters
    return {name: one for name, one in every.items() if one.kind is one.KEYWORD_ONLY}


@cache
def adapter(function: Callable[..., Any], option: str) -> TypeAdapter[Any]:
    """pydantic's validator for one option, made from its annotation."""
    annotation = parameters(function)[option].annotation
    has_own_config = is_dataclass(getattr(annotation, "__origin__", annotation))
    return TypeAdapter(annotation, config=None if has_own_config else _STRICT)


def with_defaults(function: Callable[..., Any], written: Mapping[str, Any]) -> dict[str, Any]:
    """The options as written, with the defaults of the others."""
    defaults = {name: one.default for name, one in parameters(function).items()}
    return plain(
        {key: one for key, one in (defaults | dict(written)).items() if one is not REQUIRED}
    )


def validate(
    function: Callable[..., Any], written: Mapping[str, Any], owner: str, context: object = None
) -> dict[str, Any]:
    """The arguments for `function`, or all that is wrong with the options written for `owner`."""
    known = parameters(function)
    values = {}
    mistakes = []
    filled = with_defaults(function, written)
    for name, value in filled.items():
        if name not in known:
            mistakes.append(
                Mistake(
                    f"{owner} has no option {name!r}. {suggest(_OUR_NAMES.get(name, name), known)}",
                    at=name,
                )
            )
            continue
        try:
            values[name] = adapter(function, name).validate_python(value, context=context)
        except ValidationError as error:
            mistakes += _explain(error, owner, name, value)
    missing = other_than(known, filled)
    mistakes += [Mistake(f"{owner} needs the option {name!r}.") for name in missing]
    raise_any(mistakes)
    return values


def _explain(error: ValidationError, owner: str, option: str, value: Any) -> list[Mistake]:
    """One sentence for each wrong value, where pydantic has one for each branch of a union."""
    ours: list[Mistake] = []
    wrong: dict[Keys, list[ErrorDetails]] = {}
    for detail in error.errors():
        keys = (option, *_written_keys(value, detail["loc"]))
        cause = detail.get("ctx", {}).get("error")
        if isinstance(cause, Mistake):
            ours += cause.under(*keys)
        else:
            wrong.setdefault(keys, []).append(detail)
    reached = [*wrong, *(mistake.at for mistake in ours)]
    for keys, details in wrong.items():
        # A branch that got further into the value is the one that the user meant.
        if sum(other[: len(keys)] == keys for other in reached) == 1:
            address = ".".join(map(str, (owner, *keys))).lstrip(".")
            ours.append(Mistake(_sentence(address, details), at=keys))
    return ours


def _sentence(address: str, details: "list[ErrorDetails]") -> str:
    first = details[0]
    if first["type"] == "missing":
        return f"{address} needs the option {first['loc'][-1]!r}."
    if first["type"] == "extra_forbidden":
        return f"There is no option {address}."
    wants = [detail["msg"].split(" should ")[-1] for detail in details]
    expected = " or ".join(unique(wants)).replace(" or be ", " or ")
    for theirs, ours in _PLAIN_WORDS.items():
        expected = expected.replace(theirs, ours)
    choices = [word for want in wants for word in want.split("'")[1::2]]
    hint = suggest(first["input"], choices, otherwise=" ")
    return f"{address} should {expected}, but it is {inline(first['input'])[:80]}. {hint}".strip()


_PLAIN_WORDS = {
    "a valid integer": "a whole number",
    "a valid string": "text",
    "a valid boolean": "true or false",
    "a valid dictionary": "a mapping",
    "a valid ": "a ",
    " after validation": "",
}


def _written_keys(value: Any, location: Keys) -> Keys:
    """A pydantic location without the names that it gives to the branches of unions."""
    keys = []
    for key in location:
        in_mapping = isinstance(value, dict) and key in value
        if in_mapping or (isinstance(value, list) and key in range(len(value))):
            keys.append(key)
            value = value[key]
    return tuple(keys)
