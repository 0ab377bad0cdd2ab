"""The steps of this package as code."""

from assay.course.trees.id3 import ID3Classifier
from assay.course.trees.nodes import paths
from assay.course.trees.plots import draw_tree
from assay.course.trees.prune import candidate_alphas, validation_splitter
from assay.course.trees.show_tree import feature_importances
from assay.exporting.layout import Code
from assay.exporting.script import Script
from assay.exporting.writers import scoring, splits
from assay.models.validation.metrics import score_name

_CART = """
    $units
    print("impurity at the root:", tree.tree_.impurity[0], "leaves:", tree.get_n_leaves())
    labels = $labels
    print(export_text(tree, **labels, decimals=4))
    depth = min($depth, max(1, tree.get_depth()))
    plt.figure(figsize=(2 + 2 * 2 ** min(depth, 4), 2 + 1.5 * depth))
    plot_tree(tree, **labels, max_depth=depth, filled=True, fontsize=9)
    plt.title($title)
    plt.show()
"""
_ID3 = """
    nodes = pd.DataFrame(tree.nodes_).rename(columns={"impurity": "entropy"})
    prepared = pd.DataFrame($prepared).set_axis(names, axis=1)[$tested]
    nodes = $paths(tree, nodes, prepared, $tested, pd.DataFrame($X)).join(nodes)
    nodes["class"] = $learner.classes_[np.stack(nodes["value"]).argmax(axis=1)]
    print(nodes[["at", "rows", "entropy", "class"]].to_string(index=False))
    gains = pd.DataFrame(list(nodes["gains"]), nodes["at"]).rename(columns=dict(enumerate($tested)))
    print("information gain in bits:", gains.dropna(how="all").to_string(), sep="\\n")
    label = "{0[test]}\\nentropy = {0[entropy]:.3f}\\nclass = {0[class]}"
    nodes["text"] = nodes.apply(label.format, axis=1).str.strip()
"""
_IMPORTANCES = """
    importances = pd.Series($importances, names).nlargest(100)
    print("feature importances:", importances.to_string(), sep="\\n")
    importances.head(20)[::-1].plot.barh(xlabel="share of the impurity removed", ylabel="feature")
    plt.title("Feature importances")
    plt.tight_layout()
    plt.show()
"""


def show_tree(script: Script, *, depth: int) -> None:
    model = script.current_model()
    state = script.state
    learner = model.estimator
    is_ensemble = "trees" in script.metrics
    script.examples(model)
    stages = Code(script.learner.replace("[-1]", "[:-1]"))
    has_stages = stages != script.learner
    if state.has_images:
        script.code('names = np.array([f"input {n}" for n in range($learner.n_features_in_)])')
    elif has_stages:
        script.code("names = $stages.get_feature_names_out()", stages=stages)
    else:
        script.code("names = np.array(features)")
    is_bagging = not hasattr(type(learner), "feature_importances_")
    script.code("tree = $learner" + ".estimators_[0]" * is_ensemble)
    tested = Code("tested" if is_bagging else "names")
    if is_bagging:
        script.code("tested = names[$learner.estimators_features_[0]]  # it may see only some")
    title = "The first tree" if is_ensemble else "The tree"
    if isinstance(getattr(learner, "estimator", learner), ID3Classifier):
        prepared = script.fill("$stages.transform($X)" if has_stages else "$X", stages=stages)
        script.code(_ID3, prepared=prepared, paths=paths, tested=tested)
        script.draw(draw_tree, title, script.fill('nodes[nodes["depth"] <= $depth]'))
    else:
        units = "# The thresholds are for the features as the preprocessing leaves them."
        labels = {"feature_names": tested}
        if model.is_classification:
            labels["class_names"] = script.fill("$learner.classes_.astype(str)")
        script.code(_CART, units=Code(units * has_stages), labels=labels, title=title)
    if "out_of_bag" in script.metrics:
        script.code('print("out-of-bag score:", $learner.oob_score_)')
    importances = "$of_bagging($learner)" if is_bagging else "$learner.feature_importances_"
    script.code(_IMPORTANCES, importances=script.fill(importances, of_bagging=feature_importances))


_PRUNE = """
    *_, (growing, validating) = check_cv(folds).split($X, $y)
    growing_set = $X.take(growing, axis=0), $y.iloc[growing]
    validation_set = $X.take(validating, axis=0), $y.iloc[validating]
    scorer = get_scorer($scorer)
    by_size = {}
    for alpha in $candidates($learner.$impurity, len(growing)):
        candidate = clone($grown).set_params($parameter=alpha).fit(*growing_set)
        scores = {
            "training": $scored(candidate, *growing_set),
            "validation": $scored(candidate, *validation_set),
        }
        by_size.setdefault(candidate$last.get_n_leaves(), scores | {"ccp_alpha": alpha})
    by_size = pd.DataFrame(by_size).T.sort_index().rename_axis("leaves")
    print(by_size.to_string())
    by_size[["training", "validation"]].plot(title="Score by the size of the tree", ylabel=$name)
    plt.show()

    # Of trees that tie, the smallest is chosen.
    best = by_size["validation"].map("{:.12g}".format).astype(float).$best()
    alpha = by_size["ccp_alpha"][best]
    model = clone($grown).set_params($parameter=alpha).fit($X, $y)
    print("ccp_alpha:", alpha, "leaves:", model$last.get_n_leaves())
"""


def prune(script: Script, *, validation: float, score: str) -> None:
    model = script.current_model()
    score = score_name(script.state, score)
    script.examples(model)
    splits.set_folds(script, validation_splitter(script.state, validation))
    grown = script.learner.removesuffix("[-1]")
    is_pipeline = script.learner.endswith("[-1]")
    is_id3 = isinstance(model.estimator, ID3Classifier)
    script.code(
        _PRUNE,
        scored=Code(f"{scoring.sign(score)}scorer"),
        scorer=scoring.scorer(script, score),
        candidates=candidate_alphas,
        impurity=Code('nodes_[0]["impurity"]' if is_id3 else "tree_.impurity[0]"),
        grown=Code(grown),
        parameter=Code("model__" * is_pipeline + "ccp_alpha"),
        last=Code("[-1]" * is_pipeline),
        name=score,
        best=Code("idxmin" if scoring.sign(score) else "idxmax"),
    )
    script.now_holds(model, is_pipeline=is_pipeline)
