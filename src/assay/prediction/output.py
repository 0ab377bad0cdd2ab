"""The input as it was typed, with our columns after it."""

import re
import warnings
from dataclasses import dataclass

import pandas as pd
from pandas.tseries.api import guess_datetime_format

from assay.arrays import Array
from assay.containers import other_than
from assay.data import writing
from assay.data.dataset import as_word, is_numeric, kind_of
from assay.data.new_rows import NewRows

_ZONE = re.compile(r"(?<=:\d\d) ?(?:Z|[-+]\d\d:?\d\d)$")


@dataclass(frozen=True)
class Added:
    """The periods that follow the rows of each series."""

    last: Array  # for each, the position of the last given row of its series
    carried: list[str]  # the columns that it shares with that row
    times: dict[str, pd.Series]  # of the given rows and then of these


@dataclass(frozen=True)
class Output:
    rows: NewRows | pd.DataFrame
    predictions: pd.DataFrame  # our columns, with missing values where a row has no prediction
    cautions: list[str]
    added: Added | None = None
    horizons: Array | int = 1  # how many periods each row lies after the last known target

    def frame(self, *, as_typed: bool = False) -> pd.DataFrame:
        if isinstance(self.rows, pd.DataFrame):
            rows = self.rows
            names = list(self.rows)
        else:
            rows = self.rows.cells if as_typed else self.rows.values
            names = other_than(self.rows.data.table, self.rows.data.hidden)
        if self.added:
            rows = _with_periods(rows, names, self.added)
        rows = rows.rename(columns={name: f"{name} (input)" for name in self.predictions})
        return pd.concat([rows, self.predictions.set_axis(rows.index)], axis=1)

    def to_bytes(self, suffix: str) -> bytes:
        if isinstance(self.rows, NewRows) and self.added is None:
            return writing.to_bytes(self.predictions, suffix, beside=self.rows)
        return writing.to_bytes(self.frame(as_typed=suffix in (".csv", ".txt", "")), suffix)


def _with_periods(rows: pd.DataFrame, names: list[str], added: Added) -> pd.DataFrame:
    """`names` are the model's for the rows' columns, which may spell them otherwise."""
    own = dict(zip(names, rows.columns, strict=True))
    later = rows[[own[name] for name in added.carried]].iloc[added.last].reset_index(drop=True)
    for name, times in list(added.times.items())[:1]:
        given = times[: len(rows)]
        coming = times[len(rows) :].reset_index(drop=True)
        if name in own:
            later[own[name]] = _written_like(rows[own[name]], given, coming, added.last)
        else:  # a step made it
            rows = rows.assign(**{name: given.to_numpy()})
            later[name] = coming
    # A missing value would turn whole numbers into floats, and round long ones.
    whole = {name: "Int64" for name, column in rows.items() if column.dtype.kind == "i"}
    return pd.concat([rows.astype(whole), later], ignore_index=True)


def _written_like(cells: pd.Series, given: pd.Series, coming: pd.Series, last: Array) -> pd.Series:
    """The coming times in the form of the given ones, where that form holds them whole.

    Each has the zone of the row that it follows, whose position is in `last`.
    """
    if isinstance(cells.dtype, pd.DatetimeTZDtype):
        moments = cells.iloc[last].reset_index(drop=True)
        if (by_clock := coming - moments.dt.tz_localize(None)).min() < pd.Timedelta(days=1):
            return moments + by_clock
        return coming.dt.tz_localize(cells.dt.tz, ambiguous=True, nonexistent="shift_forward")
    if kind_of(given) != "date" or kind_of(cells) == "date":
        return coming
    known = given.notna().to_numpy()
    words = [_ZONE.sub("", as_word(cell).strip()) for cell in cells[known][-100:]]
    for day_first in (False, True):
        with warnings.catch_warnings(action="ignore"):  # that it did not need `dayfirst`
            form = guess_datetime_format(words[-1], dayfirst=day_first)
        if form and given[known][-100:].dt.strftime(form).tolist() == words:
            written = coming.dt.strftime(form)
            if pd.to_datetime(written, format=form).eq(coming).all():
                zones = ["".join(_ZONE.findall(as_word(one).strip())) for one in cells.iloc[last]]
                return written.astype(int) if is_numeric(cells) else written + zones
    return coming.astype("str") if pd.api.types.infer_dtype(cells) == "string" else coming
