"""`assay predict`."""

import warnings
from argparse import Namespace
from pathlib import Path

from assay import _compat, spreadsheets
from assay.errors import Mistake
from assay.results import files, history
from assay.results.run import Run
from assay.terminal import screen
from assay.text import count


def predict(given: Namespace) -> None:
    folder, output = history.find(given.run, given.out), given.output.expanduser()
    if not (folder / "run.json").exists():
        raise Mistake(f"{folder} is a sweep. Name the run folder of one of its variants.")
    _check_output(output, Path(given.data).expanduser(), folder)
    _compat.skip_scipys_docstrings()
    from assay.commands.predict import predictions

    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always", UserWarning)
        table = predictions(Run(folder), given.data)
    output.parent.mkdir(parents=True, exist_ok=True)
    files.write(output, spreadsheets.frame_to_csv(table))
    cautions = list(dict.fromkeys(str(warning.message) for warning in raised))
    screen.bullets(cautions, "!", "yellow", stderr=True)
    screen.show(f"Predicted {count(len(table), 'row')} with the model in {folder}.", stderr=True)
    print(output)


def _check_output(output: Path, data: Path, folder: Path) -> None:
    if output.exists() and data.exists() and output.samefile(data):
        raise Mistake(f"{output} is the input, which would be lost. Choose another file for -o.")
    if output.suffix.lower() not in (".csv", ".txt", ""):
        raise Mistake(f"Predictions are written as CSV, so call the file {output.stem}.csv.")
    if output.exists() and not output.is_file():
        raise Mistake(f"{output} is not an ordinary file. Name a file for -o, as in predicted.csv.")
    if output.exists() and output.resolve().is_relative_to(folder.resolve()):
        raise Mistake(f"{output} is part of the run, which is never overwritten.")
