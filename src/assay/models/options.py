"""Types for the options of steps that take an estimator."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import PlainValidator, ValidationInfo

from assay.engine.options import Scope, schema_mark
from assay.engine.state import State
from assay.errors import Mistake, raise_any
from assay.models import estimators, model, traits
from assay.models.preprocessing import needs_target


@dataclass(frozen=True)
class EstimatorSpec:
    """An estimator as the experiment wrote it, and unfitted. Clone it to fit it."""

    written: Any
    estimator: Any

    @property
    def name(self) -> str:
        return type(self.estimator).__name__


def as_written(default: Any) -> Any:
    """A default in the form that YAML would give, to be checked and built as if it had."""
    return default


def _estimator(*types: str) -> PlainValidator:
    """A validator that builds an estimator of one of these types, if it suits the data."""

    def validate(written: Any, info: ValidationInfo) -> EstimatorSpec:
        scope = Scope.of(info)
        state = scope.state
        estimator = estimators.build(
            written, state.seed if state else 0, estimators.likely_task(state)
        )
        choice = EstimatorSpec(written, estimator)
        found = model.types_of(estimator)
        if found.isdisjoint(types):
            actual = " and ".join(sorted(found)) or "different kind of estimator"
            message = f"{choice.name} is {_a(actual)}, and this needs {_a(' or '.join(types))}."
            if "outlier detector" in found:
                message += " Give it to the step `outliers`."
            raise Mistake(message)
        shape = None
        if state:
            _set_image_shape(state, estimator)
            if "transformer" in types and needs_target(estimator) and not state.target:
                raise Mistake(f"{choice.name} needs a target: add `target: COLUMN` at the top.")
        if state and scope.sure:
            shape = model.input_shape(state)
            if "transformer" not in types:
                model.check_suits(state, estimator)
        if hasattr(estimator, "problems"):
            # An estimator's own checks, such as a network's layers: (keys, message) pairs.
            problems = estimator.problems(shape)
            raise_any([Mistake(message, at=(choice.name, *keys)) for keys, message in problems])
        return choice

    return PlainValidator(validate)


def _set_image_shape(state: State, estimator: Any) -> None:
    for part in traits.parts(estimator):
        if not traits.of(part).takes_image_shape:
            continue
        earlier = (traits.of(stage.parts[0][0]) for stage in state.preprocessing)
        if state.data.images is None or not all(one.keeps_images for one in earlier):
            raise Mistake(
                f"{type(part).__name__} needs images, before any step turns them into other "
                "numbers, as `scale` does."
            )
        part.set_params(shape=state.data.images.shape[1:])


def _a(noun: str) -> str:
    return f"an {noun}" if noun[0] in "aeiou" else f"a {noun}"


Predictor = Annotated[
    EstimatorSpec, _estimator("classifier", "regressor"), schema_mark("predictor")
]


Clusterer = Annotated[EstimatorSpec, _estimator("clusterer"), schema_mark("clusterer")]


Detector = Annotated[EstimatorSpec, _estimator("outlier detector"), schema_mark("detector")]


Transformer = Annotated[EstimatorSpec, _estimator("transformer"), schema_mark("transformer")]
