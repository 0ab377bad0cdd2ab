"""The files of a comparison or a sweep: its page, figures, table and record."""

import json
import os
from pathlib import Path
from typing import Any

from assay.comparing import figures
from assay.comparing.comparison import Comparison
from assay.comparing.groups import rivals
from assay.runs import pages, painter
from assay.runs.run import Run, framed

MOST_SIDE_BY_SIDE = 9


class ShownComparison(Comparison):
    """What Python's users get: a notebook shows it as its page."""

    def _repr_html_(self) -> str:
        return framed(page_files(self, None)["report.html"].decode())


def page_files(
    comparison: Comparison, folder: Path | None, jobs: int | None = 1, **sweep: Any
) -> dict[str, bytes]:
    """By name, for a page in that folder; without one, it has no links.

    `jobs` processes draw the figures, and `sweep` holds what only a sweep's page shows.
    """

    def link(run: Run, name: str = "report.html") -> str:
        file = run.folder / name
        return address_of(file, folder) if folder and file.is_file() else ""

    best_few = rivals(comparison.by_score)[:MOST_SIDE_BY_SIDE]
    featured = {group.label: group.replicates[0] for group in best_few}
    maps = figures.matched_clusters(featured)
    plots = [
        *figures.scores_by_setting(comparison),
        *figures.overlaid_curves(featured),
        *maps.values(),
    ]
    drawings = list(map(painter.start(jobs), reversed(plots)))  # the slowest first
    made = {}
    pictures = {}
    for plot in plots:
        file = f"{plot.name}.png"
        made[file] = drawings.pop().result()
        pictures[file] = pages.picture(made[file], plot.title)
    page = pages.render(
        "comparing/templates/comparison.html",
        comparison=comparison,
        sweep=sweep,
        folder=folder,
        link=link,
        plots=pictures,
        featured=featured,
        side_by_side=figures.side_by_side(featured, redrawn=maps),
    )
    return made | {
        "comparison.csv": comparison.to_csv(folder),
        "report.html": page.encode(),
        "comparison.json": json.dumps(comparison.to_json(folder), indent=2).encode(),
    }


def address_of(file: Path, folder: Path) -> str:
    """The link to a file, for a page in that folder."""
    try:
        return pages.quoted(os.path.relpath(file, folder))
    except ValueError:  # on Windows, no relative path leads to another drive
        return file.absolute().as_uri()
