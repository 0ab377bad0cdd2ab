"""What a sweep concludes from its variants, made from nothing but its folder."""

from typing import Any

from assay import text, yaml_files
from assay.comparing import comparison_page
from assay.comparing.comparison import MOST_LEFT_OUT, Comparison
from assay.comparing.comparison_figures import Draw, draw_in_turn
from assay.comparing.replicates import Group
from assay.runs import opening
from assay.runs.sweep import Sweep


def conclusion(sweep: Sweep) -> dict[str, Any]:
    """The entries of sweep.json that name the winner."""
    comparison, size = sweep.comparison, text.count(len(sweep.record["variants"]), "variant")
    metric, winner, cautions = comparison.metric, comparison.winner, comparison.cautions
    if not winner:
        return {"winner": None, "summary": size, "findings": [], "cautions": cautions}
    if winner.replicates[0].has_table(metric.partition(".")[0], "predictions"):
        flattered = (
            f"The winner was picked on the test rows, so its {metric} flatters it. To pick on "
            "training rows, add `cross_validate`."
        )
        cautions = [flattered, *cautions]
    return {
        "winner": winner.replicates[0].folder.name,
        "summary": f"{size}; best {metric} {winner.shown(metric)} with {winner.label}",
        "findings": [_crowning(comparison, winner)],
        "cautions": cautions,
    }


def _crowning(comparison: Comparison, winner: Group) -> str:
    metric = comparison.metric
    others = comparison.ranked(metric)[1:]
    if level := [group.label for group in others if group.mean(metric) == winner.mean(metric)]:
        return (
            f"By {metric}, {winner.label} is level with {text.listing(level, 3)}. It is named the "
            "winner only because it is listed first."
        )
    is_close = any(one.kind == "tie" and one.metric == metric for one in comparison.verdicts)
    said = f"The winner by {metric} is {winner.label}{', but not clearly' if is_close else ''}."
    scored = [group for group in comparison.groups if group.replicates and group.mean(metric)]
    if any(group.left_out(metric) for group in scored):
        said += (
            f" Rows that are left out as noise count as 0, and a variant that leaves out more than "
            f"{MOST_LEFT_OUT:.0%} of them cannot win."
        )
    return said


def page_files(sweep: Sweep, draw: Draw = draw_in_turn) -> dict[str, bytes]:
    record = sweep.record
    return comparison_page.page_files(
        sweep.comparison,
        sweep.folder,
        draw,
        title=record["description"] or f"A sweep of {sweep.name}",
        cautions=[*filter(None, [record["error"]]), *record["cautions"]],
        findings=record["findings"],
        overrides=opening.overrides(sweep),
        notes=yaml_files.read(sweep.file("config.yaml"), []).get("notes"),
    )
