"""`verify`: run each hand-in's experiment again, and check all that a marker reads against it."""

import shutil
import tempfile
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from assay import spreadsheets, text
from assay.comparing import comparison_page, replicates
from assay.comparing.sweeps import sweep_page
from assay.config.planning import Job
from assay.engine import environment, registry
from assay.engine.cache import Cache
from assay.engine.inputs import Inputs
from assay.errors import Mistake
from assay.marking.audit import Audit, Outcome, has, made_elsewhere
from assay.marking.data_files import DataFinder, OtherData
from assay.marking.hand_ins import KEPT_IN, HandIn, hand_ins, locate
from assay.runs import files, sweep
from assay.runs.outputs import check_output
from assay.runs.run import Run, read_json
from assay.runs.run_inputs import experiment_of
from assay.runs.running import Options, failure_of, run_one
from assay.runs.sweep import Sweep

# The saved table's columns, and the field of a line that each shows.
COLUMNS = {
    "hand-in": "hand_in",
    "outcome": "outcome",
    "result": "result",
    "why": "why",
    "report made anew": "made_anew",
    "data": "data",
    "cautions": "cautions",
}


class Line(NamedTuple):
    outcome: Outcome
    why: str = ""
    result: str = ""  # the main score, as running it gives it
    made_anew: str = ""  # the report to read in place of the one that was handed in
    hand_in: str = ""
    data: str = ""
    cautions: str = ""


def verify(
    references: Sequence[str], data: Path | None, options: Options, output: Path | None
) -> Iterator[Line]:
    """A line for each hand-in. They are also saved in `output`, if that is given."""
    tops = [locate(reference, options.out) for reference in references]
    official = [data] if data else []
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        scratch = Path(folder)
        verifier = _Verifier(DataFinder(data, scratch), scratch, options)
        found = [one for top in tops for one in hand_ins(top, scratch, skipped=official)]
        if output:
            _check_table(output, [*tops, *official], found)
        rows = [list(COLUMNS)]
        for one in found:
            line = verifier.line(one)._replace(hand_in=one.name)
            rows.append([getattr(line, field) for field in COLUMNS.values()])
            if output:  # each time, so that an interruption loses nothing
                files.write(output, spreadsheets.rows_to_csv(rows))
            yield line


def _check_table(output: Path, inputs: list[Path], found: list[HandIn]) -> None:
    if output.suffix.lower() != ".csv":
        raise Mistake(f"The table is saved as CSV. Call the file {output.stem}.csv.")
    header = spreadsheets.rows_to_csv([list(COLUMNS)])
    if output.is_file() and output.read_bytes().removeprefix(BOM_UTF8).startswith(header):
        inputs, found = [], []  # it is an earlier table of ours, which may lie among the hand-ins
    check_output(output, inputs, _runs(found))


def _runs(found: list[HandIn]) -> Iterator[Run]:
    for one in found:
        with suppress(Mistake):  # its own line will say what is wrong with it
            done = sweep.load(one.path)
            yield from done.runs if isinstance(done, Sweep) else [done]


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
        self._finder, self._out = finder, options.out
        self._options = Options(scratch / "runs", jobs=options.jobs)
        # A class repeats the same steps. This cache starts empty, so it holds only our own work.
        self._cache = Cache()
        self._cache.folder = scratch / "cache"

    def line(self, one: HandIn) -> Line:
        if one.obstacle:
            return Line(Outcome.UNCHECKED, one.obstacle)
        try:
            done = sweep.load(one.path)
            if done.status != "done":
                return Line(Outcome.UNCHECKED, f"It did not finish: its status is {done.status}.")
            return self._sweep(done, one) if isinstance(done, Sweep) else self._run(done, one)
        except OtherData as other:
            return Line(Outcome.OTHER_DATA, other.message)
        except Mistake as mistake:
            why = str(mistake)
        except Exception as error:  # one damaged hand-in must not stop the marking
            why = f"It is not as assay wrote it ({type(error).__name__}: {error})."
        return Line(Outcome.UNCHECKED, " ".join(why.replace(str(one.path), one.name).split()))

    def _run(self, run: Run, one: HandIn) -> Line:
        if lacking := [n for n in ("config.yaml", "metrics.json") if not run.file(n).is_file()]:
            raise Mistake(f"It has no {' or '.join(lacking)}. Ask for the whole run folder.")
        fresh = self._again(run, one.came_in)
        outcome, why = Audit(run, fresh).verdict()
        standing, anew = replicates.standing(fresh), ""
        if outcome is not Outcome.HOLDS:
            anew = str(Path(shutil.move(fresh.folder, self._place_for(fresh.name)), "report.html"))
        shutil.rmtree(fresh.folder, ignore_errors=True)
        result = f"{standing.metric} {text.cell(standing.value, 4)}" if standing else ""
        data = _data_used(fresh)
        return Line(outcome, why, result, anew, data=data, cautions=" ".join(fresh.cautions))

    @cached_property
    def _kept(self) -> Path:
        return files.new_folder(self._out / KEPT_IN)

    def _place_for(self, name: str) -> Path:
        return self._kept / f"{len(list(self._kept.iterdir())) + 1}_{name}"

    def _again(self, run: Run, came_in: Sequence[Path]) -> Run:
        """Only config.yaml is used, and an experiment can load no code."""
        experiment = experiment_of(run)
        self._finder.connect(experiment, run, came_in)
        self._cache.trim()
        try:
            fresh = run_one(Job(experiment, Inputs(self._cache)), self._cache, self._options)
        except Exception as error:
            raise Mistake(f"It does not run: {failure_of(error, experiment).message}") from error
        if fresh.status == "interrupted":
            raise KeyboardInterrupt
        if fresh.status != "done":
            raise Mistake(f"It does not run: {fresh.record['error']}")
        return fresh

    def _sweep(self, done: Sweep, one: HandIn) -> Line:
        """The worst of its variants, and then its own page against them."""
        names = [variant["folder"] for variant in done.record["variants"]]
        if sorted(names) != [run.folder.name for run in done.runs]:
            return Line(Outcome.EDITED, "Its variants are not those that sweep.json lists.")
        lines = {
            name: self.line(HandIn(str(Path(one.name, name)), done.folder / name, one.came_in))
            for name in names
        }
        name = max(lines, key=lambda name: list(Outcome).index(lines[name].outcome))
        worst, concluded = lines[name], sweep_page.conclusion(done)
        if worst.outcome not in (Outcome.HOLDS, Outcome.NUMBERS_HOLD):
            return worst._replace(why=f"In {name}: {worst.why}", result="")
        worst = worst._replace(
            result=concluded["summary"],
            data="; ".join(dict.fromkeys(line.data for line in lines.values())),
            cautions=" ".join(concluded["cautions"]),
        )
        made = sweep_page.page_files(done)
        unlike = [name for name, content in made.items() if not has(done.folder, name, content)]
        if any(done.record.get(key) != value for key, value in concluded.items()):
            unlike.append("sweep.json")
        if read_json(done.folder / "comparison.json") != done.comparison.to_json(done.folder):
            unlike.append("comparison.json")
        if not unlike and worst.outcome is Outcome.HOLDS:
            return worst._replace(why="")
        elsewhere = made_elsewhere(done.runs[0], {"versions": environment.versions()})
        if not elsewhere and worst.outcome is Outcome.HOLDS:
            return Line(Outcome.EDITED, f"{text.listing(unlike)}: not what its variants give.")
        why = f"It was made {elsewhere or 'elsewhere'}, so its pages could not all be checked."
        anew = self._keep_page(done)
        return worst._replace(outcome=Outcome.NUMBERS_HOLD, why=why, made_anew=anew)

    def _keep_page(self, done: Sweep) -> str:
        folder = self._place_for("sweep")
        folder.mkdir()
        comparison_page.save(done.comparison, folder)
        return str(folder / "report.html")
