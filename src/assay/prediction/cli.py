"""`assay predict`."""

import warnings
from argparse import ArgumentParser, Namespace
from pathlib import Path

from assay import _compat, screen
from assay.cli import arguments
from assay.config.variants import parse_override
from assay.containers import unique
from assay.errors import Mistake
from assay.runs import files, history
from assay.runs.outputs import check_output
from assay.runs.run import Run
from assay.text import count
from assay.yaml_files import plain


def predict(command: ArgumentParser) -> arguments.Handler:
    """Apply a run's model to new rows or images."""
    arguments.add_run(command, "CSV, .xlsx or Parquet")
    command.add_argument("data", metavar="DATA", help="a table, an image, or a folder of images")
    arguments.add_reading_options(command)
    command.add_argument("--ahead", type=arguments.count, metavar="N", help="add N future periods")
    command.add_argument(
        "--interval", type=float, metavar="SHARE", help="add a prediction interval, such as 0.9"
    )
    command.add_argument("--why", action="store_true", help="add each row's main reasons")
    return _predict


def _predict(given: Namespace) -> None:
    folder = history.find(given.run, given.out)
    output = given.output.expanduser()
    if not (folder / "run.json").exists():
        raise Mistake(f"{folder} is a sweep. Name the run folder of one of its variants.")
    _compat.skip_scipys_docstrings()
    run = Run(folder)
    data = Path(given.data).expanduser()
    # Of a folder, only the images are read, so the predictions may be kept among them.
    check_output(output, [folder] if data.is_dir() else [folder, data], [run], given.out)
    from assay.data.writing import SUFFIXES
    from assay.prediction.predict import predictions

    if output.suffix.lower() not in SUFFIXES:
        raise Mistake("Give the output a name that ends in .csv, .xlsx or .parquet.")

    overrides = [(key, plain(value)) for key, value in map(parse_override, given.settings)]
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always", UserWarning)
        made = predictions(
            run, data, overrides, ahead=given.ahead or 0, why=given.why, interval=given.interval
        )
    files.write(output, made.to_bytes(output.suffix.lower()))
    cautions = unique([*(str(warning.message) for warning in raised), *made.cautions])
    screen.bullets(cautions, "!", "yellow", stderr=True)
    y_pred = made.predictions["prediction"]
    rows = f"{y_pred.count():,} of {count(y_pred, 'row')}"
    screen.show(f"Predicted {rows} with the model in {folder}.", stderr=True)
    print(output)
