"""The page, plots and tables of a comparison."""

import math
import os
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from assay import spreadsheets
from assay.engine.result import Plot, plot
from assay.plots import comparison as draw
from assay.plots import theme
from assay.results import files, groups, pages, report
from assay.results.comparison import Comparison
from assay.results.groups import Group

MOST_SIDE_BY_SIDE = 9
MOST_SETTINGS_PLOTTED = 4
MOST_CURVES = 6
Drawn = list[tuple[Plot, bytes]]


def png(figure: Plot) -> bytes:
    return theme.png(figure.title, figure.draw)


def drawn(comparison: Comparison, each: Callable[..., Any] = map) -> Drawn:
    figures = [*_scores_by_setting(comparison), *_overlays(_featured(comparison))]
    return list(zip(figures, each(png, figures), strict=True))


def save(comparison: Comparison, folder: Path, pictures: Drawn, **about: Any) -> None:
    for figure, content in pictures:
        files.write(folder / f"{figure.name}.png", content)
    files.write(folder / "comparison.csv", comparison.to_csv())
    files.write_json(folder / "comparison.json", comparison.to_json())
    files.write(folder / "report.html", render(comparison, pictures, folder, **about))


def render(
    comparison: Comparison,
    pictures: Drawn,
    folder: Path | None = None,
    *,
    title: str | None = None,
    cautions: Sequence[str] = (),
    findings: Sequence[str] = (),
    notes: str | None = None,
) -> str:
    featured = _featured(comparison)
    return pages.render(
        "comparison.html",
        comparison=comparison,
        title=title or f"A comparison of {len(comparison.runs)} runs",
        cautions=cautions,
        verdicts=[*findings, *(verdict.text for verdict in comparison.verdicts)],
        notes=notes,
        plots=[(figure.title, pages.embedded(content)) for figure, content in pictures],
        side_by_side=_side_by_side(featured),
        featured=featured,
        reports={
            run: Path(os.path.relpath(run.folder, folder), "report.html") if folder else None
            for run in comparison.runs
        },
    )


def _featured(comparison: Comparison) -> list[Group]:
    """The groups whose plots are shown: all, or the best few of many."""
    shown = [group for group in comparison.groups if group.runs[0].sections]
    if len(shown) > MOST_SIDE_BY_SIDE and comparison.judged:
        ranked = groups.comparable_sets(shown, comparison.judged[0])
        shown = [group for comparable in ranked for group in comparable] or shown
    if len(shown) == 1:  # only the seeds differ
        shown = [Group([run], f"seed {run.settings['seed']}") for run in shown[0].replicates]
    return shown[:MOST_SIDE_BY_SIDE]


def _scores_by_setting(comparison: Comparison) -> Iterator[Plot]:
    if not comparison.judged or len(comparison.runs) < 3:
        return
    metric = comparison.judged[0]
    members = [group for group in comparison.groups if group.replicates]
    settings = [address for address in comparison.settings if not groups.is_seed(address)]
    if not settings:
        members, settings = [Group([run]) for run in comparison.runs], list(comparison.settings)
    members = [group for group in members if group.mean(metric) is not None]

    def value(group: Group, address: str) -> Any:
        own: Any = group.runs[0].settings.get(
            address, False if address.endswith(".enabled") else None
        )
        is_amount = groups.is_number(own) and not groups.is_seed(address) and math.isfinite(own)
        return own if is_amount else groups.setting_text(address, own)

    for number, address in enumerate(settings[:MOST_SETTINGS_PLOTTED], 1):
        lines: dict[str, list[draw.Point]] = {}
        # The options of a model belong to it, so they do not tell its line from another's.
        others = [one for one in settings if not f"{one}.".startswith(f"{address}.")]
        for group in members:
            if address.count(".") < 2 or value(group, address) != "–":
                rest = [
                    f"{groups.short_name(one)}={value(group, one)}"
                    for one in others
                    if value(group, one) != "–"
                ]
                point = value(group, address), group.mean(metric) or 0, group.spread(metric) or 0
                lines.setdefault(" ".join(rest), []).append(point)
        if sum(map(len, lines.values())) > 1:
            joined = len(groups.comparable_sets(members, metric)) <= len(lines)
            title = f"{metric} against {address}"
            yield plot(
                f"setting_{number}", title, draw.score_by_setting, lines, address, metric, joined
            )


def _overlays(featured: list[Group]) -> Iterator[Plot]:
    found: dict[tuple[str, str, str], dict[str, tuple[list[float], list[float]]]] = {}
    for group in featured:
        run = group.runs[0]
        for section in run.sections:
            for about in filter(lambda table: table["curve"], section["tables"]):
                header, *rows = spreadsheets.read_rows(run.file(section["name"], about["file"]))
                numbers = {i: [float(row[i] or "nan") for row in rows] for i in about["numbers"]}
                for index in sorted(numbers.keys() - {0}) if 0 in numbers else []:
                    lines = found.setdefault((section["name"], header[0], header[index]), {})
                    lines[group.label] = numbers[0], numbers[index]
    differing = [item for item in found.items() if len(set(map(repr, item[1].values()))) > 1]
    for number, ((step, x, y), lines) in enumerate(differing[:MOST_CURVES], 1):
        yield plot(f"curve_{number}", f"{step}: {y} by {x}", draw.curves, lines, x, y)


def _side_by_side(featured: list[Group]) -> dict[str, list[dict[str, Any]]]:
    """Like plots from each group, unless they are all the same picture."""
    alike: dict[str, list[dict[str, Any]]] = {}
    for group in featured:
        run = group.runs[0]
        for section in run.sections:
            for about in section["plots"]:
                picture = report.picture(run, section["name"], about) | {"label": group.label}
                name = f"{section['name']}: {Path(about['file']).stem.replace('_', ' ')}"
                alike.setdefault(name, []).append(picture)
    return {name: each for name, each in alike.items() if len({one["source"] for one in each}) > 1}
