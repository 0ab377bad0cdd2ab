"""Looking into a model: permutation importance, partial dependence and decision regions."""

from typing import Any

from assay.data.dataset import columns_of, holds_categories
from assay.exporting.layout import Code, call
from assay.exporting.script import Script
from assay.exporting.writers import scoring, splits
from assay.exporting.writers.exploration import panels
from assay.exporting.writers.model_selection import each_fold
from assay.exporting.writers.supervised import unfitted_copy, unfitted_model, with_threshold
from assay.models.model import Model
from assay.models.validation.metrics import score_name
from assay.stats.sampling import sample_of
from assay.steps.inspection.boundary import MOST_POINTS_DRAWN, grid_over
from assay.steps.inspection.dependence import ROWS_AVERAGED, grid_values
from assay.steps.inspection.explain import (
    MOST_DEPENDENCE_CURVES,
    MOST_ROWS,
    ROWS_SHUFFLED,
    permutation_importances,
    sample_with_each_class,
    with_fewer_rows,
)
from assay.steps.model_selection.cross_validate import model_names


def explain(script: Script, *, score: str, folds: Any, repeats: int) -> None:
    state = script.state
    model = script.current_model()
    score = script.fact("score") or score_name(state, score)
    if is_sampled := len(state.y_train) > MOST_ROWS:
        script.examples(model)
        template = "sample = data.loc[$y.index[$sample($y.to_numpy(), $seed, of_classes=$classes)]]"
        script.code(template, sample=sample_with_each_class, classes=state.is_classification)
        script.state = with_fewer_rows(state)
        script.rows = Code("sample")
        script.assigned = {}
    copy = with_threshold(script, unfitted_copy(script))
    splits.set_folds(script, folds)
    template = """
        scorer = $scorer
        by_fold = []
        for seed, (rows, held_out) in enumerate($each, $seed):
            fitted = $copy
            fitted.fit($X.iloc[rows], $y.iloc[rows])
            $fewer
            X_held, y_held = $X.iloc[held_out], $y.iloc[held_out]
            by_fold.append($importances(scorer, fitted, X_held, y_held, $repeats, seed))
        importance = pd.DataFrame(by_fold).mean().sort_values(ascending=False, kind="stable")
        print(importance.to_string(float_format="{:.8g}".format))
        importance[:20][::-1].plot.barh(xlabel=$label, ylabel="feature")
        plt.title("Permutation importance")
        plt.tight_layout()
        plt.show()
    """
    scorer = scoring.scorer(script, score)
    fewer = ""
    if any(len(fold.test) > ROWS_SHUFFLED for fold in folds.of(script.state)):
        fewer = "held_out = held_out[$sample(held_out, $most, seed)]"
    script.code(
        template,
        scorer=scorer if isinstance(scorer, Code) else call("get_scorer", scorer),
        each=each_fold(script),
        copy=copy,
        fewer=script.fill(fewer, sample=sample_of, most=ROWS_SHUFFLED),
        importances=permutation_importances,
        label=f"how much {score} worsens when the feature is shuffled",
    )
    _partial_dependence(script, model)
    if is_sampled:
        script.assigned = {}


def _partial_dependence(script: Script, model: Model) -> None:
    table = script.state.table[model.columns]
    texts = [name for name in columns_of(table, "text") if not holds_categories(table[name])]
    if not (count := min(len(model.columns) - len(texts), MOST_DEPENDENCE_CURVES)):
        return
    outputs = "pd.DataFrame(model.predict(rows))"
    label = f"mean predicted {script.state.target}"
    if model.is_classification:
        outputs = "pd.get_dummies(pd.Categorical(model.predict(rows), model.classes_))"
        label = "share of the predictions"
        if hasattr(model.estimator, "predict_proba"):
            outputs = "pd.DataFrame(model.predict_proba(rows), columns=model.classes_)"
            label = "mean probability"
    counted = "$X"
    mean = "mean()"
    if script.state.weights:
        counted = "$X[sample_weight[$X.index] > 0]"
        mean = "apply(np.average, weights=sample_weight[rows.index])"
    line = f"averaged = {counted}.iloc[$sample({counted}, $most, $seed)]"
    script.code(line, sample=sample_of, most=ROWS_AVERAGED)
    drawing = """
        means = {}
        for value in $values($X[name].dropna()):
            rows = averaged.assign(**{name: value})
            means[value] = $means
        means = pd.DataFrame(means).T
        print(name, means.to_string(header=$legend), sep="\\n")
        means.plot(ax=panel, marker="o", xlabel=name, ylabel=$label, legend=$legend)
    """
    panels(
        script,
        count,
        "Partial dependence",
        drawing,
        call("importance.index.drop", texts) if texts else "importance.index",
        values=grid_values,
        means=Code(f"{outputs}.{mean}"),
        label=label,
        legend=model.is_classification,
    )


def boundary(script: Script, *, columns: Any, models: Any) -> None:
    state = script.state
    x, y = plane = columns or state.number_features[:2]
    if models:
        made = (unfitted_model(script, Model.of(state, one.estimator)) for one in models)
        template = """
            classifiers = $each
            for one in classifiers.values():
                one.fit($X, $y)
        """
        script.code(template, each=dict(zip(model_names(models), made, strict=True)))
    else:
        script.examples(script.current_model())
        script.code("classifiers = {$name: model}", name=script.current_model().name)
    template = """
        classes = np.unique($y)
        colours = sns.color_palette("tab10", len(classes))
        hue, levels = $y$some.astype(pd.CategoricalDtype(classes)), np.arange(-0.5, len(classes))
        grid = $grid($X, $plane)
        across, up = (grid[column].unique() for column in $plane)
    """
    every = len(state.y_train) // MOST_POINTS_DRAWN + 1
    some = Code(f"[::{every}]" if every > 1 else "")
    script.code(template, grid=grid_over, plane=plane, some=some)
    drawing = """
        y_grid = classifiers[name].predict(grid)
        print(name, "shares of the area:", pd.Series(y_grid).value_counts(normalize=True).to_dict())
        regions = classes.searchsorted(y_grid).reshape(len(up), len(across))
        panel.contourf(across, up, regions, levels, colors=colours, alpha=0.3)
        sns.scatterplot($X$some, x=$first, y=$second, hue=hue, palette=colours, legend=number == 1)
        panel.set_title(name)
    """
    panels(
        script,
        len(models or [0]),
        "Decision regions",
        drawing,
        "list(classifiers)",
        first=x,
        second=y,
        some=some,
    )
