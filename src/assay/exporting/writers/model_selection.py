"""Cross-validation, comparing models and tuning."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import ParameterGrid
from sklearn.pipeline import Pipeline

from assay.containers import unique
from assay.exporting.layout import Code, literal
from assay.exporting.objects import writer_for
from assay.exporting.script import Script
from assay.exporting.writers import scoring, splits
from assay.exporting.writers.supervised import unfitted_model
from assay.models.model import Model
from assay.models.validation.folds import Splitter
from assay.models.validation.metrics import score_name
from assay.steps.model_selection import search_space
from assay.steps.model_selection.cross_validate import model_names
from assay.steps.supervised.fit import unfitted


def first_best(results: Any) -> int:
    """The position of the best setting; of those that tie, the one that was tried first."""
    means = pd.DataFrame(results).filter(regex="^split").mean(axis=1)
    return int(np.nanargmax([float(f"{mean:.12g}") for mean in means]))


def _targets_tested(script: Script, folds: Splitter) -> list[int]:
    """The number of distinct targets in each fold's validation rows."""
    return [len({*script.state.y_train[fold.test]}) for fold in folds.of(script.state)]


def are_pooled(script: Script, folds: Splitter) -> bool:
    """Whether each fold tests one value of the target, so that all are scored together."""
    return max(_targets_tested(script, folds)) == 1


def each_fold(script: Script) -> Code:
    """The code for the positions of each fold's rows, from a splitter or a list in `folds`."""
    is_list = script.assigned["folds"].startswith(("list", "["))
    return script.fill("folds" if is_list else "folds.split($X, $y)")


def mean_score(script: Script, model: Model, folds: Splitter, score: str) -> Code:
    """Lines that set `mean` to the cross-validated score of the variable `candidate`."""
    if not are_pooled(script, folds):
        template = """
            by_fold = cross_val_score(candidate, $X, $y, cv=folds, scoring=$scorer)
            mean = ${sign}np.nanmean(by_fold)
        """
        return script.fill(template, scorer=scoring.scorer(script, score), sign=scoring.sign(score))
    template = """
        # A fold of one row has no R² or F1, so all the predictions are scored together.
        y_true, y_pred = $out_of_fold(candidate, $X, $y, cv=folds, method=$method)
        $y_score
        mean = $measure
    """
    method = "predict"
    y_score = ""
    if scoring.needs_confidence(score):
        method, column = scoring.confidence(script, model)
        y_score = f"y_score = y_pred{column}"
    return script.fill(
        template,
        out_of_fold=scoring.out_of_fold,
        method=method,
        y_score=Code(y_score),
        measure=scoring.measure(script, score, "y_true"),
    )


def cross_validate(
    script: Script, *, model: Any, folds: Any, score: str, target_transform: Any
) -> None:
    state = script.state
    made = unfitted(state, model, target_transform)
    score = score_name(state, score)
    script.code("candidate = $made", made=unfitted_model(script, made))
    splits.set_folds(script, folds)
    if are_pooled(script, folds):
        lines = mean_score(script, made, folds, score)
        script.code("$lines\nprint($label, mean)", lines=lines, label=f"{score}:")
        return
    has_classes = min(_targets_tested(script, folds)) == len({*state.y_train})
    can_rank = has_classes and (
        state.positive_class is not None or hasattr(made.estimator, "predict_proba")
    )
    names = [
        one
        for one in scoring.of_step(script)
        if can_rank or one == score or not scoring.needs_confidence(one)
    ]
    template = """
        scoring = $scorers
        results = cross_validate(candidate, $X, $y, cv=folds, scoring=scoring)
        by_fold = pd.DataFrame({name: results[f"test_{name}"] for name in scoring})
        $errors
        print(by_fold.agg(["mean", "std"]).T.to_string())
        by_fold[$name].plot.bar(title="The score in each fold", xlabel="fold", ylabel=$name, rot=0)
        plt.show()
    """
    errors = list(filter(scoring.sign, names))
    turning = f"by_fold[{literal(errors)}] *= -1  # scikit-learn gives errors a minus sign"
    scorers = {name: scoring.scorer(script, name) for name in names}
    script.code(template, scorers=scorers, name=score, errors=Code(turning if errors else ""))


def compare_models(
    script: Script, *, models: Any, folds: Any, score: str, target_transform: Any
) -> None:
    made = (unfitted(script.state, model, target_transform) for model in models)
    entries = dict(zip(model_names(models), made, strict=True))
    _rank(script, entries, script.metrics["best"], folds, score_name(script.state, score))


def _rank(
    script: Script, entries: Mapping[str, Model], best: str, folds: Splitter, score: str
) -> None:
    best = best if best in entries else next(iter(entries))
    candidates = {name: unfitted_model(script, model) for name, model in entries.items()}
    splits.set_folds(script, folds)
    template = """
        candidates = $candidates
        means = {}
        for name, candidate in candidates.items():
            $lines
            means[name] = float(f"{mean:.12g}")  # so that rounding breaks no tie
        ranking = pd.Series(means).sort_values(ascending=$ascending, kind="stable")
        print(ranking.to_string())
        ranking[::-1].plot.barh(title="Cross-validated scores", xlabel=$name, ylabel="model")
        plt.tight_layout()
        plt.show()

        model = candidates[ranking.index[0]].fit($X, $y)
    """
    script.code(
        template,
        candidates=candidates,
        lines=mean_score(script, entries[best], folds, score),
        ascending=bool(scoring.sign(score)),
        name=score,
    )
    script.now_holds(entries[best], is_pipeline=isinstance(candidates[best], Pipeline))


def tune(
    script: Script,
    *,
    model: Any,
    grid: Any,
    folds: Any,
    score: str,
    tries: Any,
    nested: bool,
    target_transform: Any,
    **_: Any,
) -> None:
    state = script.state
    score = score_name(script.state, score)
    tried = search_space.settings(grid, tries, state.seed)
    entries = search_space.models(state, model, tried, target_transform)
    best = search_space.named(script.metrics["best"])
    if are_pooled(script, folds):
        _rank(script, entries, best, folds, score)
        return
    candidates = [unfitted_model(script, one) for one in entries.values()]
    if not _are_alike(candidates):
        candidates = [one.pipeline for one in entries.values()]
    splits.set_folds(script, folds)
    means = script.run.tables[f"{state.step}/settings"][score]
    may_tie = (
        nested
        or scoring.needs_confidence(score)
        or np.isclose(means, means.iloc[0], 1e-9, 0).sum() > 1
    )
    template = """
        candidate = $candidate
        grid = $settings
        search = GridSearchCV(candidate, grid, scoring=$scorer, cv=folds$refit)
        model = search.fit($X, $y).best_estimator_
        results = pd.DataFrame(search.cv_results_["params"]).astype(str)
        results[$name] = ${sign}pd.DataFrame(search.cv_results_).filter(regex="^split").mean(axis=1)
        print(results.sort_values($name, ascending=$ascending).head(12).to_string())
        print("best:", search.best_params_)
    """
    sign = scoring.sign(score)
    script.code(
        template,
        candidate=candidates[0],
        settings=_as_grid(differences(script, candidates), in_order=may_tie),
        scorer=scoring.scorer(script, score),
        refit=script.fill(", refit=$best" if may_tie else "", best=first_best),
        name=score,
        sign=sign,
        ascending=bool(sign),
    )
    if nested:
        groups, numbers = splits.training_groups(script)
        inner_numbers = Code(f"pd.factorize({numbers}[outer_train], sort=True)[0]")
        inner = splits.folds(
            script, folds, groups, inner_numbers, script.fill("$y.iloc[outer_train]")
        )
        template = """
            # Nested cross-validation: the search runs again in each fold, so its score is unbiased.
            nested = []
            for outer_train, outer_test in $outer:
                inner = clone(search).set_params(cv=$inner)
                inner.fit($X.take(outer_train, axis=0), $y.iloc[outer_train])
                nested.append(inner.score($X.take(outer_test, axis=0), $y.iloc[outer_test]))
            print($label, ${sign}np.nanmean(nested))
        """
        script.code(
            template,
            outer=each_fold(script),
            inner=inner,
            label=f"nested {score}:",
            sign=sign,
        )
    script.now_holds(
        entries.get(best) or next(iter(entries.values())),
        is_pipeline=isinstance(candidates[0], Pipeline),
    )


def _are_alike(values: list[Any]) -> bool:
    """Whether these are estimators that `set_params` can turn into one another."""
    is_estimator = hasattr(values[0], "get_params") and not writer_for("make_", values[0])
    return is_estimator and len(set(map(type, values))) == 1


def differences(script: Script, values: list[Any], path: str = "") -> list[dict[str, Code]]:
    """For each of these, the parameters in which they differ, as `set_params` takes them."""
    if not _are_alike(values):
        sources = list(map(script.source, values))
        return [{path.removeprefix("__"): one} if len(set(sources)) > 1 else {} for one in sources]
    parts = [one.get_params(deep=False) for one in values]
    steps = [dict(one.get("steps", ())) for one in parts]
    if steps[0] and len(set(map(tuple, steps))) == 1:
        parts = steps
    found: list[dict[str, Code]] = [{} for _ in values]
    for name in unique(name for one in parts for name in one):
        each = differences(script, [one.get(name) for one in parts], f"{path}__{name}")
        found = [ours | more for ours, more in zip(found, each, strict=True)]
    return found


def _as_grid(settings: list[dict[str, Code]], *, in_order: bool) -> Any:
    """The values of each parameter where that makes these settings, or else a list of them."""
    axes = {name: unique(one[name] for one in settings) for name in settings[0]}
    is_full = math.prod(map(len, axes.values())) == len(settings)
    if is_full and (not in_order or list(ParameterGrid(axes)) == settings):
        return axes
    return [{name: [value] for name, value in one.items()} for one in settings]
