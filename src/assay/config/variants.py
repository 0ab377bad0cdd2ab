"""An experiment, its `sweep` and the command line, expanded into the variants to run."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

from assay import yaml_files
from assay.config import experiment as experiments
from assay.config.experiment import Experiment
from assay.errors import Mistake, Place
from assay.yaml_files import Map, Seq, located, plain

MAX_VARIANTS = 1000
Overrides = Iterable[tuple[str, Any]]

_YAML_SYNTAX = frozenset(",|:-?*#%@!&>\t ")  # alone, none of these is a value in YAML


@dataclass(frozen=True)
class Study:
    """One experiment, or a sweep of them."""

    base: Experiment  # with the command line's values, before the sweep's
    grids: list[dict[str, list[Any]]]
    variants: list[tuple[dict[str, Any], Experiment]]  # each with the sweep's values for it

    @property
    def is_sweep(self) -> bool:
        return bool(self.grids)


def parse_override(text: str) -> tuple[str, Any]:
    """`address=value`, where the value is YAML."""
    address, equals, value = text.partition("=")
    if not (equals and address.strip()):
        raise Mistake(f"Expected address=value, as in seed=1, but found {text!r}.", place=Place())
    if _is_prose(address):
        return address, value
    if value in _YAML_SYNTAX:  # as in data.decimal=,
        return address.strip(), value
    mistakes: list[Mistake] = []
    parsed = yaml_files.parse(value, None, mistakes)
    if mistakes:
        raise mistakes[0]
    return address.strip(), parsed


def resolve(
    reference: str | Path | dict[str, Any],
    overrides: Overrides = (),
    files: list[Path] | None = None,
) -> Study:
    """Read an experiment and expand its sweep.

    Args:
        reference: A name, a file, a run folder, or what a file would hold.
        overrides: Values by address. One for an axis of the sweep pins that axis.
        files: Each file that is read is added to this list, for `watch`.
    """
    base, own = experiments.load(reference, [] if files is None else files)
    grids = _grids(base, own.get("sweep"), own.places.get("sweep", base.place))
    pinned: list[tuple[str, Any]] = []
    for address, value in overrides:
        if address == "sweep":
            grids = _grids(base, located(value, Place()), Place())
        elif address.startswith("sweep."):
            axis = address.removeprefix("sweep.")
            for added in _grids(base, located({axis: value}, Place()), Place()):
                grids = [located(grid, Place()) for grid in grids or [Map()]]
                for grid in grids:
                    grid.put(axis, added[axis], Place())
        else:
            pinned.append((address, value))
            for grid in grids:
                for axis in [axis for axis in grid if f"{axis}.".startswith(f"{address}.")]:
                    del grid[axis]
                if any(address.startswith(f"{axis}.") for axis in grid):
                    grid.put(address, located([value], Place()), Place())  # outlives each model
    grids = grids if any(grids) else []
    size = sum(math.prod(map(len, grid.values())) for grid in grids)
    if size > MAX_VARIANTS:
        raise Mistake(
            f"This sweep has {size:,} variants, over the limit of {MAX_VARIANTS:,}.",
            place=own.places.get("sweep", Place()),
        )
    variants = {
        repr(plain(values)): (plain(values), _variant(base, grid, values, pinned))
        for grid in grids or [Map()]
        for values in (dict(zip(grid, chosen, strict=True)) for chosen in product(*grid.values()))
    }
    return Study(_variant(base, Map(), {}, pinned), plain(grids), list(variants.values()))


def _variant(base: Experiment, grid: Map, values: dict[str, Any], pinned: Overrides) -> Experiment:
    """A copy of the experiment with one point of the grid and the pinned values set."""
    variant = base.copy()
    changes = [(axis, value, grid.places[axis]) for axis, value in values.items()]
    changes += [(address, value, Place()) for address, value in pinned]
    # A whole model goes in before its options, whichever was written first.
    changes.sort(key=lambda change: change[0].count("."))
    with variant.changing([address for address, _, _ in changes]):
        for address, value, place in changes:
            if address.startswith("insert."):
                variant.insert(address.removeprefix("insert."), value, place)
            else:
                variant.assign(address, value, place)
    variant.overrides = {
        address: plain(value) for address, value, _ in changes if not _is_prose(address)
    }
    return variant


def _is_prose(address: str) -> bool:
    return address in ("description", "notes") or address.endswith(".notes")


def _grids(experiment: Experiment, written: Any, place: Place) -> list[Map]:
    """`sweep` as a list of grids, each from addresses to lists of values."""
    grids = []
    for grid in written if isinstance(written, Seq) else [written or Map()]:
        if not isinstance(grid, Map):
            form = "map addresses to lists, as in {cluster.k: [2, 3]}, or be a list of such grids"
            experiment.complain(f"sweep should {form}.", place)
            continue
        grids.append(Map())
        for axis, values in grid.items():
            if isinstance(values, Seq) and values:
                grids[-1].put(str(axis), values, grid.places[axis])
            else:
                experiment.complain(
                    f"The sweep needs a list of values for {axis}, as in [1, 2, 3].",
                    grid.places[axis],
                )
    return grids
