"""`assay run` and `assay check`."""

from argparse import Namespace

from assay import text
from assay.cli import DONE, FAILED, MISTAKE
from assay.commands import run as command
from assay.commands.running import Options
from assay.config import variants
from assay.engine import plugins
from assay.progress import listening
from assay.terminal import screen, summary


def run(given: Namespace) -> int:
    options = Options(given.out, not given.no_cache, given.jobs, given.scheduler)
    with listening(screen.progress_display(given.quiet)):
        done = command.run(_study(given), options)
    if not given.quiet and done.sections:
        summary.of_run(done)
    if done.status != "done":
        summary.of_failure(done)
    print(done.folder)
    return DONE if done.status == "done" else MISTAKE if done.record["error_is_mistake"] else FAILED


def check(given: Namespace) -> None:
    study = _study(given)
    with listening(screen.progress_display(quiet=False)):
        command.check(study)
    size = f" in {text.count(len(study.variants), 'variant')}" if study.is_sweep else ""
    screen.show(f"{study.base.name}: no mistakes found{size}.", "green")


def _study(given: Namespace) -> variants.Study:
    plugins.load_all(given.plugin)
    overrides = [variants.parse_override(word) for word in (*given.set, *given.overrides)]
    return variants.resolve(given.experiment, overrides)
