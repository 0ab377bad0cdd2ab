"""The one rule on the size of what a step makes."""

from assay.errors import Mistake

MOST_CELLS = 200_000_000  # 1.6 GB as floats, and a fit holds a few copies
MOST_COLUMNS = 1_000_000


def is_too_large(rows: int, columns: int) -> bool:
    return rows * columns > MOST_CELLS or columns > MOST_COLUMNS


def refuse_too_large(rows: int, columns: int, what: str, fix: str) -> None:
    if is_too_large(rows, columns):
        raise Mistake(
            f"{what} would make {columns:,} columns of {rows:,} rows, and a step may make at most "
            f"{MOST_CELLS:,} cells, in {MOST_COLUMNS:,} columns. {fix}."
        )
