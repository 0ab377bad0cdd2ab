"""Names that have moved."""

from assay.steps.categories import MOST_GROUPS_DRAWN, floats, shares_plot
from assay.steps.categories import Categories as Groups
from assay.steps.exploration.columns import measures, strongest_pairs

__all__ = ["MOST_GROUPS_DRAWN", "Groups", "floats", "measures", "shares_plot", "strongest_pairs"]
