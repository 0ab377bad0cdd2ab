"""Drawing on the features' own axes, where no projection is needed."""

import re

import numpy as np
import pandas as pd

from assay.engine.state import State
from assay.steps.clustering.plots import View


def own_units(state: State, space: pd.DataFrame) -> View | None:
    """The map back to the data's own columns, if preprocessing only scaled them."""
    if not set(space) <= set(state.number_features):
        return None
    original = state.train[space.columns].set_axis(space.index).astype(float)
    scaled = space.where(original.notna())  # without the imputed values
    slopes = (original.std() / scaled.std()).fillna(0)
    offsets = original.mean() - slopes * scaled.mean()
    errors = (slopes * scaled + offsets - original).abs().max()
    if not all(errors <= 1e-6 * original.std()):
        return None
    return View([state.label(name) for name in space], np.diag(slopes), offsets.to_numpy())


def _axis_name(state: State, column: object) -> str:
    """scikit-learn calls a projection's columns pca0, pca1 and so on."""
    numbered = re.fullmatch(r"[a-z_]+(\d+)", str(column))
    if numbered and column not in state.features:
        return f"component {int(numbered[1]) + 1}"
    return f"{column}, after preprocessing"


def features_as_plane(state: State, space: pd.DataFrame) -> View:
    """One or two features as two axes, in the data's own units if possible."""
    width = space.shape[1]
    names = [_axis_name(state, name) for name in space]
    view = own_units(state, space) or View(names, np.eye(width), np.zeros(width))
    padding = np.eye(width, 2)  # the rows of a single feature lie on a line
    names = [*view.names, "(no second feature)"][:2]
    return View(names, view.matrix @ padding, view.offset @ padding)
