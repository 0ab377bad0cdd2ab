"""The step `plot`."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from sklearn.datasets import load_iris

from assay.plots import theme
from assay.plots.theme import COLOURS, GREY

IRIS = load_iris()
PETALS = {"x": "petal_length", "y": "petal_width"}


def iris(*steps, **options):
    return {"data": "iris", "steps": [*steps, {"plot": options}]}


def colours(axes):
    return np.array([to_hex(colour) for colour in axes.collections[0].get_facecolor()])


def test_clusters_stand_beside_the_true_classes_in_matching_colours(figures_of, run):
    experiment = iris("scale", {"cluster": {"k": 3}}, **PETALS, hue=["cluster", "species"])
    left, right = figures_of(experiment)["plot/plot"].axes
    assert (left.get_xlabel(), left.get_ylabel()) == ("petal_length (cm)", "petal_width (cm)")
    assert np.array(right.collections[0].get_offsets()) == pytest.approx(IRIS.data[:, 2:])
    clusters = run(experiment).tables["cluster/assignments"]["cluster"]
    assert list(colours(left)) == [COLOURS[n] for n in clusters]
    assert (colours(left) == colours(right)).mean() == pytest.approx(0.8333, abs=1e-4)  # purity
    assert [text.get_text() for text in right.get_legend().texts] == list(IRIS.target_names)


def test_residuals_are_those_of_the_training_rows(figures_of):
    x = np.arange(40.0)
    y = 3 * x + np.random.default_rng(0).normal(size=40)
    steps = [
        {"split": {"time": "t", "test": 0.25}},
        {"fit": {"model": "LinearRegression"}},
        {"plot": {"x": "prediction", "y": "residual", "title": "Cost in $ and $"}},
    ]
    data = {"columns": {"t": x.tolist(), "x": x.tolist(), "y": y.tolist()}}
    figure = figures_of({"data": data, "target": "y", "steps": steps})["plot/plot"]
    fitted = np.polyval(np.polyfit(x[:30], y[:30], 1), x[:30])
    drawn = np.array(figure.axes[0].collections[0].get_offsets())
    assert drawn == pytest.approx(np.column_stack([fitted, y[:30] - fitted]))
    assert figure.get_suptitle() == "Cost in $ and $"


def test_noise_is_grey(figures_of):
    experiment = iris("scale", {"cluster": {"model": "DBSCAN"}}, **PETALS, hue="cluster")
    figure = figures_of(experiment)["plot/plot"]
    assert (colours(figure.axes[0]) == GREY).sum() == 34  # as scikit-learn's DBSCAN finds
    assert figure.axes[0].get_legend().texts[-1].get_text() == "noise"


def test_bars_are_means_and_are_saved(figures_of, run):
    experiment = iris(kind="barplot", x="species", y="sepal_width")
    means = pd.Series(IRIS.data[:, 1]).groupby(IRIS.target).mean().tolist()
    (axes,) = figures_of(experiment)["plot/plot"].axes
    assert [bar.get_height() for bar in axes.patches] == pytest.approx(means)
    assert run(experiment).tables["plot/values"]["mean sepal_width"].tolist() == pytest.approx(
        means
    )


def test_a_column_called_cluster_is_still_at_hand(figures_of):
    data = {"columns": {"cluster": [1.5, 2.5, 8.5, 9.5], "b": [1, 2, 3, 4]}}
    steps = [{"cluster": {"k": 2}}, {"plot": {"x": "cluster (input)", "y": "b", "hue": "cluster"}}]
    (axes,) = figures_of({"data": data, "steps": steps})["plot/plot"].axes
    assert list(axes.collections[0].get_offsets()[:, 0]) == [1.5, 2.5, 8.5, 9.5]
    assert len(set(colours(axes))) == 2


ODD = {
    "n": [1.5, 2, None, 4, 5, float("inf"), 7, 8],
    "same": [3] * 8,
    "_word": ["$a$", "_b", "$a$", None, "_b", "_b", "c", "$a$"],
    "day": [f"2024-01-0{n}" for n in range(1, 9)],
}


@pytest.mark.parametrize(
    "options",
    [
        {"x": "day", "y": "n", "hue": "_word"},
        {"x": "day"},
        {"x": "same", "hue": "_word"},
        {"kind": "density", "x": "same", "col": "_word"},
        {"kind": "ecdf", "y": "n", "log": "y"},
        {"kind": "reg", "x": "same", "y": "n", "hue": "_word"},
        {"kind": "violin", "x": "n", "y": "_word"},
        {"kind": "strip", "x": "n", "hue": "_word"},
        {"kind": "hist", "x": "_word"},
        {"y": "_word", "hue": "same"},
        {"x": "same", "y": "_word", "col": "_word"},
    ],
    ids=str,
)
def test_odd_columns_are_drawn(figures_of, write, options):
    file = write("odd.csv", pd.DataFrame(ODD).to_csv(index=False))
    data = {"path": str(file), "kinds": {"_word": "category"}}
    figure = figures_of({"data": data, "steps": [{"plot": options}]})["plot/plot"]
    figure.draw_without_rendering()
    assert all(axes.get_xlabel() and axes.get_ylabel() for axes in figure.axes)


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({}, "Name a column to draw"),
        ({"x": "petal_lenght"}, "Did you mean 'petal_length'?"),
        (PETALS | {"hue": "cluster"}, "'cluster' is a column only after `cluster`"),
        ({"x": "residual"}, "only after a step that fits a model of a number"),
        (PETALS | {"color": "species"}, "Did you mean 'hue'?"),
        ({"x": "petal_width", "hue": "petal_length"}, "Make bins of numbers with `derive`"),
        ({"kind": "scater"}, "Did you mean 'scatter'?"),
        ({"kind": "scatter", "x": "petal_width"}, "needs both x and y"),
        ({"kind": "kde", "x": "species"}, "needs numbers"),
        (PETALS | {"col": "sepal_width"}, "has 23 values, and `col` tells apart at most 12"),
        ({"x": "species", "log": "x"}, "takes numbers above 0"),
    ],
)
def test_what_cannot_be_drawn_is_told(mistakes, options, said):
    assert said in mistakes(iris(**options))


@pytest.mark.parametrize("kind", ["scatter", "line", "box"])
def test_the_legend_lists_every_value_as_written(figures_of, kind):
    data = {"columns": {"x": [1, 2, 1, 2], "y": [1, 2, 3, 4], "hue": ["_a", "_a", "b", "b"]}}
    steps = [{"plot": {"kind": kind, "x": "x", "y": "y", "hue": "hue"}}]
    (axes,) = figures_of({"data": data, "steps": steps})["plot/plot"].axes
    assert sorted(text.get_text() for text in axes.get_legend().texts) == ["_a", "b"]


def test_no_class_takes_the_grey_of_noise(figures_of):
    experiment = iris("scale", {"cluster": {"model": "DBSCAN"}}, **PETALS)
    experiment["steps"][-1]["plot"]["hue"] = ["cluster", "species"]
    species = set(colours(figures_of(experiment)["plot/plot"].axes[1]))
    assert len(species) == 3 and GREY not in species


def test_colours_match_between_hues_of_many_values(figures_of):
    rows = range(42)
    columns = {"x": [*rows], "a": [f"a{n % 6}" for n in rows], "b": [f"b{-n % 6}" for n in rows]}
    steps = [{"plot": {"x": "x", "y": "x", "hue": ["a", "b"]}}]
    columns["b"][0] = "other"
    left, right = figures_of({"data": {"columns": columns}, "steps": steps})["plot/plot"].axes
    assert list(colours(left) == colours(right)) == [False] + [True] * 41


def test_a_long_name_stays_within_its_axis(figures_of):
    name = "Annual income before tax and other deductions"
    data = {"columns": {"x": [1, 2, 3, 4], name: [2, 3, 5, 7]}}
    steps = [{"plot": {"x": name, "y": "x", "col": "x"}}]
    figure = figures_of({"data": data, "steps": steps})["plot/plot"]
    figure.draw_without_rendering()
    for axes in figure.axes:
        assert axes.get_xlabel().split() == name.split()
        assert axes.xaxis.label.get_window_extent().width < axes.bbox.width


def test_a_letter_that_the_font_lacks_comes_from_a_spare_one(monkeypatch, caplog):
    def letter():
        return theme.render("Ⓐ", lambda figure: None, theme.Paper())

    monkeypatch.setattr(theme, "_SPARE_FONTS", ["Not installed"])
    box = letter()
    monkeypatch.setattr(theme, "_SPARE_FONTS", ["Not installed", "STIXGeneral"])
    assert letter() != box and not caplog.records


@pytest.mark.parametrize("model", ["PCA", "MDS"])
def test_clusters_of_a_projection_are_drawn_on_its_components(figures_of, model):
    steps = [{"reduce": {"model": {model: {"n_components": 2}}}}, {"cluster": {"k": 3}}]
    (axes,) = figures_of({"data": "iris", "steps": steps})["cluster/clusters_2d"].axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("component 1", "component 2")


def on_log_axis(figures_of, kind, **options):
    """The last panel, of a group that holds 1 and 1,000."""
    columns = {"group": ["a"] * 4, "panel": ["p", "p", "q", "q"], "value": [5, 7, 1, 1000]}
    plot = {"kind": kind, "x": "group", "y": "value", "col": "panel", "log": "y"} | options
    axes = figures_of({"data": {"columns": columns}, "steps": [{"plot": plot}]})["plot/plot"].axes
    assert axes[-1].get_yscale() == "log" and axes[-1].get_ylim()[0] > 0
    return axes[-1]


def test_a_logarithmic_axis_does_not_change_a_mean_or_its_standard_error(figures_of):
    axes = on_log_axis(figures_of, "bar")
    assert axes.patches[0].get_height() == pytest.approx(500.5)
    assert axes.lines[0].get_ydata() == pytest.approx([1, 1000])


@pytest.mark.parametrize("kind", ["box", "violin"])
def test_a_logarithmic_axis_does_not_change_the_quartiles(figures_of, kind):
    heights = {y for line in on_log_axis(figures_of, kind).lines for y in line.get_ydata()}
    assert heights == {1, 250.75, 500.5, 750.25, 1000}


def test_a_fitted_line_is_right_in_every_decade(figures_of):
    x = np.logspace(0, 5, 6)
    data = {"columns": {"x": x.tolist(), "y": (2 * x + 50).tolist()}}
    steps = [{"plot": {"kind": "reg", "x": "x", "y": "y", "log": "both"}}]
    across, up = figures_of({"data": data, "steps": steps})["plot/plot"].axes[0].lines[0].get_data()
    assert up == pytest.approx(2 * across + 50) and (across < 10).sum() > 10


def test_a_density_on_a_logarithmic_axis_says_what_it_is_of(figures_of):
    figure = figures_of(iris(kind="kde", x="petal_length", log="x"))["plot/plot"]
    assert "logarithm" in figure.axes[0].get_ylabel()
