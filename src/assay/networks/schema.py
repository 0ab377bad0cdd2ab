"""The layers, optimizers and losses in the JSON Schema of an experiment."""

from importlib.util import find_spec

from assay.cli.schema_models import Schema, made_by, one_form, ref
from assay.networks import layers, lookup, optimizers
from assay.networks.estimators import KerasClassifier, KerasRegressor

_OURS: dict[str, lookup.Makers] = {"layer": layers.blocks(), **optimizers.ours(steps=1), "loss": {}}
_OPTIONS: dict[str, Schema] = {
    "layers": {"type": "array", "items": ref("layer")},
    "optimizer": {"allOf": [ref("optimizer")]},
    "loss": {"allOf": [ref("loss")]},
    "learning_rate": {"anyOf": [{"type": "number", "exclusiveMinimum": 0}, ref("schedule")]},
}
_LOWER_CASE = {"type": "string", "pattern": "^[a-z][a-z_0-9]*$"}  # such as adam


def schema_definitions() -> dict[str, Schema]:
    """Without Keras its classes are not checked, which is no reason to install it."""
    found = {
        f"model.{network.__name__}": made_by(network, _OPTIONS, KerasClassifier)
        for network in (KerasClassifier, KerasRegressor)
    }
    if not find_spec("keras"):
        return found | {kind: {} for kind in _OURS}
    for kind, ours in _OURS.items():
        makers = dict(sorted({**lookup.catalogue(kind), **ours}.items()))
        for name, maker in makers.items():
            found[f"{kind}.{name}"] = made_by(maker, _OPTIONS)
            del found[f"{kind}.{name}"]["type"]  # a plain value is its first option
        found[kind] = one_form({name: ref(f"{kind}.{name}") for name in makers}, _LOWER_CASE)
    return found
