"""Scoring the current model on rows that it has not seen."""

import numpy as np
import pandas as pd

from assay.data.dataset import fingerprint
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models import traits
from assay.models.model import Model, Outputs
from assay.models.validation import diagnostics
from assay.models.validation.intervals import FEWEST_UNITS, Uncertainty, intervals
from assay.models.validation.metrics import (
    TRAINING_ROWS_SCORED,
    Scorer,
    as_percent,
    score_name,
    shown,
)
from assay.models.validation.naive import IN_WORDS, Forecast
from assay.scores import direction, with_article
from assay.stats.sampling import sample_of
from assay.steps.supervised import _prediction_report
from assay.steps.supervised import plots as draw
from assay.text import count, listing, number, quoted


def _check_evaluate(state: State) -> None:
    if "model" not in state.given:
        from assay.steps.clustering import outliers

        outliers.check_test_rows(state)
    elif _scored_rows(state.replace(table=state.table[[state.target]])).empty:
        raise Mistake(f"None of the rows to be scored has a value of {state.target!r}.")


@step("score", needs=["target", "model"], instead={"model": "outliers"}, check=_check_evaluate)
def evaluate(state: State) -> Result:
    """Score the current model on the test rows, beside a dummy that ignores the features."""
    if "model" not in state.given:
        from assay.steps.clustering import outliers

        return outliers.on_test_rows(state, _scored_rows(state))
    model, rows, scorer = state.model, _scored_rows(state), Scorer.of(state)
    assert model is not None
    true, outputs = state.y(rows), _outputs(state, model, rows)
    forecast = Forecast.of(state, rows)
    baselines = {"baseline": scorer.dummy(state.y_train, len(rows))}
    baselines |= {name: Outputs(one) for name, one in forecast.naive.items()} if forecast else {}
    uncertainty = intervals(state, rows, outputs, baselines)
    table = pd.DataFrame({"model": scorer(true, outputs)}).join(uncertainty.bounds)
    table = table.assign(**{name: scorer(true, one) for name, one in baselines.items()})
    table, score = table.rename_axis("score"), _answering_score(state, table)
    metrics = {
        "scored_on": "train" if state.test is None else "test",
        **table["model"],
        **{name: table[name] for name in baselines},
        "intervals": {name: pair.tolist() for name, pair in uncertainty.bounds.dropna().iterrows()},
    }
    doubts = _no_better(state, model, table, score, uncertainty)
    if uncertainty.has_too_few:
        doubts.append(uncertainty.how)
    where = f"On {count(len(rows), 'training row' if state.test is None else 'test row')}"
    if forecast:
        where += f", {forecast.in_words}"
    scored = Result(
        state,
        metrics=metrics,
        answer=f"{where}, {model.name} {_verdict(state, table, score)}",
        score=score,
        cautions=doubts,
        notes=[] if uncertainty.has_too_few else [uncertainty.how],
        tables=[Table("scores", "Scores, with 95% intervals", table.dropna(subset="model"))],
        basis={"rows": fingerprint(rows.index, true)},
        facts={"positive": model.positive},
    )
    predictions = _each_row(state, rows, outputs)
    each_row = Table("predictions", "Each row's prediction", predictions, 0, role="predictions")
    cautions = _cautions(state, model, rows, table) + diagnostics.imbalance(state)
    rest = Result(state, cautions=cautions, tables=[each_row])
    if own_report := traits.of(model.learner).test_report:
        scored = scored.merge(own_report(state, model, rows))
    return Result.merge(scored, *_shown(state, model, rows, outputs), rest)


def _scored_rows(state: State) -> pd.DataFrame:
    held_out = state.held_out
    return state.labelled if held_out is None else held_out.dropna(subset=state.target)


def _outputs(state: State, model: Model, rows: pd.DataFrame) -> Outputs:
    return model.outputs(model.inputs(state, rows))


def _answering_score(state: State, table: pd.DataFrame) -> str:
    """The one that the experiment chose by. Of a series, R² mostly shows that it has a trend."""
    usual = "mae" if "last_value" in table else score_name(state, "auto")
    wanted = state.chosen.get("score", usual), usual, "accuracy", "mae"
    return next(name for name in wanted if name in table["model"].dropna().index)


def _verdict(state: State, table: pd.DataFrame, score: str) -> str:
    unit = f" {state.data.units.get(str(state.target), '')}".rstrip()

    def show(value: float) -> str:
        if score in ("accuracy", "balanced_accuracy", "precision", "recall"):
            return as_percent(value)
        return number(value, 3) + unit if score in ("mae", "rmse") else shown(value)

    value, low, high = table.loc[score, ["model", "low", "high"]]
    said = f"has {with_article(score)} of {show(value)}"
    if score in ("precision", "recall", "f1", "average_precision"):
        said += f" for '{state.positive_class}'"
    if not np.isnan(low):
        said += f" (95% interval {show(low).removesuffix(unit)} to {show(high).removesuffix(unit)})"
    naive = table.loc[score].filter(IN_WORDS).dropna()
    if not naive.empty:
        rivals = listing(f"{show(one)} for {IN_WORDS[name]}" for name, one in naive.items())
        return f"{said}, against {rivals}."
    if score in ("precision", "recall", "f1"):  # a dummy that names one class says nothing here
        others = (name for name in ("precision", "recall") if name != score)
        both = listing(f"a {name} of {as_percent(table.loc[name, 'model'])}" for name in others)
        return f"{said}, at {both}."
    if score == "r2":
        error, dummy = (number(one, 3) + unit for one in table.loc["mae", ["model", "baseline"]])
        said += f". It is off by {error} on average"
        return f"{said}, against {dummy} for always guessing the mean."
    if np.isnan(dummy := table.loc[score, "baseline"]):
        return f"{said}."
    guess = "the mean" if state.task == "regression" else "the commonest class"
    rival = f"always guessing {guess}"
    if score not in ("accuracy", "balanced_accuracy", "mae", "rmse", "mse"):
        rival = "ignoring the features"
    return f"{said}, against {show(dummy)} for {rival}."


def _no_better(
    state: State, model: Model, table: pd.DataFrame, score: str, uncertainty: Uncertainty
) -> list[str]:
    scores = table.loc[score]
    naive = (direction(score) * scores.filter(IN_WORDS).dropna()).sort_values(ascending=False)
    for name in naive.index:
        if score not in uncertainty.beats[name]:
            rival = scores[name], IN_WORDS[name]
            return [diagnostics.no_better(model.name, score, scores["model"], *rival)]
    # A threshold may give up accuracy to find a rare class, so either accuracy will do.
    either = {"accuracy", "balanced_accuracy", "mse"} | (diagnostics.FAIR_TO_A_DUMMY & {score})
    if uncertainty.beats["baseline"] & either:
        return []
    if score not in diagnostics.FAIR_TO_A_DUMMY and state.task == "classification":
        score = "balanced_accuracy"
    return [diagnostics.no_better(model.name, score, *table.loc[score, ["model", "baseline"]])]


def _cautions(state: State, model: Model, rows: pd.DataFrame, table: pd.DataFrame) -> list[str]:
    if state.test is None:
        return [
            "The model was scored on its training rows, which flatters it. Add `split` before it "
            "is fitted, to learn how it does on new rows."
        ]
    keys = state.table[list(filter(None, [state.target, state.id]))].dropna(subset=state.target)
    is_test = keys.index.isin(state.test)
    sides = [(np.flatnonzero(~is_test), np.flatnonzero(is_test))]
    cautions = diagnostics.repeated_rows(state, keys, sides, "the split")
    train, score = keys.index[~is_test], score_name(state, "auto")
    sample = state.table.loc[train[sample_of(len(train), TRAINING_ROWS_SCORED, state.seed)]]
    on_train = Scorer.of(state)(state.y(sample), _outputs(state, model, sample))[score]
    unseen, high = table.loc[score, ["model", "high"]]
    at_most = np.fmax(high, unseen) if len(rows) >= FEWEST_UNITS else np.inf
    cautions += diagnostics.overfitted(state, model, on_train, unseen, at_most)
    if state.task == "classification":
        learned, tested = ({*np.unique(y).tolist()} for y in (state.y_train, state.y(rows)))
        if new := sorted(tested - learned):
            cautions.append(f"No training row has class {quoted(new)}, so it is never predicted.")
        if untested := sorted(learned - tested):
            cautions.append(f"No test row has class {quoted(untested)}, so no score speaks for it.")
    return cautions


def _shown(state: State, model: Model, rows: pd.DataFrame, outputs: Outputs) -> list[Result]:
    true, label = state.y(rows), state.label(state.target)
    if state.task == "regression":
        parts = [_prediction_report.of_numbers(state, true, outputs.predicted, label)]
        if state.split_by and state.split_by[0] == "time":
            parts.append(_over_time(state, rows, outputs, state.split_by[1]))
        return parts
    parts = [_prediction_report.of_classes(state, true, outputs, model.positive, label)]
    if state.data.images is not None:
        parts.append(_prediction_report.of_images(state, rows, outputs))
    if model.threshold is not None and (costs := state.chosen.get("costs")):
        wanted, flagged = true == model.positive, outputs.predicted == model.positive
        cost, *blind = (
            costs.per_row((wanted & ~called).sum(), (~wanted & called).sum(), len(true))
            for called in (flagged, np.True_, np.False_)
        )
        said = (
            f"Its mistakes cost {number(cost, 3)} a row, against {number(min(blind), 3)} for the "
            "cheaper of flagging every row and flagging none."
        )
        parts.append(Result(state, metrics={"cost": cost}, findings=[said]))
    return parts


def _over_time(state: State, rows: pd.DataFrame, outputs: Outputs, time: str) -> Result:
    pairs = pd.DataFrame({"true": state.y(rows), "predicted": outputs.predicted})
    means = pairs.groupby(rows[time].to_numpy()).mean()
    latest = means.tail(_prediction_report.MOST_CURVE_POINTS)
    title = f"{state.target} over {'the latest' if len(latest) < len(means) else 'the'} test rows"
    if len(means) < len(rows):
        title += f", as the mean for each {time}"
    drawn = latest.index.to_numpy(), latest["true"].to_numpy(), latest["predicted"].to_numpy()
    labels = state.label(time), state.label(state.target)
    return Result(state, plots=[plot("over_time", title, draw.over_time, *drawn, labels)])


def _each_row(state: State, rows: pd.DataFrame, outputs: Outputs) -> pd.DataFrame:
    own = ["true", "predicted", "group", "time"]
    table = state.identity(rows).rename(columns={name: f"{name} (key)" for name in own})
    if state.split_by:
        how, column = state.split_by
        table[how] = rows[column].array
    table = table.assign(true=state.y(rows), predicted=outputs.predicted)
    if outputs.probabilities is None:
        return table
    return table.join(outputs.probabilities.add_prefix("probability_"))
