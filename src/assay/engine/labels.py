"""A column as the classes that a model learns."""

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.data.dataset import kind_of

Label = str | int


def as_labels(column: pd.Series) -> Array:
    """A column without gaps as class labels; 1.0 and 1 are the same class."""
    if kind_of(column) == "category":
        names = pd.Series(column.cat.categories)
        if names.astype(str).str.fullmatch(r"0|[1-9][0-9]{0,8}").all():
            names = names.astype(int)  # so that 2 precedes 10
        return as_labels(names)[column.cat.codes]
    if kind_of(column) == "number" and (column % 1 == 0).all():
        return column.to_numpy(np.int64)
    return np.array(column.astype(str).tolist(), dtype=str)


def usual_positive(y: Array) -> Label | None:
    """Of two classes, the rarer."""
    classes, counts = np.unique(y, return_counts=True)
    return classes[0 if counts[0] < counts[1] else 1].item() if len(classes) == 2 else None
