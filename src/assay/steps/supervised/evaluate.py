"""Scoring the current model on rows that it has not seen."""

import numpy as np
import pandas as pd

from assay.data.dataset import fingerprint
from assay.engine.model import Model, Outputs
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake, blaming
from assay.plots import supervised as draw
from assay.stats.sampling import sample_of
from assay.steps.supervised import _prediction_report
from assay.text import count, number, percent, quoted
from assay.validation import diagnostics
from assay.validation.intervals import intervals
from assay.validation.metrics import TRAINING_ROWS_SCORED, Scorer, score_name


def _check_evaluate(state: State) -> None:
    if _scored_rows(state).empty:
        raise Mistake(f"None of the rows to be scored has a value of {state.target!r}.")


@step(needs=["target", "model"], check=_check_evaluate)
def evaluate(state: State) -> Result:
    """Score the current model on the test rows, beside a dummy that ignores the features."""
    model, rows, scorer = state.model, _scored_rows(state), Scorer.of(state)
    assert model is not None
    true, outputs = state.y(rows), _outputs(state, model, rows)
    dummy = scorer.dummy(state.y(state.labelled), len(rows))
    bounds, how, beats_dummy = intervals(state, rows, outputs, dummy)
    table = pd.DataFrame({"model": scorer(true, outputs)}).join(bounds)
    table = table.assign(baseline=scorer(true, dummy)).rename_axis("score")
    metrics = {
        "scored_on": "train" if state.test is None else "test",
        **table["model"],
        "baseline": table["baseline"],
        "intervals": {name: pair.tolist() for name, pair in bounds.dropna().iterrows()},
    }
    scored = Result(
        state,
        metrics=metrics,
        answer=_verdict(state, model, table, len(rows)),
        score=score_name(state, "auto"),
        cautions=[] if beats_dummy else [_no_better(state, model, table)],
        notes=[how],
        tables=[Table("scores", "Scores, with 95% intervals", table.dropna(subset="model"))],
        basis={"rows": fingerprint(rows.index, true)},
        facts={"positive": model.positive},
    )
    each_row = Table("predictions", "Each row's prediction", _each_row(state, rows, outputs), 0)
    rest = Result(state, cautions=_cautions(state, model, rows, table), tables=[each_row])
    return Result.merge(scored, *_shown(state, model, rows, outputs), rest)


def _scored_rows(state: State) -> pd.DataFrame:
    held_out = state.held_out
    return state.labelled if held_out is None else held_out.dropna(subset=state.target)


def _outputs(state: State, model: Model, rows: pd.DataFrame) -> Outputs:
    with blaming(f"{model.name} could not predict"):
        return model.outputs(model.inputs(state, rows))


def _verdict(state: State, model: Model, table: pd.DataFrame, rows: int) -> str:
    where = f"On {count(rows, 'training row' if state.test is None else 'test row')}, {model.name}"
    value, low, high, baseline = table.loc[score_name(state, "auto")]
    show = percent if state.task == "classification" else lambda value: number(value, 3)
    interval = "" if np.isnan(low) else f" (95% interval {show(low)} to {show(high)})"
    if state.task == "classification":
        return (
            f"{where} has an accuracy of {show(value)}{interval}, against {show(baseline)} for "
            "always guessing the commonest class."
        )
    unit = f" {state.data.units.get(str(state.target), '')}".rstrip()
    error, _, _, dummy_error = table.loc["mae"]
    return (
        f"{where} has an R² of {show(value)}{interval}. It is off by {show(error)}{unit} on "
        f"average, against {show(dummy_error)}{unit} for always guessing the mean."
    )


def _no_better(state: State, model: Model, table: pd.DataFrame) -> str:
    score = next(
        name for name in (score_name(state, "auto"), "mae") if table["model"].notna()[name]
    )
    return diagnostics.no_better(model.name, score, *table.loc[score, ["model", "baseline"]])


def _cautions(state: State, model: Model, rows: pd.DataFrame, table: pd.DataFrame) -> list[str]:
    score, cautions = score_name(state, "auto"), []
    if state.test is None:
        cautions.append(
            "The model was scored on its training rows, which flatters it. Add `split` before it "
            "is fitted, to learn how it does on new rows."
        )
        return cautions + diagnostics.imbalance(state)
    train = state.labelled
    both = pd.concat([train, rows]).sort_index()
    is_test = both.index.isin(rows.index)
    sides = [(np.flatnonzero(~is_test), np.flatnonzero(is_test))]
    cautions += diagnostics.repeated_rows(state, both, sides, "the split")
    sample = train.iloc[sample_of(len(train), TRAINING_ROWS_SCORED, state.seed)]
    on_train = Scorer.of(state)(state.y(sample), _outputs(state, model, sample))[score]
    unseen, high = table.loc[score, ["model", "high"]]
    cautions += diagnostics.overfitted(state, model.name, on_train, unseen, np.fmax(high, unseen))
    if state.task == "classification":
        learned, tested = (set(state.y(side).tolist()) for side in (train, rows))
        if new := sorted(tested - learned):
            cautions.append(f"No training row has class {quoted(new)}, so it is never predicted.")
        if untested := sorted(learned - tested):
            cautions.append(f"No test row has class {quoted(untested)}, so no score speaks for it.")
    return cautions + diagnostics.imbalance(state)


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
    own = ["group", "true", "predicted"]
    table = state.identity(rows).rename(columns={name: f"{name} (key)" for name in own})
    if state.split_by and state.split_by[0] == "group":
        table["group"] = rows[state.split_by[1]].to_numpy()
    table = table.assign(true=state.y(rows), predicted=outputs.predicted)
    if outputs.probabilities is None:
        return table
    return table.join(outputs.probabilities.add_prefix("probability_"))
