"""Pruning a tree on validation rows, which come out of the training rows."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from assay.course.trees.id3 import count_leaves, is_tree, nodes_of
from assay.engine import parallel
from assay.engine.options import Fraction
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.groups import Fold
from assay.models.model import Model
from assay.models.validation.folds import Splitter
from assay.models.validation.metrics import Score, Scorer, best_of, choosing_by, shown
from assay.plots import generic as draw
from assay.scores import in_words
from assay.text import count

PRICES = 25


def _validation_fold(state: State, *, validation: float, **_: Any) -> Fold:
    if state.split_by and state.split_by[0] == "time":
        return Splitter("k_fold", {"k": max(2, round(1 / validation) - 1)}).of(state)[-1]
    return Splitter("random_splits", {"repeats": 1, "test": validation}).of(state)[0]


def _check(state: State, **options: Any) -> None:
    _validation_fold(state, **options)


def _check_model(model: Model) -> None:
    if not is_tree(model.estimator):
        found = type(model.estimator).__name__
        raise Mistake(f"prune needs one tree, such as DecisionTreeClassifier, but found {found}.")


@step("fit", needs=["target", "model"], gives=["model"], check=_check, check_model=_check_model)
def prune(state: State, *, validation: Fraction = 0.3, score: Score = "auto") -> Result:
    """Cut the current tree back as far as validation rows allow, and refit it.

    Args:
        validation: The share of the training rows on which the cuts are judged.
        score: What judges them; `auto` is accuracy or r2.
    """
    grown, (state, score) = state.model, choosing_by(state, score)
    assert grown is not None
    fold = _validation_fold(state, validation=validation)
    rows = state.labelled
    sides = [state.replace(table=rows.iloc[part], test=None) for part in fold]
    # A leaf's price runs from what one row can be worth to what all of them are.
    dearest = nodes_of(grown.estimator)[0]["impurity"]
    prices = [0.0, *(dearest * np.geomspace(0.5 / len(fold.train), 1, PRICES)).tolist()]
    measure = partial(_measure, grown, sides, Scorer.of(state), score)
    table = pd.DataFrame(parallel.each(measure, prices, "pruning"))
    table = table.drop_duplicates("leaves").iloc[::-1].set_index("leaves")
    if table["validation"].isna().all():
        raise Mistake(f"The validation rows are too few for a {score}. Raise `validation`.")
    best = best_of(table["validation"], score)
    pruned = _priced(grown, table["ccp_alpha"].iloc[best]).fitted(state)
    before, after = count_leaves(grown.estimator), count_leaves(pruned.estimator)
    scores = table["validation"].iloc[-1], table["validation"].iloc[best]
    curves = {"rows it learned from": [*table["train"]], "validation rows": [*table["validation"]]}
    title = "Trees grown without the validation rows, and cut back"
    drawn = table.index.tolist(), curves, ("leaves", in_words(score))
    mark = best, f"chosen: {table.index[best]}"
    leaves = count(before, "leaf", "leaves")
    said = (
        f"Pruning takes the tree from {leaves} to {after:,}. On the "
        f"{count(len(fold.test), 'validation row')} that chose the cut, {in_words(score)} goes "
        f"from {shown(scores[0])} to {shown(scores[1])}."
    )
    return Result(
        state.replace(model=pruned),
        metrics={"leaves_before": before, "leaves": after, "ccp_alpha": pruned.estimator.ccp_alpha},
        answer=f"Pruning leaves the tree as it was, with {leaves}." if after == before else said,
        notes=[
            "The tree was then grown on all training rows, and pruned at the same price a leaf."
        ],
        tables=[Table("by_size", f"The {in_words(score)} of each size", table, curve=True)],
        plots=[plot("by_size", title, draw.lines, *drawn, mark=mark)],
    )


def _priced(model: Model, price: float) -> Model:
    return model.with_estimator(clone(model.estimator).set_params(ccp_alpha=float(price)))


def _measure(
    model: Model, sides: list[State], scorer: Scorer, score: str, price: float
) -> dict[str, float]:
    fitted = _priced(model, price).fitted(sides[0])
    train, validation = (
        scorer(side.y(side.table), fitted.outputs(fitted.inputs(side, side.table)))[score]
        for side in sides
    )
    leaves = count_leaves(fitted.estimator)
    return {"leaves": leaves, "train": train, "validation": validation, "ccp_alpha": price}
