"""Each edit of the table in pandas. Its ways are tried against the edit itself, plainest first."""

from collections.abc import Iterator
from functools import singledispatch

import pandas as pd

from assay.data.dataset import as_word, kind_of
from assay.engine import edits
from assay.exporting.formulas import expression
from assay.exporting.layout import Code, call, column, literal
from assay.forecasting.periods import Period

Ways = Iterator[list[str]]
_PARTS = {"week": "isocalendar().week.astype(float)", "weekday": "day_of_week + 1"}


def _of(name: object) -> Code:
    return column("data", name)


@singledispatch
def ways(edit: edits.Edit, table: pd.DataFrame) -> Ways:
    """Code that does to `data`, which is this table, what the edit does."""
    yield from ()


@ways.register
def _drop(edit: edits.Drop, table: pd.DataFrame) -> Ways:
    kept = [name for name in table if name not in edit.columns]
    if len(kept) < len(edit.columns):
        yield [f"data = {_of(kept)}"]
    yield [f"data = {call('data.drop', columns=edit.columns)}"]


def _formula(edit: edits.Derive | edits.Filter, table: pd.DataFrame) -> Iterator[str]:
    for as_numbers in ("", ".astype(float)"):
        values = {
            name: _of(one) + (as_numbers if kind_of(table[one]) == "number" else "")
            for name, one in edit.columns.items()
        }
        yield expression(edit.formula, values)


@ways.register
def _derive(edit: edits.Derive, table: pd.DataFrame) -> Ways:
    made = _of(edit.name)
    for value in _formula(edit, table):
        yield [f"{made} = {value}"]
        yield [f"{made} = ({value}).astype(int)"]
        yield [f"{made} = ({value}).dt.days"]
        yield [f"{made} = ({value}) / pd.Timedelta(days=1)"]
        yield [f"{made} = {value}", f"{made} = {made}.replace([np.inf, -np.inf], np.nan)"]
        known = f"known = {_of(edit.reads)}.notna().all(axis=1)"
        for kind in (".astype(float)", ""):
            yield [known, f"{made} = pd.Series({value}, data.index){kind}.where(known)"]


@ways.register
def _filter(edit: edits.Filter, table: pd.DataFrame) -> Ways:
    gappy = [name for name in edit.reads if table[name].hasnans]
    for condition in _formula(edit, table):
        yield [f"data = data[{condition}]"]
        for known in [gappy, *([name] for name in gappy)]:
            yield [f"data = data[{condition}].dropna(subset={literal(known)})"]


@ways.register
def _drop_repeats(edit: edits.DropRepeats, table: pd.DataFrame) -> Ways:
    options: dict[str, object] = {} if edit.columns == list(table) else {"subset": edit.columns}
    options |= {} if edit.keep == "first" else {"keep": edit.keep}
    yield [f"data = {call('data.drop_duplicates', **options)}"]


@ways.register
def _map(edit: edits.Map, table: pd.DataFrame) -> Ways:
    name, old = _of(edit.column), table[edit.column].dropna().unique().tolist()
    values = {one: edit.values[as_word(one)] for one in old if as_word(one) in edit.values}
    values = dict(sorted(values.items()))
    yield [f"{name} = {name}.map({literal(values)})"]
    yield [f"{name} = {name}.replace({literal(values)})"]
    for kind in ("float", "str"):
        yield [f"{name} = {name}.replace({literal(values)}).astype({kind})"]
    yield [f"{name} = {name}.astype(str).replace({literal(edit.values)})"]


@ways.register
def as_dates(edit: edits.AsDates, table: pd.DataFrame) -> Ways:
    name = _of(edit.column)
    for options in ("", ", dayfirst=True"):
        yield [f"{name} = pd.to_datetime({name}{options})"]
    yield [f"{name} = pd.to_datetime({name}.astype(str))"]


@ways.register
def _date_parts(edit: edits.DateParts, table: pd.DataFrame) -> Ways:
    dates, lines = _of(edit.column), []
    for name, part in zip(edit.writes, edit.parts, strict=True):
        if edit.unit:
            value = f"{dates} // 1" if part == "hour" else f"({dates} * 60).round(6) // 1 % 60"
        elif part == "trend":
            value = f'({dates} - pd.Timestamp("1970-01-01")) / pd.Timedelta(days=1)'
        else:
            value = f"{dates}.dt.{_PARTS.get(part, part)}"
        lines.append(f"{_of(name)} = {value}")
    yield lines


@ways.register
def _lag(edit: edits.Lag, table: pd.DataFrame) -> Ways:
    loops = [f"for lag in {literal(edit.lags)}:", f"    for name in {literal(edit.columns)}:"]
    made = '        data[f"{name}_lag{lag}"] = '
    grouped = call(".groupby", edit.group, dropna=False) if edit.group else ""
    yield [*loops, f"{made}data{grouped}[name].shift(lag)"]
    if edit.time is None:
        return
    in_order = f"in_order = {call('data.sort_values', edit.time)}"
    yield [in_order, *loops, f"{made}in_order{grouped}[name].shift(lag)"]
    if edit.period:
        keys, time = literal(edit.keys), literal(edit.time)
        yield [
            "# By time and not by row, since some periods have no row.",
            loops[0],
            "    later = data.copy()",
            f"    later[{time}] += {_offset(edit.period)}",
            f'    earlier = data[{keys}].merge(later, on={keys}, how="left")',
            loops[1],
            f"{made}earlier[name].set_axis(data.index)",
        ]


def _offset(period: Period) -> str:
    size = int(period.size) if period.size.is_integer() else period.size
    lags = "lag" if size == 1 else f"{size} * lag"
    return {
        "number": lags,
        "second": f"pd.Timedelta(seconds={lags})",
        "day": f"pd.Timedelta(days={lags})",
        "weekday": f"pd.offsets.BDay({lags})",
        "month": f"pd.DateOffset(months={lags})",
        "month_end": f"pd.offsets.MonthEnd({lags})",
    }[period.unit]


@ways.register
def _aggregate(edit: edits.Aggregate, table: pd.DataFrame) -> Ways:
    groups = call("data.groupby", edit.by, as_index=False, dropna=False)
    for total in ("sum", Code("lambda values: values.sum(min_count=1)")):
        how = {"sum": total, "distinct": "nunique"}
        made = {
            new: (name, how.get(summary, summary)) for new, (name, summary) in edit.made.items()
        }
        if all(new == name for new, (name, _) in made.items()):
            yield [f"data = {groups}.agg({literal(dict(made.values()))})"]
        yield [f"summaries = {literal(made)}", f"data = {groups}.agg(**summaries)"]


@ways.register
def _melt(edit: edits.Melt, table: pd.DataFrame) -> Ways:
    for lines in melting(edit, table, "data"):
        yield [*lines, 'data = data.sort_index(kind="stable", ignore_index=True)']


def melting(edit: edits.Melt, table: pd.DataFrame, name: str) -> Ways:
    kept = [one for one in table if one not in edit.melted(table)]
    options = {"var_name": edit.names, "value_name": edit.values, "ignore_index": False}
    melted = f"{name} = {call(f'{name}.melt', id_vars=kept, **options)}"
    yield [melted]
    yield [melted, f"{column(name, edit.names)} = {column(name, edit.names)}.astype(int)"]


@ways.register
def _join(edit: edits.Join, table: pd.DataFrame) -> Ways:
    """`other` holds a row for each key, under our names."""
    yield [f"data = data.join(other.set_index({literal(edit.on)}), on={literal(edit.on)})"]


@ways.register
def _matched(edit: edits.Matched, table: pd.DataFrame) -> Ways:
    keys = call(".set_index", edit.on) + ".index"
    yield [f"data = data[data{keys}.isin(other{keys})]"]
