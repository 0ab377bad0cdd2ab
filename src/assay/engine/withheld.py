"""Which columns carry the target's values, and why a column is not a feature."""

from collections.abc import Collection, Sequence

from assay.data.dataset import kind_of
from assay.engine.edits import Edit, origins
from assay.engine.state import State
from assay.text import quoted


def ingredients(state: State) -> set[str]:
    """The columns that a step made the target from, and those that share one with it."""
    if state.target is None or state.target in state.data.table:
        return set()
    made = origins(state.edits)
    sources = made.get(state.target, set())
    family = {name: {name, *made.get(name, ())} for name in state.table}
    return {name for name, own in family.items() if own & sources and state.target not in own}


def why_withheld(state: State, name: str) -> str:
    """Why a column of the table is not a feature, and how to use it if there is a way."""
    if name == state.target:
        reason = "it is the target."
    elif name == state.id:
        reason = "it is the `id`, which names the rows. Remove `id` to use it."
    elif name == state.weights:
        reason = "it holds the `weights`. To use it, `derive` a copy."
    elif name == state.split_column:
        reason = "the rows are split by it. To use it, `derive` a copy before `split`."
    elif name in state.data.hidden:
        reason = "it was added when the data was read, to describe the rows."
    elif kind_of(state.table[name]) == "date":
        reason = "it holds dates. Use the columns that `date_parts` makes of it."
    elif name in ingredients(state):
        reason = (
            f"it shares its values with the target {state.target!r}, whose formula uses it or "
            f"its source, so it could leak the target. To use it anyway, name it in `keep`, as in "
            f"`keep: {{columns: [{name}]}}`."
        )
    else:
        reason = f"it was made from the target {state.target!r}, so it would leak the target."
    return f"{name!r} is not a feature: {reason}"


def withheld_columns(state: State, most: int = 3) -> str:
    """Sentences to add to a message that finds too few features."""
    names = [name for name in state.table if name in state.hidden or name == state.id]
    return "".join(f" {why_withheld(state, name)}" for name in names[:most])


def source_columns(edits: Sequence[Edit], names: Collection[str], target: str | None) -> set[str]:
    """The columns that these were first made from."""
    sources = set(names)
    for edit in reversed(edits):
        made = sources.intersection(edit.writes)
        sources = (sources - made).union(*(edit.sources(name, target) for name in made))
    return sources


def selection_bias(state: State, position: int) -> list[str]:
    """A caution if the edit at this position chooses rows by the target and by other columns."""
    if state.target is None:
        return []
    read = source_columns(state.edits[:position], state.edits[position].reads, state.target)
    of_target = source_columns(state.edits, [state.target], state.target)
    others = read - of_target - {state.id}
    if not (of_target <= read and others):
        return []
    return [
        f"Rows are chosen by the target {state.target!r} together with {quoted(sorted(others))}. "
        "This changes how they are related (selection bias). New rows cannot be chosen like this, "
        "since their target is unknown, so scores may be too optimistic. Choose rows by the "
        "features alone."
    ]
