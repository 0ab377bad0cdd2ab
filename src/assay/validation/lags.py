"""Which splits stay honest once rows hold their neighbours' values."""

from assay.engine.state import State
from assay.errors import Mistake


def refuse_shuffled_lags(state: State) -> None:
    if state.split_by is None and any(name == "lag" for name, _ in state.edits):
        raise Mistake(
            "After `lag`, rows hold their neighbours' values, so shuffling would put the tested "
            "values among the training rows. Use `split: {time: COLUMN}`; folds then follow it."
        )
