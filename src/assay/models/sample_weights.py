"""Whether an estimator takes `sample_weight`, and how it is handed over."""

from typing import Any

from sklearn.utils.validation import has_fit_parameter

from assay.arrays import Array
from assay.errors import Mistake
from assay.models.traits import parts

# These hand the weights on to their members, although `fit` does not name them.
_FORWARDING = ("Voting", "Stacking", "TransformedTarget")


def as_argument(sample_weight: Array, name: str = "sample_weight") -> dict[str, Array]:
    """The keyword argument for `fit`. Weights of 1 need none, so that any estimator takes them."""
    return {} if (sample_weight == 1).all() else {name: sample_weight}


def refuse_unweighted(estimator: Any) -> None:
    """Raise if the estimator, or a model inside it, would ignore the weights."""
    for part in parts(estimator):
        name = type(part).__name__
        if (
            hasattr(part, "fit")
            and not name.startswith(_FORWARDING)
            and not has_fit_parameter(part, "sample_weight")
        ):
            raise Mistake(
                f"{name} takes no sample weights. Use another model, or remove `weights`."
            )
