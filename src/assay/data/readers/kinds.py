"""A table of cells as the four kinds of column, with the decisions that its columns share."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from assay.data import dates, numbers
from assay.data.dataset import (
    Dataset,
    as_word,
    is_numeric,
)
from assay.data.dates import Dates
from assay.data.readers.words import Rules, TextColumn, as_number_array
from assay.errors import Mistake, collecting, raise_any
from assay.text import listing, quoted

ALWAYS_MISSING = frozenset({"", "?", "NaN", "NULL", "#N/A"})
_ORDINARY = frozenset({"none", "missing"})  # too often a real answer to mean a missing value
_WIDE = 40  # columns
_NUMBER_TYPES = ("floating", "integer", "mixed-integer-float", "decimal")  # as pandas infers them


def _as_typed(column: pd.Series, rules: Rules) -> pd.Series | Dates | None:
    """A column that came with a kind, as from Parquet; None if it has to be read from its words."""
    stated = rules.kinds.get(str(column.name))
    if column.dtype.kind == "M" and stated in (None, "date"):
        times = column.reset_index(drop=True).dt.as_unit("us")
        return Dates(
            times.dt.tz_localize(None), pd.to_datetime(times, utc=True).dt.tz_convert(None)
        )
    if stated not in (None, "number") or pd.api.types.infer_dtype(column) not in _NUMBER_TYPES:
        return None
    if column.dtype.kind != "f" and (column.dropna().abs() >= 2**53).any():  # these may be ids
        return None
    values = column.to_numpy(float, na_value=np.nan)
    return pd.Series(as_number_array(values, rules.missing.get(str(column.name), ())), copy=False)


def read_cells(cells: pd.DataFrame, rules: Rules) -> tuple[Dataset, dict[str, Any]]:
    """The data, and what its cells were found to mean, for reading later rows alike."""
    columns: dict[str, Any] = {str(name): _as_typed(one, rules) for name, one in cells.items()}
    texts: list[TextColumn] = []
    mistakes: list[Mistake] = []
    for name, column in columns.items():
        if column is None:
            with collecting(mistakes):
                texts.append(TextColumn(cells[name], rules))
    raise_any(mistakes[:5])
    numeric = {text: text.numbers for text in texts if text.numbers}

    # A column that shows its decimal mark settles it for those that do not.
    proven = {found.mark for found in numeric.values()} - {None}
    if any((one % 1 > 0).any() for one in columns.values() if isinstance(one, pd.Series)):
        proven.add(".")
    mark = rules.decimal or (next(iter(proven)) if len(proven) == 1 else None)
    notes = ["The decimal mark is a comma."] if "," in (mark, *proven) else []

    text_gaps, text_markers = _text_markers(texts, rules, notes)

    units = {}
    written = {}
    for text in texts:
        if not (found := text.numbers):
            columns[text.name] = text.as_words(text_markers, notes)
            continue
        columns[text.name] = text.as_numbers(found, mark)
        if found.unit:
            units[text.name] = found.unit
        if (classes := text.as_written(found)) is not None:
            written[text.name] = classes

    finished: dict[str, pd.Series] = {}
    dated = {}
    for name, column in columns.items():
        if isinstance(column, pd.Series) and is_numeric(column):
            if name in rules.shown:
                units[name] = rules.shown[name]
            if rules.shown.get(name) == "%":  # as the sheet shows it, and a CSV file would hold it
                percentages = column.map(as_percentage).to_numpy()
                column = pd.Series(as_number_array(percentages, rules.missing.get(name, ())))
            elif name not in units and name not in rules.kinds and dates.are_serial(name, column):
                days = dates.as_dates(column.rename(name))
                column = Dates(days, days)
                written.pop(name, None)
                notes.append(
                    f"Read the numbers in {name} as dates; `kinds: {{{name}: number}}` keeps them."
                )
        if isinstance(column, Dates):
            dated[name] = column
            notes += column.notes(name)
            finished |= _date_columns(name, column, rules, columns, notes)
        else:
            finished[name] = column
    if units:
        in_units = listing(f"{name} in {numbers.in_words(unit)}" for name, unit in units.items())
        notes.append(f"Read as numbers with a unit: {in_units}.")

    data = Dataset(
        # Copying puts the columns into a few blocks, without which pandas is slow on wide tables.
        pd.DataFrame(finished, copy=len(finished) > _WIDE),
        units=units,
        notes=tuple(notes),
        hidden=frozenset(finished.keys() - columns.keys()),
        written=written,
    )
    return data, {
        "text_gaps": text_gaps,
        "decimal": mark,
        "dates": {name: one.order for name, one in dated.items() if one.order},
        "last_years": {name: one.later_last_year() for name, one in dated.items() if one.last_year},
    }


def _text_markers(
    texts: list[TextColumn], rules: Rules, notes: list[str]
) -> tuple[list[str], set[str]]:
    """The markers that text columns take over from number columns, and all that they then have."""
    in_numbers = set(rules.markers).union(*(text.markers for text in texts if text.numbers))
    in_text = set[str]().union(*(text.markers for text in texts if not text.numbers))
    shared = [one for one in sorted(in_numbers - ALWAYS_MISSING) if one.lower() not in _ORDINARY]
    text_gaps = shared if rules.text_gaps is None else list(rules.text_gaps)
    errors = {word for word in in_text if word.lower() in numbers.ERRORS}
    text_markers = {*text_gaps, *ALWAYS_MISSING, *errors}

    listed = {as_word(value) for values in rules.missing.values() for value in values}
    if missing := sorted(in_numbers | (in_text & text_markers) | listed):
        notes.append(f"Read {quoted(missing)} as a missing value.")
    if also := sorted(in_text.intersection(text_gaps)):
        notes.append(
            f"Read {quoted(also)} as a missing value in text columns too. "
            "To keep such words there, set `text_gaps: []`."
        )
    if kept := sorted(in_text - text_markers):
        notes.append(
            f"Kept {quoted(kept)} as ordinary text. To read a word as a missing value, "
            "list it in the option `missing`."
        )
    return text_gaps, text_markers


def as_percentage(share: float) -> float:
    return float(f"{share * 100:.15g}")  # 0.07 * 100 is 7.000000000000001


def _date_columns(
    name: str, found: Dates, rules: Rules, taken: Collection[str], notes: list[str]
) -> dict[str, pd.Series]:
    """The column of clocks. Where those mislead, a column of instants follows, with a note."""
    if rules.utc:
        return {name: found.instants}
    added = dates.in_utc(name)
    if added in taken or not (added in rules.kinds or found.clocks_mislead()):
        return {name: found.clocks}
    notes.append(
        f"The times in {name} are in several zones. It holds them as they are written, "
        f"and the added column {added!r}, which is no feature, gives their order."
    )
    return {name: found.clocks, added: found.instants}
