"""What holds for the figures of every step in the index."""

from colorsys import rgb_to_hsv

import chains
import pytest
from matplotlib.collections import Collection
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure

from assay.engine import registry
from assay.index import modules

NEEDED = {"hidden_markov": "hmmlearn", "inside_network": "keras"}
SHOWING = [
    name for name in modules("STEPS") if registry.get(name).role in ("recipe", "fit", "look")
]
# These reach figures that no step draws with its defaults.
SHIPPED = """kmeans_by_hand mixture_blobs dendrograms_wine dbscan_moons density_proportion
    hypothesis_tests_mpg associations_mpg fisher_iris plot_iris outliers_tumours""".split()  # noqa: SIM905


def is_named(axes, which):
    """By a label, or by ticks that are words. An axis without ticks measures nothing."""
    axis = getattr(axes, f"{which}axis")
    if not (axes.axison and axis.get_visible() and len(axis.get_ticklocs())):
        return True
    sharing = getattr(axes, f"get_shared_{which}_axes")().get_siblings(axes)
    if any(getattr(one, f"get_{which}label")() for one in sharing):
        return True
    ticks = [tick.get_text() for tick in axis.get_ticklabels()]
    has_words = any(letter.isalpha() for tick in ticks for letter in tick)
    return has_words or bool(getattr(axes.figure, f"get_sup{which}label")())


def hues(axes):
    """The colours of its data, but for greys."""
    colours = [line.get_color() for line in axes.lines if len(line.get_xdata())]
    colours += [patch.get_facecolor() for patch in axes.patches]
    for one in axes.findobj(Collection):
        colours += list(one.get_facecolor())
    shown = [rgb_to_hsv(*rgb) for *rgb, alpha in to_rgba_array(colours) if alpha]
    return {round(hue, 2) for hue, saturation, _ in shown if saturation > 0.25}


def faults(figure):
    if not figure.get_suptitle():
        yield "no title"
    plotted = [axes for axes in figure.axes if axes.get_label() != "<colorbar>"]
    has_key = figure.legends or len(plotted) < len(figure.axes)
    for axes in plotted:
        yield from (f"no name on {which}" for which in "xy" if not is_named(axes, which))
        # Where each colour has a tick of its own, the axis is the key.
        by_ticks = any(
            len(axis.get_major_locator().tick_values(0, 0)) >= len(hues(axes))
            for axis in (axes.xaxis, axes.yaxis)
            if type(axis.get_major_locator()).__name__ == "FixedLocator"
        )
        keyed = has_key or by_ticks or any(one.get_legend() for one in plotted)
        if len(hues(axes)) > 1 and not keyed:
            yield "colours without a legend"


def assert_sound(figures):
    found = {address: sorted(set(faults(figure))) for address, figure in figures.items()}
    assert not {address: wrong for address, wrong in found.items() if wrong}


@pytest.mark.parametrize("name", SHOWING)
def test_a_steps_figures_have_titles_named_axes_and_legends(figures_of, name):
    if name in NEEDED:
        pytest.importorskip(NEEDED[name])
    assert_sound(figures_of(chains.example(name)))


@pytest.mark.parametrize("name", SHIPPED)
def test_so_have_those_of_other_models(figures_of, name):
    figures = figures_of(name)
    assert figures
    assert_sound(figures)


def test_the_checks_can_fail():
    figure = Figure()
    figure.add_subplot().plot([[1, 2], [3, 4]])
    assert list(faults(figure)) == [
        "no title",
        "no name on x",
        "no name on y",
        "colours without a legend",
    ]
