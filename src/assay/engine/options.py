"""Types for the options of steps. They check a value against the data and the earlier steps."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainValidator, ValidationInfo, WithJsonSchema

from assay.data.dataset import Dataset, column_named, kind_of
from assay.engine.state import State
from assay.engine.withheld import why_withheld
from assay.errors import Mistake, raise_any
from assay.yaml_files import inline


@dataclass(frozen=True)
class Scope:
    """What a step's options are checked against."""

    state: State | None = None  # None once an earlier mistake leaves the columns unknown
    sure: bool = True  # False once an earlier mistake leaves the recipe unknown
    data: Dataset | None = None  # what the step's own `data` option names


@dataclass(frozen=True)
class Choice:
    """An estimator as the experiment wrote it, and unfitted. Clone it to fit it."""

    written: Any
    estimator: Any

    @property
    def name(self) -> str:
        return type(self.estimator).__name__


def as_written(default: Any) -> Any:
    """A default in the form that YAML would give, to be checked and built as if it had."""
    return default


def find_column(name: object, state: State) -> str:
    """The column called `name`, or the only one that differs from it just by case or spacing."""
    try:
        return column_named(name, state.table.columns)
    except Mistake:
        if str(name) in state.data.table.columns:
            raise Mistake(f"The column {name!r} is gone: an earlier step removed it.") from None
        raise


def _column(*, number: bool = False, feature: bool = False) -> PlainValidator:
    def validate(name: Any, info: ValidationInfo) -> str:
        if not isinstance(name, str | int | float):
            raise Mistake(f"Expected the name of a column, but found {inline(name)[:80]}.")
        if (state := _scope(info).state) is None:
            return str(name)
        name = find_column(name, state)
        if number and (kind := kind_of(state.table[name])) != "number":
            raise Mistake(f"{name!r} is a {kind} column, and this needs numbers.")
        if feature and name not in state.features:
            raise Mistake(why_withheld(state, name))
        return name

    return PlainValidator(validate, json_schema_input_type=str | int)


def _estimator(*types: str) -> PlainValidator:
    def validate(written: Any, info: ValidationInfo) -> Choice:
        from assay.engine import estimators, model

        scope = _scope(info)
        seed, task = scope.state.seed if scope.state else 0, estimators.likely_task(scope.state)
        choice = Choice(written, estimators.build(written, seed, task))
        found = model.types_of(choice.estimator)
        if not found & set(types):
            actual = " and ".join(sorted(found)) or "different kind of estimator"
            message = f"{choice.name} is {_a(actual)}, and this needs {_a(' or '.join(types))}."
            if "outlier detector" in found:
                message += " Give it to the step `outliers`."
            raise Mistake(message)
        if "transformer" not in types and scope.state and scope.sure:
            model.check_suits(scope.state, choice.estimator)
        if hasattr(choice.estimator, "problems"):
            # An estimator's own checks, such as a network's layers: (keys, message) pairs.
            shape = model.input_shape(scope.state) if scope.state and scope.sure else None
            problems = choice.estimator.problems(shape)
            raise_any([Mistake(message, at=(choice.name, *keys)) for keys, message in problems])
        return choice

    return PlainValidator(validate)


def _a(noun: str) -> str:
    return f"an {noun}" if noun[0] in "aeiou" else f"a {noun}"


def _data(written: Any, info: ValidationInfo) -> Dataset | None:
    if written is None:
        raise Mistake("data should be a name, a path or a mapping, but it is empty.")
    return _scope(info).data


def _scope(info: ValidationInfo) -> Scope:
    return info.context or Scope()


def _listed(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _schema(name: str) -> WithJsonSchema:
    return WithJsonSchema({"x-assay": name})


Column = Annotated[str, _column()]
NumberColumn = Annotated[str, _column(number=True)]
Feature = Annotated[str, _column(feature=True)]
_ONE_OR_MORE = BeforeValidator(_listed, json_schema_input_type=list[str | int] | str | int)
Columns = Annotated[list[Column], _ONE_OR_MORE]
NumberColumns = Annotated[list[NumberColumn], _ONE_OR_MORE]
Features = Annotated[list[Feature], _ONE_OR_MORE]
NumberFeatures = Annotated[list[Annotated[str, _column(number=True, feature=True)]], _ONE_OR_MORE]

Predictor = Annotated[Choice, _estimator("classifier", "regressor"), _schema("predictor")]
Clusterer = Annotated[Choice, _estimator("clusterer"), _schema("clusterer")]
Detector = Annotated[Choice, _estimator("outlier detector"), _schema("detector")]
Transformer = Annotated[Choice, _estimator("transformer"), _schema("transformer")]
# The option must be called `data`: that is how its file is found, fingerprinted and watched.
Data = Annotated[Dataset, PlainValidator(_data), _schema("data")]

Count = Annotated[int, Field(ge=1)]
Fraction = Annotated[float, Field(gt=0, lt=1)]
