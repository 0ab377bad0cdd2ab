"""`assay verify`."""

from argparse import ArgumentParser, Namespace
from collections import Counter
from pathlib import Path

from assay import screen, text
from assay.cli import arguments
from assay.cli.arguments import DONE, FAILED


def verify(command: ArgumentParser) -> arguments.Handler:
    """Run again, and say whether the numbers hold."""
    arguments.add_runs(command, "+", "run folders or zips, or folders that hold them")
    command.add_argument("--data", type=Path, metavar="DIR", help="where to look for their data")
    command.add_argument("-o", "--output", type=Path, metavar="FILE", help="save the table as CSV")
    arguments.add_jobs(command)
    arguments.add_plugins(command)
    return _verify


def _verify(given: Namespace) -> int:
    from assay.marking import verify as command
    from assay.marking.audit import Outcome
    from assay.runs.running import Options

    times = Counter[Outcome]()
    options = Options(given.out, jobs=given.jobs)
    for line in command.verify(given.runs, given.data, options, given.output):
        times[line.outcome] += 1
        anew = line.made_anew and f"Made anew: {line.made_anew}"
        cells = [f"{line.outcome:17}", line.hand_in, line.result, line.data, line.why, anew]
        shown = "  ".join(filter(None, cells)).replace("\n", " ")
        screen.show(shown, "green" if line.outcome in command.PASSED else "red")
    counted = ", ".join(f"{outcome} {number}" for outcome, number in times.most_common())
    screen.show(f"\n{text.count(times.total(), 'hand-in')}: {counted}.", stderr=True)
    return DONE if times.keys() <= set(command.PASSED) else FAILED
