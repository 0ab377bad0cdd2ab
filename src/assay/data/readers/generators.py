"""Data made by one of scikit-learn's `make_…` functions."""

import inspect
from typing import Any

import numpy as np
import pandas as pd

from assay.data import limits
from assay.data.dataset import Dataset, Kind
from assay.data.readers.cells import with_kinds
from assay.errors import Mistake, blaming, suggest

MAX_GENERATED_VALUES = 200_000_000


def generate(call: tuple[str, Any, int], *, kinds: dict[str, Kind] | None = None) -> Dataset:
    """Columns x1, x2, … and the target y from one of scikit-learn's `make_…` functions."""
    from sklearn import datasets

    name, options, seed = call
    generators = [other for other in datasets.__all__ if other.startswith("make_")]
    if name not in generators:
        raise Mistake(f"There is no generator {name!r}. {suggest(name, generators)}", at=(name,))
    if not isinstance(options, dict):
        raise Mistake(f"The options of {name} need names, as in {{n_samples: 100}}.", at=(name,))
    generator = getattr(datasets, name)
    known = inspect.signature(generator).parameters
    for option in options.keys() - known.keys():
        message = f"{name} has no option {option!r}. {suggest(option, known)}"
        raise Mistake(message, at=(name, option))
    with blaming(name, name):
        _refuse_too_large(generator, options)
        made = generator(**{"random_state": seed} | options)
    if np.ndim(made[1]) != 1:
        raise Mistake(f"{name} does not make rows with one target.", at=(name,))
    table = pd.DataFrame(made[0]).rename(columns=lambda index: f"x{index + 1}")
    return with_kinds(table.assign(y=made[1]), kinds, target="y")


def _refuse_too_large(generator: Any, options: dict[str, Any]) -> None:
    """By the largest array that it would make, with its own defaults for what is not written."""
    try:
        features, target = generator(n_samples=30, random_state=0)
    except (TypeError, ValueError):
        target = None
    if np.ndim(target) != 1:
        raise ValueError("it does not make rows with one target.")
    parameters = inspect.signature(generator).parameters
    values = {option: parameter.default for option, parameter in parameters.items()} | options
    counts = {option: value for option, value in values.items() if isinstance(value, int)}
    rows = int(np.sum(values["n_samples"], dtype=float))
    columns = max(counts.get("n_features", features.shape[1]), counts.get("n_targets", 1))
    if isinstance(centers := values.get("centers"), list):
        columns = np.shape(centers)[-1]
    clusters = counts.get("n_classes", 1) * counts.get("n_clusters_per_class", 1)
    others = [counts.get(option, 1) for option in ("centers", "n_informative", "n_targets")]
    if max(rows, clusters, *others) * columns > MAX_GENERATED_VALUES:
        raise ValueError(f"that is over the limit of {MAX_GENERATED_VALUES:,} values.")
    limits.refuse_too_many(rows, columns, cell_bytes=24)  # it is shuffled, and copied into a table
