"""The files of a comparison or a sweep: its page, plots, table and record."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from markupsafe import Markup

from assay.comparing import comparison_figures as figures
from assay.comparing.comparison import Comparison
from assay.comparing.verdicts import Verdict
from assay.runs import files, pages
from assay.runs.run import Run


class ShownComparison(Comparison):
    """What Python's users get: a notebook shows it as its page."""

    def _repr_html_(self) -> str:
        return pages.framed(page_files(self, None)["report.html"].decode())


def save(comparison: Comparison, folder: Path, made: Mapping[str, bytes] | None = None) -> None:
    for name, content in (made or page_files(comparison, folder)).items():
        files.write(folder / name, content)
    files.write_json(folder / "comparison.json", comparison.to_json(folder))


def page_files(
    comparison: Comparison,
    folder: Path | None,
    draw: figures.Draw = figures.draw_in_turn,
    **about: Any,
) -> dict[str, bytes]:
    """Without a folder, the page has no links."""

    def link(run: Run, *parts: str) -> str:
        file = run.folder.joinpath(*parts)
        return pages.link(file, folder) if folder and file.is_file() else ""

    def linked(verdict: Verdict) -> Markup:
        names = {run.folder.name: run for run in verdict.runs}
        names |= {comparison.labels[run]: run for run in reversed(verdict.runs)}
        links = {
            name: link(run, "report.html") for name, run in names.items() if name in verdict.text
        }
        return pages.with_links(verdict.text, links)

    featured = figures.featured(comparison)
    maps = figures.matched_clusters(featured)
    own = [*figures.scores_by_setting(comparison), *figures.overlays(featured), *maps.values()]
    drawn = list(zip(own, draw(own[::-1])[::-1], strict=True))  # the slowest first
    usual = dict.fromkeys(("title", "findings", "overrides", "notes"), ())
    page = pages.render(
        "comparison.html",
        comparison=comparison,
        folder=folder,
        link=link,
        verdicts=list(map(linked, comparison.verdicts)),
        plots={plot.name: pages.picture(png, plot.title) for plot, png in drawn},
        side_by_side=figures.side_by_side(featured, redrawn=maps),
        featured=featured,
        **usual | {"cautions": comparison.cautions} | about,
    )
    made = {f"{plot.name}.png": png for plot, png in drawn}
    return made | {"comparison.csv": comparison.to_csv(folder), "report.html": page.encode()}
