"""The steps that add a transformer to the pipeline, and what a projection keeps."""

from typing import Any

from sklearn.pipeline import Pipeline

from assay.engine import registry
from assay.exporting.layout import Code, call
from assay.exporting.script import Script
from assay.models import preprocessing, traits
from assay.models.model import Model

_VARIABLES = {
    "impute": "imputer",
    "scale": "scaler",
    "encode": "encoder",
    "reduce": "projection",
    "select_features": "selector",
}


def transformer(script: Script, **_: Any) -> None:
    """Give the step's transformer a name, by which the pipelines will hold it."""
    if any(stage.sparse for stage in script.after.preprocessing[-1:]):
        return  # it is joined with the other columns only where they are used
    for name, made in preprocessing.stages(script.after):
        if name == script.state.step and not (source := script.source(made)).isidentifier():
            kind = script.after.preprocessing_steps[name][0]
            script.variables[source] = script.new_name(_VARIABLES.get(kind, "transformer"))
            script.once(script.variables[source], source)


def _fit_copy(script: Script, stages: list[tuple[str, Any]], rows: Code) -> Code:
    """Set `fitted` and `transformed`, and give the code for the rows that they were made from."""
    model = Model(Pipeline(stages), "", script.state.features, flatten=True)
    y = []
    if any(preprocessing.needs_target(one) for _, one in stages):
        rows = script.labelled(rows)
        y = [script.target(rows)]
    made = call("fitted.fit_transform", script.inputs(model, rows), *y)
    script.code("fitted = clone($steps)\ntransformed = $made", steps=model.pipeline, made=made)
    return rows


def select_features(script: Script, **_: Any) -> None:
    transformer(script)
    if not script.state.has_images:
        _fit_copy(script, preprocessing.stages(script.after), script.rows)
        script.code('print("selected:", fitted[-1].get_feature_names_out().tolist())')


def reduce(script: Script, *, feed: bool, model: Any, columns: Any) -> None:
    state = script.state
    after = script.after
    rows = script.rows
    if feed:
        transformer(script)
    else:
        most = traits.of(model.estimator).most_rows or len(state.train)
        few = state.replace(table=state.train.head(most))
        after = registry.get("reduce").function(few, feed=True, model=model, columns=columns).state
        if len(state.train) > most:
            script.once("some", script.fill("$rows.sample($most, random_state=$seed)", most=most))
            rows = Code("some")
    stages = preprocessing.stages(after)
    if stages[-1][0] != state.step:
        return
    rows = _fit_copy(script, stages, rows)
    inside = '.named_transformers_["part1"]' if hasattr(stages[-1][1], "transformers") else ""
    own = Code(f"fitted[-1]{inside}")
    if "variance_kept" in script.metrics:
        template = """
            variance = pd.DataFrame({"share": $own.explained_variance_ratio_})
            $eigenvalues
            variance.index += 1
            print(variance.assign(cumulative=variance["share"].cumsum()).to_string())
            variance["share"].plot(marker="o", xlabel="component", ylabel="share of variance")
            plt.title("Scree plot")
            plt.show()
        """
        eigenvalues = f'variance["eigenvalue"] = {own}.explained_variance_'
        script.code(
            template,
            own=own,
            eigenvalues=Code(eigenvalues if "eigenvalues" in script.metrics else ""),
        )
    if state.has_images and model.name == "PCA" and len(stages) == 1:
        template = """
            figure, panels = plt.subplots(2, 6, figsize=(10, 4))
            plt.setp(panels, xticks=[], yticks=[])
            for number, (panel, component) in enumerate(zip(panels.flat, $own.components_), 1):
                panel.imshow(component.reshape(images.shape[1:]).mean(axis=2), cmap="gray")
                panel.set_title(f"component {number}")
            figure.suptitle("The first components, as images")
            plt.show()
        """
        script.code(template, own=own)
    template = """
        first_two = np.asarray(transformed)[:, :2]
        sns.scatterplot(x=first_two[:, 0], y=first_two[:, -1], hue=$hue)
        plt.gca().set(title=$title, xlabel="component 1", ylabel=$second)
        plt.show()
    """
    kind = Code("str" if state.is_classification else "")
    hue = state.target and script.fill("$rows[$target].to_numpy($kind)", rows=rows, kind=kind)
    second = f"component {min(script.metrics['components'], 2)}"
    script.code(template, hue=hue, second=second, title=f"The rows as {model.name} places them")
