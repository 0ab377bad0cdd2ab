"""`assay compare` and `assay runs`."""

import json
import sys
from argparse import ArgumentParser, Namespace

from assay import screen
from assay.cli import arguments
from assay.progress import listening
from assay.runs import files


def compare(command: ArgumentParser) -> arguments.Handler:
    """Compare runs, and say which is better."""
    arguments.add_runs(command, "*", "run folders, sweeps or names; by default the last two runs")
    command.add_argument("--rank-by", metavar="STEP.SCORE", help="the score that the verdict is on")
    instead = command.add_mutually_exclusive_group()
    instead.add_argument("--json", action="store_true", help="print JSON instead")
    instead.add_argument("--csv", action="store_true", help="print CSV instead")
    return _compare


def _compare(given: Namespace) -> None:
    from assay.comparing import api, index_page, page
    from assay.comparing.terminal import show_comparison

    comparison = api.compare(*given.runs, rank_by=given.rank_by, out=given.out)
    if given.json:
        print(json.dumps(comparison.to_json(), indent=2))
    elif given.csv:
        sys.stdout.buffer.write(comparison.to_csv())
    else:
        show_comparison(comparison)
        screen.bullets(comparison.cautions, "!", "yellow")
        folder = files.new_folder(given.out / "comparisons")
        for name, content in page.page_files(comparison, folder).items():
            files.write(folder / name, content)
        with listening(screen.Lines()):
            index_page.after_run(given.out)
        print(f"\n{folder / 'report.html'}")


def runs(command: ArgumentParser) -> arguments.Handler:
    """List past runs."""
    arguments.add_runs(
        command, "*", "names, and conditions such as seed=1 or 'evaluate.r2>0.8'", "FILTER"
    )
    command.add_argument("--status", choices=["done", "failed", "interrupted", "killed", "running"])
    command.add_argument("--last", type=arguments.count, metavar="N", help="only the latest N")
    command.add_argument("--json", action="store_true", help="print JSON instead")
    return _runs


def _runs(given: Namespace) -> None:
    from assay.comparing.past_runs import result_of, select

    with listening(screen.Lines()):
        entries = select(given.out, given.runs, given.status)[-(given.last or 0) :]
    fields = ("experiment", "started", "status", "description", "overrides")
    rows = [
        {"folder": str(given.out / entry.path), "result": result_of(entry)}
        | {name: getattr(entry, name) for name in fields}
        for entry in entries
    ]
    if given.json:
        print(json.dumps(rows, indent=2))
    elif rows:
        cells = ((r["folder"], r["status"], r["result"], " ".join(r["overrides"])) for r in rows)
        screen.table(cells, ["run", "status", "result", "overrides"])
    else:
        screen.show(f"No such runs in {given.out}.", stderr=True)
