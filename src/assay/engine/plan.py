"""A checked experiment, as plain values: it can be cached, or sent to another machine."""

from dataclasses import dataclass, field
from typing import Any

from assay.engine.figures import Style


@dataclass(frozen=True)
class Call:
    """One enabled step of an experiment."""

    name: str  # its address, and its folder
    step: str
    summary: str
    options: dict[str, Any]  # as YAML would write them, with the defaults filled in
    key: str  # a hash of all that its result depends on
    style: Style = field(default_factory=Style)  # of its figures; no result depends on it
    # A look before `split` sees the training rows, unless a step between them changes the rows.
    awaits_split: bool = False
    rows_changed_by: str | None = None


@dataclass(frozen=True)
class Plan:
    """All that is needed to run an experiment, besides its data."""

    calls: tuple[Call, ...]  # the enabled steps, in the order that they run
    settings: dict[str, Any]  # target, id, task, positive and seed, resolved
    options: dict[str, dict[str, Any]]  # of every step, disabled ones too, by name
    data: dict[str, Any]  # title, rows, columns and notes, for the report
    fingerprints: dict[str, str | None]  # of the data and of the test rows
    test_rows: bytes  # their index, pickled, so that a cached run need not load pandas
