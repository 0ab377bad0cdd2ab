"""Hidden Markov models: learning one, scoring sequences by it, and decoding their states."""

from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from assay.arrays import Array
from assay.course.sequences import hmm, report
from assay.course.sequences import problem as _sequences
from assay.course.sequences.hmm import Problem
from assay.engine import parallel
from assay.engine.options import Column, Features
from assay.engine.registry import step
from assay.engine.result import Result
from assay.engine.state import State
from assay.errors import Mistake

MAX_STATES = 20
States = (
    Annotated[int, Field(ge=1, le=MAX_STATES)]
    | Annotated[list[str | int], Field(min_length=1, max_length=MAX_STATES)]
)
Chances = list[Annotated[float, Field(ge=0, le=1)]]


def _check(state: State, **options: Any) -> None:
    _sequences.read(state, **options)


@step("fit", needs=["table"], check=_check)
def hidden_markov(
    state: State,
    *,
    states: States = 2,
    columns: Features | None = None,
    sequence: Column | None = None,
    time: Column | None = None,
    emits: Literal["auto", "symbols", "numbers"] = "auto",
    start: Chances | None = None,
    transitions: list[Chances] | None = None,
    emissions: dict[str | int, Chances] | None = None,
    means: dict[str | int, list[float]] | None = None,
    deviations: dict[str | int, list[Annotated[float, Field(gt=0)]]] | None = None,
    refine: bool = False,
    tries: Annotated[int, Field(ge=1, le=100)] = 5,
    iterations: Annotated[int, Field(ge=1, le=10_000)] = 200,
) -> Result:
    """Explain a sequence by hidden states: learn the model, score the sequence and decode it.

    Parameters that are given stay as they are, and the others are learned. It leaves no model for
    `predict`: to decode other sequences, give the learned parameters to an experiment on them.

    Args:
        states: How many hidden states there are, or their names.
        columns: What is observed: one column of symbols, or columns of numbers. By default, every
            feature but `sequence` and `time`.
        sequence: A column that tells several sequences apart. By default the rows are one.
        time: A column that puts each sequence in order. By default the rows are in order.
        emits: `symbols` takes numbers, such as a die's, as symbols; `auto` goes by their kind.
        start: The chance of starting in each state.
        transitions: A row for each state, with the chance of moving to each state.
        emissions: For each symbol, its chance in each state, as in `{umbrella: [0.9, 0.2]}`.
        means: For each column of numbers, its mean in each state.
        deviations: For each column of numbers, its standard deviation in each state.
        refine: Take the given parameters only as the place to start learning from.
        tries: How many random starts to learn from. The likeliest result is kept.
        iterations: The most rounds of Baum-Welch in a try.
    """
    read = _sequences.read(
        state,
        states=states,
        columns=columns,
        sequence=sequence,
        time=time,
        emits=emits,
        refine=refine,
        start=start,
        transitions=transitions,
        emissions=emissions,
        means=means,
        deviations=deviations,
    )
    problem = read.problem
    if problem.given and problem.guessed_log_likelihood(state.seed) == -np.inf:
        raise Mistake(
            "The given parameters cannot produce this sequence: every path through the states "
            "meets a chance of 0. Raise one of the zeros."
        )
    parameters, histories = _learn(problem, tries, iterations, state.seed)
    decoded = problem.decode(parameters)
    if not problem.given:
        sizes = np.bincount(decoded.path, minlength=problem.states)
        first_rows = [np.argmax(decoded.path == one) for one in range(problem.states)]
        decoded = hmm.reordered(decoded, np.lexsort((first_rows, -sizes)))
    names = [f"state {name}" if isinstance(states, int) else name for name in read.states]
    return report.describe(state, read, names, decoded, histories, iterations)


def _learn(
    problem: Problem, tries: int, iterations: int, seed: int
) -> tuple[dict[str, Array], list[Array]]:
    """The likeliest parameters, and the log-likelihoods of each try, that one's first."""
    if not problem.learned:
        return problem.given, []
    nothing_to_draw = set(problem.learned) <= set(problem.given)
    seeds = np.random.RandomState(seed).randint(2**31, size=1 if nothing_to_draw else tries)
    fits = parallel.each(partial(problem.learn, iterations), seeds.tolist(), "tries")
    scores = np.array([problem.log_likelihood(parameters) for parameters, _ in fits])
    if not np.isfinite(scores).any():
        raise Mistake("In every try, a state was left with no rows. Use fewer states.", ("states",))
    fits = [fits[index] for index in np.argsort(-scores, kind="stable")]
    return fits[0][0], [history for _, history in fits]
