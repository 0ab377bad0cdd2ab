"""The figures of a comparison: its own, and its runs' side by side."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from assay import spreadsheets
from assay.engine.result import Plot, plot
from assay.plots import comparison as draw
from assay.plots import theme
from assay.results import groups, pages
from assay.results.groups import Group

MOST_SIDE_BY_SIDE = 9
MOST_SETTINGS_PLOTTED = 4
MOST_CURVES = 6
Drawn = list[tuple[Plot, bytes]]


def png(figure: Plot) -> bytes:
    return theme.png(figure.title, figure.draw)


def featured(every: list[Group], metric: str) -> list[Group]:
    """The groups whose plots are shown: all, or the best few of many."""
    shown = [group for group in every if group.runs[0].sections]
    if len(shown) > MOST_SIDE_BY_SIDE and metric:
        ranked = groups.comparable_sets(shown, metric)
        shown = [group for comparable in ranked for group in comparable] or shown
    if len(shown) == 1:  # only the seeds differ
        shown = [Group([run], f"seed {run.settings['seed']}") for run in shown[0].replicates]
    return shown[:MOST_SIDE_BY_SIDE]


def scores_by_setting(every: list[Group], varied: Sequence[str], metric: str) -> Iterator[Plot]:
    runs = [run for group in every for run in group.runs]
    if not metric or len(runs) < 3:
        return
    members = [group for group in every if group.replicates]
    settings = [address for address in varied if not groups.is_seed(address)]
    if not settings:
        members, settings = [Group([run]) for run in runs], list(varied)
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


def overlays(featured: list[Group]) -> Iterator[Plot]:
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


def side_by_side(featured: list[Group]) -> dict[str, list[dict[str, Any]]]:
    """Like plots from each group, unless they are all the same picture."""
    alike: dict[str, list[dict[str, Any]]] = {}
    for group in featured:
        run = group.runs[0]
        for section in run.sections:
            for about in section["plots"]:
                picture = about | {"label": group.label}
                content = run.file(section["name"], about["file"]).read_bytes()
                picture |= {
                    "source": pages.embedded(content),
                    "wide": int.from_bytes(content[16:20]) > 820,
                }
                name = f"{section['name']}: {Path(about['file']).stem.replace('_', ' ')}"
                alike.setdefault(name, []).append(picture)
    return {name: each for name, each in alike.items() if len({one["source"] for one in each}) > 1}
