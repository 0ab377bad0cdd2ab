"""`assay export`."""

from argparse import Namespace

from assay.commands import export as command
from assay.results import history, sweep
from assay.terminal import screen
from assay.text import listing


def export(given: Namespace) -> None:
    run = sweep.load(history.find(given.run, given.out))
    done = command.export(run, given.output, given.data)
    screen.bullets(done.cautions, "!", "yellow", stderr=True)
    said = f"Exported {run.folder}."
    if done.needs:
        here = done.file.parent
        names = (
            path.relative_to(here) if path.is_relative_to(here) else path for path in done.needs
        )
        said += f" It reads {listing(map(str, names))}, which must go with it."
    if done.needs and done.columns:
        columns = listing(done.columns, most=len(done.columns))
        said += f" The data has these columns, including any that a step drops: {columns}."
    if done.through_assay:
        said += f" It calls assay for {listing(done.through_assay)}."
    screen.show(said, stderr=True)
    print(given.output)
