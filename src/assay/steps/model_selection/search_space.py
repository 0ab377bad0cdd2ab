"""The settings of hyperparameters that a search tries, and the model that each of them makes."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field
from sklearn.model_selection import ParameterSampler

from assay.config.inner_addresses import assign_within
from assay.engine import registry
from assay.engine.options import Scope
from assay.engine.state import State
from assay.errors import Mistake, Place, raise_any
from assay.models import preprocessing
from assay.models.model import Model
from assay.models.options import EstimatorSpec, Predictor
from assay.signatures import validate, with_defaults
from assay.steps.supervised.fit import TargetTransform, unfitted
from assay.text import count, listing
from assay.yaml_files import inline, located, plain

MOST_SETTINGS = 1000
Setting = dict[str, Any]  # a value for each address, such as `model.C`


class Span(BaseModel):
    """Numbers between two ends: whole ones if both ends are whole."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)
    start: int | float = Field(alias="from")
    to: int | float
    log: bool = False
    steps: Annotated[int, Field(ge=2, le=MOST_SETTINGS)] = 5

    def at(self, share: float) -> float:
        """The number that lies this share of the way along."""
        if self.log:
            value = self.start * (self.to / self.start) ** share
        else:
            value = self.start + (self.to - self.start) * share
        is_whole = isinstance(self.start + self.to, int)
        return round(value) if is_whole else float(f"{value:.4g}")

    def rvs(self, random_state: np.random.RandomState) -> float:
        """One at random; scikit-learn's sampler knows it by this name."""
        return self.at(random_state.uniform())


Grid = Annotated[dict[str, Annotated[list[Any], Field(min_length=1)] | Span], Field(min_length=1)]


def settings(
    grid: Mapping[str, list[Any] | Span], tries: int | None, seed: int
) -> dict[str, Setting]:
    """Every combination, or `tries` of them at random, by name."""
    values: dict[str, Any] = dict(grid)
    for address, span in grid.items():
        if isinstance(span, Span):
            if span.log and min(span.start, span.to) <= 0:
                raise Mistake("With `log`, both ends must be above 0.", at=("grid", address))
            values[address] = [span.at(share) for share in np.linspace(0, 1, span.steps)]
    size = math.prod(map(len, values.values()))
    combinations: Iterable[Iterable[Any]] = itertools.product(*values.values())
    if tries and (values != grid or tries < size):  # a span has no end of values to draw
        drawn = ParameterSampler(grid, tries, random_state=seed)
        combinations = (map(setting.get, grid) for setting in drawn)
    elif size > MOST_SETTINGS:
        raise Mistake(
            f"The grid has {size:,} settings, and the limit is {MOST_SETTINGS:,}. Add `tries: 50` "
            "for a random search.",
            at="grid",
        )
    made = [dict(zip(grid, combination, strict=True)) for combination in combinations]
    return {named(setting): setting for setting in made}


def named(setting: Setting) -> str:
    return ", ".join(f"{address}={inline(value)}" for address, value in setting.items())


def is_number(value: Any) -> bool:
    return type(value) in (int, float)


def models(
    state: State,
    model: EstimatorSpec,
    tried: Mapping[str, Setting],
    target_transform: TargetTransform,
) -> dict[str, Model]:
    """The unfitted model for each setting, by its name."""
    made = {}
    mistakes = []
    for name, setting in tried.items():
        try:
            made[name] = unfitted(*_varied(state, model, setting), target_transform)
        except Mistake as found:
            for mistake in found.each():
                blamed = [one for one in setting if {one, one.split(".")[-1]} & {*mistake.at}]
                mistakes.append(Mistake(mistake.message, ("grid", *blamed[:1])))
    raise_any(mistakes)
    return made


def selected(fitted: State, addresses: Iterable[str]) -> list[str]:
    """The features that a tuned selection keeps, which need not be those that its step listed."""
    assert fitted.model is not None
    varied = {address.partition(".")[0] for address in addresses}
    findings = []
    for name, transformer in fitted.model.stages:
        if (
            name in varied
            and preprocessing.needs_target(transformer)
            and fitted.data.images is None
        ):
            kept = transformer.get_feature_names_out()
            findings.append(
                f"With the best setting, {name} keeps {count(kept, 'feature')} of the "
                f"training set: {listing(kept)}."
            )
    return findings


def _own_options(*, model: Predictor) -> None:
    """What a grid can vary in the searching step itself."""


def _varied(state: State, model: EstimatorSpec, setting: Setting) -> tuple[State, EstimatorSpec]:
    """The state's preprocessing and the model, with the setting written into their options."""
    place = Place()
    options = {state.step: located({"model": model.written}, place)}  # by the step's address
    earlier_steps = [stage.name for stage in state.preprocessing]
    # A whole model is set before any of its hyperparameters.
    for address in sorted(setting, key=lambda address: address.count(".")):
        name, *keys = address.split(".")
        if name == "model":
            name, keys = state.step, [name, *keys]
        if name not in (state.step, *earlier_steps) or not keys:
            heads = ".OPTION or ".join(["model", *earlier_steps])
            raise Mistake(f"A grid cannot vary {address!r}; it takes {heads}.OPTION.", at=address)
        if name not in options:
            kind, written = state.preprocessing_steps[name]
            options[name] = located(with_defaults(registry.get(kind).function, written), place)
        assign_within(options[name], keys, located(setting[address], place), place)
    own_options = plain(options.pop(state.step))
    varied = _with_preprocessing(state, plain(options))
    return varied, validate(_own_options, own_options, state.step, Scope(varied))["model"]


def _with_preprocessing(state: State, options: dict[str, dict[str, Any]]) -> State:
    """The state after running the preprocessing steps in `options` again, with those options."""
    stages = state.preprocessing
    state = state.replace(preprocessing=(), rehearsal=True)
    for stage in stages:
        name = stage.name
        if name not in options:
            state = state.replace(preprocessing=(*state.preprocessing, stage))
            continue
        enabled = options[name].pop("enabled", True)
        if not isinstance(enabled, bool):
            raise Mistake(f"{name}.enabled should be true or false.", at="enabled")
        if enabled:
            function = registry.get(state.preprocessing_steps[name][0]).function
            checked = validate(function, options[name], name, Scope(state))
            state = function(state.replace(step=name), **checked).state
    return state
