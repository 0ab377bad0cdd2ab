"""The private names of scikit-learn that assay relies on. Look here first after an upgrade."""

from sklearn.utils._param_validation import (
    Interval,
    InvalidParameterError,
    StrOptions,
    validate_parameter_constraints,
)

__all__ = ["Interval", "InvalidParameterError", "StrOptions", "validate_parameter_constraints"]
