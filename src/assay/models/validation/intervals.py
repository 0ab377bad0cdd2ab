"""Confidence intervals for the scores on a test set."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy import stats

from assay.arrays import Array
from assay.engine.state import State
from assay.models.groups import Groups
from assay.models.model import Outputs
from assay.models.validation.metrics import Scorer
from assay.scores import direction

FEWEST_BLOCKS = 5
MOST_ROWS_BOOTSTRAPPED = 20_000
JACKKNIFE_PARTS = 30
_WEIGHTS_AT_A_TIME = 500_000
_MOST_CLASSES_RANKED = 20


@dataclass(frozen=True)
class Intervals:
    bounds: pd.DataFrame  # the `low` and `high` of each score's 95% interval
    method: str  # a sentence that says how they were found, or why they were not
    beats: Mapping[str, set[str]]  # for each baseline, the scores by which the model clearly wins
    has_too_few: bool  # rows, groups or stretches of time, to resample


def confidence_intervals(
    state: State,
    rows: pd.DataFrame,
    outputs: Outputs,
    baselines: Mapping[str, Outputs],
    horizon: int,
) -> Intervals:
    """Resample independent blocks of the rows: single rows, groups or stretches of time.

    Forecasts from one origin err together, so a stretch has at least `horizon` periods.
    """
    scorer = Scorer.of(state)
    y_true = state.y(rows)
    groups = Groups.of(state, rows)
    if scorer.classes is not None and len(scorer.classes) > _MOST_CLASSES_RANKED:
        outputs = replace(outputs, confidence=None)
    blocks = groups.blocks(horizon)
    unit = groups.blocks_in_words
    has_too_few = blocks.max() + 1 < FEWEST_BLOCKS
    quantile = pd.DataFrame.quantile
    if has_too_few:
        batches = iter([np.ones((1, len(rows)))])
        method = (
            f"Too few {unit} were scored ({blocks.max() + 1}) for confidence intervals, which "
            f"need {FEWEST_BLOCKS}. The scores may be far off."
        )
        if horizon > 1 and groups.kind == "time" and groups.size >= FEWEST_BLOCKS:
            needed = FEWEST_BLOCKS * horizon
            method = (
                f"The test set has {groups.size:,} periods, and confidence intervals need "
                f"{needed:,}: {FEWEST_BLOCKS} times the horizon of {horizon}. So the scores have "
                f"none, and may be far off. To get them, lower `ahead` in `evaluate` to "
                f"{groups.size // FEWEST_BLOCKS}, or, if the series is long enough, give `split` "
                f"the option `test: {needed}`."
            )
    elif len(rows) > MOST_ROWS_BOOTSTRAPPED:
        batches = _jackknife_weights(blocks, state.seed)
        quantile = _jackknife_quantile
        method = f"The 95% confidence intervals come from a jackknife over the {unit}."
    else:
        repeats = 200 if scorer.extra else int(np.clip(1_000_000 // len(rows), 200, 1000))
        batches = _bootstrap_weights(blocks, repeats, state.seed)
        method = (
            f"The 95% confidence intervals come from {repeats:,} bootstrap samples of the {unit}."
        )

    # A row for each sample, and a column for each score.
    sample_weight = state.sample_weight(rows)
    predictions = outputs, *baselines.values()
    by_batch = [
        [pd.DataFrame(scorer.weighted(y_true, one, weights * sample_weight)) for one in predictions]
        for weights in batches
    ]
    samples, *baseline_samples = map(pd.concat, zip(*by_batch, strict=True))
    beats = {}
    for name, baseline in zip(baselines, baseline_samples, strict=True):
        lead = (samples - baseline) * samples.columns.map(direction) - 1e-12 * baseline.abs()
        beats[name] = set(samples.columns[quantile(lead, 0.05) > 0])
    bounds = pd.DataFrame({"low": quantile(samples, 0.025), "high": quantile(samples, 0.975)})
    # With no error among the rows there is none in any sample, which would look like certainty.
    bounds[(samples.nunique() < 2) | np.isclose(bounds["low"], bounds["high"], 1e-14, 0)] = np.nan

    if scorer.classes is not None and groups.kind == "rows" and not (has_too_few or state.weights):
        is_right = y_true == outputs.predicted
        bounds.loc["accuracy"] = _wilson(is_right)
        if scorer.positive is not None:
            bounds.loc["precision"] = _wilson(is_right[outputs.predicted == scorer.positive])
            bounds.loc["recall"] = _wilson(is_right[y_true == scorer.positive])
        method += " Accuracy, precision and recall use the Wilson score interval instead."
    return Intervals(bounds, method, beats, has_too_few)


def _bootstrap_weights(blocks: Array, repeats: int, seed: int) -> Iterator[Array]:
    """How often each row is drawn in each sample, in batches of shape (samples, rows)."""
    random = np.random.default_rng(seed)
    n_blocks = blocks.max() + 1
    batch = max(8, _WEIGHTS_AT_A_TIME // len(blocks))  # the rows are sorted once for each batch
    for done in range(0, repeats, batch):
        draws = random.integers(n_blocks, size=(min(batch, repeats - done), n_blocks))
        yield np.array([np.bincount(draw, minlength=n_blocks) for draw in draws], float)[:, blocks]


def _jackknife_weights(blocks: Array, seed: int) -> Iterator[Array]:
    """Weights that leave out each random part of the blocks in turn, in three batches."""
    part = (np.random.default_rng(seed).permutation(blocks.max() + 1) % JACKKNIFE_PARTS)[blocks]
    for left_out in np.array_split(np.arange(part.max() + 1), 3):
        yield (part != left_out[:, None]).astype(float)


def _jackknife_quantile(samples: pd.DataFrame, level: float) -> pd.Series:
    """With many rows a score is normally distributed, so its standard error is enough."""
    degrees_of_freedom = len(samples) - 1
    standard_error = samples.std(ddof=0) * np.sqrt(degrees_of_freedom)
    return samples.mean() + stats.t.ppf(level, degrees_of_freedom) * standard_error


def _wilson(is_right: Array) -> tuple[float, float]:
    if not len(is_right):
        return np.nan, np.nan
    return tuple(stats.binomtest(is_right.sum(), len(is_right)).proportion_ci(method="wilson"))
