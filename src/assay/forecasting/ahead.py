"""The periods that `--ahead` adds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.data import dates
from assay.data.limits import refuse_too_many
from assay.engine.edits import Edit, Lag, needed
from assay.errors import Mistake
from assay.models.saving.expected import Expected
from assay.prediction.repeating import repeated
from assay.text import quoted

MOST_PERIODS = 10_000


@dataclass(frozen=True)
class Added:
    """The periods that follow the rows of each series."""

    last: Array  # for each, the position of the last given row of its series
    carried: list[str]  # the columns that it shares with that row
    times: dict[str, pd.Series]  # of the given rows and then of these


def periods_ahead(
    table: pd.DataFrame, edits: Sequence[Edit], expected: Expected, ahead: int
) -> Added:
    timeline = expected.timeline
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
