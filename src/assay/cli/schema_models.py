"""The part of the JSON Schema that describes estimators, and the parts of networks."""

import inspect
from collections.abc import Callable, Mapping
from importlib.util import find_spec
from numbers import Integral
from typing import Any

from sklearn.base import ClassifierMixin, ClusterMixin, DensityMixin, OutlierMixin, RegressorMixin

from assay._compat import Interval, StrOptions
from assay.cli import reference
from assay.models import estimators, traits
from assay.models.estimators import BOOSTERS
from assay.networks import layers, lookup, optimizers
from assay.networks.estimators import KerasClassifier
from assay.yaml_files import inline

Schema = dict[str, Any]
_ROLES: dict[str, Callable[[Any], bool]] = {
    "predictor": lambda kind: issubclass(kind, ClassifierMixin | RegressorMixin),
    "clusterer": lambda kind: issubclass(kind, ClusterMixin | DensityMixin),
    "detector": lambda kind: issubclass(kind, OutlierMixin),
    "transformer": lambda kind: hasattr(kind, "fit_transform"),
}
_OUR_PARTS: dict[str, lookup.Makers] = {
    "layer": layers.BLOCKS,
    **optimizers.ours(steps=1),
    "loss": {},
}


def ref(name: str) -> Schema:
    return {"$ref": f"#/$defs/{name}"}


def closed(properties: Mapping[str, Schema]) -> Schema:
    return {"type": ["object", "null"], "properties": properties, "additionalProperties": False}


def one_form(named: Mapping[str, Schema], nicknames: Schema | None = None) -> Schema:
    """`Name` or `Name: {options}`."""
    with_options = closed(named) | {"type": "object", "minProperties": 1, "maxProperties": 1}
    return {"anyOf": [{"enum": list(named)}, with_options, *filter(None, [nicknames])]}


_PARTS_OF_NETWORKS: dict[str, Schema] = {
    "layers": {"type": "array", "items": ref("layer")},
    "optimizer": {"allOf": [ref("optimizer")]},
    "loss": {"allOf": [ref("loss")]},
    "learning_rate": {"anyOf": [{"type": "number", "exclusiveMinimum": 0}, ref("schedule")]},
}


def definitions() -> dict[str, Schema]:
    every = dict(sorted(estimators.every().items()))
    found = {f"model.{name}": _estimator(kind) for name, kind in every.items()}
    found |= {f"model.{name}": {"type": ["object", "null"]} for name in BOOSTERS}
    for role, suits in _ROLES.items():
        # A pipeline is whatever its last step is.
        names = [name for name, kind in every.items() if suits(kind) or name == "Pipeline"]
        names += BOOSTERS if role == "predictor" else []
        found[role] = one_form({name: ref(f"model.{name}") for name in names})
    # Without Keras its parts are not checked, which is no reason to install it.
    return found | (_keras() if find_spec("keras") else {kind: {} for kind in _OUR_PARTS})


def _keras() -> dict[str, Schema]:
    found: dict[str, Schema] = {}
    lower_case = {"type": "string", "pattern": "^[a-z][a-z_0-9]*$"}
    for kind, ours in _OUR_PARTS.items():
        makers = dict(sorted({**lookup.catalogue(kind), **ours}.items()))
        for name, maker in makers.items():
            found[f"{kind}.{name}"] = _made_by(maker, _PARTS_OF_NETWORKS)
            del found[f"{kind}.{name}"]["type"]  # a plain value is its first option
        found[kind] = one_form({name: ref(f"{kind}.{name}") for name in makers}, lower_case)
    return found


def _estimator(kind: Any) -> Schema:
    constraints = getattr(kind, "_parameter_constraints", {})
    forms = {name: _allowed(one) for name, one in constraints.items() if isinstance(one, list)}
    if traits.named(kind.__name__).runs_alone:
        return _made_by(kind, forms | _PARTS_OF_NETWORKS, KerasClassifier)
    return _made_by(kind, forms)


def _made_by(maker: Any, forms: Mapping[str, Schema], documented: Any = None) -> Schema:
    """A class's or function's options. Ours explain themselves; a library has its own manual."""
    function = getattr(maker, "func", maker)
    is_ours = function.__module__.startswith(("assay", "plugin_"))
    meanings = reference.meanings_in(documented or function) if is_ours else {}
    options = {}
    for name, one in inspect.signature(maker).parameters.items():
        if one.kind not in (one.VAR_KEYWORD, one.VAR_POSITIONAL):
            said = meanings.get(name, "")
            if type(one.default) in (str, int, float, bool):
                said += f" Default: {inline(one.default)}."
            options[name] = forms.get(name, {}) | ({"description": said.strip()} if said else {})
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
