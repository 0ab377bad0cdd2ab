"""What sets a cluster, or a single row, apart from the other rows."""

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.data.dataset import is_numeric, kind_of
from assay.engine.state import State
from assay.steps.clustering.cluster_metrics import cluster_means
from assay.steps.feature_space import as_categories, fitted_rows
from assay.steps.wording import distinctly
from assay.text import count, listing

MOST_CATEGORIES = 60
MOST_CODES = 10
MOST_SENTENCES = 30
NOTABLE = 0.4  # standard deviations from the mean of all rows


def is_categorical(column: pd.Series) -> bool:
    """Whether it has a few categories, or numbers such as 1, 2 and 3 that may be their codes."""
    if not is_numeric(column):
        return kind_of(column) == "category" and 0 < column.nunique() <= MOST_CATEGORIES
    values = np.sort(column.dropna().unique().astype(float))
    are_few = 1 < len(values) <= min(MOST_CODES, len(column) / 5)
    return are_few and values[0] in (0, 1) and all(np.diff(values) == 1)


def one_hot_encoded(table: pd.DataFrame) -> pd.DataFrame:
    """The numbers and the one-hot encoded categories of a table. Missing values stay missing.

    Each column of the result is named (column, category); a number's category is "".
    """
    features = {}
    for name, column in table.items():
        if is_categorical(column):
            values = as_categories(column)
            for category in values.categories:
                features[name, category] = np.where(values.isna(), np.nan, values == category)
        elif is_numeric(column):
            features[name, ""] = column.astype(float).where(np.isfinite)
    return pd.DataFrame(features, table.index)


class Profile:
    """Each cluster's means of one-hot encoded features. The mean of a category is its share.

    Attributes:
        means: Of shape (clusters, features).
        overall: The means of all rows.
        z_scores: Of `means`, in standard deviations of all rows.
    """

    def __init__(self, state: State, features: pd.DataFrame, labels: Array) -> None:
        self.state = state
        self.features = list(features)
        self.is_category = features.columns.get_level_values(-1) != ""
        self.sizes = np.bincount(labels[labels >= 0])
        self.means = cluster_means(features, labels).to_numpy()
        self.overall = features.mean().to_numpy()
        spread = features.std(ddof=0)
        varying = spread.where(spread > 1e-12 * abs(self.overall))
        self.z_scores = (self.means - self.overall) / varying.to_numpy()

    def sentences(self, opening: str = "Cluster") -> list[str]:
        """A sentence for each of the largest clusters."""
        return [
            f"{opening} {cluster} ({count(size, 'row')}) {self.describe(cluster)}."
            for cluster, size in enumerate(self.sizes[:MOST_SENTENCES])
        ]

    def describe(self, cluster: int) -> str:
        """The three columns in which the cluster differs most, in the data's own units."""
        z_scores = self.z_scores[cluster]
        # A category describes a cluster only if it is more frequent there.
        strengths = np.where(self.is_category, z_scores, abs(z_scores))
        by_column: dict[str, int] = {}
        for feature in np.argsort(-strengths, kind="stable")[: sum(strengths > 1e-9)]:
            column, _ = self.features[feature]
            by_column.setdefault(column, feature)
        strongest = list(by_column.values())[:3]
        phrases = [self._phrase(cluster, feature) for feature in strongest]
        if not phrases:
            return "does not differ clearly from the other rows"
        if notable := phrases[: sum(strengths[strongest] >= NOTABLE)]:
            return f"has {listing(notable)}"
        return f"is close to the average; at most it has {phrases[0]}"

    def _phrase(self, cluster: int, feature: int) -> str:
        column, category = self.features[feature]
        mean = self.means[cluster, feature]
        overall = self.overall[feature]
        all_rows = fitted_rows(self.state)
        if category:
            share, overall_share = distinctly(100 * mean, 100 * overall, digits=2)
            return f"{column} = {category} ({share}% against {overall_share}% for {all_rows})"
        value, overall_value = distinctly(mean, overall, digits=3)
        with_unit = f"{value} {self.state.data.units.get(column, '')}".strip()
        level = "high" if mean > overall else "low"
        statistic = "mean " if self.sizes[cluster] > 1 else ""
        return f"{level} {column} ({statistic}{with_unit} against {overall_value} for {all_rows})"
