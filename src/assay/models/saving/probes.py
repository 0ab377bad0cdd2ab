"""Made-up rows whose predictions show whether a saved model still behaves as it did.

They are none of the user's rows, since a run folder may be sent to someone else.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from assay.errors import Mistake
from assay.models.model import Model
from assay.models.saving import replay
from assay.models.saving.expected import Expected

ROWS = 8


def make(model: Model, expected: Expected, image_shape: Any) -> dict[str, Any] | None:
    """None for a model that cannot predict such rows."""
    probe = {"image_shape": image_shape} if image_shape else {}
    try:
        said = _said(model, probe, expected)
    except Mistake:
        return None
    return probe | {"said": said.astype(str).to_numpy().tolist()}


def holds(model: Model, probe: Mapping[str, Any], expected: Expected | None) -> bool:
    now, then = _said(model, probe, expected), np.array(probe["said"])
    if now.shape != then.shape:
        return False
    exact = int(model.task != "regression")  # the first column is then a class or a cluster
    same_labels = (now.iloc[:, :exact].astype(str).to_numpy() == then[:, :exact]).all()
    numbers, saved = now.iloc[:, exact:].to_numpy(float), then[:, exact:].astype(float)
    slack = 1e-5 * np.abs(np.nan_to_num(saved)).max(initial=0)
    return bool(same_labels and np.allclose(numbers, saved, 0, slack, equal_nan=True))


def _said(model: Model, probe: Mapping[str, Any], expected: Expected | None) -> pd.DataFrame:
    if "image_shape" not in probe:
        rows = expected.typical_rows()[:ROWS] if expected else pd.DataFrame(probe["rows"])
        return replay.predicted(model, rows)
    shape = (2, *probe["image_shape"])
    stripes = (np.arange(np.prod(shape)) * 37 % 251).astype(np.uint8).reshape(shape)
    return replay.predicted(model, model.of_images(stripes))
