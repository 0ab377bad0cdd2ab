"""`assay run`, `watch` and `check`."""

import shlex
from argparse import SUPPRESS, ArgumentParser, Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

from assay import screen, text
from assay.cli import arguments, summary
from assay.cli.arguments import DONE, FAILED, MISTAKE
from assay.config import variants
from assay.progress import listening
from assay.runs import commands
from assay.runs.run import Run
from assay.runs.running import Options
from assay.runs.sweep import Sweep


def run(command: ArgumentParser) -> arguments.Handler:
    """Run an experiment or a sweep."""
    _add_experiment(command)
    _add_running_options(command)
    return _run


def _run(given: Namespace) -> int:
    study = variants.resolve(given.experiment, _overrides(given))
    with listening(screen.progress_display(given.quiet)):
        done = commands.run(study, _options(given))
    repeated = Path(given.experiment, "run.json").is_file()
    _tell(done, Run(given.experiment) if repeated else None, given.quiet)
    return DONE if done.status == "done" else MISTAKE if done.record["error_is_mistake"] else FAILED


def watch(command: ArgumentParser) -> arguments.Handler:
    """Run an experiment again on each save."""
    _add_experiment(command)
    _add_running_options(command)
    return _watch


def _watch(given: Namespace) -> None:
    from assay.runs.watch import watch

    last = None
    with listening(screen.progress_display(given.quiet)), suppress(KeyboardInterrupt):
        for done in watch(given.experiment, _overrides(given), _options(given)):
            if isinstance(done, Exception):
                screen.show(done, "red", stderr=True)
            else:
                _tell(done, last, given.quiet)
                if done.status == "interrupted":
                    return
                last = done if isinstance(done, Run) and done.status == "done" else last
            screen.show("Watching for a save. Ctrl-C stops.\n", "dim", stderr=True)


def check(command: ArgumentParser) -> arguments.Handler:
    """Find mistakes without fitting anything."""
    _add_experiment(command)
    return _check


def _check(given: Namespace) -> None:
    study = variants.resolve(given.experiment, _overrides(given))
    with listening(screen.progress_display(quiet=False)):
        commands.check(study)
    size = f" in {text.count(study.variants, 'variant')}" if study.is_sweep else ""
    screen.show(f"{study.base.name}: no mistakes found{size}.", "green")


def _tell(done: Run | Sweep, earlier: Run | None, quiet: bool) -> None:
    if not quiet:
        summary.show(done, earlier)
    if done.status != "done":
        summary.show_failure(done)
    print(done.folder, flush=True)


def _options(given: Namespace) -> Options:
    return Options(given.out, not given.no_cache, given.jobs, given.scheduler)


def _overrides(given: Namespace) -> list[tuple[str, Any]]:
    return [variants.parse_override(word) for word in (*given.set, *given.overrides)]


def _add_experiment(command: ArgumentParser) -> None:
    command.add_argument("experiment", metavar="EXPERIMENT", help="a name, a file or a run folder")
    command.add_argument(
        "overrides",
        nargs="*",
        metavar="ADDRESS=VALUE",
        help="such as cluster.k=4, or sweep.cluster.k=[2,3,4] to try each",
    )
    command.add_argument("--set", type=_split_set, default=[], help=SUPPRESS)  # for make's SET
    arguments.add_plugins(command)


def _add_running_options(command: ArgumentParser) -> None:
    arguments.add_out(command)
    command.add_argument("--no-cache", action="store_true", help="neither read nor write the cache")
    arguments.add_jobs(command)
    command.add_argument("--scheduler", metavar="ADDRESS", help="a dask cluster to work on")
    command.add_argument("--quiet", "-q", action="store_true", help="show only errors and the path")


def _split_set(line: str) -> list[str]:
    """Words as a shell splits them, where a word without = goes on with the value before it."""
    overrides: list[str] = []
    for word in shlex.split(line):
        if "=" in word or not overrides:
            overrides.append(word)
        else:
            overrides[-1] += f" {word}"
    return overrides
