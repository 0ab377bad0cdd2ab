"""Data that comes as two files: one to learn from, and one to test on."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from assay.containers import other_than
from assay.data import sources
from assay.data.dataset import Dataset, columns_of
from assay.data.limits import refuse_too_many
from assay.data.new_rows import read_like
from assay.data.sources import Source
from assay.engine.inputs import Inputs
from assay.errors import Mistake
from assay.text import count, quoted


def paired(data: Dataset, source: Source, inputs: Inputs, seed: int) -> Dataset:
    """The data, followed by the source's rows as its test rows."""
    if data.test is not None:
        raise Mistake("The data came with its own split, so it takes no other test set.")
    title = sources.title(source)
    cautions: tuple[str, ...] = ()
    if data.images is not None:
        alike = {"size": list(data.images.shape[1:3]), **data.reading} if "path" in source else {}
        test = inputs.dataset(alike | source, seed)
        if test.images is None or test.images.shape[1:] != data.images.shape[1:]:
            raise Mistake(f"{title} must hold images of the data's size and colours.")
        images = np.concatenate([data.images, test.images])
        data = replace(data, images=images, cautions=data.cautions + test.cautions)
    else:
        known = columns_of(data.table, "category")
        rows = read_like(
            Path(source["path"]) if "path" in source else inputs.dataset(source, seed).table,
            data.reading,
            options={key: one for key, one in source.items() if "path" in source and key != "path"},
            categories={name: list(data.table[name].cat.categories) for name in known},
            every_row=False,
        )
        test = rows.data
        cautions = rows.cautions
    if absent := other_than(data.table, test.table):
        raise Mistake(
            f"{title} lacks {quoted(absent)}, and the test set needs every column. For rows whose "
            "target is not known, use `assay predict`."
        )
    refuse_too_many(len(data.table) + len(test.table), data.table.shape[1])
    table = pd.DataFrame({name: _joined(one, test.table[name]) for name, one in data.table.items()})
    note = f"Added the {count(test.table, 'row')} of {title} as the test set."
    notes = (*data.notes, note, *cautions)
    return replace(data, table=table, test=table.index[len(data.table) :], notes=notes)


def _joined(ours: pd.Series, theirs: pd.Series) -> pd.Series:
    if ours.dtype == "category":
        new = theirs.astype("category").cat.categories.difference(ours.cat.categories)
        both = pd.CategoricalDtype(ours.cat.categories.append(new))
        ours = ours.cat.set_categories(both.categories)
        theirs = theirs.astype("str").astype(both)
    return pd.concat([ours, theirs], ignore_index=True)
