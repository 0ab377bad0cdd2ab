"""The commands and their arguments. Each names its handler, which is only loaded if it runs."""

import shlex
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path

import assay
from assay import locations


def parse(arguments: Sequence[str] | None) -> Namespace:
    top = parser()
    # argparse stops collecting positionals at the first option, and users put them anywhere.
    given, rest = top.parse_known_args(arguments)
    listed = next(
        (name for name in ("overrides", "runs", "settings") if hasattr(given, name)), None
    )
    if rest and (listed is None or any(word.startswith("-") for word in rest)):
        top.error(f"unrecognized arguments: {' '.join(rest)}")
    if listed:
        setattr(given, listed, [*getattr(given, listed), *rest])
    return given


def parser(completers: Mapping[str, object] = {}) -> ArgumentParser:
    """`completers` tell a shell what to offer for the arguments of these names."""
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
    watch = command("watch", "experiments:watch", "Run an experiment again on each save.")
    _experiment(watch)
    _running(watch)

    compare = command("compare", "past_runs:compare", "Compare runs, and say which is better.")
    _runs(compare, "*", "run folders, sweeps or names; by default the last two runs")
    compare.add_argument("--rank-by", metavar="STEP.SCORE", help="the score that the verdict is on")
    instead = compare.add_mutually_exclusive_group()
    instead.add_argument("--json", action="store_true", help="print JSON instead")
    instead.add_argument("--csv", action="store_true", help="print CSV instead")

    runs = command("runs", "past_runs:runs", "List past runs.")
    _runs(runs, "*", "names, and conditions such as seed=1 or 'evaluate.r2>0.8'", "FILTER")
    runs.add_argument("--status", choices=["done", "failed", "interrupted", "killed", "running"])
    runs.add_argument("--last", type=_count, metavar="N", help="only the latest N")
    runs.add_argument("--json", action="store_true", help="print JSON instead")

    verify = command("verify", "past_runs:verify", "Run again, and say whether the numbers hold.")
    _runs(verify, "+", "run folders or zips, or folders that hold them")
    verify.add_argument("--data", type=Path, metavar="DIR", help="where to look for their data")
    verify.add_argument("-o", "--output", type=Path, metavar="FILE", help="save the table as CSV")
    _jobs(verify)
    _plugins(verify)

    cache = command("cache", "past_runs:cache", "Show the cache's size, or clear it.")
    cache.add_argument("action", nargs="?", choices=["clear"])

    listing = command("list", "listings:experiments", "List the experiments and data sets.")
    steps = command("steps", "listings:steps", "List the steps, or explain one.")
    steps.add_argument("name", nargs="?", metavar="NAME")
    steps.add_argument("--markdown", action="store_true", help="print the whole reference")
    _plugins(steps)
    for browser in (listing, steps):
        browser.add_argument("--names", action="store_true", help="print only the names")

    predict = command("predict", "predict:predict", "Apply a run's model to new rows or images.")
    predict.add_argument("run", metavar="RUN", help="a run folder, or a name for its latest run")
    predict.add_argument("data", metavar="DATA", help="a table, an image, or a folder of images")
    _reading(predict)
    predict.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help="CSV, .xlsx or Parquet"
    )
    predict.add_argument("--ahead", type=_count, metavar="N", help="add N future periods")
    predict.add_argument("--why", action="store_true", help="add each row's main reasons")
    _out(predict)
    _plugins(predict)

    export = command("export", "export:export", "Write a run as a Python script or a notebook.")
    export.add_argument("run", metavar="RUN", help="a run folder, or a name for its latest run")
    export.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help=".py or .ipynb"
    )
    export.add_argument("--data", type=Path, metavar="PATH", help="its data, if that has moved")
    _out(export)
    _plugins(export)

    new = command("new", "new:new", "Write an experiment that suits a file.")
    new.add_argument("title", metavar="NAME")
    _reading(new)
    new.add_argument("--data", required=True, metavar="FILE", help="a table, or a folder of images")
    new.add_argument("--target", metavar="COLUMN")

    _plugins(command("schema", "completion:schema", "Print the JSON Schema, for editors."))
    completion = command("completion", "completion:completion", "Print a shell's completion.")
    completion.add_argument("shell", choices=["bash", "zsh", "fish"])
    for action in (action for one in commands.choices.values() for action in one._actions):
        if action.dest in completers:
            action.complete = completers[action.dest]  # type: ignore[attr-defined]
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


def _reading(command: ArgumentParser) -> None:
    command.add_argument(
        "settings", nargs="*", metavar="data.OPTION=VALUE", help="such as data.header=false"
    )


def _runs(command: ArgumentParser, how_many: str, meaning: str, shown: str = "RUN") -> None:
    command.add_argument("runs", nargs=how_many, metavar=shown, help=meaning)
    _out(command)


def _jobs(command: ArgumentParser) -> None:
    command.add_argument("--jobs", type=_count, metavar="N", help="cores to use; default: all")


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
    _jobs(command)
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
