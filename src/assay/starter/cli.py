"""`assay new`."""

import shlex
from argparse import ArgumentParser, Namespace

from assay import screen
from assay.cli import arguments
from assay.config.variants import parse_override


def new(command: ArgumentParser) -> arguments.Handler:
    """Write an experiment that suits a file."""
    command.add_argument("title", metavar="NAME")
    arguments.add_reading_options(command)
    command.add_argument(
        "--data", required=True, metavar="FILE", help="a table, or a folder of images"
    )
    command.add_argument("--target", metavar="COLUMN")
    command.add_argument("--time", metavar="COLUMN", help="the time to split by, or none")
    command.add_argument(
        "--ahead", type=int, metavar="N", help="the periods to forecast; 0 for no forecast"
    )
    return _new


def _new(given: Namespace) -> None:
    from assay.starter.new import create

    settings = [parse_override(word) for word in given.settings]
    file, text = create(given.title, given.data, given.target, settings, given.time, given.ahead)
    screen.show(text, "dim", stderr=True)
    screen.show(f"Read it over, then run it: assay run {shlex.quote(file.stem)}", stderr=True)
    print(file)
