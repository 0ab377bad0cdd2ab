"""The commands and their arguments. Each names its handler, which is only loaded if it runs."""

import shlex
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path

import assay
from assay import locations


def parse(arguments: Sequence[str] | None) -> Namespace:
    top = parser()
    # argparse stops collecting positionals at the first option, and users put them anywhere.
    given, rest = top.parse_known_args(arguments)
    listed = next((name for name in ("overrides", "runs") if hasattr(given, name)), None)
    if rest and (listed is None or any(word.startswith("-") for word in rest)):
        top.error(f"unrecognized arguments: {' '.join(rest)}")
    if listed:
        setattr(given, listed, [*getattr(given, listed), *rest])
    return given


def parser() -> ArgumentParser:
    top = ArgumentParser(prog="assay", description=assay.__doc__)
    top.add_argument("--version", action="version", version=f"assay {assay.__version__}")
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)

    def command(name: str, handler: str, summary: str) -> ArgumentParser:
        added = commands.add_parser(name, help=summary, description=summary)
        added.set_defaults(handler=handler)
        return added

    run = command("run", "experiments:run", "Run an experiment or a sweep.")
    _experiment(run)
    _running(run)
    _experiment(command("check", "experiments:check", "Find mistakes without fitting anything."))
    command("list", "browsing:experiments", "List the experiments and the named data sets.")
    steps = command("steps", "browsing:steps", "List the steps, or explain one.")
    steps.add_argument("name", nargs="?", metavar="NAME")
    _plugins(steps)

    predict = command("predict", "predicting:predict", "Apply a run's model to new rows or images.")
    predict.add_argument("run", metavar="RUN", help="a run folder, or a name for its latest run")
    predict.add_argument("data", metavar="DATA", help="a table, an image, or a folder of images")
    predict.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
    _out(predict)
    _plugins(predict)

    new = command("new", "creating:new", "Write an experiment that suits a file.")
    new.add_argument("name", metavar="NAME")
    new.add_argument("--data", required=True, metavar="FILE")
    new.add_argument("--target", metavar="COLUMN")
    return top


def _experiment(command: ArgumentParser) -> None:
    command.add_argument("experiment", metavar="EXPERIMENT", help="a name, a file or a run folder")
    command.add_argument(
        "overrides",
        nargs="*",
        metavar="ADDRESS=VALUE",
        help="such as cluster.k=4, or sweep.cluster.k=[2,3,4] to try each",
    )
    command.add_argument("--set", type=_overrides, default=[], help=SUPPRESS)  # for make's SET
    _plugins(command)


def _plugins(command: ArgumentParser) -> None:
    command.add_argument(
        "--plugin", action="append", default=[], help="a .py file or module with more steps"
    )


def _out(command: ArgumentParser) -> None:
    command.add_argument(
        "--out", type=Path, default=locations.OUTPUTS, metavar="DIR", help="default: outputs"
    )


def _running(command: ArgumentParser) -> None:
    _out(command)
    command.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")
    command.add_argument("--jobs", type=_count, metavar="N", help="cores to use; default: all")
    command.add_argument("--scheduler", metavar="ADDRESS", help="a dask cluster to work on")
    command.add_argument("--quiet", "-q", action="store_true", help="show only errors and the path")


def _count(word: str) -> int:
    if not word.isdecimal() or int(word) < 1:
        raise ArgumentTypeError(f"expected a whole number from 1, not {word!r}")
    return int(word)


def _overrides(line: str) -> list[str]:
    """Words as a shell splits them, where a word without = goes on with the value before it."""
    overrides: list[str] = []
    for word in shlex.split(line):
        if "=" in word or not overrides:
            overrides.append(word)
        else:
            overrides[-1] += f" {word}"
    return overrides
