"""Made-up rows whose predictions show whether a saved model still behaves as it did.

They are none of the user's rows, since a run folder may be sent to someone else.
"""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from assay.arrays import Array
from assay.errors import Mistake
from assay.models.model import Model
from assay.models.saving import replay
from assay.models.saving.expected import Expected

ROWS = 8


def make(model: Model, expected: Expected, image_shape: Any) -> dict[str, Any] | None:
    """None for a model that cannot predict such rows."""
    probe = {"image_shape": image_shape} if image_shape else {}
    with suppress(Mistake):
        return probe | {"said": _predicted(model, probe, expected).tolist()}
    return None


def holds(model: Model, probe: Mapping[str, Any], expected: Expected | None) -> bool:
    """Whether the model gives the saved labels, and to five digits the saved numbers."""
    now = _predicted(model, probe, expected)
    then = np.array(probe["said"])
    labels = int(not model.is_regression)  # the first column is then a class or a cluster
    if now.shape != then.shape or (now[:, :labels] != then[:, :labels]).any():
        return False
    numbers = now[:, labels:].astype(float)
    saved = then[:, labels:].astype(float)
    tolerance = 1e-5 * np.nanmax(np.abs(saved), initial=0)
    return np.allclose(numbers, saved, 0, tolerance, equal_nan=True)


def _predicted(model: Model, probe: Mapping[str, Any], expected: Expected | None) -> Array:
    """The predictions for the made-up rows or images, as text."""
    if "image_shape" in probe:
        shape = (2, *probe["image_shape"])
        rows = model.of_images(
            (np.arange(np.prod(shape)) * 37 % 251).astype(np.uint8).reshape(shape)
        )
    else:
        rows = expected.typical_rows()[:ROWS] if expected else pd.DataFrame(probe["rows"])
    return replay.predicted(model, rows).astype(str).to_numpy(str)
