"""The named data sets that a library supplies."""

import numpy as np
import pandas as pd

from assay import index, locations
from assay.data import catalogue
from assay.data.dataset import Dataset, Kind
from assay.data.readers.cells import with_kinds


def from_library(name: str, *, kinds: dict[str, Kind] | None = None) -> Dataset:
    entry = catalogue.entries()[name]
    target = entry["target"]
    if file := entry.get("scikit_learn_file"):
        names = [*entry["columns"], target]
        table = pd.read_csv(locations.scikit_learn_file(file), skiprows=1, names=names)
        table[target] = np.take(entry["classes"], table[target])
    elif name == "diabetes":
        from sklearn.datasets import load_diabetes

        table = load_diabetes(as_frame=True, scaled=False).frame.rename(columns={"target": target})
    else:
        return index.load("DATA_SETS", name)(entry)
    return with_kinds(table, kinds)
