"""A column as the classes that a model learns."""

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.data.dataset import is_numeric, kind_of

Label = str | int


def as_labels(column: pd.Series) -> Array:
    """A column without missing values as class labels; 1.0 and 1 are the same class."""
    if kind_of(column) == "category":
        names = pd.Series(column.cat.categories)
        if names.astype(str).str.fullmatch(r"0|-?[1-9][0-9]{0,8}").all():
            names = names.astype(int)  # so that 2 precedes 10
        return as_labels(names)[column.cat.codes]
    codes, values = pd.factorize(column)
    if is_numeric(column) and all(one % 1 == 0 and abs(one) < 2**63 for one in values):
        return column.to_numpy(np.int64)
    return np.array(values.astype(str).tolist(), dtype=str)[codes]


def class_sizes(y: Array) -> pd.Series:
    """The number of rows in each class, from the rarest; of equals, the later class comes first.

    pandas' own count is slow on NumPy's text.
    """
    classes, counts = np.unique(y, return_counts=True)
    return pd.Series(counts, classes).iloc[::-1].sort_values(kind="stable")


def usual_positive(y: Array) -> Label | None:
    """Of two classes: 1, true or yes; or else the rarer."""
    classes = class_sizes(y).index.tolist()
    if len(classes) != 2:
        return None
    affirmative = [one for one in classes if str(one).casefold() in ("1", "1.0", "true", "yes")]
    return affirmative[0] if len(affirmative) == 1 else classes[0]
