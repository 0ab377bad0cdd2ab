"""Recursive forecasting: each prediction becomes a lag of the rows after it."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.data.dataset import as_categories
from assay.engine.edits import Edit, OfColumn, RowSelection, with_columns
from assay.engine.execution import StepCall
from assay.forecasting.lag import Lag

FED_BACK = "(the target, with its forecasts)"
Marks = Mapping[str, Array]  # by column, whether each row's cell is marked


@dataclass(frozen=True)
class Overwrite(OfColumn):
    """Gives a column the values of another, whatever the edits before it have made of it."""

    source: str

    @property
    def reads(self) -> list[str]:
        return [self.source]

    def apply(self, table: pd.DataFrame) -> pd.DataFrame:
        return with_columns(table, {self.column: table[self.source]})


def overwriting(edits: Sequence[Edit], column: str, source: str) -> list[Edit]:
    """The edits, with an `Overwrite` after the last that writes the column."""
    after = max((at + 1 for at, edit in enumerate(edits) if column in edit.writes), default=0)
    return [*edits[:after], Overwrite(column, source), *edits[after:]]


class Recursion:
    """Makes the features again after each round of forecasts, until no more rows are ready.

    Args:
        table: The rows of all series before the edits, numbered from 0.
        columns: The model's features.
        y: The target of each row, under the target's name.
        empty: Whether each row is to be forecast.
    """

    def __init__(
        self,
        table: pd.DataFrame,
        edits: Sequence[Edit],
        columns: Sequence[str],
        y: pd.Series,
        empty: Array,
    ) -> None:
        self.table = table
        self.columns = columns
        self.empty = empty
        self.edits = overwriting(edits, str(y.name), FED_BACK)
        self.y = y.mask(empty).astype(float if y.dtype.kind in "iuf" else object)
        self._earlier: dict[int, dict[int, Array]] = {}  # by the position of each lag
        self._edit()

    def forecast(self, predict: Callable[[pd.DataFrame], pd.Series], unknown: Marks) -> Array:
        """Fill in `y` for the empty rows whose features need no `unknown` cell.

        `predict` may leave out rows. Those that depend on them then get no forecast.
        Returns whether each row is left waiting.
        """
        pending = self.empty.copy()
        while True:
            waiting = {FED_BACK: self.empty & self.y.isna().to_numpy()}
            blocked = self.depends_on({**unknown, **waiting}, before_start=True).any(axis=1)
            ready = pending & ~blocked.to_numpy()
            if not ready.any():
                return pending
            y_pred = predict(self.edited[ready])
            self.y.loc[y_pred.index] = y_pred.astype(self.y.dtype)
            pending[ready] = False
            self._edit()

    def depends_on(self, cells: Marks, *, before_start: bool = False) -> pd.DataFrame:
        """Whether each row's features draw on these cells, or on rows `before_start`."""
        unmarked = np.zeros(len(self.table), bool)
        marks = defaultdict(lambda: unmarked, cells)
        for position, edit in enumerate(self.edits):
            if isinstance(edit, Lag):
                for new, (name, back) in edit.made.items():
                    # The last two stand for the positions BEFORE_START and NO_ROW.
                    source = np.append(marks[name], [before_start, False])
                    marks[new] = source[self._earlier[position][back]]
                continue
            read = np.any([unmarked, *(marks[name] for name in edit.reads)], axis=0)
            for name in edit.writes:
                may_ignore_it = isinstance(edit, StepCall)  # a plugin's step is given every column
                marks[name] = read & self.edited[name].isna().to_numpy() if may_ignore_it else read
        return pd.DataFrame({name: marks[name] for name in self.columns})

    def _edit(self) -> None:
        y = as_categories(self.y) if self.y.dtype == object else self.y
        table = with_columns(self.table, {FED_BACK: y})
        counted = np.ones(len(y), bool)
        for position, edit in enumerate(self.edits):
            if isinstance(edit, RowSelection):
                is_undecided = self.empty & table[edit.reads].isna().any(axis=1).to_numpy()
                counted[counted] = edit.holds(table[counted]) | is_undecided[counted]
            elif isinstance(edit, Lag):
                if position not in self._earlier:
                    self._earlier[position] = edit.earlier(table, counted)
                table = edit.taking(table, self._earlier[position])
            else:
                table = edit.apply(table)
        self.edited = table
