"""What a worker does for a sweep. It gets all it needs as arguments, and touches no file."""

import gc
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from assay.config import planning
from assay.config.experiment import Experiment
from assay.engine import painter, parallel, plugins
from assay.engine.figures import Painter
from assay.engine.plan import Plan
from assay.engine.record import Record
from assay.plots import theme
from assay.runs.running import failure_of
from assay.runs.writer import Failure

if TYPE_CHECKING:
    from assay.data.dataset import Dataset


def warm_up() -> None:
    import_module("assay.runs.recording")
    theme.warm_up()
    gc.freeze()  # the pool collects between tasks, and need not look through these each time


class Outcome(NamedTuple):
    number: int
    records: list[Record]
    known: set[str]  # the keys of the steps that were not run again
    failure: Failure | None = None


@dataclass(frozen=True)
class Work:
    number: int
    experiment: Experiment
    data: "dict[str, Dataset]"
    plugins: list[plugins.Portable]

    def check(self, keys: dict[str, str]) -> tuple[int, Plan | Failure]:
        try:
            plugins.install(self.plugins)
            return self.number, planning.checked(self.experiment, self.data, keys)
        except Exception as error:
            return self.number, failure_of(error, self.experiment)

    def perform(
        self,
        plan: Plan,
        known: Mapping[str, Record],
        threads: int,
        checkpointed: bool,
        paint: Painter | None,
    ) -> Outcome:
        """With `paint`, it does not wait for the figures."""
        from assay.runs import recording

        outcome = Outcome(self.number, [], set(known))
        try:
            plugins.install(self.plugins)
            with parallel.using(threads):
                for record in recording.perform(
                    plan,
                    self.data,
                    known,
                    paint or painter.here,
                    resumable=True,
                    checkpointed=checkpointed,
                ):
                    outcome.records.append(record if paint else record.drawn())
        except Exception as error:
            return outcome._replace(failure=failure_of(error, self.experiment))
        return outcome
