"""`assay compare`, `runs`, `verify` and `cache`."""

import json
import sys
from argparse import Namespace
from collections import Counter

from assay import text
from assay.cli import DONE, FAILED
from assay.terminal import screen

_STYLES = {"done": "", "holds": "green", "unchecked": "yellow"}


def compare(given: Namespace) -> None:
    from assay.commands import compare as command
    from assay.terminal.comparison import show

    comparison = command.compare(given.runs, given.out, given.rank_by)
    if given.json:
        print(json.dumps(comparison.to_json(), indent=2))
    elif given.csv:
        sys.stdout.buffer.write(comparison.to_csv())
    else:
        show(comparison)
        print(f"\n{command.save(comparison, given.out) / 'report.html'}")


def runs(given: Namespace) -> None:
    from assay.commands.runs import select

    entries = select(given.out, given.runs, given.status)[-(given.last or 0) :]
    if given.json:
        print(json.dumps([entry._asdict() for entry in entries], indent=2, default=str))
    elif entries:
        rows = [
            (one.folder, screen.plain(one.status, _STYLES.get(one.status, "red")), one.result)
            for one in entries
        ]
        screen.table(rows, ["run", "status", "result"])
    else:
        screen.show(f"No such runs in {given.out}.", stderr=True)


def verify(given: Namespace) -> int:
    from assay.commands.verify import Verifier, folders_in
    from assay.engine import parallel

    folders = [folder for reference in given.runs for folder in folders_in(reference, given.out)]
    verifier, outcomes = Verifier(given.data), Counter[str]()
    with parallel.using(given.jobs):
        for folder in folders:
            finding = verifier.verify(folder)
            outcomes[finding.outcome] += 1
            screen.show(f"{finding.outcome:<10}{folder}", _STYLES.get(finding.outcome, "red"))
            for line in finding.details:
                screen.show(f"{'':<10}{line}")
    screen.show(f"\nThe numbers hold in {outcomes['holds']} of {text.count(len(folders), 'run')}.")
    return DONE if outcomes["holds"] == len(folders) else FAILED


def cache(given: Namespace) -> None:
    from assay.engine.cache import Cache

    kept = Cache()
    if given.action == "clear":
        kept.clear()
    sizes = [size for _, size in kept.entries()]
    used = f"{sum(sizes) / 1e6:,.1f} of {kept.limit / 1e6:,.0f} MB"
    screen.show(f"{kept.folder}: {text.count(len(sizes), 'entry', 'entries')}, {used}")
