"""Comparisons, for the terminal."""

from rich.text import Text

from assay import screen, text
from assay.comparing.comparison import Column, Comparison
from assay.runs.run import Run

MOST_ACROSS = 4
MOST_METRICS_ACROSS = 5


def show_comparison(comparison: Comparison, *, stderr: bool = False) -> None:
    groups, columns = comparison.groups, comparison.columns
    if len(groups) <= MOST_ACROSS:
        rows = [
            [screen.plain(column.name, "" if column.is_metric else "cyan"), *_cells(column)]
            for column in columns
        ]
        rows.insert(
            0, [screen.plain("run", "cyan"), *(screen.plain(_runs(group.runs)) for group in groups)]
        )
        screen.table(rows, ["", *(group.label for group in groups)], stderr=stderr)
    else:
        scores = [c for c in columns if c.is_metric and (c.best or c.name in comparison.judged)]
        columns = [c for c in columns if not c.is_metric] + scores[:MOST_METRICS_ACROSS]
        labels = Column("run", [group.label for group in groups])
        is_swept = len({run.name for run in comparison.runs}) == 1  # its settings are its name
        columns = columns if is_swept else [labels, *columns]
        each = zip(*map(_cells, columns), strict=True)
        screen.table(each, [column.name for column in columns], stderr=stderr)
    if any(column.best for column in columns):
        screen.show("* the best score", "dim", stderr=stderr)
    screen.show(stderr=stderr)
    screen.bullets([verdict.text for verdict in comparison.verdicts], "•", stderr=stderr)
    if comparison.correction:
        screen.show(comparison.correction, "dim", stderr=stderr)


def show_changes(before: Run, after: Run) -> None:
    comparison = Comparison([before, after])
    changed = comparison.settings | comparison.changes
    changed |= {
        f"{name} ": values
        for name, values in comparison.metrics.items()
        if name.count(".") == 1 and values[0] != values[1]
    }
    if not changed:
        screen.show("No setting or result differs from the earlier run.", "dim", stderr=True)
        return
    screen.show("Changed since the earlier run", "bold", stderr=True)
    rows = [
        (screen.plain(name, "cyan"), text.cell(old), "→", text.cell(new))
        for name, (old, new) in changed.items()
    ]
    screen.table(rows, stderr=True)
    screen.bullets([verdict.text for verdict in comparison.verdicts], "•", stderr=True)


def _cells(column: Column) -> list[Text]:
    return [
        screen.plain(f"{cell} *", "bold green")
        if index in column.best
        else screen.plain(text.shorten(cell, 48))
        for index, cell in enumerate(column.cells)
    ]


def _runs(runs: list[Run]) -> str:
    return runs[0].folder.name if len(runs) == 1 else text.count(len(runs), "run")
