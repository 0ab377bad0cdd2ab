"""`assay compare`, `runs`, `verify` and `cache`."""

import json
import sys
from argparse import Namespace
from collections import Counter

from assay import text
from assay.cli import DONE, FAILED
from assay.progress import listening
from assay.terminal import screen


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
        screen.bullets(comparison.cautions, "!", "yellow")
        with listening(screen.Lines()):
            folder = command.save(comparison, given.out)
        print(f"\n{folder / 'report.html'}")


def runs(given: Namespace) -> None:
    from assay.commands.runs import select

    with listening(screen.Lines()):
        entries = select(given.out, given.runs, given.status)[-(given.last or 0) :]
    if given.json:
        print(json.dumps([entry._asdict() for entry in entries], indent=2, default=str))
    elif entries:
        rows = [
            (
                one.folder,
                screen.plain(one.status, "" if one.status == "done" else "red"),
                "; ".join(filter(None, [one.result, " ".join(one.overrides)])),
            )
            for one in entries
        ]
        screen.table(rows, ["run", "status", "result, and overrides"])
    else:
        screen.show(f"No such runs in {given.out}.", stderr=True)


def verify(given: Namespace) -> int:
    from assay.commands import verify as command
    from assay.commands.running import Options
    from assay.commands.verify_audit import Outcome

    passed, width, lines = (Outcome.HOLDS, Outcome.NUMBERS_HOLD), max(map(len, Outcome)), []
    options = Options(given.out, jobs=given.jobs)
    for line in command.verify(given.runs, given.data, options, given.output):
        lines.append(line)
        anew = line.made_anew and f"Made anew: {line.made_anew}"
        cells = [line.outcome.ljust(width), line.hand_in, line.result, line.data, line.why, anew]
        style = "yellow" if line.outcome is Outcome.UNCHECKED else "red"
        shown = "  ".join(filter(None, cells)).replace("\n", " ")
        screen.show(shown, "green" if line.outcome in passed else style)
    times = Counter(line.outcome for line in lines)
    counted = ", ".join(f"{outcome} {times[outcome]}" for outcome in Outcome if times[outcome])
    screen.show(f"\n{text.count(len(lines), 'hand-in')}: {counted}.", stderr=True)
    return DONE if times.keys() <= set(passed) else FAILED


def cache(given: Namespace) -> None:
    from assay.engine.cache import Cache

    kept = Cache()
    if given.action == "clear":
        kept.clear()
    sizes = [size for _, size in kept.entries()]
    used = f"{sum(sizes) / 1e6:,.1f} of {kept.limit / 1e6:,.0f} MB"
    screen.show(f"{kept.folder}: {text.count(len(sizes), 'entry', 'entries')}, {used}")
