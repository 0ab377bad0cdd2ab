"""`run` and `check`, for one experiment or a sweep."""

from assay.commands.running import Options, run_one
from assay.config.planning import Job
from assay.config.variants import Study
from assay.engine.cache import Cache
from assay.engine.inputs import Inputs
from assay.errors import Mistake, collecting, raise_any
from assay.results.run import Run


def run(study: Study, options: Options) -> Run:
    cache = Cache(options.cache)
    try:
        return run_one(Job(study.variants[0][1], Inputs(cache)), cache, options)
    finally:
        cache.trim()


def check(study: Study) -> None:
    cache = Cache()
    inputs = Inputs(cache)
    mistakes: list[Mistake] = []
    for _, experiment in study.variants:
        with collecting(mistakes):
            Job(experiment, inputs).plan(cache)
    cache.trim()
    raise_any(mistakes)
