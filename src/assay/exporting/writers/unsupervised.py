"""Distances, outliers, and describing clusters."""

from typing import Any

from scipy.spatial.distance import cdist

from assay.containers import unique
from assay.data.dataset import as_word, columns_of
from assay.exporting.layout import Code, literal
from assay.exporting.script import Script
from assay.exporting.writers.exploration import panels
from assay.models.model import Model
from assay.stats import distances as measures
from assay.stats.sampling import sample_of
from assay.steps.clustering.describe_clusters import MOST_PANELS, other_columns, variance_explained
from assay.steps.clustering.distances import MOST_LISTED, NEEDS_NUMBERS, encoded
from assay.steps.clustering.outliers import unfitted_detector
from assay.steps.clustering.profiles import is_categorical


def distances(script: Script, *, measure: str, present: Any, rows: int) -> None:
    state = script.state
    model = Model.of(encoded(state, measure, present), NEEDS_NUMBERS)
    inputs = script.inputs(model, script.rows)
    if present:
        # A value such as 1 may stand in a column of numbers or in one of text.
        numbers = (int(one) for one in present if str(one).isdigit())
        values = literal(unique([*present, *map(str, present), *numbers]))
        script.once("points", Code(f"{inputs}.isin({values}).astype(float)"))
    elif not state.preprocessing and columns_of(state.table[state.features], "category", "text"):
        script.once("points", Code(f"{inputs}.apply(lambda column: column.factorize()[0])"))
    else:
        script.points(model)
    template = """
        $picking
        compared, row_names = points.to_numpy()$picked, $names$picked
        matrix = pd.DataFrame($matrix, row_names, row_names)
        print(matrix)
        $similarities
        sns.heatmap(matrix, annot=$is_small, cmap="Blues")
        plt.gca().set(title=$title, xlabel="to", ylabel="from")
        plt.tight_layout()
        plt.show()
    """
    matrix = "$cdist(compared, compared, $metric)"
    if measure == "mahalanobis":
        matrix = "$mahalanobis(compared, points.to_numpy())"
    elif measure in measures.ASYMMETRIC:
        matrix = "[$bregman(row, compared, $measure) for row in compared]"
    picking = "picked = $sample(points, $most, $seed)" if len(state.train) > rows else ""
    similarities = 'print("similarities:", 1 - matrix, sep="\\n")'
    script.code(
        template,
        picking=script.fill(picking, sample=sample_of, most=rows),
        picked=Code("[picked]" if picking else ""),
        names=script.fill(
            "$rows[$id].to_numpy()" if state.id else "($rows.index + 1)", id=state.id
        ),
        matrix=script.fill(
            matrix,
            cdist=cdist,
            metric=measures.IN_SCIPY.get(measure, measure),
            mahalanobis=measures.mahalanobis,
            bregman=measures.bregman,
        ),
        similarities=Code(similarities if measure in measures.WITH_SIMILARITY else ""),
        is_small=script.metrics["rows"] <= MOST_LISTED,
        title=f"Distance matrix: {measure}",
    )


def describe_clusters(script: Script, *, columns: Any) -> None:
    others = other_columns(script.state, columns=columns)
    by_table: dict[Code, list[str]] = {}
    for name in others:
        by_table.setdefault(script.table_with(name), []).append(name)
    template = """
        others = pd.concat($parts, axis=1).loc[$rows.index]
        categorical = $categorical
        explained = pd.Series(name="share of the variance that the clusters explain", dtype=float)
        for name, values in others.items():
            if name in categorical:  # the mean of a one-hot column is its category's share
                values = pd.get_dummies(values, prefix=name, dtype=float).where(values.notna())
            print(pd.DataFrame(values).groupby($labels).mean().T.to_string())
            explained[name] = $variance_explained(values, $labels)
        print(explained)
        ranked = explained.sort_values(ascending=False).index
    """
    labels = script.state.chosen["clusters"]
    script.code(
        template,
        parts=[Code(f"{table}[{literal(names)}]") for table, names in by_table.items()],
        categorical=[name for name in others if is_categorical(others[name])],
        labels=labels,
        variance_explained=variance_explained,
    )
    drawing = """
        if name in categorical:
            shares = pd.crosstab($labels, others[name], normalize="index")
            shares.plot.bar(stacked=True, ax=panel, rot=0)
        else:
            sns.boxplot(x=$labels, y=others[name], ax=panel)
        panel.set(xlabel="cluster", ylabel=name)
    """
    count = min(len(others.columns), MOST_PANELS)
    panels(script, count, "The clusters, by other columns", drawing, "ranked", labels=labels)


def outliers(script: Script, *, model: Any, share: Any) -> None:
    detector = unfitted_detector(model, share)
    made = Model.of(script.state, detector)
    script.points(made)
    template = """
        detector = $detector
        detector.fit($points)
        outlier_scores = -detector.$scores  # higher is more unusual
        detection = $pipeline  # it predicts -1 for an unusual row
    """
    is_local = hasattr(detector, "novelty")  # it would take each row for its own neighbour
    script.code(
        template,
        detector=detector,
        points=Code("points.to_numpy()" if is_local else "points"),
        scores=Code("negative_outlier_factor_" if is_local else "score_samples(points)"),
        pipeline=Code(
            "make_pipeline(preprocessing, detector)" if len(made.pipeline) > 1 else "detector"
        ),
    )
    _ranking(script, script.rows, "outlier_scores")
    if "model" not in script.state.given:
        script.code("model = detection")
        script.now_holds(made, is_pipeline=len(made.pipeline) > 1)
    script.after = script.after.choosing(outliers=Code("outlier_scores"), detector=made)


def evaluate_detector(script: Script) -> None:
    rows = script.labelled("test")
    inputs = script.inputs(script.state.chosen["detector"], rows)
    _ranking(script, rows, f"-detection.score_samples({inputs})")


def _ranking(script: Script, rows: Code, scores: str) -> None:
    """List the most unusual rows; with a target of two classes, score the ranking too."""
    template = """
        ranking = pd.DataFrame({"outlier score": $scores}, $scored.index)
        ranking["unusual"] = ranking["outlier score"].to_numpy() > -detector.offset_
        print("unusual rows:", ranking["unusual"].sum())
        print(ranking.nlargest(10, "outlier score"))
        sns.histplot(ranking, x="outlier score", hue=$hue).set_title("How unusual the rows are")
        plt.axvline(-detector.offset_, color="grey", linestyle="--")
        plt.show()
    """
    positive = script.metrics.get("positive")
    hue = script.fill("$scored[$target]", scored=rows) if positive else "unusual"
    script.code(template, scores=Code(scores), scored=rows, hue=hue)
    if positive:
        template = """
            y_true = $classes.dropna() == $value
            y_score = ranking.loc[y_true.index, "outlier score"]
            y_pred = ranking.loc[y_true.index, "unusual"]
            print("ROC AUC:", roc_auc_score(y_true, y_score))
            print("average precision:", average_precision_score(y_true, y_score))
            print("precision:", precision_score(y_true, y_pred, zero_division=np.nan))
            print("recall:", recall_score(y_true, y_pred))
        """
        values = script.state.train[script.state.target].dropna()
        script.code(
            template, classes=hue, value=next(one for one in values if as_word(one) == positive)
        )
