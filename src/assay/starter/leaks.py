"""The columns that `assay new` leaves out because of target leakage."""

from collections import Counter
from itertools import chain

import pandas as pd

from assay.containers import other_than
from assay.data import heuristics
from assay.data.dataset import as_categories, columns_of
from assay.engine.state import State
from assay.models.validation.leakage import ROWS_SEARCHED, leaking_features, leaking_together

WORDS_TRIED = 200
_REASON = "possible target leakage (keep any that is known before the target)"


def leaks(state: State) -> dict[str, str]:
    """Each with its reason; none if no other feature would be left."""
    rows = state.labelled
    rows = rows.sample(min(len(rows), ROWS_SEARCHED), random_state=0)
    dates = columns_of(rows[state.features], "date")
    stand_ins = {name: (rows[name] - rows[name].min()) / pd.Timedelta(days=1) for name in dates}
    for name in state.features:
        if heuristics.is_prose(rows[name]):
            stand_ins[name] = _telling_part(rows[name], state, rows[state.target])
    state = state.replace(table=rows.assign(**stand_ins))
    # A measurement that moves smoothly follows its date, and that is no leak.
    spared = dates if state.is_regression else []
    alone = other_than(leaking_features(state), spared)
    found = dict.fromkeys([*alone, *leaking_together(state)], _REASON)
    return found if len(found) < len(state.features) else {}


def _telling_part(texts: pd.Series, state: State, target: pd.Series) -> pd.Series:
    """The last number in each text, or whether it holds the one word most typical of each class."""
    if state.is_regression:
        return texts.str.replace(",", "").str.extract(r"(\d+(?:\.\d+)?)\D*$")[0].astype(float)
    words = [set(found) for found in texts.fillna("").str.lower().str.findall(r"\w+")]
    common = [word for word, _ in Counter(chain(*map(sorted, words))).most_common(WORDS_TRIED)]
    has = pd.DataFrame([[word in found for word in common] for found in words], texts.index)
    has[len(common)] = texts.isna()
    typical = (has.groupby(target).mean() - has.mean()).idxmax(axis=1).unique()
    return as_categories(has.groupby(list(typical)).ngroup())
