"""The edit that stands for a step which changed columns without declaring how."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import pandas as pd

from assay.data.dataset import Dataset
from assay.engine import registry
from assay.engine.edits import Edit, with_columns
from assay.engine.options import Scope
from assay.engine.state import State
from assay.errors import Mistake
from assay.signatures import validate


@dataclass(frozen=True)
class StepCall(Edit):
    """A plugin's `columns` step that declared no edit. It is repeated by calling it again."""

    step: str
    options: dict[str, Any]
    target: str | None
    saw: list[str]
    changed: list[str]

    @property
    def reads(self) -> list[str]:
        return self.saw

    @property
    def writes(self) -> list[str]:
        return self.changed

    def lacks(self, columns: Collection[str]) -> list[str]:
        return []  # only calling it shows which of the columns it uses

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        made = _call_again(self, table[[name for name in self.saw if name in table]])
        return with_columns(table, {name: made[name] for name in self.changed if name in made})


def _call_again(edit: StepCall, table: pd.DataFrame) -> pd.DataFrame:
    step = registry.get(edit.step)
    if step.role != "columns":
        raise Mistake(f"The model asks for the step {edit.step!r}, which does not edit columns.")
    state = State(Dataset(table), table, target=edit.target, step=edit.step)
    arguments = validate(step.function, edit.options, edit.step, Scope(state))
    try:
        return step.function(state, **arguments).state.table
    except KeyError as error:
        raise Mistake(f"`{edit.step}` needs {error}.") from error
