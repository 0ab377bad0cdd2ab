"""Hidden Markov models: learning one, scoring sequences by it, and decoding their states."""

import logging
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field

from assay.course.sequences import hmm
from assay.course.sequences.reading import Sequences, read
from assay.course.sequences.report import report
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
Probabilities = list[Annotated[float, Field(ge=0, le=1)]]


def _check(state: State, **options: Any) -> None:
    read(state, **options)


@step("fit", needs=["table"], check=_check)
def hidden_markov(
    state: State,
    *,
    states: States = 2,
    columns: Features | None = None,
    sequence: Column | None = None,
    time: Column | None = None,
    emits: Literal["auto", "symbols", "numbers"] = "auto",
    start: Probabilities | None = None,
    transitions: list[Probabilities] | None = None,
    emissions: dict[str | int, Probabilities] | None = None,
    means: dict[str | int, list[float]] | None = None,
    deviations: dict[str | int, list[Annotated[float, Field(gt=0)]]] | None = None,
    refine: bool = False,
    tries: Annotated[int, Field(ge=1, le=100)] = 5,
    iterations: Annotated[int, Field(ge=1, le=10_000)] = 200,
) -> Result:
    """Use a hidden Markov model: learn it by Baum-Welch, score a sequence, decode it by Viterbi.

    Parameters that are given stay as they are, and the others are learned. It leaves no model for
    `predict`: to decode other sequences, give the learned parameters to an experiment on them.

    Args:
        states: How many hidden states there are, or their names.
        columns: What is observed: one column of symbols, or columns of numbers. By default, every
            feature but `sequence` and `time`.
        sequence: A column that tells several sequences apart. By default the rows are one.
        time: A column that puts each sequence in order. By default the rows are in order.
        emits: `symbols` takes numbers, such as a die's, as symbols; `auto` goes by their kind.
        start: The probability of starting in each state.
        transitions: A row for each state, with its transition probability to each state.
        emissions: For each symbol, its probability in each state, as `{umbrella: [0.9, 0.2]}`.
        means: For each column of numbers, its mean in each state.
        deviations: For each column of numbers, its standard deviation in each state.
        refine: Take the given parameters only as the place to start learning from.
        tries: How many random starts to learn from. The result with the highest likelihood is kept.
        iterations: The largest number of iterations of Baum-Welch in a try.
    """
    data = read(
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
    names = [f"state {name}" if isinstance(states, int) else name for name in data.states]
    seeds = np.random.RandomState(state.seed).randint(2**31, size=tries)
    starts = [data.given]
    if not set(data.learned) <= set(data.given):
        starts = [
            hmm.random_parameters(data.X, len(names), len(data.symbols), seed) | data.given
            for seed in seeds
        ]
    if hmm.build_hmm(starts[0]).score(data.X, data.lengths) == -np.inf:
        raise Mistake(
            "The given parameters cannot produce this sequence: every path through the states "
            "meets a probability of 0. Raise one of the zeros."
        )
    if not data.learned:
        return report(state, data, names, data.given, [])
    fits = parallel.each(partial(_learn, data, iterations), starts, "tries")
    fits = sorted(fits, key=lambda fit: -fit.log_likelihood)
    best = fits[0]
    if best.log_likelihood == -np.inf:
        raise Mistake("In every try, a state was left with no rows. Use fewer states.", ("states",))
    parameters = best.parameters
    if not data.given:
        parameters = hmm.largest_state_first(parameters, data.X, data.lengths)
    return report(state, data, names, parameters, [fit.history for fit in fits])


def _learn(data: Sequences, iterations: int, start: hmm.Parameters) -> hmm.Fit:
    # hmmlearn logs what the step's own cautions tell: too few rows, and no convergence.
    logging.getLogger("hmmlearn.base").setLevel(logging.ERROR)
    with np.errstate(invalid="ignore", divide="ignore"):
        return hmm.baum_welch(data.X, data.lengths, data.learned, iterations, start)
