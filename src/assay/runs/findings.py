"""A run's sentences, each with its weight. Every page and summary orders them by that."""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from typing import Any, NamedTuple


class Weight(IntEnum):
    ANSWER = 0
    CAUTION = 1
    DETAIL = 2


class Finding(NamedTuple):
    weight: Weight
    sentence: str
    step: str


def answering(sections: Sequence[dict[str, Any]], metrics: Mapping[str, Any]) -> dict[str, Any]:
    """The last section with an answer; but one that scores unseen rows goes before any other."""

    def is_scored_fairly(section: dict[str, Any]) -> bool:
        return (
            bool(section["score"]) and metrics.get(section["name"], {}).get("scored_on") != "train"
        )

    answers = [section for section in reversed(sections) if section["answer"]]
    return max(answers, key=is_scored_fairly, default={})


def of_sections(sections: Sequence[Mapping[str, Any]], answer: Mapping[str, Any]) -> list[Finding]:
    """The weightiest first, and then in the order of the steps. A run has at most one answer."""
    found: dict[str, Finding] = {}
    for section in sections:
        weighed = [
            (Weight.ANSWER if section is answer else Weight.DETAIL, section["answer"]),
            *((Weight.CAUTION, sentence) for sentence in section["cautions"]),
            *((Weight.DETAIL, sentence) for sentence in section["findings"]),
        ]
        for weight, sentence in weighed:
            if sentence and (sentence not in found or weight is Weight.ANSWER):
                found[sentence] = Finding(weight, sentence, section["name"])
    return sorted(found.values(), key=lambda finding: finding.weight)
