"""What a sweep concludes from its variants, made from nothing but its folder."""

import json
from pathlib import Path

from assay import text, yaml_files
from assay.comparing.comparison import MOST_NOISE, Comparison
from assay.comparing.groups import Group, scores_by_group
from assay.comparing.page import page_files
from assay.runs import opening
from assay.runs.sweep import Sweep


def conclude_sweep(sweep: Sweep, folder: Path, jobs: int | None = 1) -> dict[str, bytes]:
    """Name the winner in the sweep's record, and give its own files, for `folder`."""
    record = sweep.record
    comparison = sweep.comparison
    metric = comparison.metric
    winner = comparison.winner
    summary = text.count(record["variants"], "variant")
    findings = []
    cautions = comparison.cautions
    if winner:
        summary += f"; best {metric} {winner.shown(metric)} with {winner.label}"
        findings.append(_winner_in_words(comparison, winner))
        if winner.replicates[0].has_table(metric.partition(".")[0], "predictions"):
            biased = (
                f"The winner was picked on the test set, so its {metric} is optimistically biased. "
                "To pick by cross-validation on the training set, add `cross_validate`."
            )
            cautions = [biased, *cautions]
    folder_name = winner and winner.replicates[0].folder.name
    record.update(winner=folder_name, summary=summary, findings=findings, cautions=cautions)
    notes = yaml_files.read(sweep.file("config.yaml"), []).get("notes")
    overrides = opening.overrides(sweep)
    made = page_files(comparison, folder, jobs, record=record, overrides=overrides, notes=notes)
    return made | {"sweep.json": json.dumps(record, indent=2).encode()}


def _winner_in_words(comparison: Comparison, winner: Group) -> str:
    metric = comparison.metric
    scored = scores_by_group(comparison.groups, metric)
    sentence = f"The winner by {metric} is {winner.label}."
    level = [g.label for g in scored if g is not winner and scored[g] == scored[winner]]
    if level:
        sentence += (
            f" It ties with {text.listing(level, 3)}, and wins only because it is listed first."
        )
    elif any(one.kind == "tie" and one.metric == metric for one in comparison.verdicts):
        sentence += " Its lead may be due to chance."
    if any(score.noise for score in scored.values()):
        sentence += (
            " Rows that are left out as noise count as 0, and a variant that leaves out more than "
            f"{MOST_NOISE:.0%} of the rows cannot win."
        )
    return sentence
