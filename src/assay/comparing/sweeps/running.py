"""Running the variants of a sweep, each into a run folder."""

import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Self

from assay.comparing.sweeps.writer import SweepWriter
from assay.config.experiment import Experiment
from assay.config.planning import Job
from assay.config.variants import Study
from assay.engine import parallel, plugins
from assay.engine.cache import Cache
from assay.engine.figures import Painter
from assay.engine.inputs import Inputs
from assay.engine.plan import Plan
from assay.errors import Mistake, Mistakes
from assay.models import traits
from assay.progress import listener, track
from assay.runs import painter
from assay.runs.record import Record
from assay.runs.running import Options, failure_of, is_finished, known_records
from assay.runs.sweep import Sweep
from assay.runs.writer import Failure, RunWriter

if TYPE_CHECKING:
    from assay.data.dataset import Dataset

# Workers must load their libraries, so they start only for this many seconds of work or more.
SECONDS_WORTH_WORKERS = 3
SECONDS_TO_WARM_UP = 1  # which the first variant spends on loading libraries
BYTES_A_SECOND = 1_000_000  # of a data file: the guess at a variant's time, until one has run
MEMORY_FOR_A_BYTE = 20  # of a data file, in a run that encodes the table and fits a model


@dataclass
class Variant:
    """One variant's work. It holds all that it needs, so any process can perform it."""

    number: int
    experiment: Experiment
    plugin_sources: list[plugins.Portable]
    plan: Plan | None = None  # none if it failed its check
    failure: Failure | None = None
    data: "dict[str, Dataset]" = field(default_factory=dict)
    known: dict[str, Record] = field(default_factory=dict)  # steps that need not run again
    records: list[Record] = field(default_factory=list)

    def perform(self, threads: int, checkpointed: bool, paint: Painter | None) -> Self:
        """Fill `records`. With `paint`, it does not wait for the figures."""
        from assay.runs import recording

        assert self.plan
        try:
            plugins.install(self.plugin_sources)
            with parallel.using(threads):
                for record in recording.perform(
                    self.plan,
                    self.data,
                    self.known,
                    paint or painter.here,
                    rehearsed={},
                    resumable=True,
                    checkpointed=checkpointed,
                ):
                    self.records.append(record if paint else record.drawn())
        except Exception as error:
            self.failure = failure_of(error, self.experiment)
        self.data = {}  # it need not travel back
        return self


def run_sweep(study: Study, cache: Cache, options: Options) -> Sweep:
    inputs = Inputs(cache)
    jobs = [Job(experiment, inputs) for _, experiment in study.variants]
    sweeper = _Sweeper(jobs, cache, options)
    sweeper.check()
    with ExitStack() as held:
        writer = SweepWriter(study, Job(study.base, inputs), jobs, options.out, held)
        try:
            sweeper.run(writer)
        except (Exception, KeyboardInterrupt) as error:
            return writer.close(failure_of(error, study.base))
        return writer.close(None, options.jobs)


class _Sweeper:
    def __init__(self, jobs: list[Job], cache: Cache, options: Options) -> None:
        self.jobs = jobs
        self.cache = cache
        self.options = options
        self.paint = painter.start(options.jobs, jobs[0].experiment.steps())
        self.waiting: list[Variant] = []
        self.shared: dict[str, Record] = {}  # steps that variants still to come have in common
        self.uses: Counter[str] = Counter()  # of each step, by those variants

    def check(self) -> None:
        """Plan every variant. If none can run, no folder is made."""
        for number, job in enumerate(track(self.jobs, "checking", len(self.jobs))):
            self.waiting.append(variant := Variant(number, job.experiment, plugins.portable()))
            try:
                with parallel.using(self.options.jobs):
                    variant.plan = job.plan(self.cache)
                self.uses.update(call.key for call in variant.plan.calls)
            except Exception as error:
                variant.failure = failure_of(error, job.experiment)
        mistakes = [one.failure for one in self.waiting if one.failure and one.failure.is_mistake]
        if len(mistakes) == len(self.jobs):
            raise Mistakes(Mistake(failure.message) for failure in mistakes)

    def run(self, writer: SweepWriter) -> None:
        finished = writer.finished()
        folders = writer.variant_folders
        self.waiting = [one for one in self.waiting if folders[one.number] not in finished]
        with ExitStack() as unsaved:
            for variant in track(self.performed(), "variants", len(self.waiting)):
                self.share(variant.records)
                unsaved.close()  # the one before, whose figures were drawn meanwhile
                unsaved.callback(self.save, folders[variant.number], variant)
                if sum(record.seconds for record in variant.records) > SECONDS_WORTH_WORKERS:
                    unsaved.close()  # too much work to lose if the process is killed

    def performed(self) -> Iterator[Variant]:
        """Each variant as it finishes: here, until the rest are worth the start of workers."""
        options = self.options
        cores = parallel.cores(self.options.jobs)
        sizes = (path.stat().st_size for job in self.jobs for path in job.paths())
        largest_file = max(sizes, default=0)
        seconds = largest_file / BYTES_A_SECOND
        # A network takes every core, or a GPU's memory, so others could only get in its way.
        steps = [job.experiment.tree.get("steps") for job in self.jobs]
        can_share = cores > 1 and not traits.names_one_that_runs_alone(steps)
        for_workers: list[Variant] = []
        while self.waiting:
            variant = self.waiting.pop(0)
            is_slow = self.waiting and seconds * (len(self.waiting) + 1) > SECONDS_WORTH_WORKERS
            known = self.known(variant)
            if not variant.plan or is_finished(variant.plan, known):
                yield replace(variant, known=known, records=list(known.values()))
            elif for_workers or options.scheduler or (can_share and is_slow):
                for_workers.append(variant)
            else:
                done = self.supplied(variant).perform(cores, self.cache.enabled, self.paint)
                seconds = sum(one.seconds for one in done.records if one.key not in known)
                seconds -= 0 if variant.number else SECONDS_TO_WARM_UP
                yield done
        if for_workers:
            self.shared.clear()  # figures that are still being drawn cannot go to a worker
            limits = len(for_workers), MEMORY_FOR_A_BYTE * largest_file
            with parallel.workers(options.jobs, options.scheduler, *limits) as workers:
                arguments = max(1, cores // workers), self.cache.enabled, None
                # Each is supplied only as a worker comes free, so it gets what others have done.
                tasks = (partial(self.supplied(one).perform, *arguments) for one in for_workers)
                yield from parallel.on_workers(tasks)

    def supplied(self, variant: Variant) -> Variant:
        """A copy with its data, and with the steps that are already done."""
        data = self.jobs[variant.number].data()
        return replace(variant, data=data, known=self.known(variant), records=[])

    def known(self, variant: Variant) -> dict[str, Record]:
        if not variant.plan:
            return {}
        return known_records(variant.plan, lambda key: self.shared.get(key) or self.cache.get(key))

    def share(self, records: list[Record]) -> None:
        for record in records:
            self.uses[record.key] -= 1
            self.shared[record.key] = record
            if self.uses[record.key] <= 0:
                del self.shared[record.key]

    def save(self, folder: Path, variant: Variant) -> None:
        shutil.rmtree(folder, ignore_errors=True)  # what a kill left half written
        folder.mkdir()
        writer = RunWriter(folder, self.jobs[variant.number], variant.plan)
        try:
            for record in map(Record.drawn, variant.records):
                writer.add(record, cached=record.key in variant.known)
                if record.key not in variant.known and not record.section["failures"]:
                    self.cache.put(record.key, record)
        except Exception as error:  # of a figure
            variant.failure = failure_of(error, variant.experiment)
        listener().say(f"  {folder.name}: {writer.close(variant.failure).status}")
