"""Which of some runs is better, in words, or why that cannot be said."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from assay import text
from assay.comparing import evidence
from assay.comparing.differences import all_keys, differences
from assay.comparing.groups import Group, rivals, scores_by_group
from assay.comparing.ranking import comparable_sets
from assay.containers import other_than, unique
from assay.errors import Mistake
from assay.runs.run import Run
from assay.runs.scoring import direction, main_metric, main_metric_of_step, scores_of

LEVEL = 0.05  # the probability that any equal models in one comparison are called different
SAME_CLUSTERS = 0.8  # the least adjusted Rand index for that verdict
MOST_NAMED = 3
TOO_SHORT = (
    "the period that was predicted holds too few independent observations, since it is short or "
    "the errors persist from one time to the next (autocorrelation). Use a longer period"
)
_EVIDENCE = ("folds", "predictions", "assignments")  # the most trustworthy first
_WORDING = {
    "better": "On {metric}, {leader} is better than {others}.",
    "tie": "On {metric}, these cannot be told apart: {leader} against {others}.",
    "highest": "On {metric}, {leader} scores best, ahead of {others}.",
}
Test = dict[str, Any]  # as comparison.json holds it


@dataclass(frozen=True)
class Verdict:
    # better, tie, highest, agreement, replicates, not_comparable, changed, unfinished or damaged
    kind: str
    text: str
    metric: str | None = None
    runs: Sequence[Run] = ()  # the leader's first
    tests: Sequence[Test] = ()


def judged_metrics(groups: Sequence[Group], rank_by: str | None) -> list[str]:
    """One score for each step that tests a model; the first picks the winner."""
    runs = [run for group in groups for run in group.replicates]
    had = all_keys(list(map(scores_of, runs)))
    asked = [metric for metric in had if rank_by in (metric, metric.partition(".")[2])]
    if rank_by and not asked:
        return [rank_by]
    steps = [s for role in _EVIDENCE for run in runs for s in run.metrics if run.has_table(s, role)]
    usual = [_usual_metric(groups, runs, step) for step in unique(steps)]
    candidates = filter(None, (usual or list(map(main_metric, runs))) + asked)
    by_step = {metric.partition(".")[0]: metric for metric in candidates}
    groups_with = {metric: len(scores_by_group(groups, metric)) for metric in by_step.values()}
    order = sorted(groups_with, key=lambda metric: (metric not in asked, -groups_with[metric]))
    return order[:1] + [m for m in order[1:] if groups_with[m] > 1 and m.partition(".")[0] in steps]


def _usual_metric(groups: Sequence[Group], runs: Sequence[Run], step: str) -> str:
    """Across feature spaces, agreement with the target still ranks where the silhouette cannot."""
    metric = main_metric_of_step(runs, step)
    agreement = f"{step}.adjusted_rand"
    own_sets, other_sets = (
        comparable_sets(scores_by_group(groups, m)) for m in (metric, agreement)
    )
    return agreement if 0 < len(other_sets) < len(own_sets) else metric


def judge(groups: Sequence[Group], metrics: Sequence[str]) -> list[Verdict]:
    finished = [group for group in groups if group.replicates]
    sets = {metric: comparable_sets(scores_by_group(groups, metric)) for metric in metrics}
    # The leader was picked after seeing the scores, so every pair counts as a comparison made.
    pairs = sum(math.comb(len(ranked), 2) for each in sets.values() for ranked in each)
    verdicts: list[Verdict] = []
    for metric in metrics:
        for ranked in sets[metric]:
            verdicts += _leader_against_the_rest(ranked, metric, pairs)
        verdicts += _not_comparable(groups, metric)
        step = metric.partition(".")[0]
        scored = scores_by_group(groups, metric)
        if clusterings := [g for g in scored if g.replicates[0].has_table(step, "assignments")]:
            verdicts += _not_comparable(groups, f"{step}.silhouette")
            verdicts += _agreement(clusterings, step)
        if metric == metrics[0] and (lacking := other_than(finished, scored)):
            verdicts.append(
                Verdict(
                    "not_comparable",
                    f"Not comparable on {metric}, for lack of that score: {_names(lacking)}.",
                    metric,
                    _runs(lacking),
                )
            )
    verdicts += _replicates(finished, metrics)
    if finished[1:] and not verdicts:
        verdicts.append(
            Verdict(
                "not_comparable",
                "These runs are not comparable: no step gave the same score in two of them.",
                runs=_runs(finished),
            )
        )
    return list({verdict.text: verdict for verdict in verdicts}.values())


def _leader_against_the_rest(ranked: list[Group], metric: str, pairs: int) -> Iterator[Verdict]:
    leader, *others = ranked
    if others and leader.score(metric).is_on_training_set:
        yield Verdict(
            "not_comparable",
            f"No verdict on {metric} for {_names(ranked)}: they were scored on the training set, "
            "where the model that overfits most wins. Add `split` or `cross_validate`.",
            metric,
            _runs(ranked),
        )
        return
    outcomes = {other: _test(leader, other, metric, pairs) for other in others}
    for kind in _WORDING:
        if tests := {other: test for other, (found, test) in outcomes.items() if found == kind}:
            message = _sentence(kind, leader, tests, metric)
            runs = _runs([leader, *tests])
            yield Verdict(kind, message, metric, runs, list(tests.values()))
    if others and all("damaged" in test.get("obstacle", "") for _, test in outcomes.values()):
        yield from _leader_against_the_rest(others, metric, pairs)


def _test(leader: Group, rival: Group, metric: str, pairs: int) -> tuple[str, Test]:
    """The kind of verdict on two groups, and the numbers behind it."""
    test: Test = {"leader": leader.label, "rival": rival.label}
    try:
        found = evidence.difference(leader, rival, metric)
    except Mistake as obstacle:
        found = None
        test["obstacle"] = obstacle.message
    if found is None:
        lead = leader.score(metric).merit - rival.score(metric).merit
        return "highest" if lead > leader.spread(metric) + rival.spread(metric) else "tie", test
    p_value = min(1.0, found.p_value * pairs)
    is_better = p_value < LEVEL and found.mean * direction(metric) > 0
    test.update(difference=found.mean, interval=found.interval(LEVEL / pairs), pairs=pairs)
    test |= (
        {"obstacle": TOO_SHORT} if found.is_too_short and not is_better else {"p_value": p_value}
    )
    return "better" if is_better else "tie", test


def _sentence(kind: str, leader: Group, tests: dict[Group, Test], metric: str) -> str:
    def named(group: Group) -> str:
        p = tests.get(group, {}).get("p_value")
        p_text = "" if p is None else ", p < 0.001" if p < 0.001 else f", p = {p:.3g}"
        return f"{group.label} ({group.shown(metric)}{p_text})"

    others = text.listing(map(named, tests), MOST_NAMED)
    sentence = _WORDING[kind].format(metric=metric, leader=named(leader), others=others)
    test, *more_tests = tests.values()
    if obstacles := dict.fromkeys(one["obstacle"] for one in tests.values() if "obstacle" in one):
        sentence += f" No test could be made: {text.listing(obstacles, MOST_NAMED)}."
    elif "interval" not in test:
        sentence += " No significance test applies to this score."
    elif not more_tests and all(map(math.isfinite, test["interval"])):
        mean, low, high = (text.cell(one, 3) for one in (test["difference"], *test["interval"]))
        sentence += f" The difference is {mean} (confidence interval {low} to {high})."
    # A caution that the rivals have too does not explain the lead.
    own = [one for one in leader.cautions if not all(one in rival.cautions for rival in tests)]
    if own and kind != "tie":
        sentence += f" But {leader.label} comes with a caution: {own[0]}"
    return sentence


def _not_comparable(groups: Sequence[Group], metric: str) -> Iterator[Verdict]:
    """The groups that cannot be ranked against the leading one, with every cause."""
    scored = scores_by_group(groups, metric)
    sets = comparable_sets(scored)
    by_causes: dict[str, list[Group]] = {}
    for ranked in sets[1:]:
        by_causes.setdefault(scored[sets[0][0]].unlike(scored[ranked[0]]), []).extend(ranked)
    for causes, others in by_causes.items():
        leader = sets[0][0]
        message = (
            f"{leader.label} is not comparable with {_names(others)} on {metric}: their scores "
            f"come from {causes}."
        )
        differing = differences([group.replicates[0].settings for group in (leader, *others)])
        if suspects := [address for address in differing if "model" not in address]:
            message += f" They differ in {text.listing(suspects)}."
        yield Verdict("not_comparable", message, metric, _runs([leader, *others]))


def _agreement(clusterings: list[Group], step: str) -> Iterator[Verdict]:
    from sklearn.metrics import adjusted_rand_score

    first, *others = rivals(clusterings)
    agreements = {}
    for other in others:
        try:
            if labels := evidence.cluster_labels(first.replicates[0], other.replicates[0], step):
                agreements[other] = adjusted_rand_score(*labels)
        except Mistake as damage:
            yield Verdict("damaged", f"The clusters cannot be compared: {damage}.", step)
    found = (f"{_likeness(index)} {one.label} ({index:.2f})" for one, index in agreements.items())
    if agreements:
        message = f"By the adjusted Rand index, {first.label} finds {text.listing(found)}."
        tests = [{"rival": one.label, "adjusted_rand": index} for one, index in agreements.items()]
        yield Verdict("agreement", message, step, _runs([first, *agreements]), tests)


def _likeness(adjusted_rand: float) -> str:
    if adjusted_rand < SAME_CLUSTERS:
        return "different clusters from"
    return "the same clusters as" if adjusted_rand == 1 else "nearly the same clusters as"


def _replicates(finished: Sequence[Group], metrics: Sequence[str]) -> Iterator[Verdict]:
    """What there is to say of runs with the same settings."""
    runs = [run for run in _runs(finished) if run.status == "done"]
    if any(group.replicates[1:] for group in finished):
        message = "Runs that differ only by seed are replicates: each score is their mean ± SD."
        if not finished[1:]:
            means = (f"{metric} is {finished[0].shown(metric)}." for metric in metrics)
            message = " ".join([message, "None of them wins.", *means])
        yield Verdict("replicates", message, runs=runs)
    elif runs[1:] and not finished[1:]:
        is_repeated = all(run.metrics == runs[0].metrics for run in runs)
        message = "These have the same settings, so they cannot be told apart. Their results "
        message += "are the same." if is_repeated else "differ; try `assay verify` on them."
        yield Verdict("tie" if is_repeated else "changed", message, runs=runs)


def _names(groups: Sequence[Group]) -> str:
    return text.listing((group.label for group in groups), MOST_NAMED)


def _runs(groups: Sequence[Group]) -> list[Run]:
    return [run for group in groups for run in group.runs]
