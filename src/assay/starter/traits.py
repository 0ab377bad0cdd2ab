"""What the rest of assay must know of a blend."""

from dataclasses import replace

from assay.models.traits import Traits
from assay.starter import blend_report

_BLEND = Traits(
    predicts_slowly=True,
    fits_on="joblib",
    takes_text=True,
    report=blend_report.members,
    test_report=blend_report.beside_linear,
    with_tuned_settings=lambda blend: blend.with_tuned_settings(),
)
TRAITS = {"BlendClassifier": replace(_BLEND, predicts_likeliest=True), "BlendRegressor": _BLEND}
