"""The figures of a comparison: its own, and those of its runs side by side.

A damaged table or picture is skipped here, since the verdicts name it.
"""

import math
import textwrap
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from assay.arrays import Array
from assay.comparing import plots as draw
from assay.comparing.comparison import Comparison
from assay.comparing.differences import all_keys
from assay.comparing.evidence import as_numbers, cluster_labels, read_columns
from assay.comparing.groups import is_seed, rivals, scores_by_group, short_name
from assay.engine.result import Plot, plot
from assay.errors import Mistake
from assay.runs import report
from assay.runs.opening import UNSET
from assay.runs.run import Run
from assay.runs.scoring import is_number

MOST_SETTINGS_PLOTTED = 4
MOST_CURVES = 6
MOST_CLUSTERS_MATCHED = 100  # far more than there are colours


def scores_by_setting(comparison: Comparison) -> Iterator[Plot]:
    """For the settings that were varied most, with a line for each combination of the others."""
    metric = comparison.metric
    scored = scores_by_group(rivals(comparison.groups), metric)
    settings = [key for key in comparison.settings if not is_seed(key)] or list(comparison.settings)
    settings.sort(key=lambda address: -len({group.settings[address] for group in scored}))
    for number, address in enumerate(settings[:MOST_SETTINGS_PLOTTED], 1):
        # The options of a model belong to it: other models lack them, and they make no new line.
        groups = [g for g in scored if g.settings[address] != UNSET or address.count(".") < 2]
        others = [one for one in settings if not f"{one}.".startswith(f"{address}.")]
        xs = [comparison.differing[address][group.runs[0]] for group in groups]
        if is_seed(address) or not all(is_number(x) and math.isfinite(x) for x in xs):
            xs = [textwrap.fill(group.settings[address], 30) for group in groups]
        lines: dict[str, list[draw.Point]] = {}
        for x, group in zip(xs, groups, strict=True):
            label = " ".join(group.described_by(others, short_name))
            lines.setdefault(label, []).append((x, scored[group].value, group.spread(metric)))
        if groups[1:] and comparison.runs[2:]:
            title = f"{metric} against {address}"
            yield plot(f"setting_{number}", title, draw.score_by_setting, lines, address, metric)


def overlaid_curves(runs: dict[str, Run]) -> Iterator[Plot]:
    """Each curve that differs among the runs, which are given by their labels."""
    curves: dict[tuple[str, str, str], dict[str, list[Array]]] = {}
    for label, run in runs.items():
        for step, about in run.listed("tables"):
            if about["curve"] and 0 in about["numbers"]:
                with suppress(Mistake, ValueError):
                    table = read_columns(run, step, Path(about["file"]).stem)
                    x, *ys = (list(table)[position] for position in about["numbers"])
                    for y in ys:
                        line = [as_numbers(table[x]), as_numbers(table[y])]
                        curves.setdefault((step, x, y), {})[label] = line
    differing = [
        (name, lines)
        for name, lines in curves.items()
        if len({ys.tobytes() for _, ys in lines.values()}) > 1
    ]
    for number, ((step, x, y), lines) in enumerate(differing[:MOST_CURVES], 1):
        yield plot(f"curve_{number}", f"{step}: {y} by {x}", draw.curves, lines, x, y)


def matched_clusters(runs: dict[str, Run]) -> dict[str, Plot]:
    """By step, the runs' maps of their clusters, in colours that correspond."""
    found: dict[str, Plot] = {}
    for step in all_keys([run.metrics for run in runs.values()]):
        mapped = {label: run for label, run in runs.items() if run.has_table(step, "map")}
        with suppress(Mistake, ValueError):  # also where the rows differ, or there is no map
            finest = max(mapped.values(), key=lambda run: len(run.metrics[step]["sizes"]))
            panels = {label: _map(run, step, finest) for label, run in mapped.items()}
            title = f"{step}: clusters that share most of their rows have the same colour"
            if len(panels) > 1:
                found[step] = plot(f"clusters_{len(found) + 1}", title, draw.clusterings, panels)
    return found


def _map(run: Run, step: str, reference: Run) -> draw.ClusterMap:
    (x_name, x), (y_name, y), (_, labels) = read_columns(run, step, "map").items()
    points = as_numbers(np.column_stack([x, y]))
    colours = counterparts(reference, run, step)
    return x_name, y_name, points, labels.astype(int), colours


def counterparts(reference: Run, run: Run, step: str) -> Array:
    """For each cluster of the run, one of the reference that shares most of its rows."""
    from scipy.optimize import linear_sum_assignment
    from sklearn.metrics import confusion_matrix

    reference_labels, labels = cluster_labels(reference, run, step)
    clusters = np.arange(max(reference_labels.max(), labels.max()) + 1)
    if len(clusters) > MOST_CLUSTERS_MATCHED:
        raise ValueError("There are too many clusters to tell apart by colour.")
    shared_rows = confusion_matrix(labels, reference_labels, labels=clusters)
    return linear_sum_assignment(shared_rows, maximize=True)[1]


def side_by_side(runs: dict[str, Run], redrawn: Container[str]) -> dict[str, dict[str, Any]]:
    """By file and label, the pictures that differ, unless their step is `redrawn`."""
    pictures: dict[str, dict[str, Any]] = {}
    for label, run in runs.items():
        for step, about in run.listed("plots"):
            with suppress(Mistake, OSError):
                if step not in redrawn:
                    picture = report.picture(run, step, about)
                    pictures.setdefault(f"{step}/{about['file']}", {})[label] = picture
    return {
        file: by_label
        for file, by_label in pictures.items()
        if len({picture["source"] for picture in by_label.values()}) > 1
    }
