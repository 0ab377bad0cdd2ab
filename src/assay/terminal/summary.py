"""The results of a run, for the terminal."""

from typing import Any

from assay import text
from assay.results.report import headline_metrics
from assay.results.run import Run
from assay.results.sweep import Sweep
from assay.terminal import screen

MOST_ENTRIES = 6
_WORTH_SPELLING_OUT = ("coefficients", "parameters", "predictions")


def show(done: Run | Sweep, earlier: Run | None = None) -> None:
    screen.show(f"\n{done.record['description'] or done.name}", "bold", stderr=True)
    if isinstance(done, Sweep):
        from assay.terminal import comparison

        comparison.show(done.comparison, stderr=True)
        cautions, findings = done.record["cautions"], done.record["findings"]
    else:
        lines = {step: _line(metrics) for step, metrics in done.metrics.items()}
        rows = [(screen.plain(step, "cyan"), line) for step, line in lines.items() if line]
        screen.table([*rows, ("",)] if rows else [], stderr=True)
        cautions, findings = done.cautions, done.findings
    screen.bullets(findings, "•", stderr=True)
    screen.bullets(cautions, "!", "yellow", stderr=True)
    if earlier and isinstance(done, Run) and done.status == "done":
        from assay.terminal import comparison

        screen.show(stderr=True)
        comparison.show_changes(earlier, done)
    screen.show(f"\nReport: {done.folder / 'report.html'}", "dim", stderr=True)


def show_failure(done: Run | Sweep) -> None:
    screen.show(done.record["error"], "red", stderr=True)
    if isinstance(done, Run):
        kept = f"{len(done.sections)} of {text.count(len(done.record['planned']), 'step')}"
        outcome = "failed" if done.status == "failed" else "was interrupted"
        screen.show(f"The run {outcome}; its folder keeps {kept} and log.txt.", stderr=True)


def _line(metrics: dict[str, Any]) -> str:
    shown = headline_metrics(metrics)
    for name in _WORTH_SPELLING_OUT:
        entries = metrics.get(name)
        if isinstance(entries, dict) and len(entries) <= MOST_ENTRIES:
            shown |= headline_metrics(entries)
    return "   ".join(f"{name} {value}" for name, value in shown.items())
