"""The figures that are handed in hold the right data on the right axes."""

import re

import chains
import numpy as np
import pandas as pd
import pytest
from matplotlib.colors import to_hex
from matplotlib.text import Text
from scipy.optimize import curve_fit
from sklearn.cluster import KMeans
from sklearn.datasets import load_iris, load_wine
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale

from assay.plots.theme import COLOURS

IRIS = load_iris()


def labelled(axes, label):
    (line,) = (line for line in axes.lines if line.get_label().startswith(label))
    return line.get_xydata()


def test_kmeans_iris(figures_of):
    figures, points = figures_of("kmeans_iris"), scale(IRIS.data)
    (elbow,), (silhouette,) = (figures[f"choose_k/{n}"].axes for n in ("elbow", "silhouette"))
    assert "k" in elbow.get_xlabel() and "inertia" in elbow.get_ylabel()
    assert elbow.lines[0].get_xydata()[[0, 2]] == pytest.approx(np.array([[1, 600], [3, 139.8205]]))
    assert labelled(elbow, "elbow") == pytest.approx(np.array([[3, 139.8205]]))
    assert silhouette.lines[0].get_xydata()[1] == pytest.approx([3, 0.45995], abs=1e-5)

    (flat,) = figures["cluster/clusters_2d"].axes
    labels = KMeans(3, n_init=12, random_state=0).fit_predict(points)
    largest = PCA(2).fit_transform(points)[labels == np.bincount(labels).argmax()]
    assert flat.get_xlabel() == "component 1 (73% of variance)"
    assert labelled(flat, "cluster 0") == pytest.approx(largest)
    assert labelled(flat, "centroid")[0] == pytest.approx(largest.mean(axis=0))

    (space,) = figures["cluster/clusters_3d"].axes
    names = [name.removesuffix(" (cm)").replace(" ", "_") for name in IRIS.feature_names]
    drawn = np.hstack([line.get_data_3d() for line in space.lines[:3]])
    for axis, values in zip((space.xaxis, space.yaxis, space.zaxis), drawn, strict=True):
        column = names.index(axis.get_label_text().removesuffix(" (cm)"))
        assert sorted(values) == pytest.approx(sorted(IRIS.data[:, column]))


def test_the_trend_of_mpg_with_weight(figures_of):
    figure = figures_of({"data": "auto_mpg", "target": "mpg", "steps": ["trends"]})["trends/trends"]
    axes = figure.axes[0]
    rows, line = axes.lines
    x, y = rows.get_data()
    assert (axes.get_xlabel(), axes.get_title()) == ("weight (lb)", "r = -0.83")
    assert (len(x), x.max(), y.max()) == (398, 5140, 46.6)
    assert np.polyfit(*line.get_data(), 1) == pytest.approx(np.polyfit(x, y, 1))


def test_chinas_curve_is_in_years_and_dollars(figures_of):
    (axes,) = figures_of("china_gdp_sigmoid")["fit_curve/curve"].axes
    data, curve = labelled(axes, "data"), labelled(axes, "fitted curve")
    assert "year" in axes.get_xlabel().lower() and "trillions" in axes.get_ylabel()
    assert data[-1] == pytest.approx([2014, 10.4], abs=0.1)

    def logistic(year, ceiling, rate, midpoint):
        return ceiling / (1 + np.exp(rate * (midpoint - year)))

    parameters, _ = curve_fit(logistic, *data.T, p0=[50, 0.175, 2021])
    assert curve[:, 1] == pytest.approx(logistic(curve[:, 0], *parameters), rel=1e-3)


def test_the_scree_plot_has_each_components_share(figures_of):
    (axes,) = figures_of({"data": "wine", "steps": ["scale", "reduce"]})["reduce/variance"].axes
    shares = PCA().fit(scale(load_wine().data)).explained_variance_ratio_
    assert [bar.get_height() for bar in axes.patches] == pytest.approx(shares)


def test_a_pair_plots_histograms_and_dots_have_the_legends_colours(figures_of):
    figure = figures_of({"data": "iris", "steps": ["pairs"]})["pairs/pairs"]
    key = [to_hex(patch.get_facecolor(), True) for patch in figure.legends[0].legend_handles]
    areas = figure.axes[0].patches
    assert {to_hex(area.get_facecolor(), True) for area in areas} == set(key)
    setosa = figure.axes[1].lines[0]
    assert to_hex(setosa.get_color(), True) == key[0]
    assert setosa.get_xydata() == pytest.approx(IRIS.data[:50, :2])


def table(**columns):
    return {"columns": {name: list(values) for name, values in columns.items()}}


def test_classes_are_listed_by_number_and_months_by_the_calendar(figures_of):
    a, b = np.random.default_rng(0).normal(size=(2, 48)).tolist()
    months = pd.date_range("2020", periods=48, freq="MS").strftime("%b")
    data = table(a=a, b=b, month=months, person=[f"s{n % 24}" for n in range(48)])
    steps = [{"distributions": {"by": "month"}}, {"drop": {"columns": "month"}}, "reduce"]
    figures = figures_of({"data": data, "target": "person", "steps": steps})
    people = [text.get_text() for text in figures["reduce/map"].legends[0].texts]
    assert people == [f"s{n}" for n in range(24)]
    named = [
        tick.get_text() for tick in figures["distributions/by_group"].axes[0].get_yticklabels()
    ]
    assert named[:12] == list(months[:12])


def test_a_far_row_does_not_squeeze_the_clusters(figures_of):
    x, y = np.random.default_rng(0).normal(size=(2, 200))
    x[:100] += 8
    x[0] = 5000
    steps = [{"cluster": {"k": 3}}]
    figure = figures_of({"data": table(x=x.tolist(), y=y.tolist()), "steps": steps})
    figure = figure["cluster/clusters_2d"]
    assert figure.axes[0].get_xlim()[1] < 20 and "(1 far row" in figure.get_suptitle()
    assert sum(len(labelled(figure.axes[0], f"cluster {n}")) for n in range(3)) == 200


def test_the_points_of_k_means_by_hand_are_named(figures_of):
    for axes in figures_of("kmeans_by_hand")["cluster/iterations"].axes:
        places = {text.get_text(): tuple(text.xy) for text in axes.texts}
        assert len(places) == 9 and places["H"] == pytest.approx((5, 9))
        assert to_hex(axes.lines[0].get_color()) == COLOURS[0]


def test_an_image_without_a_box_says_so(figures_of):
    figure = figures_of(chains.images() | {"steps": ["detect_faces"]})["detect_faces/faces"]
    captions = [axes.get_title() for axes in figure.axes]
    assert len(captions) == 12 and all("0 faces" in caption for caption in captions)


def test_the_co2_line_lies_over_its_points(figures_of, shared):
    rows = pd.read_csv(shared("FuelConsumption.csv"))
    figures = figures_of("co2_regression", "split.enabled=false")
    (axes,) = (
        axes
        for figure in figures.values()
        for axes in figure.axes
        if "ENGINESIZE" in axes.get_xlabel() and "CO2" in axes.get_ylabel()
    )
    lines = {len(line.get_xdata()): line.get_xydata() for line in axes.lines}
    points = lines.pop(len(rows))
    assert points == pytest.approx(rows[["ENGINESIZE", "CO2EMISSIONS"]].to_numpy())
    assert np.polyfit(*lines.popitem()[1].T, 1) == pytest.approx([39.1252, 125.3041], abs=1e-4)


def test_a_predicted_digit_does_not_run_into_its_probability(figures_of):
    steps = ["split", {"fit": {"model": "GaussianNB"}}, "evaluate"]
    figures = figures_of({"data": "digits", "steps": steps}).values()
    figure = next(one for one in figures if "confident errors" in one.get_suptitle())
    said = [one.get_text() for one in figure.findobj(Text) if "true:" in one.get_text()]
    assert said and all(re.fullmatch(r"\d \(\d+%\)\ntrue: \d", one) for one in said)
