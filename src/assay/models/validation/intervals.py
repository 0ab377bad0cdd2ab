"""How far the scores might move on other rows of the same kind."""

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

FEWEST_UNITS = 5
MOST_ROWS_BOOTSTRAPPED, JACKKNIFE_PARTS = 20_000, 30
_WEIGHTS_AT_A_TIME = 500_000
_MOST_CLASSES_RANKED = 20


@dataclass(frozen=True)
class Uncertainty:
    bounds: pd.DataFrame  # the `low` and `high` of each score's 95% interval
    how: str  # a sentence
    beats: Mapping[str, set[str]]  # for each baseline, the scores by which the model clearly wins
    has_too_few: bool = False  # rows, groups or moments, to measure it by


def intervals(
    state: State, rows: pd.DataFrame, outputs: Outputs, baselines: Mapping[str, Outputs]
) -> Uncertainty:
    scorer, true, groups = Scorer.of(state), state.y(rows), Groups.of(state, rows)
    if scorer.classes is not None and len(scorer.classes) > _MOST_CLASSES_RANKED:
        outputs = replace(outputs, confidence=None)
    blocks, drawn = groups.blocks(), groups.blocks_in_words
    has_too_few = blocks.max() + 1 < FEWEST_UNITS
    is_jackknife = len(rows) > MOST_ROWS_BOOTSTRAPPED and not has_too_few
    if has_too_few:
        samples = iter([np.ones((1, len(rows)))])
        how = (
            f"Too few {drawn} were scored ({blocks.max() + 1}) to tell how far off the scores may "
            f"be. Intervals take {FEWEST_UNITS}."
        )
    elif is_jackknife:
        samples = _without_each_part(blocks, state.seed)
        how = f"The 95% intervals come from a jackknife, which leaves out {drawn} in turn."
    else:
        repeats = 200 if scorer.extra else int(np.clip(1_000_000 // len(rows), 200, 1000))
        samples = _bootstrap(blocks, repeats, state.seed)
        how = f"The 95% intervals come from {repeats:,} bootstrap samples of the {drawn}."
    sides = outputs, *baselines.values()
    each = [[pd.DataFrame(scorer.weighted(true, one, w)) for one in sides] for w in samples]
    own, *others = (pd.concat(side, ignore_index=True) for side in zip(*each, strict=True))
    quantile = _jackknifed if is_jackknife else pd.DataFrame.quantile
    beats = {}
    for name, other in zip(baselines, others, strict=True):
        lead = (own - other) * [direction(score) for score in own] - 1e-12 * other.abs()
        beats[name] = set(own.columns[quantile(lead, 0.05) > 0])
    bounds = pd.DataFrame({"low": quantile(own, 0.025), "high": quantile(own, 0.975)})
    # With no mistake among the rows there is none in any sample, and the bootstrap is certain.
    bounds[own.nunique() < 2] = np.nan
    bounds[bounds["low"] == bounds["high"]] = np.nan
    if scorer.classes is None or groups.kind != "rows" or has_too_few:
        return Uncertainty(bounds, how, beats, has_too_few)
    right = true == outputs.predicted
    shares = {"accuracy": right}
    if scorer.positive is not None:
        shares["precision"] = right[outputs.predicted == scorer.positive]
        shares["recall"] = right[true == scorer.positive]
    for name, hits in shares.items():
        bounds.loc[name] = wilson(int(hits.sum()), len(hits))
    how += " Those of plain shares, such as accuracy, are Wilson's."
    return Uncertainty(bounds, how, beats)


def _bootstrap(blocks: Array, repeats: int, seed: int) -> Iterator[Array]:
    """How often each row is drawn in each sample, some samples at a time."""
    random, size = np.random.default_rng(seed), blocks.max() + 1
    batch = max(8, _WEIGHTS_AT_A_TIME // len(blocks))  # the rows are sorted once for each batch
    for done in range(0, repeats, batch):
        draws = random.integers(size, size=(min(batch, repeats - done), size))
        yield np.array([np.bincount(draw, minlength=size) for draw in draws], float)[:, blocks]


def _without_each_part(blocks: Array, seed: int) -> Iterator[Array]:
    """With many rows, scores vary as a normal does, and a few samples tell how widely."""
    part = (np.random.default_rng(seed).permutation(blocks.max() + 1) % JACKKNIFE_PARTS)[blocks]
    for some in np.array_split(np.arange(part.max() + 1), 3):
        yield (part != some[:, None]).astype(float)


def _jackknifed(scores: pd.DataFrame, level: float) -> pd.Series:
    parts = len(scores)
    error = scores.std(ddof=0) * np.sqrt(parts - 1)
    return scores.mean() + stats.t.ppf(level, parts - 1) * error


def wilson(hits: int, tries: int) -> tuple[float, float]:
    if not tries:
        return np.nan, np.nan
    return tuple(stats.binomtest(hits, tries).proportion_ci(method="wilson"))
