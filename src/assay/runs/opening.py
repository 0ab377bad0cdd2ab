"""What a reader sees first, in a report and in the terminal."""

from pathlib import PureWindowsPath
from typing import Any

from assay import text
from assay.containers import unique
from assay.runs.run import Recorded, Run
from assay.runs.scoring import is_number
from assay.yaml_files import inline

UNSET = "–"
FINDINGS_FOR_AN_ANSWER = 2  # where no step gives one
MOST_DETAILS = 3


class Opening:
    """A run's title, its answer, its cautions, and the few other findings that matter most."""

    def __init__(self, run: Run) -> None:
        section = run.answer_section
        data = run.record["data"] or {}
        untitled = f"{run.name}: {data['title']}" if data else run.name
        self.title: str = run.record["description"] or untitled
        self.answer = run.findings[: 1 if section else FINDINGS_FOR_AN_ANSWER]
        cautions = section.get("cautions", []) + data.get("cautions", []) + run.cautions
        self.cautions: list[str] = unique(cautions)
        answers = (one for one in run.sections if one["answer"] and one is not section)
        details = section.get("findings", run.findings[FINDINGS_FOR_AN_ANSWER:])
        self.details = (details + [f"{s['name']}: {s['answer']}" for s in answers])[:MOST_DETAILS]


def overrides(run: Recorded) -> list[str]:
    """What the command line or a sweep changed, as `address=value`."""
    return [
        f"{address}={text.shorten(setting_text(address, value), 60)}"
        for address, value in run.record.get("overrides", {}).items()
    ]


def setting_text(address: str, value: Any) -> str:
    """A setting's value as tables and labels show it. A file goes by its name."""
    if value is None:
        return UNSET
    if isinstance(value, str) and address.rpartition(".")[2] in ("data", "test"):
        return PureWindowsPath(value).name  # it splits at either kind of slash
    return str(value) if isinstance(value, str) or is_number(value) else inline(value)


def headline_metrics(metrics: dict[str, Any]) -> dict[str, str]:
    """A step's metrics that fit on a line, each with its spread; the others have tables."""
    shown = {}
    for name, value in metrics.items():
        is_short = isinstance(value, list) and len(value) <= 10 and list not in map(type, value)
        is_spread = name.endswith("_std") and name.removesuffix("_std") in metrics
        if is_short or not (is_spread or isinstance(value, dict | list | None)):
            shown[name] = text.cell(value, 4)
            if isinstance(spread := metrics.get(f"{name}_std"), float):
                shown[name] += f" ± {text.cell(spread, 2)}"
    return shown
