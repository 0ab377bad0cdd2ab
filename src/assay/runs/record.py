"""A step's result as the bytes and plain values that the run folder and the cache hold."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from assay.containers import other_than, unique, without_keys
from assay.engine.figures import Drawings, Painter, Style

SIGNIFICANT_DIGITS = 10


@dataclass(frozen=True)
class Record:
    """What one step left."""

    key: str
    section: dict[str, Any]  # the step's entry in run.json: its sentences, tables and plots
    metrics: dict[str, Any]
    parameters: dict[str, Any]
    files: dict[str, bytes]  # by name, within the step's folder
    model: dict[str, bytes]  # the files of model/, if this step left a new model
    changes: bytes | None  # its changes to the state, pickled; None if it must be run again
    seconds: float
    figures: Drawings = field(default_factory=Drawings)

    def drawn(self) -> Self:
        """Wait for its figures, and add them to its files and its section."""
        pictures = self.figures.contents()
        notes = unique([*self.section["notes"], *self.figures.notes])
        return replace(
            self,
            section=self.section | {"plots": self.figures.listed, "notes": notes},
            files=self.files | pictures,
            figures=replace(self.figures, files=pictures),
        )

    def in_style(self, style: Style, paint: Painter) -> Self:
        """The same results, with their figures begun again if they were drawn in another style."""
        old = self.figures
        if style == old.style:
            return self
        notes = other_than(self.section["notes"], old.notes)
        return replace(
            self,
            section=self.section | {"notes": notes},
            files=without_keys(self.files, old.files),
            figures=Drawings.start(old.plots(), style, paint),
        )


def strict_json(value: Any) -> Any:
    """Plain values with ten significant digits, and None for what is undefined or infinite."""
    if hasattr(value, "to_dict"):
        value = value.to_dict()
    elif hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): strict_json(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [strict_json(item) for item in value]
    if isinstance(value, float):
        return float(f"{value:.{SIGNIFICANT_DIGITS}g}") + 0.0 if math.isfinite(value) else None
    return value if isinstance(value, str | int | None) else str(value)
