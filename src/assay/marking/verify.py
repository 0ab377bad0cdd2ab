"""`verify`: run each hand-in's experiment again, and check all that a marker reads against it."""

import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from assay import index, spreadsheets, text
from assay.config.planning import Job
from assay.containers import unique
from assay.engine import environment, registry
from assay.engine.cache import Cache
from assay.engine.inputs import Inputs
from assay.errors import Mistake
from assay.marking.audit import Outcome, made_elsewhere, verdict
from assay.marking.data_files import DataFinder, OtherData
from assay.marking.differences import holds
from assay.marking.hand_ins import KEPT_IN, HandIn, Search
from assay.runs import files, history, sweep
from assay.runs.outputs import check_output
from assay.runs.run import Run
from assay.runs.run_inputs import experiment_of
from assay.runs.running import Options, run_one
from assay.runs.scoring import main_metric
from assay.runs.sweep import Sweep

HEADER = ("hand-in", "outcome", "result", "why", "report made anew", "data", "cautions")
PASSED = (Outcome.HOLDS, Outcome.NUMBERS_HOLD)


class Line(NamedTuple):
    """A row of the saved table."""

    hand_in: str
    outcome: Outcome
    result: str = ""  # the main score, as running it gives it
    why: str = ""
    made_anew: str = ""  # the report to read in place of the one that was handed in
    data: str = ""
    cautions: str = ""


def verify(
    references: Sequence[str], data: Path | None, options: Options, output: Path | None
) -> Iterator[Line]:
    """A line for each hand-in. They are also saved in `output`, if that is given."""
    tops = [Path(r) if Path(r).exists() else history.find(r, options.out) for r in references]
    official = [data] if data else []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        scratch = Path(folder)
        verifier = _Verifier(DataFinder(data, scratch), scratch, options)
        found = [
            hand_in
            for top in tops
            for hand_in in Search(scratch, official).below(HandIn(str(top), top, (top,)))
        ]
        if output:
            _check_table(output, tops + official, found)
        rows: list[Sequence[str]] = [HEADER]
        for line in map(verifier.line, found):
            rows.append(line)
            if output:  # each time, so that an interruption loses nothing
                files.write(output, spreadsheets.rows_to_csv(rows))
            yield line


def _check_table(output: Path, inputs: list[Path], found: list[HandIn]) -> None:
    if output.suffix.lower() != ".csv":
        raise Mistake(f"The table is saved as CSV. Call the file {output.stem}.csv.")
    if output.is_file() and spreadsheets.rows_to_csv([HEADER]) in output.read_bytes()[:80]:
        inputs, found = [], []  # it is an earlier table of ours, which may lie among the hand-ins
    runs: list[Run] = []
    for hand_in in found:
        with suppress(Mistake):  # its own line will say what is wrong with it
            done = sweep.load(hand_in.path)
            runs += done.runs if isinstance(done, Sweep) else [done]
    check_output(output, inputs, runs)


def _data_used(run: Run) -> str:
    """The data's name, and the number of rows that the steps left of it."""
    about = run.record["data"]
    rows = about["rows"]
    for section in run.sections:
        if registry.get(section["step"]).role == "rows":
            reported = section["facts"] | run.metrics.get(section["name"], {})
            rows = reported.get("rows", rows)
    used = f"{about['title']}, {text.count(rows, 'row')}"
    return used if rows == about["rows"] else f"{used} (from {about['rows']:,} in the data)"


class _Verifier:
    def __init__(self, finder: DataFinder, scratch: Path, options: Options) -> None:
        self._finder = finder
        self._kept = options.out / KEPT_IN
        self._options = Options(scratch / "runs", jobs=options.jobs)
        # A class repeats the same steps. This cache starts empty, so it holds only our own work.
        self._cache = Cache()
        self._cache.folder = scratch / "cache"

    def line(self, hand_in: HandIn) -> Line:
        try:
            if hand_in.obstacle:
                raise Mistake(hand_in.obstacle)
            done = sweep.load(hand_in.path)
            if done.status != "done":
                raise Mistake(f"It did not finish: its status is {done.status}.")
            return (
                self._sweep(done, hand_in) if isinstance(done, Sweep) else self._run(done, hand_in)
            )
        except OtherData as other:
            return Line(hand_in.name, Outcome.OTHER_DATA, why=other.message)
        except Mistake as mistake:
            why = str(mistake).replace(str(hand_in.path), hand_in.name)
        except Exception as error:  # one damaged hand-in must not stop the marking
            why = f"It is not as assay wrote it ({type(error).__name__}: {error})."
        return Line(hand_in.name, Outcome.UNCHECKED, why=" ".join(why.split()))

    def _run(self, run: Run, hand_in: HandIn) -> Line:
        """Only config.yaml is run, and an experiment can load no code."""
        if not run.file("config.yaml").is_file():
            raise Mistake("It has no config.yaml. Ask for the whole run folder.")
        experiment = experiment_of(run)
        self._finder.connect(experiment, run, hand_in.came_in)
        self._cache.trim()
        fresh = run_one(Job(experiment, Inputs(self._cache)), self._cache, self._options)
        if fresh.status == "interrupted":
            raise KeyboardInterrupt
        if fresh.status != "done":
            raise Mistake(f"It does not run: {fresh.error}")
        outcome, why = verdict(run, fresh)
        metric = main_metric(fresh)
        made_anew = ""
        result = metric and f"{metric} {text.cell(fresh.flat_metrics[metric], 4)}"
        if outcome is not Outcome.HOLDS:
            folder = files.new_folder(self._kept / fresh.folder.parent.name)
            shutil.copytree(fresh.folder, folder, dirs_exist_ok=True)
            made_anew = str(folder / "report.html")
        shutil.rmtree(fresh.folder, ignore_errors=True)
        cautions = " ".join(fresh.cautions)
        return Line(hand_in.name, outcome, result, why, made_anew, _data_used(fresh), cautions)

    def _sweep(self, done: Sweep, hand_in: HandIn) -> Line:
        """The worst of its variants, and then its own files against them."""
        names = [run.folder.name for run in done.runs]
        if names != [variant["folder"] for variant in done.record["variants"]]:
            why = "Its variants are not those that sweep.json lists."
            return Line(hand_in.name, Outcome.EDITED, why=why)
        lines = [self.line(HandIn(name, done.folder / name, hand_in.came_in)) for name in names]
        worst = max(lines, key=lambda line: list(Outcome).index(line.outcome))
        if worst.outcome not in PASSED:
            why = f"In {worst.hand_in}: {worst.why}"
            return worst._replace(hand_in=hand_in.name, result="", why=why)
        conclude = index.load("HOOKS", "conclude_sweep")
        data = "; ".join(unique(line.data for line in lines))
        cautions = " ".join(done.record["cautions"])
        line = Line(
            hand_in.name, Outcome.HOLDS, done.record["summary"], data=data, cautions=cautions
        )
        made = conclude(done, done.folder)
        unlike = [name for name, content in made.items() if not holds(done.file(name), content)]
        elsewhere = made_elsewhere(done.runs[0], {"versions": environment.versions()})
        if worst.outcome is Outcome.HOLDS and not (unlike and elsewhere):
            why = f"{text.listing(unlike)}: not what its variants give."
            return line._replace(outcome=Outcome.EDITED, why=why) if unlike else line
        folder = files.new_folder(self._kept / "sweep")
        for name, content in conclude(done, folder).items():
            files.write(folder / name, content)
        why = f"It was made {elsewhere or 'elsewhere'}, so its pages could not all be checked."
        page = str(folder / "report.html")
        return line._replace(outcome=Outcome.NUMBERS_HOLD, why=why, made_anew=page)
