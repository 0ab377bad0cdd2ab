"""What the rest of assay must know of a network."""

from dataclasses import replace

from assay.models.traits import Traits
from assay.networks import training_report

_NETWORK = Traits(
    runs_alone=True,
    report=training_report.describe,
    files=lambda network: {"network.keras": network.network_bytes()},
)
TRAITS = {"KerasClassifier": replace(_NETWORK, predicts_likeliest=True), "KerasRegressor": _NETWORK}
