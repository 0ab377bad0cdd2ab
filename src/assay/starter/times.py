"""Which column holds the time of a table's rows. A split never shuffles rows that have one."""

import re

import pandas as pd

from assay.data import dates, heuristics
from assay.data.dataset import as_word, columns_of, is_numeric, kind_of
from assay.data.ordering import MONTH_NUMBERS
from assay.engine.state import State
from assay.errors import Mistake, Mistakes, collecting
from assay.formulas import Formula
from assay.starter.lines import in_formula, step

NOT_THE_TIME = "`--time COLUMN` names the time, and `--time none` allows a shuffled split."
_NUMBER_LIKE_A_DATE = re.compile(r"(19|20)\d\d(0[1-9]|1[0-2])([0-3]\d)?")
_MONTH_AND_TWO_DIGITS = rf"(?i:{'|'.join(MONTH_NUMBERS)})[a-z]*\W+\d\d"
_WORD_LIKE_A_DATE = re.compile(  # a year among short words and numbers
    r"\D{0,12}(\d\d?\D{1,12}){0,2}(19|20)\d\d(\D{1,10}\d\d?){0,6}\D{0,10}|" + _MONTH_AND_TWO_DIGITS
)
_CALLED_DATE = re.compile(r"(?i)year|date|ts|(date|time)_?(time|stamp)")
_CALLED_TIME = re.compile(r"(?i)(period|time|t|step|day|week|month|quarter|hour)(_?(no|num\w*))?")
_CALLED_BIRTH = re.compile(r"(?i)birth|born|dob")


def unread_dates(table: pd.DataFrame) -> list[str]:
    """The columns of dates that the reader left as numbers or words, such as 20240131 or 2024Q1.

    It stops at one that it cannot read, such as 01/02/2024, unless the table has another time.
    """
    readable = []
    mistakes: list[Mistake] = []
    for name, column in table.select_dtypes(exclude="datetime").items():
        words = [as_word(one) for one in column.dropna()[:: len(table) // 200 + 1].unique()]
        pattern = _NUMBER_LIKE_A_DATE if is_numeric(column) else _WORD_LIKE_A_DATE
        is_called_date = kind_of(column) == "text" and _CALLED_DATE.fullmatch(name)
        looks_like_dates = all(map(pattern.fullmatch, words)) or dates.look_like_dates(words)
        if len(words) < 3 or not (is_called_date or looks_like_dates):
            continue
        with collecting(mistakes):
            # In Jan-20, Jan-21, Jan-22 it is the day that changes, and not the year.
            if re.fullmatch(_MONTH_AND_TWO_DIGITS, words[0]) and words[0][:3] == words[2][:3]:
                raise Mistake(f"Nothing in {name!r} tells if {words[0]!r} ends in a day or a year.")
            dates.as_dates(column)
            readable.append(name)
    if mistakes and not (readable or columns_of(table, "date")):
        hint = (
            "That column may be the time. A reading option goes at the end of the command, as in "
            f"data.dates=day_first. {NOT_THE_TIME}"
        )
        raise Mistakes([*mistakes, Mistake(hint)])
    return readable


def from_parts(state: State, steps: list[str]) -> tuple[State, str | None]:
    """Make a time of columns such as `year` and `month`, unless the rows have a date.

    Returns the state with that column, and its name. The steps that make it are added to `steps`.
    """
    table = state.table
    names = {name.lower(): name for name in state.features}
    for year in [] if _dates_of_rows(table[state.features]) else state.number_features:
        month, quarter, week, day = (
            names.get(year.lower().replace("year", unit))
            for unit in ("month", "quarter", "week", "day")
        )
        part = month or quarter or week
        if "year" not in year.lower() or not part or table[year].min() < 1000:
            continue
        if not is_numeric(table[part]):
            values = {word: _number_in(word, part) for word in table[part].dropna().unique()}
            steps.append(step("map", column=part, values=values))
            table = table.assign(**{part: table[part].astype(object).map(values)})
        if part == week:  # this orders the rows, though it is no date
            formula = f"100 * {in_formula(year)} + {in_formula(week)}"
        else:
            months = in_formula(month) if month else f"(3 * {in_formula(quarter)} - 2)"
            has_days = month and day in state.number_features and table[day].max() > 7
            days = in_formula(day) if has_days else 1
            formula = f"10000 * {in_formula(year)} + 100 * {months} + {days}"
        time = "year_and_part" if "date" in table else "date"
        steps.append(step("derive", "the time, in one column", columns={time: formula}))
        table = table.assign(**{time: Formula(formula)(table)})
        if part != week:
            table[time] = dates.as_dates(table[time])
            steps.append(date_parts(table, time, True, "parts_of_time"))
            state = state.hiding({time})
        return state.replace(table=table), time
    return state, None


def _number_in(word: str, column: str | None) -> int:
    """The number of a month's name, or in a word such as Q3."""
    if digits := re.search(r"\d+", str(MONTH_NUMBERS.get(word[:3].lower(), word))):
        return int(digits[0])
    raise Mistake(f"{column!r} holds {word!r}, which is no month in English. {NOT_THE_TIME}")


def _dates_of_rows(rows: pd.DataFrame) -> list[str]:
    """Not a birthday, nor the date of an event that many rows never have."""
    return [
        name
        for name in columns_of(rows, "date")
        if rows[name].nunique() > 2 and rows[name].isna().mean() <= 0.1
        if not _CALLED_BIRTH.search(name)
    ]


def possible_times(rows: pd.DataFrame) -> dict[str, bool]:
    """The likeliest first, each with whether it is the time even where the rows are no series."""
    dated = _dates_of_rows(rows)
    in_order = heuristics.timeline(rows[dated])
    found = dict.fromkeys([in_order.column, *dated] if in_order else dated, True)
    for name in columns_of(rows, "number"):
        values = rows[name].dropna()
        is_called_date = bool(_CALLED_DATE.fullmatch(name))
        may_be_time = is_called_date or _CALLED_TIME.fullmatch(name)
        if (may_be_time or values.between(1800, 2100).all()) and values.nunique() >= 10:
            is_sorted = values.is_monotonic_increasing or values.is_monotonic_decreasing
            found[name] = is_called_date or is_sorted
    return found


def earliest(state: State, share: float) -> pd.DataFrame:
    """That share of the rows under a split by time, and otherwise all of them."""
    rows = state.labelled
    time = state.time_column
    return rows[rows[time] < rows[time].quantile(share)] if time else rows


def date_parts(table: pd.DataFrame, column: str, extrapolating: bool, name: str | None) -> str:
    """The step, with the parts that vary; to extrapolate, they must have come round before."""
    known = table[column].dropna().drop_duplicates()
    days = (known.max() - known.min()) / pd.Timedelta(days=1)
    monthly = known.dt.day.nunique() == 1 or known.dt.is_month_end.all()
    yearly = days > (400 if extrapolating else 60)
    suits = {
        "trend": True,
        "month": yearly and monthly and known.dt.month.nunique() > 1,
        "day_of_year": yearly and not monthly,
        "weekday": days > 10 and not monthly and known.dt.day_of_week.nunique() > 1,
        "hour": days > 1.5 and known.dt.hour.nunique() > 1,
    }
    parts = [part for part in suits if suits[part] and f"{column}_{part}" not in table]
    return step("date_parts", column=column, parts=parts or ["year"], name=name)
