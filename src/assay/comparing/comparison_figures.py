"""The figures of a comparison: its own, and its runs' side by side."""

import math
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from assay.comparing import damage, evidence, replicates
from assay.comparing import plots as draw
from assay.comparing.comparison import Comparison
from assay.comparing.differences import setting_text, short_name
from assay.comparing.replicates import Group
from assay.engine.result import Plot, plot
from assay.errors import Mistake
from assay.runs import report
from assay.runs.run import Run

Draw = Callable[[Sequence[Plot]], list[bytes]]
MOST_SIDE_BY_SIDE = 9
MOST_SETTINGS_PLOTTED = 4
MOST_CURVES = 6


def draw_in_turn(plots: Sequence[Plot]) -> list[bytes]:
    return list(map(Plot.rendered, plots))


def featured(comparison: Comparison) -> list[Group]:
    """The groups whose plots are shown: all, or the best few of many."""
    order = comparison.by_score if comparison.groups[MOST_SIDE_BY_SIDE:] else comparison.groups
    shown = [group for group in order if group.runs[0].sections]
    if len(shown) == 1:  # only the seeds differ
        shown = [Group([run], f"seed {run.settings['seed']}") for run in shown[0].replicates]
    return shown[:MOST_SIDE_BY_SIDE]


def scores_by_setting(comparison: Comparison) -> Iterator[Plot]:
    runs, varied, metric = comparison.runs, comparison.settings, comparison.metric
    if not metric or len(runs) < 3:
        return
    members = [group for group in comparison.groups if group.replicates]
    settings = [address for address in varied if not replicates.is_seed(address)]
    if not settings:
        members = [Group([run]) for run in runs if run.status == "done"]
        settings = list(varied)
    members = [group for group in members if group.mean(metric) is not None]

    values = {address: dict(zip(runs, varied[address], strict=True)) for address in settings}
    settings.sort(key=lambda address: -len(set(map(repr, varied[address]))))

    def value(group: Group, address: str) -> Any:
        own = values[address][group.runs[0]]
        is_amount = (
            replicates.is_number(own) and not replicates.is_seed(address) and math.isfinite(own)
        )
        return own if is_amount else setting_text(address, own)

    for number, address in enumerate(settings[:MOST_SETTINGS_PLOTTED], 1):
        lines: dict[str, list[draw.Point]] = {}
        # The options of a model belong to it, so they do not tell its line from another's.
        others = [one for one in settings if not f"{one}.".startswith(f"{address}.")]
        for group in members:
            if address.count(".") < 2 or value(group, address) != "–":
                rest = [
                    f"{short_name(one)}={value(group, one)}"
                    for one in others
                    if value(group, one) != "–"
                ]
                point = value(group, address), group.mean(metric) or 0, group.spread(metric) or 0
                lines.setdefault(" ".join(rest), []).append(point)
        if sum(map(len, lines.values())) > 1:
            joined = len(replicates.comparable_sets(members, metric)) <= len(lines)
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
                header, numbers = _numbers(run, section["name"], about)
                for index in sorted(numbers.keys() - {0}) if 0 in numbers else []:
                    lines = found.setdefault((section["name"], header[0], header[index]), {})
                    lines[group.label] = numbers[0], numbers[index]
    differing = [item for item in found.items() if len(set(map(repr, item[1].values()))) > 1]
    for number, ((step, x, y), lines) in enumerate(differing[:MOST_CURVES], 1):
        yield plot(f"curve_{number}", f"{step}: {y} by {x}", draw.curves, lines, x, y)


def _numbers(
    run: Run, step: str, about: dict[str, Any]
) -> tuple[list[str], dict[int, list[float]]]:
    """A table's header, and its columns of numbers by position; nothing of a damaged one."""
    try:
        table = damage.columns(run, step, Path(about["file"]).stem)
    except Mistake:
        return [], {}
    numeric = [(at, cells) for at, cells in enumerate(table.values()) if at in about["numbers"]]
    return list(table), {at: [float(cell or "nan") for cell in cells] for at, cells in numeric}


def matched_clusters(featured: list[Group]) -> dict[str, Plot]:
    """By step, for clusterings whose own numbers, and so colours, do not correspond."""
    found: dict[str, Plot] = {}
    for section in featured[0].runs[0].sections if featured else []:
        step = section["name"]
        runs = {g.label: g.runs[0] for g in featured if g.runs[0].has_table(step, "map")}
        with suppress(Mistake):  # the verdicts name the damage
            panels = _panels(runs, step)
            if any(own != colour for one in panels for own, colour in one.colours.items()):
                title = f"{step}: clusters that share most of their rows share a colour"
                found[step] = plot(f"clusters_{len(found) + 1}", title, draw.clusterings, panels)
    return found


def _panels(runs: dict[str, Run], step: str) -> list[draw.Clustering]:
    """Each run's colours follow those of the run before it."""
    panels, before = [], next(iter(runs.values()), None)
    colours = list(range(evidence.MOST_CLUSTERS_MATCHED))
    for label, run in runs.items():
        matched = evidence.counterparts(before or run, run, step)
        table = damage.columns(run, step, "map")
        if matched is None or len(table) != 3:
            return []
        before, colours = run, [colours[matched.get(own, own)] for own in range(len(colours))]
        xs, ys, clusters = ([float(cell) for cell in cells] for cells in table.values())
        used = {int(own): colours[int(own)] for own in set(clusters) if own >= 0}
        panels.append(draw.Clustering(label, list(table)[:2], xs, ys, clusters, used))
    return panels


def side_by_side(featured: list[Group], redrawn: Container[str]) -> dict[str, list[dict[str, Any]]]:
    """Like plots from each group, unless they are all the same, or their step is `redrawn`."""
    alike: dict[str, list[dict[str, Any]]] = {}
    for group in featured:
        run = group.runs[0]
        for section in run.sections:
            step = section["name"]
            for about in [] if step in redrawn else section["plots"]:
                with suppress(Mistake, OSError):  # the verdicts name the damage
                    picture = report.picture(run, step, about)
                    name = f"{step}: {Path(about['file']).stem.replace('_', ' ')}"
                    own = {"picture": picture, "group": group, "file": (step, about["file"])}
                    alike.setdefault(name, []).append(own)
    return {
        name: each
        for name, each in alike.items()
        if any(one["picture"] != each[0]["picture"] for one in each)
    }
