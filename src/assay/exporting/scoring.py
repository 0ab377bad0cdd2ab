"""Scores and folds as scikit-learn's own."""

from typing import Any

import numpy as np

from assay import _compat, scores
from assay.exporting import tables
from assay.exporting.layout import Code, call, literal
from assay.exporting.printed import bootstrap, by_unit
from assay.exporting.work import Work
from assay.models.groups import Groups
from assay.models.validation.folds import Splitter, groups_of

# The function that gives each score, and the scorer's name. The others' scorers bear their own.
_IN_SCIKIT_LEARN = {
    "accuracy": ("accuracy_score", "accuracy"),
    "balanced_accuracy": ("balanced_accuracy_score", "balanced_accuracy"),
    "f1_macro": ("f1_score", "f1_macro"),
    "roc_auc": ("roc_auc_score", "roc_auc"),
    "log_loss": ("log_loss", "neg_log_loss"),
    "precision": ("precision_score", "precision"),
    "recall": ("recall_score", "recall"),
    "f1": ("f1_score", "f1"),
    "average_precision": ("average_precision_score", "average_precision"),
    "r2": ("r2_score", "r2"),
    "mae": ("mean_absolute_error", "neg_mean_absolute_error"),
    "mse": ("mean_squared_error", "neg_mean_squared_error"),
    "rmse": ("root_mean_squared_error", "neg_root_mean_squared_error"),
}
OF_CONFIDENCE = ("roc_auc", "average_precision", "log_loss")


def _options(work: Work, score: str) -> dict[str, Any]:
    if score == "f1_macro":
        return {"average": "macro"}
    is_of_one = "positive" in scores.METRICS[score].needs_same
    return {"pos_label": work.state.positive_class} if is_of_one else {}


def measure(work: Work, score: str, true: str, said: str) -> Code:
    """The call that scores what was said of some rows."""
    if score not in _IN_SCIKIT_LEARN:
        function, options, direction = _compat.inside_scorer(score)
        measured = call(function, Code(true), Code(said), **options | _options(work, score))
        return measured if direction > 0 else Code(f"-{measured}")
    return call(_IN_SCIKIT_LEARN[score][0], Code(true), Code(said), **_options(work, score))


def scorer(work: Work, score: str) -> Code:
    """What `scoring` takes. Higher is better, so an error has a minus sign."""
    function, name = _IN_SCIKIT_LEARN.get(score, (f"{score}_score", score))
    positive = work.state.positive_class
    if score == "log_loss" and work.state.split_by:  # a group or a time may lack a class
        told = {"response_method": "predict_proba", "labels": np.unique(work.state.y_train)}
        return call("make_scorer", Code(function), greater_is_better=False, **told)
    if score == "roc_auc" and positive is None:
        return literal("roc_auc_ovr")
    if "pos_label" not in _options(work, score) or positive == 1 or "likelihood" in score:
        return literal(name)
    options: dict[str, Any] = {"pos_label": positive}
    if score in OF_CONFIDENCE:
        options["response_method"] = ("predict_proba", "decision_function")
    return call("make_scorer", Code(function), **options)


def sign(score: str) -> str:
    return "-" if scores.direction(score) < 0 else ""


def training_groups(work: Work) -> tuple[Groups, Code]:
    """Call it once X and y are set."""
    state = work.state
    rows = work.rows
    if state.table[state.target].hasnans:
        rows = f"{rows}.loc[{work.xy[1]}.index]"
    found = groups_of(state)
    return found, tables.units(work, rows, state.labelled, found)


def folds(work: Work, splitter: Splitter) -> None:
    """Set the variable `folds`."""
    found, numbers = training_groups(work)
    work.once("folds", f"folds = {dividing(work, splitter, found.kind, numbers, work.xy[1])}")


def dividing(work: Work, splitter: Splitter, kind: str, units: Code, y: Code) -> Code:
    """A splitter, or where rows must stay together a list of folds."""
    seed, options = work.state.seed, splitter.options
    has_classes = work.state.task == "classification"
    classes = [y] if has_classes and kind in ("rows", "copies") else []
    stratified, repeats = "Stratified" if classes else "", options.get("repeats", 1)
    if splitter.name == "bootstrap":
        return call("list", call(work.script.define(bootstrap), units, repeats, seed, *classes))
    if splitter.name == "leave_one_out":
        made, classes = Code("LeaveOneOut()"), []
    elif splitter.name == "random_splits":
        made = call(
            f"{stratified}ShuffleSplit", repeats, test_size=options["test"], random_state=seed
        )
    elif kind == "time":
        made = call("TimeSeriesSplit", options["k"])
    elif kind == "group":
        name = "StratifiedGroupKFold" if has_classes else "GroupKFold"
        random = seed if repeats == 1 else call("np.random.RandomState", seed)
        made = call(name, options["k"], shuffle=True, random_state=random)
        if repeats == 1:
            return Code(f"list({made}.split({y}, {y}, {units}))")
        return Code(
            f"[fold for one in [{made}] * {repeats} for fold in one.split({y}, {y}, {units})]"
        )
    elif repeats == 1:
        made = call(f"{stratified}KFold", options["k"], shuffle=True, random_state=seed)
    else:
        rounds = {"n_splits": options["k"], "n_repeats": repeats, "random_state": seed}
        made = call(f"Repeated{stratified}KFold", **rounds)
    keeps_order = splitter.name != "random_splits" or classes
    if kind == "rows" and keeps_order:
        return made
    return call("list", call(work.script.define(by_unit), made, units, *classes))


def lack_a_class(work: Work, splitter: Splitter) -> bool:
    """Whether some fold tests no row of some class, which leaves it without a ROC AUC."""
    if work.state.task != "classification":
        return False
    y = work.state.y_train
    return any(len(np.unique(y[fold.test])) < len(np.unique(y)) for fold in splitter.of(work.state))


def are_pooled(work: Work, splitter: Splitter) -> bool:
    """Whether each fold tests one value of the target, so that all are scored together."""
    y = work.state.y_train
    return all(len(np.unique(y[fold.test])) == 1 for fold in splitter.of(work.state))
