from contextlib import ExitStack

import pytest

from assay.plots import theme
from assay.runs import painter


@pytest.fixture
def figures_of(run, monkeypatch, blank_plots):
    """A run's matplotlib figures by address, drawn but never rendered."""
    plots, blank = [], painter.here
    monkeypatch.setattr(painter, "here", lambda plot: plots.append(plot) or blank(plot))

    def figures_of(experiment, *overrides):
        plots.clear()
        done = run(experiment, *overrides)
        pngs = [plot for plot in plots if plot.paper.format == "png"]
        return {
            address: stack.enter_context(theme.drawn(plot.title, plot.draw, plot.paper))
            for address, plot in zip(done.figures, pngs, strict=True)
        }

    with ExitStack() as stack:
        yield figures_of
