"""`assay predict`."""

import warnings
from argparse import Namespace
from pathlib import Path

from assay import _compat
from assay.commands.outputs import check_output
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
    _check_suffix(output)
    run, data = Run(folder), Path(given.data).expanduser()
    # Of a folder, only the images are read, so the predictions may be kept among them.
    check_output(output, [folder] if data.is_dir() else [folder, data], [run])
    from assay.commands.predict import predictions

    overrides = [(key, plain(value)) for key, value in map(parse_override, given.settings)]
    with warnings.catch_warnings(record=True) as raised:
        warnings.simplefilter("always", UserWarning)
        made = predictions(run, data, overrides, ahead=given.ahead or 0, why=given.why)
    files.write(output, made.to_bytes(output.suffix.lower()))
    cautions = list(dict.fromkeys([*(str(warning.message) for warning in raised), *made.cautions]))
    screen.bullets(cautions, "!", "yellow", stderr=True)
    done, rows = int(made.said["prediction"].count()), count(len(made.said), "row")
    rows = rows if done == len(made.said) else f"{done:,} of {rows}"
    screen.show(f"Predicted {rows} with the model in {folder}.", stderr=True)
    print(output)


def _check_suffix(output: Path) -> None:
    from assay.data.writing import SUFFIXES

    if output.suffix.lower() not in SUFFIXES:
        stem = output.name.partition(".")[0]
        raise Mistake(f"Call the file {stem}.csv, {stem}.xlsx or {stem}.parquet.")
