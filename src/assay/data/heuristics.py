"""What a table does not say of itself: ids, codes for missing values, duplicates, time order."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from string import punctuation

import numpy as np
import pandas as pd

from assay.data.dataset import columns_of, is_numeric, kind_of
from assay.stats.descriptive import Spread
from assay.text import count

FEWEST_ROWS_FOR_ID = 20
CALLED_ID = re.compile(r"(?i:(^|[\W_])(id|key|index))$|[a-z](Id|ID)$")
_CALLED_ID_OR_NUMBER = re.compile(
    CALLED_ID.pattern + r"|(?i:(^|[\W_])(no|nr|number|code|ref)\.?)$|[a-z](No|Number|Code)$|ID$"
)
_CALLED_CLOCK = re.compile(r"(?i)time|hour|clock|^hr$")
# Thai, Chinese, Japanese, emoji and others have no spaces, and a word is about two characters.
_UNSPACED = "[\u0e00-\u109f\u1780-\u17ff\u2600-\u27bf\u3040-\u9fff\U0001f300-\U0001faff]"
_UNSPACED_WORD = re.compile(f"({_UNSPACED}){_UNSPACED}?")
_SECONDS = {"year": 31_557_600, "quarter": 7_889_400, "month": 2_629_800}  # on average
_SECONDS |= {"week": 604_800, "day": 86_400, "hour": 3600, "minute": 60, "second": 1}


def names_rows(column: pd.Series) -> bool:
    """Whether each row has its own value: a word, a count from 0 or 1, or a number called an id."""
    if len(column) < FEWEST_ROWS_FOR_ID or kind_of(column) == "date":
        return False
    if not column.iloc[:1000].is_unique or column.hasnans:
        return False
    if is_numeric(column):
        counts_rows = column.min() in (0, 1) and column.max() < 1.5 * len(column)
        counts_rows |= (column.diff().iloc[1:] == 1).all() and not 1500 < column.min() < 2100
        called_id = _CALLED_ID_OR_NUMBER.search(str(column.name))
        if not (counts_rows or called_id) or (column % 1 != 0).any():
            return False
    return column.is_unique


def is_prose(column: pd.Series) -> bool:
    """Whether it is text of several words, which recur from row to row as an id's parts do not."""
    if kind_of(column) != "text" or CALLED_ID.search(str(column.name)):
        return False
    texts = column.dropna().iloc[:2000].astype(str)
    spaced = _UNSPACED_WORD.sub(r" \1 ", " ".join(texts).lower())
    words = pd.Series(spaced.split(), dtype="str").str.strip(punctuation)
    # Unlike `isalpha`, this takes the vowel signs of scripts such as Hindi's for letters.
    words = words[words.str.fullmatch(r"[^!-`{-~]+")]
    fewest = 3 if "name" in str(column.name).lower() else 1.8  # two words would name a person
    return len(words) >= fewest * len(texts) > 0 and words.duplicated(keep=False).mean() > 0.3


def repeated_rows(table: pd.DataFrame) -> int:
    """How many rows are the same as an earlier one."""
    # Most rows are told apart by their first few columns, and need not be compared any further.
    for width in (4, 12):
        if table.shape[1] > width:
            table = table[table.duplicated(table.columns[:width], keep=False)]
    return int(table.duplicated().sum())


def sentinels(spreads: Mapping[str, Spread]) -> dict[float, dict[str, int]]:
    """Numbers that seem to mean a missing value, such as −999, with their counts by column."""
    codes = {code for spread in spreads.values() for code in _codes(spread)}
    return {
        code: {
            name: len(spread.between(code, code))
            for name, spread in spreads.items()
            # Where one column shows a code clearly, it is believed in others that end on it.
            if len(spread) and code in (spread.values[0], spread.values[-1])
            if abs(code) >= 99 or code in _codes(spread)
        }
        for code in sorted(codes)
    }


def _codes(spread: Spread) -> Iterator[float]:
    """The ends of a column that look like a code, recur, and stand apart from its other values."""
    if spread.distinct < 6:
        return
    for end in (0, -1):
        code = float(spread.values[end])
        times = len(spread.between(code, code))
        if times < 2 or not re.fullmatch(r"-1|-9+|-[1-9]00+|99+|-?99+\.9+", f"{code:.15g}"):
            continue
        rest = Spread(spread.values[times:] if end == 0 else spread.values[:-times])
        nearest = rest.values[end]
        far = abs(code - nearest) > rest.quantile(0.9) - rest.quantile(0.1)
        only_negative = code < 0 <= nearest and times > 5 * len(rest.between(nearest, nearest))
        if (far and (code < 0 or end == -1)) or only_negative:
            yield code


@dataclass(frozen=True)
class Timeline:
    """Rows that follow each other in time."""

    column: str
    pace: str | None  # such as "hour" or "15 minutes", where most rows are that far apart
    first: pd.Timestamp
    last: pd.Timestamp


def timeline(table: pd.DataFrame) -> Timeline | None:
    for name in columns_of(table, "date"):
        moments = table[name]
        times = _time_of_day(table)
        if times is not None and (moments == moments.dt.normalize())[moments.notna()].all():
            moments = moments + times
        steps = moments.dropna().diff().dt.total_seconds().to_numpy()[1:]
        moves = steps[steps != 0]
        # A few steps back are allowed, since a table may hold one series after another.
        if len(moves) >= 5 and max((moves > 0).mean(), (moves < 0).mean()) >= 0.9:
            return Timeline(name, _pace(np.abs(steps)), moments.min(), moments.max())
    return None


def _time_of_day(table: pd.DataFrame) -> pd.Series | None:
    for name in filter(_CALLED_CLOCK.search, columns_of(table, "number")):
        if table[name].dropna().between(0, 24).all():
            return pd.to_timedelta((table[name].fillna(0) * 3600).round(), unit="s")
    return None


def _pace(steps: np.ndarray) -> str | None:
    """The usual interval in words, from the seconds between rows. Months differ by a tenth."""
    usual = np.median(steps)
    if usual and np.isclose(steps, usual, rtol=0.11).mean() > 0.7:
        for word, seconds in _SECONDS.items():
            if np.isclose(usual, seconds, rtol=0.02):
                return word
            if usual % seconds == 0:
                return count(int(usual / seconds), word)
    return None
