"""What a step returns."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Concatenate, Literal, ParamSpec

from assay.containers import unique
from assay.plots.theme import Paper, render

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

    from assay.engine.departures import Departure
    from assay.engine.state import State

Arguments = ParamSpec("Arguments")
TableRole = Literal["detail", "folds", "predictions", "assignments", "map"]


@dataclass(frozen=True)
class Table:
    """Saved whole as `<name>.csv`. An index is saved too if it has a name."""

    name: str
    title: str
    frame: "pd.DataFrame"
    shown: int = 30  # rows in the report; 0 for a table that is only there to be opened
    curve: bool = False  # the other columns against the first: `compare` overlays these
    role: TableRole = "detail"  # what its rows are, for whoever compares or checks runs


@dataclass(frozen=True)
class Plot:
    """Saved as `<name>.png`. Make one with `plot`."""

    name: str
    title: str
    draw: Callable[["Figure"], None]
    paper: Paper = field(default_factory=Paper)

    def rendered(self) -> bytes:
        return render(self.title, self.draw, self.paper)


def plot(
    name: str,
    title: str,
    draw: Callable[Concatenate["Figure", Arguments], None],
    /,
    *args: Arguments.args,
    **kwargs: Arguments.kwargs,
) -> Plot:
    """A figure to be drawn later, perhaps in another process, by a module-level function."""
    return Plot(name, title, partial(_draw_on, draw, args, kwargs))


def _draw_on(draw: Callable[..., None], args: Any, kwargs: Any, figure: "Figure") -> None:
    draw(figure, *args, **kwargs)


@dataclass(frozen=True)
class Result:
    """The state that a step leaves, and everything that it has to report."""

    state: "State"
    metrics: Mapping[str, Any] = field(default_factory=dict)
    findings: Sequence[str] = ()  # details, for the top of the report
    cautions: Sequence[str] = ()  # reasons to doubt the results, which outweigh the details
    notes: Sequence[str] = ()  # sentences for the step's own section
    tables: Sequence[Table] = ()
    plots: Sequence[Plot] = ()
    failures: Sequence[str] = ()  # parts that failed: the run goes on, and ends as failed
    # Fingerprints of what the scores were measured on; `compare` ranks only where they agree.
    basis: Mapping[str, str] = field(default_factory=dict)
    facts: Mapping[str, Any] = field(default_factory=dict)  # for run.json, such as the device
    answer: str = ""  # the result in a sentence; that of the last step to give one opens the report
    score: str = ""  # the metric that the answer is given in
    departures: Sequence["Departure"] = ()  # set by `check`, for a run that reuses this result

    def merge(self, *others: "Result | None") -> "Result":
        """This one's state, with everything that any of them says and shows, in order."""
        joined: dict[str, Any] = {}
        for name in (one.name for one in fields(self) if one.name != "state"):
            parts = [getattr(result, name) for result in (self, *others) if result]
            if isinstance(parts[0], Mapping):
                joined[name] = {key: value for part in parts for key, value in part.items()}
            elif isinstance(parts[0], str):
                joined[name] = next(filter(None, parts), "")
            else:
                joined[name] = [item for part in parts for item in part]
        joined["cautions"] = unique(joined["cautions"])
        return replace(self, **joined)
