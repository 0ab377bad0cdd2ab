"""Data made by one of scikit-learn's `make_…` functions."""

import inspect
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from assay.data import limits
from assay.data.dataset import Dataset, Kind
from assay.data.readers.cells import with_kinds
from assay.errors import Mistake, blaming, no_such_option, suggest

MAX_GENERATED_VALUES = 200_000_000


def generate(call: tuple[str, Any, int], *, kinds: dict[str, Kind] | None = None) -> Dataset:
    """Columns x1, x2, … and the target y from one of scikit-learn's `make_…` functions."""
    from sklearn import datasets

    name, options, seed = call
    generators = [other for other in datasets.__all__ if other.startswith("make_")]
    if name not in generators:
        raise Mistake(f"There is no generator {name!r}. {suggest(name, generators)}", at=name)
    if not isinstance(options, dict):
        raise Mistake(f"The options of {name} need names, as in {{n_samples: 100}}.", at=name)
    generator = getattr(datasets, name)
    defaults = {key: one.default for key, one in inspect.signature(generator).parameters.items()}
    for option in options.keys() - defaults:
        raise Mistake(no_such_option(name, option, defaults), at=(name, option))
    with blaming(name, name):
        _refuse_unsuitable(generator, defaults | options)
        X, y, *_ = generator(**{"random_state": seed} | options)
    table = pd.DataFrame(X).rename(columns=lambda index: f"x{index + 1}")
    return with_kinds(table.assign(y=y), kinds, target="y")


def _refuse_unsuitable(generator: Any, options: dict[str, Any]) -> None:
    """Unless it makes rows with one target, and even its largest array is within the limit."""
    try:
        features, target = generator(n_samples=30, random_state=0)
    except (TypeError, ValueError):
        target = None
    if np.ndim(target) != 1 or options.get("n_targets", 1) != 1:
        raise ValueError("it does not make rows with one target.")
    counts = Counter({key: n for key, n in options.items() if isinstance(n, int)})
    rows = int(np.sum(options["n_samples"], dtype=float))
    columns = counts.get("n_features", features.shape[1])
    if isinstance(centers := options.get("centers"), list):
        columns = np.shape(centers)[-1]
    clusters = counts["n_classes"] * counts["n_clusters_per_class"]
    longest = max(rows, clusters, counts["centers"], counts["n_informative"])
    if longest * columns > MAX_GENERATED_VALUES:
        raise ValueError(f"that is over the limit of {MAX_GENERATED_VALUES:,} values.")
    limits.refuse_too_many(rows, columns, cell_bytes=24)  # it is shuffled, and copied into a table
