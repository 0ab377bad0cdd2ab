"""What assay must know of particular estimators, beyond what their scikit-learn tags say."""

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from assay import index
from assay.engine import plugins
from assay.errors import Mistake

if TYPE_CHECKING:
    import pandas as pd

    from assay.engine.result import Result
    from assay.engine.state import State
    from assay.models.model import Model


class Defaults(NamedTuple):
    """Our values for parameters that are not written, in place of the library's."""

    values: Mapping[str, Any] = {}
    reason: str = ""


@dataclass(frozen=True)
class Traits:
    """How assay treats one class of estimator.

    A plugin or a package declares those of its own classes in a table `TRAITS`, by class name.
    """

    # It compares every row with every other; this keeps it to about a gigabyte and a minute.
    most_rows: int | None = None
    predicts_likeliest: bool = False  # `predict` is the argmax of `predict_proba`, and as costly
    shares_generator: bool = False  # liblinear and libsvm have one for all threads
    runs_alone: bool = False  # it uses every core, and a global seed
    # How its fit takes more threads. Only for those whose result is the same on any number.
    fits_on: Literal["joblib", "openmp", "n_jobs"] | None = None
    shares_threads: bool = False  # LightGBM keeps one count of them for the whole process
    predicts_slowly: bool = False  # and without the interpreter, so parts of the rows gain
    most_categories: int = 0  # it takes pandas categories, with up to this many in a column
    takes_text: bool = False
    takes_image_shape: bool = False  # it gets rows of pixels, and assay sets its `shape`
    keeps_images: bool = False  # a transformer whose rows are still pixels, of the same shape
    plain_names: bool = False  # it refuses columns such as `area [m2]`
    per_cluster: tuple[str, ...] = ()  # the fitted arrays that hold all it knows of each cluster
    defaults: Defaults = Defaults()  # noqa: RUF009
    # What `fit` reports of it, and what `evaluate` reports of it on the test rows.
    report: "Callable[[State, Model], Result] | None" = None
    test_report: "Callable[[State, Model, pd.DataFrame], Result] | None" = None
    # It tunes itself while it is fitted. This gives an unfitted copy that keeps what it chose.
    with_tuned_settings: Callable[[Any], Any] | None = None
    files: Callable[[Any], dict[str, bytes]] | None = None  # more files for the run's model/


_CENTRES = ("cluster_centers_",)
_COMPONENTS = ("weights_", "means_", "covariances_", "precisions_", "precisions_cholesky_")
_FOREST = Traits(predicts_slowly=True, fits_on="joblib")
_BOOSTING = Traits(predicts_slowly=True, fits_on="openmp", most_categories=255)
_REPEATABLE = "The result is then the same on any number of cores, and nothing is printed."
_BY_CLASSES = {
    ("DivisiveClustering", "MDS"): Traits(most_rows=2_000),
    (
        "ClassicalMDS",
        "GaussianProcessClassifier",
        "Isomap",
        "NeighborhoodComponentsAnalysis",
        "SpectralEmbedding",
    ): Traits(most_rows=3_000),
    (
        "GaussianProcessRegressor",
        "KernelPCA",
        "LocallyLinearEmbedding",
        "SpectralClustering",
        "TSNE",
    ): Traits(most_rows=5_000),
    (
        "AgglomerativeClustering",
        "Birch",
        "KernelRidge",
        "LabelPropagation",
        "LabelSpreading",
        "OPTICS",
    ): Traits(most_rows=10_000),
    ("HDBSCAN", "OneClassSVM"): Traits(most_rows=20_000),
    ("LocalOutlierFactor",): Traits(most_rows=50_000),
    ("AffinityPropagation", "MeanShift"): Traits(most_rows=3_000, per_cluster=_CENTRES),
    ("FuzzyCMeans", "KMeans", "MiniBatchKMeans"): Traits(per_cluster=_CENTRES),
    ("GaussianMixture",): Traits(per_cluster=_COMPONENTS),
    ("FaceCropper",): Traits(keeps_images=True),
    ("LinearSVC", "LinearSVR"): Traits(shares_generator=True),
    ("KNeighborsRegressor", "SVC", "SVR"): Traits(predicts_slowly=True),
    ("KNeighborsClassifier",): Traits(predicts_slowly=True, predicts_likeliest=True),
    ("ExtraTreesRegressor", "RandomForestRegressor"): _FOREST,
    ("ExtraTreesClassifier", "RandomForestClassifier"): replace(_FOREST, predicts_likeliest=True),
    ("HistGradientBoostingRegressor",): _BOOSTING,
    ("HistGradientBoostingClassifier",): replace(_BOOSTING, predicts_likeliest=True),
    ("LGBMClassifier", "LGBMRegressor"): Traits(
        predicts_likeliest=True,
        predicts_slowly=True,
        fits_on="n_jobs",
        shares_threads=True,
        most_categories=10_000,
        plain_names=True,
        defaults=Defaults(
            {"verbose": -1, "n_jobs": 1, "deterministic": True, "force_col_wise": True}, _REPEATABLE
        ),
    ),
    ("XGBClassifier", "XGBRegressor", "XGBRFClassifier", "XGBRFRegressor"): Traits(
        fits_on="n_jobs",
        plain_names=True,
        most_categories=10_000,
        defaults=Defaults(
            {"n_jobs": 1, "enable_categorical": True},
            "assay shares out the cores, and passes category columns as categories.",
        ),
    ),
    # Its line search gives other trees on other threads, whatever its docs say.
    ("CatBoostClassifier", "CatBoostRegressor"): Traits(
        predicts_likeliest=True,
        defaults=Defaults(
            {"verbose": 0, "thread_count": 1, "allow_writing_files": False},
            f"{_REPEATABLE} No files are written.",
        ),
    ),
}
TRAITS = {name: traits for names, traits in _BY_CLASSES.items() for name in names}


def named(name: str) -> Traits:
    """Those in the table above, or in the `TRAITS` of a plugin or another package."""
    if module := index.modules("TRAITS").get(name):
        return import_module(module).TRAITS[name]
    of_plugins = (getattr(plugin, "TRAITS", {}) for plugin in plugins.loaded.values())
    return ChainMap(TRAITS, *of_plugins).get(name, Traits())


def of(estimator: Any) -> Traits:
    """Those of its class, as its options change them."""
    name = type(estimator).__name__
    options = estimator.get_params(deep=False)
    traits = named(name)
    if name == "HDBSCAN" and (options["metric"] != "euclidean" or options["algorithm"] == "brute"):
        return replace(traits, most_rows=5_000)  # with no tree to search, it keeps every distance
    if name == "TSNE" and options["method"] == "exact":
        return replace(traits, most_rows=1_000)
    if traits.fits_on == "n_jobs" and not _same_on_any_threads(options, traits):
        return replace(traits, fits_on=None)
    if options.get("covariance_type") == "tied":
        return replace(traits, per_cluster=traits.per_cluster[:2])
    if options.get("solver") == "liblinear" or options.get("probability") is True:
        return replace(traits, shares_generator=True)
    return traits


def learner_in(estimator: Any) -> Any:
    """The regressor inside a transformed target, or else the estimator itself."""
    inner = getattr(estimator, "regressor", None)
    return estimator if inner is None else inner  # an unfitted ensemble has no truth value


def _same_on_any_threads(booster: Mapping[str, Any], traits: Traits) -> bool:
    """Sums keep their order under our defaults. GOSS and linear boosters go thread by thread."""
    needed = {"deterministic", "force_col_wise", "n_jobs"} & traits.defaults.values.keys()
    kind = booster.get("boosting_type") or booster.get("booster") or "gbdt"
    varying = {"data_sample_strategy", "linear_tree", "boosting", "boost"} & booster.keys()
    as_ours = all(booster.get(name) == traits.defaults.values[name] for name in needed)
    return as_ours and kind in ("gbdt", "gbtree") and not varying


def parts(estimator: Any) -> Iterator[Any]:
    """The estimator, and every one inside it."""
    for part in (estimator, *estimator.get_params(deep=True).values()):
        if hasattr(part, "get_params") and not isinstance(part, type):
            yield part


def runs_alone(estimator: Any) -> bool:
    return any(of(part).runs_alone for part in parts(estimator))


def names_one_that_runs_alone(written: Any) -> bool:
    """The same of YAML, for which no library need be loaded."""
    if isinstance(written, Mapping):
        written = [*written, *written.values()]
    if isinstance(written, list):
        return any(map(names_one_that_runs_alone, written))
    return isinstance(written, str) and named(written).runs_alone


@contextmanager
def raising_value_errors() -> Iterator[None]:
    """CatBoost and LightGBM refuse a parameter with errors of their own kinds."""
    try:
        yield
    except Exception as error:
        if type(error).__name__ in ("CatBoostError", "LightGBMError"):
            raise ValueError(str(error)) from error
        raise


def refuse_too_many(estimator: Any, rows: int, otherwise: str, *at: str) -> None:
    for part in parts(estimator):
        if (most := of(part).most_rows) and rows > most:
            raise Mistake(
                f"{type(part).__name__} compares every row with every other, so it takes at most "
                f"{most:,} rows, and there are {rows:,}. Put `sample` first, or {otherwise}.",
                at=at,
            )
