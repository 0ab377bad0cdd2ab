"""Plain numbers in another scale than a model's own data: grams for kilograms, 0.05 for 5."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd

from assay.data.dataset import columns_of
from assay.text import cell

_MOST_SORTED = 50_000
_TIMES = 40  # between the medians; the scales that people mix up are 60, 100 or 1,000 apart


class Magnitude(NamedTuple):
    """Of a column's numbers without their signs. Zero is the same in any scale, and left out."""

    least: float
    median: float
    greatest: float


def magnitudes(table: pd.DataFrame) -> dict[str, Magnitude]:
    found = {}
    for name in columns_of(table, "number"):
        sizes = np.abs(table[name].to_numpy(float))
        if len(sizes := sizes[(sizes > 0) & (sizes < np.inf)]):
            median = np.median(sizes[:: 1 + len(sizes) // _MOST_SORTED])
            found[name] = Magnitude(float(sizes.min()), float(median), float(sizes.max()))
    return found


def other_scales(table: pd.DataFrame, known: Mapping[str, Magnitude]) -> Iterator[tuple[str, str]]:
    """Each column that lies wholly, and by orders of magnitude, outside the known; and how."""
    for name, new in magnitudes(table.filter(items=known)).items():
        old = known[name]
        larger = new.least > old.greatest and new.median > 10 * old.greatest
        # Where the known values run down to zero, one or two tiny ones are no surprise.
        telling = old.least > old.median / 20 or table[name].nunique() > 3
        smaller = new.greatest < old.least and telling
        if (larger or smaller) and not 1 / _TIMES < new.median / old.median < _TIMES:
            yield (
                name,
                (
                    f"{name!r} seems to be in another unit or scale: it is about "
                    f"{cell(new.median)} here, and about {cell(old.median)} in the training set."
                ),
            )
