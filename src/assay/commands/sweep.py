"""Running the variants of a sweep side by side, each into a run folder."""

import shutil
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from functools import partial
from typing import Any

from assay.commands.running import Options, failure_of, is_finished, known_records
from assay.commands.sweep_worker import Work, warm_up
from assay.config.planning import Job
from assay.config.variants import Study
from assay.engine import parallel, plugins
from assay.engine.cache import Cache
from assay.engine.inputs import Inputs
from assay.engine.plan import Plan
from assay.engine.record import Record
from assay.errors import Mistake, Mistakes
from assay.progress import listener, track
from assay.results.sweep import Sweep
from assay.results.sweep_writer import SweepWriter
from assay.results.writer import Failure, RunWriter


def run_sweep(study: Study, cache: Cache, options: Options) -> Sweep:
    inputs = Inputs(cache)
    jobs = [Job(experiment, inputs) for _, experiment in study.variants]
    with (
        parallel.workers(options.jobs, options.scheduler, len(jobs)) as workers,
        ExitStack() as stack,
    ):
        sweeper = _Sweeper(jobs, cache, workers)
        sweeper.check()
        writer = SweepWriter(study, Job(study.base, inputs), jobs, options.out, stack)
        failure = None
        try:
            sweeper.run(writer, max(1, parallel.cores(options.jobs) // len(jobs)))
        except (Exception, KeyboardInterrupt) as error:
            failure = failure_of(error, study.base)
        return writer.close(failure, map if failure else workers.map)


class _Sweeper:
    def __init__(self, jobs: list[Job], cache: Cache, workers: parallel.Workers) -> None:
        self.jobs, self.cache, self.workers = jobs, cache, workers
        self.plans: dict[int, Plan] = {}
        self.refused: dict[int, Failure] = {}
        self.shared: dict[str, Record] = {}  # steps that variants still to come have in common
        self.uses: Counter[str] = Counter()

    def work(self, number: int) -> Work:
        job = self.jobs[number]
        return Work(number, job.experiment, job.data(), plugins.portable())

    def check(self) -> None:
        """Plan every variant. If none can run, no folder is made."""
        known = {number: job.known_plan(self.cache) for number, job in enumerate(self.jobs)}
        self.plans = {number: plan for number, plan in known.items() if plan}
        unchecked = [number for number in known if number not in self.plans]
        if unchecked:
            self.workers.start(warm_up)
        tasks = (partial(self.work(number).check, self.jobs[number].keys) for number in unchecked)
        for number, outcome in track(self.workers.run(tasks), "checking", len(unchecked)):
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

    def run(self, writer: SweepWriter, threads: int) -> None:
        to_do = [number for number in range(len(self.jobs)) if not writer.has(number)]
        self.uses.update(call.key for n in to_do if n in self.plans for call in self.plans[n].calls)
        found: dict[int, set[str]] = {}

        def tasks(numbers: list[int]) -> Iterator[Callable[[], Any]]:
            # Made only as a worker comes free, so that it gets what others have finished by then.
            for number in numbers:
                known = self.known(number)
                found[number] = set(known)
                plan = self.plans[number]
                yield partial(self.work(number).perform, plan, known, threads, self.cache.enabled)

        def outcomes() -> Iterator[tuple[int, list[Record], Failure | None]]:
            unknown = []
            for number in to_do:
                if number in self.refused:
                    yield number, [], self.refused[number]
                elif is_finished(self.plans[number], known := self.known(number)):
                    found[number] = set(known)
                    yield number, list(known.values()), None
                else:
                    unknown.append(number)
            yield from self.workers.run(tasks(unknown))

        for number, records, failure in track(outcomes(), "variants", len(to_do)):
            self.save(writer, number, records, failure, found.pop(number, set()))

    def known(self, number: int) -> dict[str, Record]:
        plan, shared = self.plans[number], dict(self.shared)
        return known_records(plan, lambda key: shared.get(key) or self.cache.get(key))

    def save(
        self,
        sweep: SweepWriter,
        number: int,
        records: list[Record],
        failure: Failure | None,
        found: set[str],
    ) -> None:
        folder = sweep.folder_of(number)
        if folder.exists():  # what a kill left half written
            shutil.rmtree(folder)
        folder.mkdir()
        writer = RunWriter(folder, self.jobs[number], self.plans.get(number))
        for record in records:
            writer.add(record, cached=record.key in found)
            if record.key not in found and not record.section["failures"]:
                self.cache.put(record.key, record)
            self.uses[record.key] -= 1
            self.shared[record.key] = record
            if self.uses[record.key] <= 0:
                del self.shared[record.key]
        listener().say(f"  {folder.name}: {writer.close(failure).status}")
        sweep.show_progress()
