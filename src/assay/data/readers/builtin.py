"""The named data sets that a library supplies."""

from typing import Any

import pandas as pd

from assay import index, locations
from assay.data import catalogue
from assay.data.dataset import Dataset, Kind
from assay.data.readers.cells import with_kinds


def from_library(name: str, *, kinds: dict[str, Kind] | None = None) -> Dataset:
    entry = catalogue.entries()[name]
    if "scikit_learn_file" in entry:
        return with_kinds(_read_copy(entry), kinds)
    if name == "diabetes":
        from sklearn.datasets import load_diabetes

        frame = load_diabetes(as_frame=True, scaled=False).frame
        return with_kinds(frame.rename(columns={"target": entry["target"]}), kinds)
    return index.load("DATA_SETS", name)(entry)


def _read_copy(entry: dict[str, Any]) -> pd.DataFrame:
    names = [*entry["columns"], entry["target"]]
    table = pd.read_csv(
        locations.scikit_learn_file(entry["scikit_learn_file"]), skiprows=1, names=names
    )
    table[entry["target"]] = table[entry["target"]].map(dict(enumerate(entry["classes"])))
    return table
