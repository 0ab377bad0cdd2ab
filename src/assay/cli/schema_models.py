"""The part of the JSON Schema that describes estimators."""

import inspect
from collections.abc import Callable, Mapping
from numbers import Integral
from typing import Any

from sklearn.base import ClassifierMixin, ClusterMixin, DensityMixin, OutlierMixin, RegressorMixin

from assay._compat import Interval, StrOptions
from assay.cli import reference
from assay.engine import plugins
from assay.models import estimators
from assay.models.estimators import BOOSTERS
from assay.yaml_files import inline

Schema = dict[str, Any]
_ROLES: dict[str, Callable[[Any], bool]] = {
    "predictor": lambda kind: issubclass(kind, ClassifierMixin | RegressorMixin),
    "clusterer": lambda kind: issubclass(kind, ClusterMixin | DensityMixin),
    "detector": lambda kind: issubclass(kind, OutlierMixin),
    "transformer": lambda kind: hasattr(kind, "fit_transform"),
}


def ref(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def closed(properties: Mapping[str, Schema]) -> Schema:
    return {"type": ["object", "null"], "properties": properties, "additionalProperties": False}


def one_form(named: Mapping[str, Schema], nicknames: Schema | None = None) -> Schema:
    """`Name` or `Name: {options}`."""
    with_options = closed(named) | {"type": "object", "minProperties": 1, "maxProperties": 1}
    return {"anyOf": [{"enum": list(named)}, with_options, *filter(None, [nicknames])]}


def definitions() -> dict[str, Schema]:
    every = dict(sorted(estimators.every().items()))
    found = {f"model.{name}": made_by(kind) for name, kind in every.items()}
    found |= {f"model.{name}": {"type": ["object", "null"]} for name in BOOSTERS}
    for role, suits in _ROLES.items():
        # A pipeline is whatever its last step is.
        names = [name for name, kind in every.items() if suits(kind) or name == "Pipeline"]
        names += BOOSTERS if role == "predictor" else []
        found[role] = one_form({name: ref(f"model.{name}") for name in names})
    for more_definitions in plugins.hooks("schema_definitions"):
        found |= more_definitions()
    return found


def made_by(maker: Any, forms: Mapping[str, Schema] = {}, documented: Any = None) -> Schema:
    """A class's or function's options. Ours explain themselves; a library has its own manual.

    Args:
        forms: What some options take, in place of scikit-learn's constraints on them.
        documented: Another class, whose docstring explains the options.
    """
    constraints = getattr(maker, "_parameter_constraints", {})
    allowed = {name: _allowed(one) for name, one in constraints.items() if isinstance(one, list)}
    allowed |= forms
    function = getattr(maker, "func", maker)
    is_ours = function.__module__.startswith(("assay", "plugin_"))
    meanings = reference.meanings_in(documented or function) if is_ours else {}
    options = {}
    for name, one in inspect.signature(maker).parameters.items():
        if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL):
            meaning = meanings.get(name, "")
            if type(one.default) in (str, int, float, bool):
                meaning = f"{meaning} Default: {inline(one.default)}.".strip()
            options[name] = allowed.get(name, {}) | ({"description": meaning} if meaning else {})
    library = {"sklearn": "scikit-learn"}.get(top := function.__module__.partition(".")[0], top)
    about = reference.explanation_of(function) if is_ours else f"{maker.__name__}, from {library}."
    return closed(options) | {"description": about}


def _allowed(constraints: list[Any]) -> Schema:
    """scikit-learn's constraints on a parameter. One that JSON cannot state allows anything."""
    forms = [_form(one) for one in constraints]
    useful = [form for form in forms if form]
    return {"anyOf": useful + [{}] * (len(useful) < len(forms))} if useful else {}


def _form(constraint: Any) -> Schema:
    if isinstance(constraint, StrOptions):
        return {"enum": sorted(constraint.options)}
    if isinstance(constraint, Interval):
        low = "minimum" if constraint.closed in ("left", "both") else "exclusiveMinimum"
        high = "maximum" if constraint.closed in ("right", "both") else "exclusiveMaximum"
        ends = {low: constraint.left, high: constraint.right}
        kind = "integer" if constraint.type is Integral else "number"
        return {"type": kind} | {k: v for k, v in ends.items() if v is not None and abs(v) < 1e18}
    if constraint is None:
        return {"type": "null"}
    return {"type": "boolean"} if constraint == "boolean" else {}
