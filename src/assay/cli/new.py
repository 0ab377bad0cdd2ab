"""`assay new`."""

import shlex
from argparse import Namespace

from assay.commands import new as command
from assay.config.variants import parse_override
from assay.terminal import screen


def new(given: Namespace) -> None:
    settings = [parse_override(word) for word in given.settings]
    file, text = command.create(given.title, given.data, given.target, settings)
    screen.show(text, "dim", stderr=True)
    screen.show(f"Read it over, then run it: assay run {shlex.quote(file.stem)}", stderr=True)
    print(file)
