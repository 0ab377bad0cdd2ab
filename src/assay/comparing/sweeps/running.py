"""Running the variants of a sweep side by side, each into a run folder."""

import shutil
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from operator import call

from assay import _compat
from assay.comparing.sweeps.sweep_worker import Outcome, Work, warm_up
from assay.comparing.sweeps.sweep_writer import SweepWriter
from assay.config.planning import Job
from assay.config.variants import Study
from assay.engine import painter, parallel, plugins
from assay.engine.cache import Cache
from assay.engine.figures import Painter
from assay.engine.inputs import Inputs
from assay.engine.plan import Plan
from assay.engine.record import Record
from assay.engine.result import Plot
from assay.errors import Mistake, Mistakes
from assay.models import traits
from assay.progress import listener, track
from assay.runs.running import Options, failure_of, is_finished, known_records
from assay.runs.sweep import Sweep
from assay.runs.writer import Failure, RunWriter

# Workers take about a second to load their libraries, so a small sweep starts in this process.
MOST_BYTES_HERE = 500_000  # of a file of data
MOST_SECONDS_HERE = 3  # for the variants that are left, going by the last one
MEMORY_FOR_A_BYTE = 20  # of its file, in a run that encodes the table and fits a model


def run_sweep(study: Study, cache: Cache, options: Options) -> Sweep:
    inputs = Inputs(cache)
    jobs = [Job(experiment, inputs) for _, experiment in study.variants]
    files = {path for job in jobs for path in job.paths() if path.is_file()}
    memory = MEMORY_FOR_A_BYTE * max((file.stat().st_size for file in files), default=0)
    with (
        parallel.workers(options.jobs, options.scheduler, len(jobs), memory) as workers,
        ExitStack() as stack,
    ):
        sweeper = _Sweeper(jobs, cache, workers, options)
        sweeper.check()
        writer = SweepWriter(study, Job(study.base, inputs), jobs, options.out, stack)
        try:
            sweeper.run(writer)
        except (Exception, KeyboardInterrupt) as error:
            return writer.close(failure_of(error, study.base))
        return writer.close(None, sweeper.draw)


class _Sweeper:
    def __init__(
        self, jobs: list[Job], cache: Cache, workers: parallel.Workers, options: Options
    ) -> None:
        self.jobs, self.cache, self.workers = jobs, cache, workers
        self.cores, self.is_local = parallel.cores(options.jobs), not options.scheduler
        # A network takes every core, or a GPU's memory, so others could only get in its way.
        steps = [job.experiment.tree.get("steps") for job in jobs]
        self.one_at_a_time = self.is_local and traits.names_one_that_runs_alone(steps)
        self.plans: dict[int, Plan] = {}
        self.refused: dict[int, Failure] = {}
        self.shared: dict[str, Record] = {}  # steps that variants still to come have in common
        self.uses: Counter[str] = Counter()
        self.paint: Painter | None = None  # while the variants run in this process

    def work(self, number: int) -> Work:
        job = self.jobs[number]
        return Work(number, job.experiment, job.data(), plugins.portable())

    def is_small(self) -> bool:
        paths = {path for job in self.jobs for path in job.paths()}
        return all(path.is_file() and path.stat().st_size <= MOST_BYTES_HERE for path in paths)

    def draw(self, plots: Sequence[Plot]) -> list[bytes]:
        if self.paint:
            return [drawing.result() for drawing in list(map(self.paint, plots))]
        return self.workers.map(Plot.rendered, plots)

    def check(self) -> None:
        """Plan every variant. If none can run, no folder is made."""
        known = {number: job.known_plan(self.cache) for number, job in enumerate(self.jobs)}
        self.plans = {number: plan for number, plan in known.items() if plan}
        unchecked = [number for number in known if number not in self.plans]
        if self.one_at_a_time or (unchecked and self.is_local and self.is_small()):
            self.paint = painter.start(self.cores)
            _compat.skip_scipys_docstrings()
        elif unchecked:
            self.workers.start(warm_up)
        tasks = (partial(self.work(number).check, self.jobs[number].keys) for number in unchecked)
        outcomes = map(call, tasks) if self.paint else self.workers.run(tasks)
        for number, outcome in track(outcomes, "checking", len(unchecked)):
            if isinstance(outcome, Plan):
                self.plans[number] = outcome
                self.cache.put(self.jobs[number].key, outcome)
            else:
                self.refused[number] = outcome
        failures = [self.refused[number] for number in sorted(self.refused)]
        if not self.plans and all(failure.is_mistake for failure in failures):
            raise Mistakes(Mistake(failure.message) for failure in failures)
        for message in dict.fromkeys(failure.message for failure in failures):
            listener().say(message)

    def run(self, writer: SweepWriter) -> None:
        to_do = [number for number in range(len(self.jobs)) if not writer.has(number)]
        self.uses.update(one.key for n in to_do if n in self.plans for one in self.plans[n].calls)
        with ExitStack() as unsaved:
            for outcome in track(self.outcomes(to_do), "variants", len(to_do)):
                self.share(outcome.records)
                unsaved.close()  # the one before, whose figures were drawn meanwhile
                unsaved.callback(self.save, writer, outcome)
                if not self.paint:
                    unsaved.close()

    def outcomes(self, numbers: list[int]) -> Iterator[Outcome]:
        unknown: deque[int] = deque()
        for number in numbers:
            if number in self.refused:
                yield Outcome(number, [], set(), self.refused[number])
            elif is_finished(self.plans[number], known := self.known(number)):
                yield Outcome(number, list(known.values()), set(known))
            else:
                unknown.append(number)
        while unknown and self.paint:
            yield (outcome := self.task(unknown.popleft(), self.cores)())
            seconds = sum(one.seconds for one in outcome.records if one.key not in outcome.known)
            can_share = self.cores > 1 and len(unknown) > 1 and not self.one_at_a_time
            if can_share and seconds * len(unknown) > MOST_SECONDS_HERE:
                self.paint = None
                self.shared.clear()  # figures that are still being drawn cannot go to a worker
        # Each is made only as a worker comes free, so that it gets what others have finished.
        threads = max(1, self.cores // max(min(len(unknown), self.workers.count), 1))
        yield from self.workers.run(self.task(number, threads) for number in unknown)

    def task(self, number: int, threads: int) -> Callable[[], Outcome]:
        arguments = self.plans[number], self.known(number), threads, self.cache.enabled, self.paint
        return partial(self.work(number).perform, *arguments)

    def known(self, number: int) -> dict[str, Record]:
        plan, shared = self.plans[number], dict(self.shared)
        return known_records(plan, lambda key: shared.get(key) or self.cache.get(key))

    def share(self, records: list[Record]) -> None:
        for record in records:
            self.uses[record.key] -= 1
            self.shared[record.key] = record
            if self.uses[record.key] <= 0:
                del self.shared[record.key]

    def save(self, sweep: SweepWriter, outcome: Outcome) -> None:
        number, failure, folder = outcome.number, outcome.failure, sweep.folder_of(outcome.number)
        if folder.exists():  # what a kill left half written
            shutil.rmtree(folder)
        folder.mkdir()
        writer = RunWriter(folder, self.jobs[number], self.plans.get(number))
        for record in outcome.records:
            try:
                record = record.drawn()
            except Exception as error:
                failure = failure_of(error, self.jobs[number].experiment)
                break
            writer.add(record, cached=record.key in outcome.known)
            if record.key not in outcome.known and not record.section["failures"]:
                self.cache.put(record.key, record)
        listener().say(f"  {folder.name}: {writer.close(failure).status}")
        sweep.show_progress()
