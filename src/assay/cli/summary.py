"""The results of a run, for the terminal, in the order in which its report opens."""

from assay import index, screen, text
from assay.engine import plugins
from assay.runs.opening import Opening, headline_metrics, overrides
from assay.runs.run import Run
from assay.runs.sweep import Sweep


def show(done: Run | Sweep, earlier: Run | None = None) -> None:
    if isinstance(done, Sweep):
        title = done.record["description"] or done.name
        _show_opening(done, title, done.record["findings"], done.record["cautions"])
        screen.show(stderr=True)
        index.load("HOOKS", "show_comparison")(done.comparison, stderr=True)
    else:
        _show_run(done)
        if earlier and done.status == "done":
            for show_changes in plugins.hooks("show_changes"):
                show_changes(earlier, done)
    screen.show(f"\nReport: {done.folder / 'report.html'}", "dim", stderr=True)


def show_failure(done: Run | Sweep) -> None:
    screen.show(done.error, "red", stderr=True)
    if isinstance(done, Run):
        kept = f"{len(done.sections)} of {text.count(done.record['planned'], 'step')}"
        outcome = "failed" if done.status == "failed" else "was interrupted"
        screen.show(f"The run {outcome}; its folder keeps {kept} and log.txt.", stderr=True)


def _show_opening(done: Run | Sweep, title: str, answer: list[str], cautions: list[str]) -> None:
    screen.show(f"\n{title}", "bold", stderr=True)
    screen.bullets(answer, "»", "bold cyan", stderr=True)
    screen.bullets(cautions, "!", "yellow", stderr=True)
    if changed := overrides(done):
        screen.bullets([f"Overridden: {', '.join(changed)}"], "*", stderr=True)


def _show_run(run: Run) -> None:
    opening = Opening(run)
    _show_opening(run, opening.title, opening.answer, opening.cautions)
    screen.bullets(opening.details, "•", stderr=True)
    # The numbers behind the answer; where there is none, they may be all that the steps left.
    rows = [
        (screen.plain(step, "cyan"), "   ".join(map(" ".join, headline_metrics(metrics).items())))
        for step, metrics in run.metrics.items()
        if step == run.answer_section.get("name", step)
    ]
    screen.table(rows, stderr=True)
