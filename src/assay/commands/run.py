"""`run` and `check`, for one experiment or a sweep."""

from assay.commands.running import Options, run_one
from assay.config.planning import Job
from assay.config.variants import Study
from assay.engine.cache import Cache
from assay.engine.inputs import Inputs
from assay.errors import Mistake, collecting, raise_any
from assay.results import index
from assay.results.run import Run
from assay.results.sweep import Sweep


def run(study: Study, options: Options) -> Run | Sweep:
    cache = Cache(options.cache)
    done: Run | Sweep
    try:
        if study.is_sweep:
            from assay.commands.sweep import run_sweep

            done = run_sweep(study, cache, options)
        else:
            done = run_one(Job(study.variants[0][1], Inputs(cache)), cache, options)
    finally:
        cache.trim()
    index.update(options.out)
    return done


def check(study: Study) -> None:
    cache = Cache()
    inputs = Inputs(cache)
    mistakes: list[Mistake] = []
    for _, experiment in study.variants:
        with collecting(mistakes):
            Job(experiment, inputs).plan(cache)
    cache.trim()
    raise_any(mistakes)
