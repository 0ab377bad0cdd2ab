"""How figures are drawn. No result depends on that, so a kept step can be drawn again."""

import pickle
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field, replace
from typing import Any, Self

from assay.containers import unique
from assay.engine.result import Plot
from assay.errors import suggest
from assay.plots.theme import Paper

Painter = Callable[[Plot], Future[bytes]]


@dataclass(frozen=True)
class Style:
    """What `figures` asks of one step."""

    paper: Paper = field(default_factory=Paper)
    titles: Mapping[str, str] = field(default_factory=dict)  # by figure; "" is for the first


@dataclass(frozen=True)
class Drawings:
    """A step's figures in one style, with all that it takes to draw them in another."""

    style: Style = field(default_factory=Style)
    pickled: bytes = pickle.dumps([])  # the plots, which a run that draws nothing need not load
    listed: Sequence[dict[str, Any]] = ()  # for run.json
    notes: Sequence[str] = ()
    files: Mapping[str, bytes | Future[bytes]] = field(default_factory=dict)

    @classmethod
    def start(cls, plots: Sequence[Plot], style: Style, paint: Painter) -> Self:
        """Begin to draw each plot as a PNG, for the report, and in the format asked for."""
        import cloudpickle

        names = [plot.name for plot in plots]
        paper = style.paper
        titles = {name or "".join(names[:1]): title for name, title in style.titles.items()}
        listed = []
        files = {}
        for plot in plots:
            title = titles.get(plot.name, plot.title)
            for form in unique(["png", paper.format]):
                copy = replace(plot, title=title, paper=replace(paper, format=form))
                files[f"{plot.name}.{form}"] = paint(copy)
            about = {"file": f"{plot.name}.png", "title": title or plot.title, "dpi": paper.dpi}
            if paper.format != "png":
                about["also"] = f"{plot.name}.{paper.format}"
            listed.append(about)
        notes = [
            f"`figures.titles` names the figure {name!r}, which this step did not draw. "
            + suggest(name, names)
            for name in titles
            if name not in names
        ]
        return cls(style, cloudpickle.dumps(list(plots)), listed, notes, files)

    def plots(self) -> list[Plot]:
        return pickle.loads(self.pickled)

    def contents(self) -> dict[str, bytes]:
        """Each file by its name, once it is drawn."""
        return {
            name: file.result() if isinstance(file, Future) else file
            for name, file in self.files.items()
        }
