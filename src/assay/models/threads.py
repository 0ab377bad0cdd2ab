"""More threads for one fit or prediction, where its result does not depend on their number."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import joblib
from sklearn.utils import gen_batches

from assay.engine.parallel import each, openmp_threads, others_are_running, sequential, threads
from assay.models import traits

Output = TypeVar("Output")
FEWEST_ROWS_FOR_THREADS = 10_000  # with fewer, a fit's threads mostly wait for each other
FEWEST_ROWS_IN_A_PART = 2_000
MOST_PARTS = 64


def gains_from_threads(estimator: Any, rows: int) -> bool:
    """Whether its fit does, also beside other fits."""
    own = traits.of(traits.learner_in(estimator))
    return bool(own.fits_on) and not own.shares_threads and rows >= FEWEST_ROWS_FOR_THREADS


@contextmanager
def threads_for(estimator: Any, rows: int) -> Iterator[None]:
    """Within this, `estimator.fit` has this thread's cores, if its result stays the same."""
    learner = traits.learner_in(estimator)
    cores = threads()
    own = traits.of(learner)
    must_share = own.shares_threads and others_are_running()
    if cores > 1 and own.fits_on == "joblib":
        with joblib.parallel_config("threading", n_jobs=cores):
            yield
    elif cores == 1 or not own.fits_on or rows < FEWEST_ROWS_FOR_THREADS or must_share:
        yield
    elif own.fits_on == "openmp":
        with openmp_threads():
            yield
    else:
        learner.set_params(n_jobs=cores)
        try:
            yield
        finally:  # so that what is saved does not depend on the machine
            for one in learner, getattr(estimator, "regressor_", learner):
                one.set_params(n_jobs=1)


def in_parts(estimator: Any, predict: Callable[[Any], Output], inputs: Any) -> list[Output]:
    """`predict` of the rows: in parts side by side, for an estimator that takes long over them.

    The parts are the same on any number of cores, and each has one thread: on several, a forest
    adds up its trees in whatever order they finish.
    """

    def on_one_thread(part: Any) -> Output:
        with sequential():
            return predict(part)

    rows = inputs.shape[0]
    if not traits.of(estimator).predicts_slowly or rows < 2 * FEWEST_ROWS_IN_A_PART:
        return [on_one_thread(inputs)]
    # A power of two is shared evenly by most numbers of cores. Each part has its overhead, so they
    # grow in size as well as in number.
    count = min(2 ** math.ceil(math.log(rows // FEWEST_ROWS_IN_A_PART, 4)), MOST_PARTS)
    parts = [inputs[batch] for batch in gen_batches(rows, math.ceil(rows / count))]
    with joblib.parallel_config("threading", n_jobs=threads()):  # not worth sending to a cluster
        return each(on_one_thread, parts, "predicting")
