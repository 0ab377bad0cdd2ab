"""Types for the options of steps. They check a value against the data and the earlier steps."""

from dataclasses import dataclass
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PlainValidator, ValidationInfo, WithJsonSchema

from assay.containers import as_list
from assay.data.dataset import Dataset, column_named, kind_of
from assay.engine.state import State
from assay.engine.withheld import why_withheld
from assay.errors import Mistake
from assay.yaml_files import inline


@dataclass(frozen=True)
class Scope:
    """What a step's options are checked against."""

    state: State | None = None  # None once an earlier mistake leaves the columns unknown
    sure: bool = True  # False once an earlier mistake leaves the preprocessing unknown
    data: Dataset | None = None  # what the step's own `data` option names

    @staticmethod
    def of(info: ValidationInfo) -> "Scope":
        return info.context or Scope()


def find_column(name: object, state: State) -> str:
    """The column called `name`, or the only one that differs from it just by case or spacing."""
    try:
        return column_named(name, state.table.columns)
    except Mistake:
        if str(name) in state.data.table.columns:
            raise Mistake(f"The column {name!r} is gone: an earlier step removed it.") from None
        raise


def _column(*, number: bool = False, feature: bool = False) -> PlainValidator:
    """A validator that finds a column by its name, and may require a number or a feature."""

    def validate(name: Any, info: ValidationInfo) -> str:
        if not isinstance(name, str | int | float):
            raise Mistake(f"Expected the name of a column, but found {inline(name)[:80]}.")
        if (state := Scope.of(info).state) is None:
            return str(name)
        name = find_column(name, state)
        if number and (kind := kind_of(state.table[name])) != "number":
            raise Mistake(f"{name!r} is a {kind} column, and this needs numbers.")
        if feature and name not in state.features:
            raise Mistake(why_withheld(state, name))
        return name

    return PlainValidator(validate, json_schema_input_type=str | int)


def _data(written: Any, info: ValidationInfo) -> Dataset | None:
    if written is None:
        raise Mistake("data should be a name, a path or a mapping, but it is empty.")
    return Scope.of(info).data


def schema_mark(name: str) -> WithJsonSchema:
    """Marks an option whose JSON Schema is a shared definition, such as that of all models."""
    return WithJsonSchema({"x-assay": name})


Column = Annotated[str, _column()]
NumberColumn = Annotated[str, _column(number=True)]
Feature = Annotated[str, _column(feature=True)]
_ONE_OR_MORE = BeforeValidator(as_list, json_schema_input_type=list[str | int] | str | int)
Columns = Annotated[list[Column], _ONE_OR_MORE]
NumberColumns = Annotated[list[NumberColumn], _ONE_OR_MORE]
Features = Annotated[list[Feature], _ONE_OR_MORE]
NumberFeatures = Annotated[list[Annotated[str, _column(number=True, feature=True)]], _ONE_OR_MORE]

# The option must be called `data`: that is how its file is found, fingerprinted and watched.
Data = Annotated[Dataset, PlainValidator(_data), schema_mark("data")]

Count = Annotated[int, Field(ge=1)]
Fraction = Annotated[float, Field(gt=0, lt=1)]
