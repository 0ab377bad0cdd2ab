"""`assay run`, `watch` and `check`."""

from argparse import Namespace
from contextlib import suppress
from pathlib import Path
from typing import Any

from assay import text
from assay.cli import DONE, FAILED, MISTAKE
from assay.commands import run as command
from assay.commands.running import Options
from assay.config import variants
from assay.progress import listening
from assay.results.run import Run
from assay.results.sweep import Sweep
from assay.terminal import screen, summary


def run(given: Namespace) -> int:
    study = variants.resolve(given.experiment, _overrides(given))
    with listening(screen.progress_display(given.quiet)):
        done = command.run(study, _options(given))
    repeated = Path(given.experiment, "run.json").is_file()
    _tell(done, Run(given.experiment) if repeated else None, given.quiet)
    return DONE if done.status == "done" else MISTAKE if done.record["error_is_mistake"] else FAILED


def watch(given: Namespace) -> None:
    from assay.commands.watch import watch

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


def check(given: Namespace) -> None:
    study = variants.resolve(given.experiment, _overrides(given))
    with listening(screen.progress_display(quiet=False)):
        command.check(study)
    size = f" in {text.count(len(study.variants), 'variant')}" if study.is_sweep else ""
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
