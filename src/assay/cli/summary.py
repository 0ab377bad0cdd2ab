"""The results of a run, for the terminal, in the order in which its report opens."""

from assay import index, screen, text
from assay.engine import plugins
from assay.runs.opening import Opening, overrides
from assay.runs.report import headline_metrics
from assay.runs.run import Run
from assay.runs.sweep import Sweep

MOST_DETAILS = 3


def show(done: Run | Sweep, earlier: Run | None = None) -> None:
    if isinstance(done, Sweep):
        title = done.record["description"] or done.name
        _show_opening(done, title, done.record["findings"], done.record["cautions"])
        screen.show(stderr=True)
        index.load("HOOKS", "show_comparison")(done.comparison, stderr=True)
    else:
        _show_run(done)
    if earlier and isinstance(done, Run) and done.status == "done":
        screen.show(stderr=True)
        for show_changes in plugins.hooks("show_changes"):
            show_changes(earlier, done)
    screen.show(f"\nReport: {done.folder / 'report.html'}", "dim", stderr=True)


def show_failure(done: Run | Sweep) -> None:
    screen.show(done.error, "red", stderr=True)
    if isinstance(done, Run):
        kept = f"{len(done.sections)} of {text.count(len(done.record['planned']), 'step')}"
        outcome = "failed" if done.status == "failed" else "was interrupted"
        screen.show(f"The run {outcome}; its folder keeps {kept} and log.txt.", stderr=True)


def _show_opening(done: Run | Sweep, title: str, answer: list[str], cautions: list[str]) -> None:
    screen.show(f"\n{title}", "bold", stderr=True)
    screen.bullets(answer, "»", "bold cyan", stderr=True)
    screen.bullets(cautions, "!", "yellow", stderr=True)
    if changed := overrides(done):
        screen.bullets([f"Overridden: {', '.join(changed)}"], "*", stderr=True)


def _show_run(run: Run) -> None:
    opening = Opening.of(run)
    _show_opening(run, opening.title, opening.answer, opening.cautions)
    screen.bullets(opening.details[:MOST_DETAILS], "•", stderr=True)
    if more := len(opening.details[MOST_DETAILS:]):
        told = f"The report has {text.count(more, 'more finding')}."
        screen.bullets([told], "•", "dim", stderr=True)
    # The numbers behind the answer; where there is none, they may be all that the steps left.
    steps = [run.answer_section["name"]] if run.answer_section else list(run.metrics)
    shown = {step: headline_metrics(run.metrics.get(step, {})) for step in steps}
    rows = [
        (screen.plain(step, "cyan"), "   ".join(map(" ".join, metrics.items())))
        for step, metrics in shown.items()
        if metrics
    ]
    screen.table([("",), *rows] if rows else [], stderr=True)
