"""The settings that `tune` tries, and the model that each of them makes."""

import itertools
import math
from collections.abc import Iterable, Mapping
from typing import Annotated, Any

import numpy as np
from pydantic import BaseModel, ConfigDict, Field

from assay.config.inner_addresses import assign_within
from assay.engine import registry
from assay.engine.options import Scope
from assay.engine.state import State
from assay.errors import Mistake, Place, collecting, raise_any, suggest
from assay.models import preprocessing
from assay.models.model import Model
from assay.models.options import EstimatorSpec, Predictor
from assay.signatures import validate, with_defaults
from assay.steps.supervised.fit import TargetTransform, unfitted
from assay.text import count, listing
from assay.yaml_files import inline, located, plain

MOST_SETTINGS = 1000
Setting = dict[str, Any]  # a value for each address


class Span(BaseModel):
    """Numbers between two ends: whole ones if both ends are whole."""

    model_config = ConfigDict(strict=True, extra="forbid", allow_inf_nan=False)
    start: int | float = Field(alias="from")
    to: int | float
    log: bool = False
    steps: Annotated[int, Field(ge=2, le=MOST_SETTINGS)] = 5

    def at(self, share: float) -> float:
        if self.log:
            value = self.start * (self.to / self.start) ** share
        else:
            value = self.start + (self.to - self.start) * share
        whole = isinstance(self.start, int) and isinstance(self.to, int)
        return round(value) if whole else float(f"{value:.4g}")

    def rvs(self, random_state: np.random.RandomState) -> float:
        """One at random; scikit-learn's sampler knows it by this name."""
        return self.at(random_state.uniform())


Grid = Annotated[dict[str, Annotated[list[Any], Field(min_length=1)] | Span], Field(min_length=1)]


def settings(grid: Mapping[str, list[Any] | Span], tries: int | None, seed: int) -> list[Setting]:
    """Every combination, or `tries` of them at random."""
    spans = {address: axis for address, axis in grid.items() if isinstance(axis, Span)}
    for address, span in spans.items():
        if span.log and min(span.start, span.to) <= 0:
            raise Mistake("With `log`, both ends must be above 0.", at=("grid", address))
    axes: dict[str, Any] = dict(grid) | {
        address: [span.at(share) for share in np.linspace(0, 1, span.steps)]
        for address, span in spans.items()
    }
    size = math.prod(map(len, axes.values()))
    if tries and (spans or tries < size):
        from sklearn.model_selection import ParameterSampler

        drawn = ParameterSampler(grid, tries, random_state=seed)
        made = [{address: one[address] for address in grid} for one in drawn]
    elif size > MOST_SETTINGS:
        message = f"The grid has {size:,} settings, and the limit is {MOST_SETTINGS:,}."
        raise Mistake(f"{message} Add `tries: 50` to draw some at random.", at=("grid",))
    else:
        made = [dict(zip(axes, one, strict=True)) for one in itertools.product(*axes.values())]
    return list({named(setting): setting for setting in made}.values())


def named(setting: Setting) -> str:
    return ", ".join(f"{address}={inline(value)}" for address, value in setting.items())


def models(
    state: State, model: EstimatorSpec, tried: list[Setting], target_transform: TargetTransform
) -> dict[str, Model]:
    """The unfitted model for each setting, by its name."""
    made, mistakes = {}, []
    for setting in tried:
        found: list[Mistake] = []
        with collecting(found):
            made[named(setting)] = unfitted(*_varied(state, model, setting), target_transform)
        mistakes += [Mistake(one.message, ("grid", *_blamed(one, setting))) for one in found]
    raise_any(mistakes)
    return made


def selected(fitted: State, addresses: Iterable[str]) -> list[str]:
    """What the chosen model's selection keeps, which need not be what its step has told of."""
    assert fitted.model is not None
    varied, said = {address.partition(".")[0] for address in addresses}, []
    for name, stage in fitted.model.pipeline.steps[:-1]:
        if name in varied and preprocessing.needs_target(stage) and fitted.data.images is None:
            kept = stage.get_feature_names_out()
            said.append(
                f"With the setting that {fitted.step} chose, {name} leaves "
                f"{count(len(kept), 'column')}: {listing(kept)}."
            )
    return said


def _blamed(mistake: Mistake, setting: Setting) -> list[str]:
    return [address for address in setting if {address, address.split(".")[-1]} & {*mistake.at}][:1]


def _own_options(*, model: Predictor) -> None:
    """What a grid can vary in `tune` itself."""


def _varied(state: State, model: EstimatorSpec, setting: Setting) -> tuple[State, EstimatorSpec]:
    place, changed = Place(), {state.step: located({"model": model.written}, Place())}
    stages = [stage.name for stage in state.preprocessing]
    # A whole model is set before any of its options.
    for address in sorted(setting, key=lambda address: address.count(".")):
        head, *keys = address.split(".")
        if head == "model":
            head, keys = state.step, [head, *keys]
        if head not in (state.step, *stages) or not keys:
            steps = "".join(f" or {name}.OPTION" for name in stages)
            hint = suggest(head, ["model", *stages], otherwise=" ")
            message = f"A grid cannot vary {address!r}; it takes model.OPTION{steps}. {hint}"
            raise Mistake(message.strip(), at=(address,))
        if head not in changed:
            kind, written = state.preprocessing_steps[head]
            changed[head] = located(with_defaults(registry.get(kind).function, written), place)
        assign_within(changed[head], keys, located(setting[address], place), place)
    own = plain(changed.pop(state.step))
    name, state = state.step, _with_recipe(state, plain(changed))
    return state, validate(_own_options, own, name, Scope(state))["model"]


def _with_recipe(state: State, changed: dict[str, dict[str, Any]]) -> State:
    stages, state = state.preprocessing, state.replace(preprocessing=(), rehearsal=True)
    for stage in stages:
        if (name := stage.name) not in changed:
            state = state.replace(preprocessing=(*state.preprocessing, stage))
            continue
        kind = state.preprocessing_steps[name][0]
        enabled, function = changed[name].pop("enabled", True), registry.get(kind).function
        if not isinstance(enabled, bool):
            raise Mistake(f"{name}.enabled should be true or false.", at=("enabled",))
        if enabled:
            options = validate(function, changed[name], name, Scope(state))
            state = function(state.replace(step=name), **options).state
    return state
