"""report.html, made from nothing but the run folder."""

from itertools import accumulate, islice
from typing import Any

from assay import scores, spreadsheets, text
from assay.config.addresses import step_name
from assay.runs import pages
from assay.runs.opening import Opening
from assay.runs.run import Run

MOST_COLUMNS = 40
LONGEST_CELL = 200
CAUTION_LETTERS = 300  # beyond these, cautions fold away, so that the opening fits a phone


def render(run: Run) -> str:
    notes = {
        step_name(item): next(iter(item.values())).get("notes") for item in run.config["steps"]
    }
    sections = [
        section
        | {
            "prose": notes.get(section["name"]),
            "metrics": headline_metrics(run.metrics.get(section["name"], {})),
            "tables": [_table(run, section["name"], about) for about in section["tables"]],
            "plots": [picture(run, section["name"], about) for about in section["plots"]],
        }
        for section in run.sections
    ]
    config_text = run.file("config.yaml").read_text("utf-8").partition("\n")[2]
    opening = Opening.of(run)
    lengths = accumulate(map(len, opening.cautions))
    return pages.render(
        "report.html",
        run=run,
        opening=opening,
        cautions_unfolded=max(1, sum(length <= CAUTION_LETTERS for length in lengths)),
        sections=sections,
        config_text=config_text,
    )


def headline_metrics(metrics: dict[str, Any]) -> dict[str, str]:
    """The metrics that fit on a line, each with its spread; the others have tables."""
    shown = {}
    for name, value in metrics.items():
        is_short = isinstance(value, list) and len(value) <= 10 and list not in map(type, value)
        is_spread = name.endswith("_std") and name.removesuffix("_std") in metrics
        if value is None and not (is_spread or name in scores.OF_PREDICTIONS):
            shown[name] = "none"
        elif is_short or not (is_spread or isinstance(value, dict | list | None)):
            spread = metrics.get(f"{name}_std")
            shown[name] = text.cell(value)
            if isinstance(spread, float):
                shown[name] = f"{text.cell(value, 4)} ± {text.cell(spread, 2)}"
    return shown


def picture(run: Run, step: str, about: dict[str, Any]) -> dict[str, Any]:
    png = run.file(step, about["file"]).read_bytes()
    return about | pages.picture(png, about["title"], about.get("dpi", pages.SCREEN_DPI))


def _table(run: Run, step: str, about: dict[str, Any]) -> dict[str, Any]:
    header, *rows = islice(
        spreadsheets.read_rows(run.file(step, about["file"])), about["shown"] + 1
    )
    numbers = set(about["numbers"])

    def shown(position: int, value: str) -> str:
        if position in numbers and value and not value.lstrip("-").isdigit():
            return text.cell(float(value))
        return value if len(value) <= LONGEST_CELL else f"{value[:LONGEST_CELL]}…"

    cells = [[shown(*cell) for cell in enumerate(row[:MOST_COLUMNS])] for row in rows]
    return about | {"header": header[:MOST_COLUMNS], "cells": cells, "columns": len(header)}
