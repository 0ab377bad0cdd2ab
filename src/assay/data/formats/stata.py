"""Stata files, read by pandas."""

import io
import warnings

import pandas as pd

from assay.data.dataset import bare
from assay.data.formats import File

DESCRIPTION = "a Stata file"


def read(file: File) -> pd.DataFrame:
    """A column has its value labels if each value has its own, or if its stated kind needs them.

    Surveys often label only some values, such as the two ends of a scale. Those stay numbers.
    """
    with (
        warnings.catch_warnings(action="ignore", category=UnicodeWarning),  # it reads Latin-1 too
        pd.read_stata(io.BytesIO(file.content), convert_categoricals=False, iterator=True) as stata,
    ):
        table = stata.read()
        label_sets = stata.value_labels()
        set_names = stata._lbllist  # pandas has no public way from a column to its labels
    for name, set_name in zip(table.columns, set_names, strict=True):
        labels = label_sets.get(set_name)
        kind = file.kinds.get(bare(name))
        if not labels or kind == "number":
            continue
        labelled = table[name].map(labels)
        if kind or labelled.nunique() == table[name].nunique():
            table[name] = labelled.astype(object).fillna(table[name])
    return table
