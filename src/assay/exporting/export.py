"""`export`: a finished run as a script or a notebook."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath

from assay.config.experiment import Experiment
from assay.config.planning import Job
from assay.containers import unique
from assay.engine.cache import Cache
from assay.engine.inputs import Inputs
from assay.errors import Mistake, Place
from assay.runs import files
from assay.runs.outputs import check_output
from assay.runs.run import FORMAT, Run
from assay.runs.run_inputs import experiment_of, first_matching
from assay.runs.sweep import Sweep


@dataclass(frozen=True)
class Exported:
    file: Path
    needs: list[Path]  # the files and folders that it reads
    columns: list[str]  # of the tables among those
    through_assay: list[str]  # the steps that call assay
    cautions: list[str]


def export(run: Run | Sweep, file: Path, data: Path | None = None) -> Exported:
    """`data` is the run's data file, or a folder that holds it, if it has moved."""
    run = _finished(run)
    file = file.expanduser()
    file = file.parent.resolve() / file.name
    _check_name(file)
    check_output(file, [], [run])
    experiment = experiment_of(run)
    _find_data(experiment, run, data)
    cache = Cache()
    job = Job(experiment, Inputs(cache))
    plan = job.plan(cache)
    from assay.exporting.walk import Walk  # it loads scikit-learn, which `--help` can do without

    walk = Walk(run, job, plan, file)
    content = walk.content()
    needs = walk.script.hand_in.needs
    cautions = []
    for path, new in needs.items():
        if new is not None:
            files.write(path, new)
    files.write(file, content)
    if run.record["format"] != FORMAT or plan.fingerprints != run.record["fingerprints"]:
        cautions.append(
            "Another version of assay made this run, so the code's results may differ from the "
            f"findings in its text. For both to agree, `assay run {run.folder}` and export that."
        )
    tables = [data.table for data in walk.data.values() if data.images is None]
    columns = unique(name for table in tables for name in table)
    return Exported(file, list(needs), columns, walk.through_assay.steps, cautions)


def _finished(run: Run | Sweep) -> Run:
    if isinstance(run, Sweep):
        example = f", such as {run.runs[0].folder}" if run.runs else ""
        raise Mistake(f"{run.folder} is a sweep. Name the folder of one of its variants{example}.")
    if run.status != "done":
        why = f" {run.error}" if run.error else ""
        raise Mistake(
            f"{run.folder} did not finish: its status is {run.status}.{why}\n"
            "Run it again to its end, and export that run."
        )
    return run


def _check_name(file: Path) -> None:
    if file.suffix.lower() not in (".py", ".ipynb"):
        raise Mistake(
            f"Call the file {file.stem}.py for a script, or {file.stem}.ipynb for a notebook."
        )
    hidden = {"assay", "keras", "kneed", "lightgbm", "matplotlib", "numpy", "pandas", "scipy"}
    hidden |= {"seaborn", "sklearn", "tensorflow", *sys.stdlib_module_names}
    if file.suffix == ".py" and file.stem in hidden:
        raise Mistake(
            f"Python would import {file.name} in place of the library {file.stem}. "
            f"Call it my_{file.name}."
        )


def _find_data(experiment: Experiment, run: Run, given: Path | None) -> None:
    """Point the experiment at files with the content that the run read."""
    if given and not given.exists():
        raise Mistake(f"--data should be a file or a folder, and there is no {given}.")
    for address, source in experiment.sources().items():
        if "path" not in source or not (recorded := run.record["files"].get(address)):
            continue
        was = Path(source["path"])
        name = PureWindowsPath(recorded["name"]).name
        there = [one for one in _places(was, name, run, given) if one.exists()]
        same = first_matching(there, recorded["sha256"])
        if same is None:
            other = next((one for one in there if one.name == name or one.is_file()), None)
            problem = f"has changed: {other} is not what it read" if other else f"is gone: {was}"
            raise Mistake(
                f"The run's data {problem}. Give the file as it was with --data, or run the "
                "experiment again and export that run."
            )
        experiment.assign(address, source | {"path": str(same.absolute())}, Place())


def _places(was: Path, name: str, run: Run, given: Path | None) -> Iterator[Path]:
    if given:
        yield from (given / name, given)
    yield was
    for folder in (run.folder, *run.folder.resolve().parents[:3], Path.cwd()):
        yield from (folder / name, folder / "data" / name)
