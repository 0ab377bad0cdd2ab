"""A table of numbers as a heat map."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from assay.plots.theme import SEQUENTIAL, one_axes
from assay.text import shorten

if TYPE_CHECKING:
    from matplotlib.figure import Figure

MOST_ANNOTATED = 160  # cells


def heat_map(figure: Figure, /, table: pd.DataFrame, legend: str, **colours: Any) -> None:
    """The axes are named after the table's index and columns. `colours` goes to seaborn."""
    import seaborn as sns

    axes = one_axes(figure, 5.2)
    table = table.rename(index=shorten, columns=shorten).where(np.isfinite).round(9)
    options = {"cmap": SEQUENTIAL, "fmt": ".3g", "annot_kws": {"size": 8}} | colours
    sns.heatmap(
        table, annot=table.size <= MOST_ANNOTATED, cbar_kws={"label": legend}, ax=axes, **options
    )
    axes.tick_params(axis="y", rotation=0)
