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
    screen.show("\nThe earlier run, and this one", "bold", stderr=True)
    show_comparison(Comparison([before, after]), stderr=True)


def _cells(column: Column) -> list[Text]:
    return [
        screen.plain(f"{cell} *", "bold green")
        if group in column.best
        else screen.plain(text.shorten(cell, 48))
        for group, cell in column.cells.items()
    ]
