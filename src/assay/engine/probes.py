"""Made-up rows whose predictions show whether a saved model still behaves as it did.

They are none of the user's rows, since a run folder may be sent to someone else.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from assay.data.dataset import kind_of
from assay.engine import replay
from assay.engine.model import Model
from assay.engine.state import State
from assay.errors import Mistake

ROWS = 8


def make(state: State, model: Model) -> dict[str, Any] | None:
    """None for a model that cannot predict such rows."""
    probe: dict[str, Any] = {}
    if state.data.images is not None:
        probe["image_shape"] = list(state.data.images.shape[1:])
    else:
        random, some = np.random.default_rng(0), state.train.head(1000)
        probe["rows"] = {name: _made_up(some[name], random) for name in model.columns}
    try:
        said = _said(model, probe)
    except Mistake:
        return None
    return probe | {"said": said.astype(str).to_numpy().tolist()}


def holds(model: Model, probe: Mapping[str, Any]) -> bool:
    now, then = _said(model, probe), np.array(probe["said"])
    if now.shape != then.shape:
        return False
    exact = int(model.task != "regression")  # the first column is then a class or a cluster
    same_labels = (now.iloc[:, :exact].astype(str).to_numpy() == then[:, :exact]).all()
    numbers, saved = now.iloc[:, exact:].to_numpy(float), then[:, exact:].astype(float)
    slack = 1e-5 * np.abs(np.nan_to_num(saved)).max(initial=0)
    return bool(same_labels and np.allclose(numbers, saved, 0, slack, equal_nan=True))


def _made_up(column: pd.Series, random: np.random.Generator) -> list[Any]:
    if kind_of(column) != "number":
        common = column.dropna().astype(str).value_counts().index[:ROWS].tolist() or [""]
        return random.choice(common, ROWS).tolist()
    values = column.to_numpy(float, na_value=np.nan)
    values = values[np.isfinite(values)]
    low, high = np.percentile(values, [5, 95]) if len(values) else (0, 1)
    return random.uniform(low, high, ROWS).tolist()


def _said(model: Model, probe: Mapping[str, Any]) -> pd.DataFrame:
    if "rows" in probe:
        return replay.predicted(model, pd.DataFrame(probe["rows"]))
    shape = (2, *probe["image_shape"])
    stripes = (np.arange(np.prod(shape)) * 37 % 251).astype(np.uint8).reshape(shape)
    return replay.predicted(model, model.of_images(stripes))
