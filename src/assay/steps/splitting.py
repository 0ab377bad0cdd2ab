"""Holding rows out."""

from assay.engine.options import Fraction
from assay.engine.registry import step
from assay.engine.result import Result
from assay.engine.state import State
from assay.errors import blaming


@step("split")
def split(state: State, *, test: Fraction = 0.2, stratify: bool = True) -> Result:
    """Set rows aside for `evaluate`; no other step sees them.

    Args:
        test: The share of rows to set aside.
        stratify: Keep the shares of the classes the same on both sides.
    """
    from sklearn.model_selection import train_test_split

    notes = ["The data came with its own split, which is kept."]
    if state.test is None:
        rows = state.labelled if state.target else state.table
        classes = state.answers(rows) if stratify and state.task == "classification" else None
        with blaming("The rows could not be split"):
            _, held_out = train_test_split(
                rows.index, test_size=test, random_state=state.seed, stratify=classes
            )
        state, notes = state.but(test=held_out), []
    assert state.held_out is not None
    train = state.labelled if state.target else state.train
    return Result(state, {"train_rows": len(train), "test_rows": len(state.held_out)}, notes=notes)
