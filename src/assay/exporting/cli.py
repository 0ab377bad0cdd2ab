"""`assay export`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from assay import screen
from assay.cli import arguments
from assay.exporting.export import export as export_run
from assay.runs import history, sweep
from assay.text import listing


def export(command: ArgumentParser) -> arguments.Handler:
    """Write a run as a Python script or a notebook."""
    arguments.add_run(command, ".py or .ipynb")
    command.add_argument("--data", type=Path, metavar="PATH", help="its data, if that has moved")
    return _export


def _export(given: Namespace) -> None:
    run = sweep.load(history.find(given.run, given.out))
    done = export_run(run, given.output, given.data)
    screen.bullets(done.cautions, "!", "yellow", stderr=True)
    message = f"Exported {run.folder}."
    if names := [path.relative_to(done.file.parent) for path in done.needs]:
        message += f" It reads {listing(map(str, names))}, which must go with it."
    if done.columns and any(name.suffix != ".py" for name in names):
        columns = listing(done.columns, most=len(done.columns))
        message += f" The data has these columns, including any that a step drops: {columns}."
    if done.through_assay:
        message += f" It calls assay for {listing(done.through_assay)}."
    screen.show(message, stderr=True)
    print(given.output)
