"""The top-level key `figures`."""

from xml.etree import ElementTree

import pytest

from assay.plots import generic, theme

SMALL = """
    data: iris
    steps:
      - correlate
      - choose_k: {max_k: 4}
"""


def texts(file):
    return [one.text for one in ElementTree.parse(file).iter("{http://www.w3.org/2000/svg}text")]


@pytest.mark.plots
def test_figures_are_drawn_again_and_nothing_is_fitted_again(run):
    first = run(SMALL, cache=True)
    changes = ["format=svg", "size=[5, 3]", "dpi=200", "titles={choose_k/elbow: 1 < 2 $ & $}"]
    second = run(SMALL, *(f"figures.{change}" for change in changes), cache=True)
    assert second.record["cached"] == ["correlate", "choose_k"] and second.metrics == first.metrics
    assert {figure.size for figure in second.figures.values()} == {(1000, 600)}
    assert "1 < 2 $ & $" in texts(second.file("choose_k", "elbow.svg"))
    assert "0.96" in texts(second.file("correlate", "heat_map.svg"))
    third = run(SMALL, cache=True)
    assert not list(third.folder.glob("*/*.svg"))
    assert third.sections == first.sections
    for name in first.figures:
        assert third.file(f"{name}.png").read_bytes() == first.file(f"{name}.png").read_bytes()


def test_a_sweep_is_drawn_again_too(run):
    run(SMALL, "sweep.seed=[1, 2]", cache=True)
    for one in run(SMALL, "sweep.seed=[1, 2]", "figures.format=pdf", cache=True).runs:
        assert one.file("choose_k", "elbow.pdf").exists() and len(one.record["cached"]) == 2


@pytest.mark.parametrize("form", ["svg", "pdf"])
def test_a_file_is_the_same_whenever_it_is_drawn(monkeypatch, form):
    def rendered(seconds):
        monkeypatch.setenv("SOURCE_DATE_EPOCH", seconds)
        bars = {"a": 1, "b": 2}
        draw = lambda figure: generic.bars(figure, bars, "size")  # noqa: E731
        return theme.render("Bars", draw, theme.Paper(form))

    assert rendered("0") == rendered("99999")


@pytest.mark.parametrize(
    "override",
    [
        "figures.titles.choose_k.elbow=Mine",
        "figures={titles: {choose_k.elbow: Mine}}",
        "figures={titles: {choose_k: {elbow: Mine}}}",
        "figures={titles: {choose_k: Mine}}",
    ],
)
def test_a_title_goes_to_its_figure_alone(run, override):
    titles = [plot["title"] for plot in run(SMALL, override).section("choose_k")["plots"]]
    assert titles == ["Mine", "Silhouette score by number of clusters"]


def test_a_title_for_no_figure_is_told_until_it_is_mended(run):
    wrong = run(SMALL, "figures.titles={choose_k/elbo: Mine}", cache=True)
    assert "Did you mean 'elbow'?" in wrong.section("choose_k")["notes"][0]
    assert not run(SMALL, cache=True).section("choose_k")["notes"]


@pytest.mark.parametrize(
    ("override", "said"),
    [
        ("figures.format=jpg", "'png', 'svg' or 'pdf'"),
        ("figures.fromat=svg", "Did you mean 'format'?"),
        ("figures.titles={chose_k/elbow: Mine}", "Did you mean 'choose_k'?"),
        ("figures={size: [40, 40], dpi: 600}", "576,000,000 pixels"),
        ("figures=svg", "figures should be a mapping"),
    ],
)
def test_mistakes_are_told(mistakes, override, said):
    assert said in mistakes(SMALL, override)
