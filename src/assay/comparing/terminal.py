"""Comparisons, for the terminal."""

from rich.text import Text

from assay import screen, text
from assay.comparing.comparison import Column, Comparison
from assay.runs.run import Run

MOST_ACROSS = 4  # groups; with more, each gets a row
MOST_SCORES_ACROSS = 5


def show_comparison(comparison: Comparison, *, stderr: bool = False) -> None:
    labels = [group.label for group in comparison.groups]
    columns = comparison.columns
    if len(labels) <= MOST_ACROSS:
        rows = [[screen.plain(column.name, "cyan"), *_cells(column)] for column in columns]
        screen.table(rows, ["", *labels], stderr=stderr)
    else:
        columns = [c for c in columns if c.best or c.name == comparison.metric][:MOST_SCORES_ACROSS]
        by_group = zip(labels, *map(_cells, columns), strict=True)
        screen.table(by_group, ["run", *(column.name for column in columns)], stderr=stderr)
    screen.show("* marks the best score among runs that can be compared.\n", "dim", stderr=stderr)
    screen.bullets([verdict.text for verdict in comparison.verdicts], "•", stderr=stderr)
    if comparison.correction:
        screen.show(comparison.correction, "dim", stderr=stderr)


def show_changes(before: Run, after: Run) -> None:
    comparison = Comparison([before, after])
    metrics = [one for one in comparison.metrics.items() if one[0].count(".") == 1]
    rows = [
        (screen.plain(name, "cyan"), text.cell(old), "→", text.cell(new))
        for name, (old, new) in (
            *comparison.settings.items(),
            *comparison.changes.items(),
            *metrics,
        )
        if old != new
    ]
    title = "Changed since" if rows else "No setting or result differs from"
    screen.show(f"\n{title} the earlier run", "bold", stderr=True)
    screen.table(rows, stderr=True)
    screen.bullets([verdict.text for verdict in comparison.verdicts], "•", stderr=True)


def _cells(column: Column) -> list[Text]:
    return [
        screen.plain(f"{cell} *", "bold green")
        if group in column.best
        else screen.plain(text.shorten(cell, 48))
        for group, cell in column.cells.items()
    ]
