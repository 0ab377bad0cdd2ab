"""Naive forecasts: the baselines of a model that predicts from its target's earlier values."""

from dataclasses import dataclass

import pandas as pd

from assay import index
from assay.arrays import Array
from assay.engine.state import State
from assay.text import count


@dataclass(frozen=True)
class Forecast:
    ahead: int  # the shortest lag, or the longest horizon of a backtest
    naive: dict[str, Array]  # predictions for the rows, by the names in `OTHER_BASELINES`
    horizons: Array | None = None  # in a backtest, how many periods ahead each row is
    origins: int = 0

    @staticmethod
    def of(state: State, rows: pd.DataFrame) -> "Forecast | None":
        """None unless the target is lagged."""
        if any(state.target in edit.shifts for edit in state.edits):
            return index.load("HOOKS", "naive_forecasts")(state, rows)
        return None

    @property
    def in_words(self) -> str:
        if self.origins:
            return f"1 to {self.ahead} periods ahead, from {count(self.origins, 'origin')}"
        return "one step ahead" if self.ahead == 1 else f"{self.ahead} steps ahead"
