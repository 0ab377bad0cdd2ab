"""Rows with no target, predicted in the order of time, each from the forecasts before it."""

from collections import defaultdict
from collections.abc import Sequence
from enum import IntFlag

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.data import dates
from assay.data.dataset import as_categories, kind_of
from assay.data.limits import refuse_too_many
from assay.engine.edits import Edit, RowSelection, needed
from assay.engine.step_call import StepCall
from assay.errors import Mistake
from assay.forecasting.lag import Lag
from assay.forecasting.periods import Times
from assay.models.model import Model
from assay.models.saving import edit_store
from assay.models.saving.expected import Expected
from assay.prediction import checks
from assay.prediction.output import Added
from assay.prediction.repeating import repeated
from assay.text import count, quoted

MOST_PERIODS = 10_000


def periods_ahead(
    table: pd.DataFrame, edits: Sequence[Edit], expected: Expected, ahead: int
) -> Added:
    timeline = _timeline(expected)
    if timeline is None:
        raise Mistake(
            "--ahead needs a model of one row a period, with `lag`, or with a `split` by the time "
            "that it learns from. If the run is from an earlier release, run it again."
        )
    if timeline.time and timeline.period is None:
        raise Mistake(
            f"The model's lags count rows, so the next {timeline.time} is not known. Add the "
            f"future rows to the file, with their {timeline.time} and no {expected.target}."
        )
    if not 0 < ahead <= MOST_PERIODS:
        raise Mistake(f"--ahead takes 1 to {MOST_PERIODS:,} periods.")
    earlier = before_lags(edits)
    timed, _ = repeated(table, earlier, [])
    if absent := [name for name in timeline.keys if name not in timed]:
        raise Mistake(f"--ahead needs {quoted(absent)}, which these rows do not give.")
    times = timeline.times(timed)
    ends = pd.Series(times.moments).dropna().groupby(pd.Series(times.series)).idxmax().to_numpy()
    refuse_too_many(len(table) + len(ends) * ahead, table.shape[1])
    extended = {}
    if timeline.time and (period := timeline.period):
        clocks = {timeline.time: times.written, dates.in_utc(timeline.time): times.instants}
        for name, clock in clocks.items():
            if name in timed:
                later = [period.after(clock.iloc[ends], step + 1) for step in range(ahead)]
                extended[name] = pd.concat([clock, *later], ignore_index=True)
    constant = [name for name, was in expected.inputs.items() if was.constant]
    carried = needed(earlier, timeline.group)[1] | needed(edits, constant)[1]
    carried -= {expected.target, *needed(earlier, extended)[1]}
    return Added(np.tile(ends, ahead), [name for name in table if name in carried], extended)


def before_lags(edits: Sequence[Edit]) -> Sequence[Edit]:
    return edits[: next((at for at, one in enumerate(edits) if isinstance(one, Lag)), len(edits))]


def _timeline(expected: Expected) -> Lag | None:
    return expected.timeline and edit_store.from_plain(expected.timeline)


def features_of_series(model, expected, table, edits, ahead, cautions):
    added = periods_ahead(table, edits, expected, ahead) if ahead else None
    return Forecast(table, edits, expected, added).features(model, cautions), added


class Wait(IntFlag):
    """Why a cell has no value yet. It passes to every cell that is made from it."""

    FORECAST = 1  # a target that has not been predicted
    HISTORY = 2  # a lag from before the first row of its series
    INPUT = 4  # a gap in a future row


Waits = defaultdict[str, Array]


class Forecast:
    """The table is edited again after each round of forecasts, until no more rows are ready."""

    def __init__(
        self, table: pd.DataFrame, edits: Sequence[Edit], expected: Expected, added: Added | None
    ) -> None:
        self.edits, self.expected, self.given = edits, expected, len(table)
        # Columns to put in place, by how many edits are made first.
        self._pins: defaultdict[int, dict[str, pd.Series]] = defaultdict(dict)
        self._lookbacks: dict[int, dict[int, tuple[Array, Array]]] = {}
        self._times: Times | None = None  # as the first lag met them; a later step may change them
        if added:
            table = pd.concat([table, table[added.carried].iloc[added.last]], ignore_index=True)
            for name, times in added.times.items():
                self._pins[_after_last_write(before_lags(edits), name)][name] = times
        self.table = table
        self.is_added = np.arange(len(table)) >= self.given

    def features(self, model: Model, cautions: list[str]) -> pd.DataFrame:
        """Of the rows that can be predicted."""
        target = self.expected.target
        table, waits = self._edited(self._no_waits(), {}, cautions)
        features = checks.features_of(table, self.expected)
        empty = table[target].isna().to_numpy() if target in table else self.is_added
        timeline = next(
            (one for one in self.edits if isinstance(one, Lag)), _timeline(self.expected)
        )
        assert timeline is not None
        times = self._times or timeline.times(table)
        same_start = timeline.start is None or np.nanmin(times.moments) <= timeline.start
        history = ~empty & self._only_history(features, waits, same_start)
        if history.any():
            cautions.append(
                f"No prediction for {count(int(history.sum()), 'row')} whose lags lie before the "
                "start of the file; they serve as history."
            )
        known = features[~empty & ~history]
        if not empty.any():
            return known
        last_known = pd.Series(np.where(empty, -np.inf, times.moments)).groupby(times.series)
        future = times.moments > last_known.transform("max").to_numpy()
        forecast = self._in_rounds(model, table, empty, self._unknown_inputs(future), cautions)
        return checks.features_of(pd.concat([known, forecast]).sort_index(), self.expected)

    def _only_history(self, features: pd.DataFrame, waits: Waits, same_start: bool) -> Array:
        """Rows whose lags the file does not reach; unless the model learned from them so."""
        history = np.zeros(len(features), bool)
        for name, was in self.expected.inputs.items():
            as_learned = same_start & (features[name].notna().to_numpy() | (was.gaps > 0))
            history |= (waits[name] & Wait.HISTORY).astype(bool) & ~as_learned
        return history

    def _unknown_inputs(self, future: Array) -> Waits:
        waits = self._no_waits()
        for name in needed(self.edits, self.expected.inputs)[1] & set(self.table):
            gaps, was = self.table[name].isna().to_numpy(), self.expected.inputs.get(name)
            is_usual = was and was.gaps > 0 and not gaps[future].all()
            waits[name] = np.uint8(Wait.INPUT) * (gaps & (self.is_added if is_usual else future))
        return waits

    def _in_rounds(
        self, model: Model, table: pd.DataFrame, empty: Array, unknown: Waits, cautions: list[str]
    ) -> pd.DataFrame:
        target, pending, done = str(self.expected.target), empty.copy(), np.zeros(len(empty), bool)
        y = table[target].copy() if target in table else pd.Series(np.nan, table.index)
        is_number = kind_of(y) == "number" and target in table
        y = y.astype(float if is_number else object)
        self._lookbacks.clear()  # a filter on the target no longer leaves out the empty rows
        while True:
            pins = self._pins[_after_last_write(self.edits, target)]
            pins[target] = y if is_number else as_categories(y)
            waiting = {target: np.uint8(Wait.FORECAST) * (empty & ~done)}
            table, waits = self._edited(unknown.copy(), waiting, [])
            features = checks.features_of(table, self.expected)
            causes = np.bitwise_or.reduce([waits[name] for name in features])
            if not (ready := pending & (causes == 0)).any():
                break
            said, _ = checks.predicted(model, features[ready])
            values = said["prediction"]
            y[said.index] = values.astype(float) if is_number else values.astype(object)
            pending[ready], done[said.index] = False, True
        if pending.any():
            self._tell_why_not(pending, causes, waits, unknown, cautions)
        return features[empty & ~pending]

    def _tell_why_not(
        self, left: Array, causes: Array, waits: Waits, unknown: Waits, cautions: list[str]
    ) -> None:
        rows = count(int(left.sum()), "row")
        blocked = [name for name in self.expected.inputs if (waits[name][left] & Wait.INPUT).any()]
        if blocked:
            raw = needed(self.edits, blocked)[1]
            pinned = {name for pins in self._pins.values() for name in pins}
            names = sorted(name for name in raw - pinned if unknown[name].any()) or blocked
            told = (
                f"No forecast for {rows}: the model needs {quoted(names)}, which cannot be known "
                "ahead. Give the values in the file's future rows, or run the experiment without."
            )
        elif (causes[left] & Wait.HISTORY).any():
            reach = max(max(one.lags) for one in self.edits if isinstance(one, Lag))
            told = (
                f"No forecast for {rows}: the lags reach back {count(reach, 'period')}, and the "
                "file has too few earlier rows of that series."
            )
        else:
            told = f"No forecast for {rows}, since an earlier one could not be made."
        stopped = left[self.is_added]
        if stopped.any() and (blocked or stopped.all()):
            raise Mistake(told)
        cautions.append(told)

    def _no_waits(self) -> Waits:
        return defaultdict(lambda: np.zeros(len(self.table), np.uint8))

    def _edited(
        self, waits: Waits, pinned: dict[str, Array], cautions: list[str]
    ) -> tuple[pd.DataFrame, Waits]:
        """The table after every edit, and what each of its cells waits for."""
        table, counted = self.table, np.ones(len(self.table), bool)
        for at, edit in enumerate([*self.edits, None]):
            for name, values in self._pins[at].items():
                table = table.assign(**{name: values})
                waits[name] = pinned.get(name, np.zeros(len(table), np.uint8))
            if edit is None:
                break
            cautions += edit.cautions(table[: self.given])
            read = np.bitwise_or.reduce([waits[""], *(waits[name] for name in edit.reads)])
            if isinstance(edit, RowSelection):
                counted[counted] = edit.holds(table[counted]) | (pinned != {}) & (read[counted] > 0)
            elif isinstance(edit, Lag):
                table = self._lagged(table, at, edit, counted, waits)
            else:
                table = edit.apply(table)
                for name in edit.writes:
                    unsure = isinstance(edit, StepCall)  # it may not use all that it is given
                    waits[name] = read * table[name].isna().to_numpy() if unsure else read
        return table, waits

    def _lagged(
        self, table: pd.DataFrame, at: int, lag: Lag, counted: Array, waits: Waits
    ) -> pd.DataFrame:
        if at not in self._lookbacks:
            self._times = self._times or lag.times(table)
            lookback = lag.lookback(table, counted)
            self._lookbacks[at] = {
                n: (lookback.earlier(n), lookback.too_early(n)) for n in lag.lags
            }
        for new, (name, back) in lag.made.items():
            earlier, too_early = self._lookbacks[at][back]
            taken = np.append(waits[name], np.uint8(0))[earlier]
            waits[new] = np.where(too_early, np.uint8(Wait.HISTORY), taken)
        return lag.taking(table, {back: rows for back, (rows, _) in self._lookbacks[at].items()})


def _after_last_write(edits: Sequence[Edit], name: str) -> int:
    return max((at + 1 for at, edit in enumerate(edits) if name in edit.writes), default=0)
