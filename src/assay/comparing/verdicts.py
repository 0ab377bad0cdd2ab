"""Which of some runs is better, in words, or why that cannot be said."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from assay import scores, text
from assay.comparing import evidence
from assay.comparing.replicates import (
    BY_SEED,
    LEFT_OUT,
    Group,
    comparable_sets,
    direction,
    main_score,
    needs_same,
)
from assay.errors import Mistake
from assay.runs.run import Run

LEVEL = 0.05  # the chance that any equal models in one comparison are called different
MOST_SPELT_OUT = 3
_STORED = ("folds", "predictions", "assignments")  # the most trustworthy evidence first
TOO_SHORT = (
    "the test period holds too few independent observations, since it is short or the errors "
    "persist from one time to the next (autocorrelation). Use a longer test period"
)
Test = dict[str, Any]


@dataclass(frozen=True)
class Verdict:
    # better, tie, highest, agreement, replicates, not_comparable, changed, unfinished or damaged
    kind: str
    text: str
    metric: str | None = None
    runs: Sequence[Run] = ()  # the leader's first
    tests: Sequence[Test] = field(default_factory=list)
    cautions: Sequence[str] = ()  # the leader's own


def judged_metrics(groups: Sequence[Group], rank_by: str | None) -> list[str]:
    """One score for each step that judges a model, the one that picks a winner first."""
    runs = _runs(groups, finished=True)
    steps = [s for kind in _STORED for run in runs for s in run.metrics if run.has_table(s, kind)]
    candidates = dict.fromkeys(steps or [s for run in runs for s in reversed(run.metrics)])
    own = {step: metric for step in candidates if (metric := _own_metric(runs, step, groups))}
    scored = list(dict.fromkeys(m for run in runs for m in run.flat_metrics if direction(m)))
    asked = [metric for metric in scored if rank_by in (metric, metric.partition(".")[2])]
    own |= {metric.partition(".")[0]: metric for metric in asked if metric.partition(".")[0] in own}
    having = {
        m: sum(group.mean(m) is not None for group in groups) for m in (*own.values(), *asked)
    }
    metrics = sorted(having, key=lambda m: (m not in asked, -having[m]))
    if rank_by and not asked:
        return [rank_by, *metrics]
    return metrics[:1] + [m for m in metrics[1:] if steps and having[m] > 1 and m in own.values()]


def _own_metric(runs: Sequence[Run], step: str, groups: Sequence[Group]) -> str:
    if not (score := main_score(runs, step)):
        return ""
    metrics = [f"{step}.{score}"]
    if needs_same(score) and score in scores.of_task("clusters"):
        # Across feature spaces, agreement with the target still ranks where the silhouette cannot.
        metrics += [f"{step}.{name}" for name in scores.of_task("clusters") if not needs_same(name)]
    return min(metrics, key=lambda metric: len(comparable_sets(groups, metric)) or len(groups))


def judge(groups: Sequence[Group], metrics: Sequence[str]) -> list[Verdict]:
    ranked = {metric: comparable_sets(groups, metric) for metric in metrics}
    # The leader was picked after seeing the scores, so every pair counts as a comparison made.
    pairs = sum(math.comb(len(one), 2) for each in ranked.values() for one in each)
    finished = [group for group in groups if group.replicates]
    verdicts: list[Verdict] = []
    for metric, each in ranked.items():
        step, scored = metric.partition(".")[0], [group for one in each for group in one]
        for comparable in each:
            said = list(_within(comparable, metric, pairs)) if comparable[1:] else []
            if comparable[2:] and not any(map(_is_tested, said)):  # the leader may be damaged
                said += filter(_is_tested, _within(comparable[1:], metric, pairs))
            verdicts += said
        verdicts += _not_comparable(each, metric)
        if clusterings := [g for g in scored if g.replicates[0].has_table(step, "assignments")]:
            usual = f"{step}.{scores.of_task('clusters')[0]}"
            verdicts += _not_comparable(comparable_sets(groups, usual), usual)
            verdicts += _agreement(clusterings, step)
        lacking = [group for group in finished if group not in scored]
        if scored and lacking and metric == metrics[0]:
            message = f"Not comparable on {metric}, for lack of that score: {_names(lacking)}."
            verdicts.append(Verdict("not_comparable", message, metric, _runs(lacking)))
    verdicts += _replicates(finished, metrics)
    if len(finished) > 1 and not verdicts:
        message = "These runs are not comparable: no step gave the same score in two of them."
        verdicts.append(Verdict("not_comparable", message, runs=_runs(finished)))
    return list({verdict.text: verdict for verdict in verdicts}.values())


def _is_tested(verdict: Verdict) -> bool:
    return any("p_value" in test for test in verdict.tests)


def _within(comparable: list[Group], metric: str, pairs: int) -> Iterator[Verdict]:
    leader, *rivals = comparable
    if leader.on_training_rows(metric):
        message = (
            f"No verdict on {metric} for {_names(comparable)}: it was scored on training rows, "
            "where the model that memorises most wins. Add `split` or `cross_validate`."
        )
        yield Verdict("not_comparable", message, metric, _runs(comparable))
        return
    outcomes: dict[str, list[tuple[Group, Test]]] = {}
    for rival in rivals:
        kind, test = _tested(leader, rival, metric, pairs)
        outcomes.setdefault(kind, []).append((rival, test))
    for kind in ("better", "tie", "highest"):
        if others := outcomes.get(kind):
            groups, tests = [rival for rival, _ in others], [test for _, test in others]
            sentence = _sentence(kind, leader, others, metric)
            # What its rivals are warned of too does not explain its lead.
            own = [one for one in leader.cautions if not all(one in g.cautions for g in groups)]
            if own and kind != "tie":
                sentence += f" But {leader.label} comes with a caution: {own[0]}"
            yield Verdict(kind, sentence, metric, _runs([leader, *groups]), tests, leader.cautions)


def _tested(leader: Group, rival: Group, metric: str, pairs: int) -> tuple[str, Test]:
    test: Test = {"leader": leader.label, "rival": rival.label}
    try:
        found = evidence.difference(leader, rival, metric)
    except Mistake as obstacle:
        found, test["obstacle"] = None, obstacle.message
    if found is None:
        lead = abs((leader.mean(metric) or 0) - (rival.mean(metric) or 0))
        noise = (leader.spread(metric) or 0) + (rival.spread(metric) or 0)
        return "highest" if lead > noise else "tie", test
    test["difference"], test["interval"] = found.mean, found.interval(LEVEL / pairs)
    test["p_value"], test["pairs"] = min(1.0, found.p_value * pairs), pairs
    ahead = found.mean * direction(metric) > 0
    if ahead and test["p_value"] < LEVEL:
        return "better", test
    if found.is_too_short:
        test["obstacle"] = TOO_SHORT
        del test["p_value"]
    return "tie", test


def _sentence(kind: str, leader: Group, others: list[tuple[Group, Test]], metric: str) -> str:
    def named(group: Group, test: Test) -> str:
        p = test.get("p_value")
        chance = "" if p is None else ", p < 0.001" if p < 0.001 else f", p = {p:.2g}"
        if p is not None and p != LEVEL == float(f"{p:.2g}"):  # rounding would hide which side
            chance = f", p {'<' if p < LEVEL else '>'} {LEVEL}"
        return f"{group.label} ({group.shown(metric)}{chance})"

    first, rest = named(leader, {}), text.listing([named(*one) for one in others], MOST_SPELT_OUT)
    test, more = others[0][1], ""
    if obstacles := dict.fromkeys(one["obstacle"] for _, one in others if "obstacle" in one):
        more = f" No test could be made: {text.listing(obstacles, MOST_SPELT_OUT)}."
    elif kind == "highest":
        more = " No test applies to this score."
    elif len(others) == 1 and test.get("difference") and all(map(math.isfinite, test["interval"])):
        found, low, high = (text.cell(one, 3) for one in (test["difference"], *test["interval"]))
        more = f" The difference is {found}, and may be from {low} to {high}."
    said = {
        "better": f"{first} is better than {rest}",
        "tie": f"these cannot be told apart: {first} against {rest}",
        "highest": f"{first} scores best, ahead of {rest}",
    }
    return f"On {metric}, {said[kind]}.{more}"


def _not_comparable(each: list[list[Group]], metric: str) -> Iterator[Verdict]:
    by_reason: dict[str, list[Group]] = {}
    for comparable in each[1:]:
        first, other = each[0][0].footing(metric), comparable[0].footing(metric)
        reason = next(reason for reason in first if first[reason] != other[reason])
        by_reason.setdefault(reason, []).extend(comparable)
    for reason, others in by_reason.items():
        groups = [each[0][0], *others]
        names = [group.label for group in groups]
        if reason == LEFT_OUT:
            names = [f"{g.label} ({text.percent(g.left_out(metric))} noise)" for g in groups]
        rest = text.listing(names[1:], MOST_SPELT_OUT)
        message = f"{names[0]} is not comparable with {rest} on {metric}: {reason}."
        ours, theirs = ({r.record["seed"] for r in _runs(one)} for one in (groups[:1], others))
        if reason in BY_SEED and ours.isdisjoint(theirs):
            message += " Give them the same seed."
        yield Verdict("not_comparable", message, metric, _runs(groups))


def _agreement(groups: list[Group], step: str) -> Iterator[Verdict]:
    first = groups[0].replicates[0]
    others = {group.label: group.replicates[0] for group in groups[1:]}
    others = others or {f"seed {run.settings['seed']}": run for run in groups[0].replicates[1:]}
    bands: dict[str, list[str]] = {}
    tests = []
    for label, run in others.items():
        try:
            index = evidence.agreement(first, run, step)
        except Mistake as damage:
            yield Verdict("damaged", f"No agreement can be told: {damage}.", step, [first, run])
            continue
        if index is not None:
            band = "the same clusters as" if index >= 0.8 else "different clusters from"
            band = f"nearly {band}" if 0.8 <= index < 1 else band
            bands.setdefault(band, []).append(f"{label} ({index:.2f})")
            tests.append({"rival": label, "adjusted_rand": index})
    if tests:
        parts = [f"{band} {text.listing(names, MOST_SPELT_OUT)}" for band, names in bands.items()]
        message = (
            f"By their agreement (adjusted Rand index), {groups[0].label} finds {'; '.join(parts)}."
        )
        runs = [first, *(others[str(test["rival"])] for test in tests)]
        yield Verdict("agreement", message, step, runs, tests)


def _replicates(finished: Sequence[Group], metrics: Sequence[str]) -> Iterator[Verdict]:
    if len(finished) == 1 and len(runs := [r for r in finished[0].runs if r.status == "done"]) > 1:
        (group,) = finished
        if len(group.replicates) > 1:
            spreads = "".join(f" {metric} is {group.shown(metric)}." for metric in metrics)
            message = (
                f"These runs differ only by seed, so they are replicates, and none wins.{spreads}"
            )
            yield Verdict("replicates", message, runs=runs)
        elif all(run.metrics == runs[0].metrics for run in runs):
            message = (
                "These cannot be told apart: they have the same settings and the same results."
            )
            yield Verdict("tie", message, runs=runs)
        else:
            message = (
                "These have the same settings but not the same results; `assay verify` reruns them."
            )
            yield Verdict("changed", message, runs=runs)
    elif any(len(group.replicates) > 1 for group in finished):
        message = "Seeds are replicates: scores are their mean ± standard deviation."
        yield Verdict("replicates", message, runs=_runs(finished))


def _names(groups: Sequence[Group]) -> str:
    return text.listing([group.label for group in groups], MOST_SPELT_OUT)


def _runs(groups: Sequence[Group], *, finished: bool = False) -> list[Run]:
    return [run for group in groups for run in (group.replicates if finished else group.runs)]
