"""Running one checked experiment into its folder."""

import traceback
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from assay import _compat, locations
from assay.config.experiment import Experiment
from assay.config.planning import Job
from assay.engine.cache import Cache
from assay.engine.plan import Plan
from assay.errors import Mistake
from assay.progress import listener
from assay.runs import files
from assay.runs.record import Record
from assay.runs.run import Run
from assay.runs.writer import Failure, RunWriter


@dataclass(frozen=True)
class Options:
    """How to run. None of these changes a result."""

    out: Path = locations.OUTPUTS
    cache: bool = True
    jobs: int | None = None
    scheduler: str | None = None


def run_one(job: Job, cache: Cache, options: Options) -> Run:
    """Run the experiment into a new folder. Steps that are in the cache are not run again."""
    plan = job.known_plan(cache)
    known = known_records(plan, cache.get) if plan else {}
    if plan and is_finished(plan, known):  # then no library needs loading
        writer = RunWriter(
            files.new_folder(options.out / job.experiment.name), job, plan, lock=False
        )
        return _write(writer, job, plan, known.values(), known, cache)

    from assay.engine import parallel
    from assay.runs import painter

    _compat.skip_scipys_docstrings()
    paint = painter.start(options.jobs, job.experiment.steps())
    from assay.runs import recording

    rehearsed: dict[str, Any] = {}
    if plan is None:
        with parallel.using(options.jobs):
            plan = job.plan(cache, rehearsed)
        known = known_records(plan, cache.get)
    with parallel.using(options.jobs, options.scheduler):
        records = recording.perform(
            plan,
            job.data(),
            known,
            paint,
            rehearsed,
            resumable=cache.enabled,
            checkpointed=cache.enabled,
        )
        writer = RunWriter(files.new_folder(options.out / job.experiment.name), job, plan)
        return _write(writer, job, plan, records, known, cache)


def known_records(plan: Plan, look_up: Callable[[str], Record | None]) -> dict[str, Record]:
    """The plan's records that are known already, by their keys."""
    return {call.key: record for call in plan.calls if (record := look_up(call.key))}


def is_finished(plan: Plan, known: Mapping[str, Record]) -> bool:
    """Whether every step is known, with its figures as they are now asked for."""
    return all(
        call.key in known and known[call.key].figures.style == call.style for call in plan.calls
    )


def _write(
    writer: RunWriter,
    job: Job,
    plan: Plan,
    records: Iterable[Record],
    known: Mapping[str, Record],
    cache: Cache,
) -> Run:
    """Write each record into the folder and the cache as it arrives, and then the report."""

    def save(record: Record) -> None:
        is_kept = record is known.get(record.key)  # and not drawn again
        record = record.drawn()
        if not is_kept and not record.section["failures"]:
            cache.put(record.key, record)
        writer.add(record, cached=record.key in known)

    failure = None
    saves = []
    # A step's plots are still being drawn while the next step runs; this thread waits for them.
    with ThreadPoolExecutor(1) as saver:
        try:
            for record in _announced(iter(records), plan, known):
                saves.append(saver.submit(save, record))
            for saved in saves:
                saved.result()
        except (Exception, KeyboardInterrupt) as error:
            failure = failure_of(error, job.experiment)
    return writer.close(failure)


def _announced(
    records: Iterator[Record], plan: Plan, known: Mapping[str, Record]
) -> Iterator[Record]:
    """The same records, with progress shown as each step starts and ends."""
    heard_by = listener()
    label = "steps"
    try:
        for done, call in enumerate(plan.calls):
            heard_by.advance(label, done, len(plan.calls), call.name)
            record = next(records)
            took = "from the cache" if call.key in known else f"{record.seconds:.1f} s"
            heard_by.say(f"  {call.name}: {took}")
            yield record
    finally:
        heard_by.advance(label, len(plan.calls), len(plan.calls))


def failure_of(error: BaseException, experiment: Experiment) -> Failure:
    if isinstance(error, KeyboardInterrupt):
        return Failure("It was stopped before it finished.", status="interrupted")
    if isinstance(error, Mistake):
        return Failure(str(experiment.placed(error)), is_mistake=True)
    told = "".join(traceback.format_exception(error))
    return Failure(f"{type(error).__name__}: {error}", traceback=told)
