"""How far the scores might move on other rows of the same kind."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import binomtest

from assay.arrays import Array
from assay.engine.model import Outputs
from assay.engine.state import State
from assay.scores import direction
from assay.validation.metrics import Scorer

FEWEST_UNITS = 5
_WEIGHTS_AT_A_TIME = 500_000
_MOST_CLASSES_RANKED = 20


class Uncertainty(NamedTuple):
    bounds: pd.DataFrame  # the `low` and `high` of each score's 95% interval
    how: str  # a sentence
    beats_dummy: bool


def intervals(state: State, rows: pd.DataFrame, outputs: Outputs, dummy: Outputs) -> Uncertainty:
    scorer, true = Scorer.of(state), state.y(rows)
    units, drawn = _units(state, rows)
    if scorer.classes is not None and len(scorer.classes) > _MOST_CLASSES_RANKED:
        outputs = Outputs(outputs.predicted, outputs.probabilities)
    enough = units.max() + 1 >= FEWEST_UNITS
    repeats = int(np.clip(1_000_000 // len(rows), 200, 1000))
    samples = _weights(units, repeats, state.seed) if enough else [np.ones((1, len(rows)))]
    sides = outputs, Outputs(dummy.predicted)
    both = [[pd.DataFrame(scorer.weighted(true, one, w)) for one in sides] for w in samples]
    own, blind = (pd.concat(side, ignore_index=True) for side in zip(*both, strict=True))
    # A threshold may give up accuracy to find a rare class, so either accuracy will do.
    beats = any(
        (direction(name) * (own[name] - blind[name]) > 1e-12 * blind[name]).mean() >= 0.95
        for name in own.columns.intersection(["accuracy", "balanced_accuracy", "mse"])
    )
    bounds = own.quantile([0.025, 0.975]).T.set_axis(["low", "high"], axis=1)
    # With no mistake among the rows there is none in any sample, and the bootstrap is certain.
    bounds[bounds["low"] == bounds["high"]] = np.nan
    if not enough:
        return Uncertainty(bounds, f"There are too few {drawn} for intervals.", beats)
    how = f"The 95% intervals come from {repeats:,} bootstrap samples of the {drawn}"
    if scorer.classes is None or state.split_by:
        return Uncertainty(bounds, f"{how}.", beats)
    right = true == outputs.predicted
    shares = {"accuracy": right}
    if scorer.positive is not None:
        shares["precision"] = right[outputs.predicted == scorer.positive]
        shares["recall"] = right[true == scorer.positive]
    for name, hits in shares.items():
        bounds.loc[name] = wilson(int(hits.sum()), len(hits))
    how += "; those of plain shares, such as accuracy, are Wilson's."
    return Uncertainty(bounds, how, beats)


def _weights(units: Array, repeats: int, seed: int) -> Iterator[Array]:
    """How often each row is drawn in each sample, some samples at a time."""
    random, size = np.random.default_rng(seed), units.max() + 1
    batch = max(8, _WEIGHTS_AT_A_TIME // len(units))  # the rows are sorted once for each batch
    for done in range(0, repeats, batch):
        draws = random.integers(size, size=(min(batch, repeats - done), size))
        yield np.array([np.bincount(draw, minlength=size) for draw in draws], float)[:, units]


def wilson(hits: int, tries: int) -> tuple[float, float]:
    if not tries:
        return np.nan, np.nan
    return tuple(binomtest(hits, tries).proportion_ci(method="wilson"))


def _units(state: State, rows: pd.DataFrame) -> tuple[Array, str]:
    """What is drawn as one, since rows of one group or close in time are not independent."""
    if state.split_by is None:
        return np.arange(len(rows)), "rows"
    how, column = state.split_by
    codes = pd.factorize(rows[column], sort=True)[0]
    if how == "group":
        return codes, f"groups by {column}"
    moments = codes.max() + 1
    stretches = min(moments, max(FEWEST_UNITS, int(np.sqrt(len(rows)))))
    return codes * stretches // moments, "stretches of time"
