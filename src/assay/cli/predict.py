"""`assay predict`."""

import warnings
from argparse import Namespace
from pathlib import Path

from assay import _compat
from assay.config.variants import parse_override
from assay.errors import Mistake
from assay.results import files, history
from assay.results.run import Run
from assay.terminal import screen
from assay.text import count
from assay.yaml_files import plain


def predict(given: Namespace) -> None:
    folder, output = history.find(given.run, given.out), given.output.expanduser()
    if not (folder / "run.json").exists():
        raise Mistake(f"{folder} is a sweep. Name the run folder of one of its variants.")
    _compat.skip_scipys_docstrings()
    _check_output(output, Path(given.data).expanduser(), folder)
    from assay.commands.predict import predictions

    overrides = [(key, plain(value)) for key, value in map(parse_override, given.settings)]
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always", UserWarning)
        made = predictions(
            Run(folder), given.data, overrides, ahead=given.ahead or 0, why=given.why
        )
    content = made.to_bytes(output.suffix.lower())
    output.parent.mkdir(parents=True, exist_ok=True)
    files.write(output, content)
    cautions = list(dict.fromkeys([*(str(warning.message) for warning in raised), *made.cautions]))
    screen.bullets(cautions, "!", "yellow", stderr=True)
    done, rows = int(made.said["prediction"].count()), count(len(made.said), "row")
    rows = rows if done == len(made.said) else f"{done:,} of {rows}"
    screen.show(f"Predicted {rows} with the model in {folder}.", stderr=True)
    print(output)


def _check_output(output: Path, data: Path, folder: Path) -> None:
    from assay.data.writing import SUFFIXES

    if output.exists() and data.exists() and output.samefile(data):
        raise Mistake(f"{output} is the input, which would be lost. Choose another file for -o.")
    if output.suffix.lower() not in SUFFIXES:
        stem = output.name.partition(".")[0]
        raise Mistake(f"Call the file {stem}.csv, {stem}.xlsx or {stem}.parquet.")
    if output.exists() and not output.is_file():
        raise Mistake(f"{output} is not an ordinary file. Name a file for -o, as in predicted.csv.")
    if output.exists() and output.resolve().is_relative_to(folder.resolve()):
        raise Mistake(f"{output} is part of the run, which is never overwritten.")
