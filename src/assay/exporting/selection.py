"""Cross-validation, comparing models and tuning."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from sklearn.model_selection import ParameterGrid

from assay import scores
from assay.exporting import scoring
from assay.exporting.layout import Code, call, literal
from assay.exporting.printed import first_best, out_of_fold
from assay.exporting.supervised import PIPELINES, describe_fitted, model_source
from assay.exporting.work import Work, printing, shown
from assay.models.model import Model
from assay.models.options import EstimatorSpec
from assay.models.validation.folds import Splitter
from assay.models.validation.metrics import score_name
from assay.steps.model_selection import _grid
from assay.steps.model_selection.cross_validate import model_names
from assay.steps.supervised.fit import TargetTransform, unfitted


def _pooled(work: Work, score: str, model: Model) -> list[str]:
    """Lines that set `value` to the score of `candidate` over the tested rows of all folds."""
    folds = call(work.script.define(out_of_fold), Code("candidate"), *work.xy, Code("folds"))
    if score not in scoring.OF_CONFIDENCE:
        return [f"true, said = {folds}", f"value = {scoring.measure(work, score, 'true', 'said')}"]
    has_chances, positive = hasattr(model.estimator, "predict_proba"), work.state.positive_class
    asked = (
        f'true, said = {folds[:-1]}, "{"predict_proba" if has_chances else "decision_function"}")'
    )
    if score == "log_loss":
        return [asked, "value = log_loss(true, said)"]
    if positive is None:
        return [asked, "value = roc_auc_score(pd.get_dummies(true), said)"]
    place = np.unique(work.state.y_train).tolist().index(positive)
    said = f"said[:, {place}]" if has_chances else ["-said", "said"][place]
    return [asked, f"value = {score}_score(true == {literal(positive)}, {said})"]


def cross_validate(
    work: Work,
    *,
    model: EstimatorSpec,
    folds: Splitter,
    score: str,
    target_transform: TargetTransform,
) -> None:
    script, state, (x, y) = work.script, work.state, work.xy
    made, score = unfitted(state, model, target_transform), score_name(state, score)
    work.examples(made)
    scoring.folds(work, folds)
    script.code(f"candidate = {model_source(work, made)}")
    names, values = list(work.scores), work.scores.values()
    if scoring.are_pooled(work, folds):
        plain = [name for name in names if name not in (*scoring.OF_CONFIDENCE, *scores.ON_REQUEST)]
        found = {name: scoring.measure(work, name, "true", "predicted") for name in plain}
        script.code(
            "# A fold of one row has no R² or F1, so all the predictions are scored together.",
            f"true, predicted = {script.define(out_of_fold)}(candidate, {x}, {y}, folds)",
            *([] if score in found else _pooled(work, score, made)),
            f"scores = {literal(found | ({} if score in found else {score: Code('value')}))}",
            *printing("scores", values),
        )
        return
    can_rank = hasattr(made.estimator, "predict_proba") or state.positive_class is not None
    if not can_rank or scoring.lack_a_class(work, folds):
        names = [name for name in names if name not in scoring.OF_CONFIDENCE or name == score]
    lines = [
        f"scoring = {literal({name: scoring.scorer(work, name) for name in names})}",
        f"results = cross_validate(candidate, {x}, {y}, cv=folds, scoring=scoring)",
        'by_fold = pd.DataFrame({name: results[f"test_{name}"] for name in scoring})',
    ]
    if errors := [name for name in names if scoring.sign(name)]:
        lines.append(f"by_fold[{literal(errors)}] *= -1  # scikit-learn gives errors a minus sign")
    spread = f"by_fold[{literal(score)}].std()"
    lines += printing("by_fold.mean()", values)
    script.code(*lines, f'print("standard deviation of {score}:", round({spread}, 6))')
    script.code(
        f'by_fold[{literal(score)}].plot.bar(xlabel="fold", ylabel={literal(score)}, rot=0)',
        "plt.show()",
    )


def compare_models(
    work: Work,
    *,
    models: list[EstimatorSpec],
    folds: Splitter,
    score: str,
    target_transform: TargetTransform,
) -> None:
    made = (unfitted(work.state, model, target_transform) for model in models)
    entries = dict(zip(model_names(models), made, strict=True))
    _rank(work, entries, work.metrics["best"], folds, score_name(work.state, score))


def _rank(work: Work, entries: Mapping[str, Model], best: str, folds: Splitter, score: str) -> None:
    script, (x, y) = work.script, work.xy
    best = best if best in entries else next(iter(entries))
    work.examples(entries[best])
    scoring.folds(work, folds)
    sources = {name: model_source(work, model) for name, model in entries.items()}
    script.code(f"candidates = {literal(sources)}")
    if scoring.are_pooled(work, folds):
        lines = [*_pooled(work, score, entries[best]), "means[name] = value"]
    else:
        options = {"cv": Code("folds"), "scoring": scoring.scorer(work, score)}
        lines = [
            f"by_fold = {call('cross_val_score', Code('candidate'), x, y, **options)}",
            f"means[name] = {scoring.sign(score)}np.nanmean(by_fold)",
        ]
    order = "" if scoring.sign(score) else "ascending=False, "
    script.code(
        "means = {}",
        "for name, candidate in candidates.items():",
        *(f"    {line}" for line in lines),
        f'ranking = pd.Series(means).round(12).sort_values({order}kind="stable")',
        *printing("ranking", [work.metrics.get(score)]),
    )
    script.code(
        f"ranking[::-1].plot.barh(xlabel={literal(score)})", "plt.tight_layout()", "plt.show()"
    )
    script.code(f"model = candidates[ranking.index[0]].fit({x}, {y})")
    describe_fitted(work, entries[best], sources[best])


def tune(
    work: Work,
    *,
    model: EstimatorSpec,
    grid: _grid.Grid,
    tries: int | None,
    folds: Splitter,
    score: str,
    nested: bool,
    target_transform: TargetTransform,
) -> None:
    script, state, (x, y) = work.script, work.state, work.xy
    tried, score = _grid.settings(grid, tries, state.seed), score_name(state, score)
    entries = _grid.models(state, model, tried, target_transform)
    best = _grid.named(work.metrics["best"])
    if scoring.are_pooled(work, folds):
        _rank(work, entries, best, folds, score)
        return
    models = list(entries.values())
    work.examples(models[0])
    scoring.folds(work, folds)
    source = model_source(work, models[0])
    varied: list[Any] = [one.pipeline for one in models]
    if not source.startswith(PIPELINES):
        bare = all(len(one) == 1 for one in varied) and _are_alike([one[-1] for one in varied])
        source = source if bare else work.printer.to_source(varied[0])
        varied = [one[-1] for one in varied] if bare else varied
    settings = _differences(work, varied, "")
    written = _as_grid(settings)
    options = {"scoring": scoring.scorer(work, score), "cv": Code("folds")}
    means = 'search.cv_results_["mean_test_score"]'
    if has_holes := score in scoring.OF_CONFIDENCE and scoring.lack_a_class(work, folds):
        means = 'pd.DataFrame(search.cv_results_).filter(regex="^split").mean(axis=1)'
    if _is_tied(work, score) or nested or has_holes:
        written = _as_grid(settings, in_order=True)
        options["refit"] = Code(script.define(first_best))
    drawn = [f"# These {len(settings)} settings were drawn at random."] if tries else []
    script.code(
        f"candidate = {source}",
        *drawn,
        f"grid = {written}",
        f"search = {call('GridSearchCV', Code('candidate'), Code('grid'), **options)}",
        f"search.fit({x}, {y})",
        "model = search.best_estimator_",
    )
    script.code(
        'results = pd.DataFrame(search.cv_results_["params"]).astype(str)',
        f"results[{literal(score)}] = {scoring.sign(score)}{means}",
        f"results = results.sort_values({literal(score)}, ascending={bool(scoring.sign(score))})",
        shown("results.head(12)"),
        'print("best:", search.best_params_)',
    )
    if nested:
        _nested(work, folds, score)
    describe_fitted(work, entries.get(best, models[0]), source)


def _is_tied(work: Work, score: str) -> bool:
    means = work.run.tables[f"{work.state.step}/settings"][score]
    return bool(np.isclose(means, means.iloc[0], rtol=1e-9, atol=0).sum() > 1)


def _nested(work: Work, folds: Splitter, score: str) -> None:
    (x, y), (found, units) = work.xy, scoring.training_groups(work)
    options = {"cv": Code("folds"), "scoring": scoring.scorer(work, score)}
    lines = [f"nested = {call('cross_val_score', Code('search'), x, y, **options)}"]
    numbers = Code(f"pd.factorize({units}[learned], sort={found.kind != 'copies'})[0]")
    inner = scoring.dividing(work, folds, found.kind, numbers, Code(f"{y}.iloc[learned]"))
    if numbers in inner:
        lines = [
            "nested = []",
            "for learned, tested in folds:",
            f"    inner = clone(search).set_params(cv={inner})",
            f"    inner.fit({x}.take(learned, axis=0), {y}.iloc[learned])",
            f"    nested.append(inner.score({x}.take(tested, axis=0), {y}.iloc[tested]))",
        ]
    work.script.code(
        "# The search again inside each fold gives a score that the choosing has not flattered.",
        *lines,
        f'print(f"nested {score}: {{{scoring.sign(score)}np.nanmean(nested):.4f}}")',
    )


def _are_alike(values: list[Any]) -> bool:
    """Whether these are estimators that `set_params` can turn into one another."""
    first = values[0]
    if not hasattr(first, "get_params") or hasattr(first, "network_bytes"):
        return False
    return all(type(one) is type(first) for one in values)


def _differences(work: Work, values: list[Any], path: str) -> list[dict[str, Code]]:
    """For each of these, the parameters in which they differ, as `set_params` takes them."""
    if _are_alike(values):
        parts = [one.get_params(deep=False) for one in values]
        steps = [dict(one.get("steps", ())) for one in parts]
        if steps[0] and all(list(one) == list(steps[0]) for one in steps):
            parts = steps
        found: list[dict[str, Code]] = [{} for _ in values]
        for name in dict.fromkeys(name for one in parts for name in one):
            inner = f"{path}__{name}" if path else name
            each = _differences(work, [one.get(name) for one in parts], inner)
            found = [ours | more for ours, more in zip(found, each, strict=True)]
        return found
    sources = [work.printer.to_source(one) for one in values]
    return [{path: one} if len(set(sources)) > 1 else {} for one in sources]


def _as_grid(settings: list[dict[str, Code]], *, in_order: bool = False) -> Code:
    """The values of each parameter where that makes these settings, or else a list of them."""
    axes = {name: list(dict.fromkeys(one[name] for one in settings)) for name in settings[0]}
    if math.prod(map(len, axes.values())) == len(settings):
        made = list(ParameterGrid(axes))
        if made == settings if in_order else all(one in settings for one in made):
            return literal(axes)
    return literal([{name: [value] for name, value in one.items()} for one in settings])
