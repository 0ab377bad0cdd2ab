"""What a forecast from the target's own lags must beat: the last value, and the last season's."""

from dataclasses import dataclass
from typing import Self

import pandas as pd

from assay.arrays import Array
from assay.engine.state import State

IN_WORDS = {"last_value": "the last value", "last_season": "the last season's value"}


@dataclass(frozen=True)
class Forecast:
    ahead: int  # the shortest lag
    naive: dict[str, Array]  # predictions for the rows, by the names in `IN_WORDS`

    @classmethod
    def of(cls, state: State, rows: pd.DataFrame) -> Self | None:
        """None unless the target is lagged. For a gap, the last or the usual value stands in."""
        lags = [lag for lag in state.lags if state.target in lag.columns]
        table = state.with_dropped(state.table) if lags else state.table
        if not lags or not {*lags[0].keys} <= {*table.columns}:
            return None
        lag, ahead = lags[0], min(back for one in lags for back in one.lags)
        backs = {"last_value": ahead}
        if (season := lag.season(table)) and ahead % season:
            backs["last_season"] = season * (ahead // season + 1)
        target, naive = table[state.target], {}
        known = state.labelled[state.target]
        fallback = known.mean() if state.task == "regression" else known.mode().iloc[0]
        for name, back in backs.items():
            values = target.array.take(lag.earlier(table, back), allow_fill=True)
            earlier = pd.Series(values, table.index)
            if (made := f"{state.target}_lag{back}") in table:  # it was made before any `filter`
                earlier = table[made]
            if (earlier := earlier.loc[rows.index]).notna().mean() >= 0.5:
                fallback = earlier.fillna(fallback)
                naive[name] = state.y(fallback.to_frame(state.target))
        return cls(ahead, naive)

    @property
    def in_words(self) -> str:
        return "one step ahead" if self.ahead == 1 else f"{self.ahead} steps ahead"
