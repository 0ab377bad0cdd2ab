"""report.html, made from nothing but the run folder."""

from itertools import islice
from typing import Any

from assay import spreadsheets, text
from assay.config.addresses import step_name
from assay.runs import opening, pages, scoring
from assay.runs.run import Run

MOST_COLUMNS = 40


def render(run: Run) -> str:
    options = {step_name(item): next(iter(item.values())) for item in run.config["steps"]}
    sections = {}
    for section in run.sections:
        step = section["name"]
        sections[step] = section | {
            "prose": options[step].get("notes"),
            "metrics": opening.headline_metrics(run.metrics.get(step, {})),
            "tables": [_table(run, step, about) for about in section["tables"]],
            "plots": [picture(run, step, about) for about in section["plots"]],
        }
    answering = sections.get(run.answer_section.get("name"))
    figures = [plot for one in (answering, *sections.values()) if one for plot in one["plots"]]
    return pages.render(
        "runs/templates/report.html",
        run=run,
        opening=opening.Opening(run),
        overrides=opening.overrides(run),
        answering=answering,
        main_metric=scoring.main_metric(run),
        scores=scoring.scores_of(run),
        figures=figures,  # the first is the main one
        sections=sections.values(),
        config_text=run.file("config.yaml").read_text("utf-8").partition("\n")[2],
    )


def picture(run: Run, step: str, about: dict[str, Any]) -> dict[str, Any]:
    """A figure's entry in run.json, with the image itself."""
    png = run.file(step, about["file"]).read_bytes()
    return about | pages.picture(png, about["title"], about.get("dpi", pages.SCREEN_DPI))


def _table(run: Run, step: str, about: dict[str, Any]) -> dict[str, Any]:
    """A table's entry in run.json, with the cells that the page shows."""
    lines = spreadsheets.read_rows(run.file(step, about["file"]))
    header, *rows = islice(lines, about["shown"] + 1)

    def rounded(position: int, value: str) -> str:
        is_decimal = position in about["numbers"] and value and not value.lstrip("-").isdigit()
        return text.cell(float(value)) if is_decimal else value

    cells = [[rounded(*cell) for cell in enumerate(row[:MOST_COLUMNS])] for row in rows]
    return about | {"header": header[:MOST_COLUMNS], "cells": cells, "columns": len(header)}
