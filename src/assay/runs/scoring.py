"""Which of a run's metrics are scores, and which of those it is judged by.

A metric goes by its address, such as `evaluate.accuracy`, and a score by its name, `accuracy`.
"""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from assay import scores
from assay.runs.run import Run


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def direction(metric: str) -> int:
    """1 where higher is better, -1 where lower is, and 0 for a metric that is no step's score."""
    return scores.direction(metric.partition(".")[2])


def needs_same(score: str) -> tuple[str, ...]:
    """What two values of a score must share to be compared, besides their rows."""
    return scores.METRICS[score].needs_same if score in scores.METRICS else ()


def scores_of(run: Run) -> dict[str, float]:
    """Every score that the run has, by metric."""
    return {
        f"{step}.{name}": value
        for step, metrics in run.metrics.items()
        for name, value in metrics.items()
        if scores.direction(name) and is_number(value)
        # Entropy is a score only of clusters, where it comes with purity. A tree has one too.
        if name != "entropy" or "purity" in metrics
    }


def main_metric(run: Run) -> str:
    """The main score of the answering step, or else of the last step with one; or ""."""
    steps = [section["name"] for section in (run.answer_section, *run.sections[::-1]) if section]
    return next(filter(None, (main_metric_of_step([run], step) for step in steps)), "")


def main_metric_of_step(runs: Sequence[Run], step: str) -> str:
    """The score that the experiments chose by, or else the step's own; "" if it has none.

    Of several runs, a score that at least two of them have goes first.
    """
    chosen = [run.config.get("rank_by") for run in runs]
    chosen += [run.settings.get(f"{step}.score") for run in runs]
    for run in runs:
        chosen += [one for key, one in reversed(run.settings.items()) if key.endswith(".score")]
    own = [run.section(step).get("score") for run in runs]
    usual = [score for score in scores.METRICS if "k" not in needs_same(score)]
    wanted = [f"{step}.{str(score).removeprefix(f'{step}.')}" for score in chosen + own + usual]
    runs_with = Counter(metric for run in runs for metric in scores_of(run))
    return max(filter(runs_with.get, wanted), key=lambda one: runs_with[one] > 1, default="")
