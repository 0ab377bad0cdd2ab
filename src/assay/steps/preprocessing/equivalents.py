"""Suggesting our method for the name that another tool gives it."""

import re
from typing import Any

from pydantic import ValidationError, WrapValidator

from assay.errors import Mistake

# What to write for the names that other tools give to a method.
_EQUIVALENTS = {
    "scale: {method: zscore}": "standard standardize standardise standardization std z zscore",
    "scale: {method: range}": "minmax normalize normalise normalization",
    "scale: {method: robust}": "robust iqr",
    "encode: {method: onehot}": "onehot ohe",
    "encode: {method: dummies}": "dummy getdummies",
    "encode: {method: ordinal}": "label ordinal integer codes",
    "transform: {model: TargetEncoder}": "target",
    "transform: {model: MaxAbsScaler}": "maxabs",
    "transform: {model: QuantileTransformer}": "quantile",
    "transform: {model: PowerTransformer}": "power",
}


def _suggest_equivalent(written: Any, validate: Any) -> Any:
    try:
        return validate(written)
    except ValidationError:
        word = re.sub("[^a-z]|scaler|encoder|encoding", "", str(written).lower())
        for ours, theirs in _EQUIVALENTS.items():
            if word in theirs.split():
                raise Mistake(f"There is no method {written!r}. Write `{ours}`.") from None
        raise


WITH_SUGGESTIONS = WrapValidator(_suggest_equivalent)
