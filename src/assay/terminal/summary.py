"""The results of a run, for the terminal."""

from typing import Any

from assay import text
from assay.results.report import headline_metrics
from assay.results.run import Run
from assay.terminal import screen

MOST_ENTRIES = 6
_WORTH_SPELLING_OUT = ("coefficients", "parameters", "predictions")


def of_run(run: Run) -> None:
    screen.show(stderr=True)
    screen.show(run.record["description"] or run.name, "bold", stderr=True)
    lines = {step: _line(metrics) for step, metrics in run.metrics.items()}
    rows = [(screen.plain(step, "cyan"), line) for step, line in lines.items() if line]
    screen.table(rows, stderr=True)
    screen.show(stderr=True)
    screen.bullets(run.cautions, "!", "yellow", stderr=True)
    screen.bullets(run.findings, "•", stderr=True)
    screen.show(f"\nReport: {run.folder / 'report.html'}", "dim", stderr=True)


def of_failure(run: Run) -> None:
    record = run.record
    screen.show(record["error"], "red", stderr=True)
    finished = f"{len(run.sections)} of {text.count(len(record['planned']), 'step')}"
    outcome = "failed" if run.status == "failed" else "was interrupted"
    screen.show(f"The run {outcome}; its folder keeps {finished} and log.txt.", stderr=True)


def _line(metrics: dict[str, Any]) -> str:
    shown = headline_metrics(metrics)
    for name in _WORTH_SPELLING_OUT:
        entries = metrics.get(name)
        if isinstance(entries, dict) and len(entries) <= MOST_ENTRIES:
            shown |= headline_metrics(entries)
    return "   ".join(f"{name} {value}" for name, value in shown.items())
