"""`run` and `check`, for one experiment or a sweep."""

from collections.abc import Iterator
from typing import Any

from assay import _compat, extras, index
from assay.config import weights
from assay.config.planning import Job
from assay.config.variants import Study
from assay.engine import plugins
from assay.engine.cache import Cache
from assay.engine.inputs import Inputs
from assay.errors import Mistake, collecting, raise_any
from assay.runs.run import Run
from assay.runs.running import Options, run_one
from assay.runs.sweep import Sweep


def run(study: Study, options: Options) -> Run | Sweep:
    extras.install_for(_names_used(study, options))
    for _, experiment in study.variants:
        if not experiment.mistakes:
            weights.download(experiment)
    cache = Cache(options.cache)
    done: Run | Sweep
    try:
        if study.is_sweep:
            _compat.skip_scipys_docstrings()
            done = index.load("HOOKS", "run_sweep")(study, cache, options)
        else:
            done = run_one(Job(study.variants[0][1], Inputs(cache)), cache, options)
    finally:
        cache.trim()
    for after_run in plugins.hooks("after_run"):
        after_run(options.out)
    return done


def _names_used(study: Study, options: Options) -> Iterator[str]:
    """Of all that may need an extra: the data, and the enabled steps with their estimators."""
    if options.scheduler:
        yield "--scheduler"
    for _, experiment in study.variants:
        if experiment.mistakes:
            continue
        yield from index.modules("DATA_SETS").keys() & {experiment.data_name()}
        for _, step, written in experiment.steps():
            if written.get("enabled") is not False:
                yield step
                yield from _class_names(written)


def _class_names(written: Any) -> Iterator[str]:
    if isinstance(written, dict):
        written = [*written, *written.values()]
    if isinstance(written, list):
        for item in written:
            yield from _class_names(item)
    elif isinstance(written, str) and written[:1].isupper():
        yield written


def check(study: Study) -> None:
    cache = Cache()
    inputs = Inputs(cache)
    mistakes: list[Mistake] = []
    for _, experiment in study.variants:
        with collecting(mistakes):
            Job(experiment, inputs).plan(cache)
    cache.trim()
    raise_any(mistakes)
