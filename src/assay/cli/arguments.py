"""The arguments of the commands.

A command is a function that adds its arguments to a parser, and returns the handler that does its
work. Its docstring is its summary in `--help`. Packages list theirs as `COMMANDS` in the index.
"""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import assay
from assay import index, locations

DONE, FAILED, MISTAKE = 0, 1, 2  # exit statuses
Handler = Callable[[Namespace], int | None]


def parse(arguments: Sequence[str] | None) -> Namespace:
    words = sys.argv[1:] if arguments is None else arguments
    top = parser(only=words[0] if words else "")
    # argparse stops collecting positionals at the first option, and users put them anywhere.
    given, rest = top.parse_known_args(words)
    lists = [name for name in ("overrides", "runs", "settings") if name in given]
    if rest and (not lists or any(word.startswith("-") for word in rest)):
        top.error(f"unrecognized arguments: {' '.join(rest)}")
    for name in lists:
        setattr(given, name, [*getattr(given, name), *rest])
    return given


def parser(completers: Mapping[str, object] = {}, only: str = "") -> ArgumentParser:
    """The parser of all commands.

    Args:
        completers: What a shell should offer for the arguments of these names.
        only: The command that was typed. If there is such a command, no other is imported.
    """
    top = ArgumentParser(prog="assay", description=assay.__doc__)
    top.add_argument("--version", action="version", version=f"assay {assay.__version__}")
    commands = top.add_subparsers(title="commands", metavar="COMMAND", required=True)
    names = index.modules("COMMANDS")
    for name in [only] if only in names else names:
        add_arguments = index.load("COMMANDS", name)
        summary = add_arguments.__doc__
        command = commands.add_parser(name, help=summary, description=summary)
        command.set_defaults(handler=add_arguments(command))
        for action in command._actions:
            if action.dest in completers:
                action.complete = completers[action.dest]  # type: ignore[attr-defined]
    return top


def add_reading_options(command: ArgumentParser) -> None:
    command.add_argument(
        "settings", nargs="*", metavar="data.OPTION=VALUE", help="such as data.header=false"
    )


def add_run(command: ArgumentParser, output_formats: str) -> None:
    """For a command that makes a file from one run."""
    command.add_argument("run", metavar="RUN", help="a run folder, or a name for its latest run")
    command.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FILE", help=output_formats
    )
    add_out(command)
    add_plugins(command)


def add_runs(command: ArgumentParser, how_many: str, meaning: str, shown: str = "RUN") -> None:
    command.add_argument("runs", nargs=how_many, metavar=shown, help=meaning)
    add_out(command)


def add_jobs(command: ArgumentParser) -> None:
    command.add_argument("--jobs", type=count, metavar="N", help="cores to use; default: all")


def add_plugins(command: ArgumentParser) -> None:
    command.add_argument(
        "--plugin", action="append", default=[], help="a .py file or module with more steps"
    )


def add_out(command: ArgumentParser) -> None:
    command.add_argument(
        "--out", type=Path, default=locations.OUTPUTS, metavar="DIR", help="default: outputs"
    )


def count(word: str) -> int:
    if not word.isdecimal() or int(word) < 1:
        raise ArgumentTypeError(f"expected a whole number from 1, not {word!r}")
    return int(word)
