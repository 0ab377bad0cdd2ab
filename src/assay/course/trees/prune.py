"""Cost-complexity pruning, judged on a validation set that comes out of the training set."""

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from assay.course.trees.nodes import Tree, nodes_of
from assay.engine import parallel
from assay.engine.options import Fraction
from assay.engine.registry import step
from assay.engine.result import Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake
from assay.models.model import Model
from assay.models.validation.folds import Splitter
from assay.models.validation.metrics import Score, Scorer, best_of, choosing_by, shown
from assay.plots import generic as draw
from assay.scores import in_words
from assay.text import count


def candidate_alphas(root_impurity: float, n_rows: int) -> list[float]:
    """0, and 25 values of `ccp_alpha` from what one row can be worth to what all of them are."""
    return [0.0, *(root_impurity * np.geomspace(0.5 / n_rows, 1, 25)).tolist()]


def validation_splitter(state: State, validation: float) -> Splitter:
    """The splitter whose last fold tests on the validation set."""
    if state.time_column:
        return Splitter("k_fold", {"k": max(2, round(1 / validation) - 1)})
    return Splitter("random_splits", {"repeats": 1, "test": validation})


def _check(state: State, *, validation: float, **_: Any) -> None:
    validation_splitter(state, validation).of(state)


def _check_model(model: Model) -> None:
    if not isinstance(model.estimator, Tree):
        raise Mistake(
            f"prune needs one tree, such as DecisionTreeClassifier, but found {model.name}."
        )


@step("fit", needs=["target", "model"], gives=["model"], check=_check, check_model=_check_model)
def prune(state: State, *, validation: Fraction = 0.3, score: Score = "auto") -> Result:
    """Prune the current tree by cost and complexity, as far as a validation set allows.

    The best `ccp_alpha` is chosen on the validation set. The tree is then refitted with it on the
    whole training set.

    Args:
        validation: The share of the training set that becomes the validation set.
        score: What the trees are compared by; `auto` is accuracy or r2.
    """
    grown = state.model
    assert grown is not None
    state, score = choosing_by(state, score)
    fold = validation_splitter(state, validation).of(state)[-1]
    parts = [state.replace(table=state.labelled.iloc[rows], test=None) for rows in fold]
    alphas = candidate_alphas(nodes_of(grown.estimator)["impurity"][0], len(fold.train))
    measure = partial(_measure, grown, parts, Scorer.of(state), score)
    table = pd.DataFrame(parallel.each(measure, alphas, "pruning"))
    table = table.drop_duplicates("leaves").iloc[::-1].set_index("leaves")
    scores = table["validation"]
    if scores.isna().all():
        raise Mistake(f"The validation set is too small for a {score}. Raise `validation`.")
    best = best_of(scores, score)
    alpha = float(table["ccp_alpha"].iloc[best])
    pruned = _with_alpha(grown, alpha).fitted(state)
    before = grown.estimator.get_n_leaves()
    after = pruned.estimator.get_n_leaves()
    curves = {"training set": table["train"], "validation set": scores}
    labels = "leaves", in_words(score)
    title = f"The {in_words(score)} of trees grown without the validation set, by size"
    mark = best, f"chosen: {table.index[best]}"
    return Result(
        state.replace(model=pruned),
        metrics={"leaves_before": before, "leaves": after, "ccp_alpha": alpha},
        answer=f"Pruning removes {before - after or 'none'} of the tree's "
        f"{count(before, 'leaf', 'leaves')}. On "
        f"the {len(fold.test):,} validation rows that chose `ccp_alpha`, {in_words(score)} goes "
        f"from {shown(scores.iloc[-1])} to {shown(scores.iloc[best])}.",
        tables=[Table("by_size", title, table, curve=True)],
        plots=[plot("by_size", title, draw.lines, table.index, curves, labels, mark=mark)],
    )


def _with_alpha(model: Model, alpha: float) -> Model:
    return model.with_estimator(clone(model.estimator).set_params(ccp_alpha=alpha))


def _measure(
    model: Model, parts: list[State], scorer: Scorer, score: str, alpha: float
) -> dict[str, float]:
    """Fit on the first part, and score on both."""
    fitted = _with_alpha(model, alpha).fitted(parts[0])
    train, validation = (
        scorer(part.y_train, fitted.outputs(fitted.inputs(part, part.table)))[score]
        for part in parts
    )
    leaves = fitted.estimator.get_n_leaves()
    return {"leaves": leaves, "train": train, "validation": validation, "ccp_alpha": alpha}
