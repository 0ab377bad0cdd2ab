"""What a reader sees first, in a report and in the terminal."""

from dataclasses import dataclass
from typing import Self

from assay import scores, text
from assay.comparing.differences import setting_text
from assay.comparing.replicates import main_score
from assay.runs.run import Recorded, Run

FINDINGS_FOR_AN_ANSWER = 2  # where no step gives one


@dataclass(frozen=True)
class Opening:
    title: str
    answer: list[str]
    score: tuple[str, str] | None  # its name and its value
    cautions: list[str]
    overrides: list[str]
    details: list[str]  # the other steps' answers, and then all else that was found

    @classmethod
    def of(cls, run: Run) -> Self:
        section = run.answer_section
        leading = 1 if section else FINDINGS_FOR_AN_ANSWER
        answers = {one["answer"] for one in run.sections}
        return cls(
            title=_title(run),
            answer=run.findings[:leading],
            score=_score(run, section["name"]) if section else None,
            cautions=[*(run.record["data"] or {}).get("cautions", []), *run.cautions],
            overrides=overrides(run),
            details=sorted(run.findings[leading:], key=lambda one: one not in answers),
        )


def overrides(run: Recorded) -> list[str]:
    """What the command line or a sweep changed, as `address=value`."""
    return [
        f"{address}={text.shorten(setting_text(address, value), 60)}"
        for address, value in run.record.get("overrides", {}).items()
    ]


def _score(run: Run, step: str) -> tuple[str, str] | None:
    score = main_score([run], step)
    return (
        (scores.in_words(score), text.cell(run.flat_metrics[f"{step}.{score}"], 4))
        if score
        else None
    )


def _title(run: Run) -> str:
    data = run.record["data"]
    untitled = f"{run.name}: {data['title']}" if data else run.name
    return run.record["description"] or untitled
