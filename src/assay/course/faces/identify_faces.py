"""Who is this, and is this who they claim to be? Both are answered within the training set."""

from functools import partial
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field
from sklearn.neighbors import KNeighborsClassifier

from assay.arrays import Array
from assay.course.faces import plots as draw
from assay.course.faces.detect_faces import image_names
from assay.course.faces.matching import equal_error, error_rates, match_fold
from assay.data.dataset import fingerprint
from assay.engine import parallel
from assay.engine.registry import step
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake, blaming
from assay.models.model import Model
from assay.models.validation.folds import FIVE, Folds, Splitter, basis
from assay.plots import generic
from assay.text import number, percent, shorten

Distance = Literal["cosine", "euclidean", "manhattan"]
MAX_IMAGES = 10_000
MAX_CLAIMS = 5_000_000
MOST_POINTS = 500
MOST_MATCHES_DRAWN = 5


class Matches(NamedTuple):
    """The arrays are (probes, people). Images are positions among the training rows."""

    people: Array
    probes: Array
    is_own: Array  # whether this is the probe's own person
    distances: Array  # NaN for a person who is not in the probe's gallery
    nearest: Array  # the person's nearest image
    about: Result  # how they were made, and any reason to doubt them


def _check(state: State, *, folds: Splitter, distance: str, **_: Any) -> list[Model]:
    people = state.labelled[state.target].nunique()
    if not state.is_classification or people < 2:
        raise Mistake(f"{state.step} needs the images of two people or more, a folder for each.")
    images = len(state.y_train)
    if images > MAX_IMAGES or sum(len(fold.test) for fold in folds.of(state)) * people > MAX_CLAIMS:
        raise Mistake(
            f"{state.step} takes at most {MAX_IMAGES:,} images and {MAX_CLAIMS:,} probes × people, "
            f"and there are {images:,} images of {people:,} people. Put `sample` first, or repeat "
            "the folds less often."
        )
    return [matcher(state, distance)]


def matcher(state: State, distance: str) -> Model:
    return Model.of(state, KNeighborsClassifier(1, metric=distance, algorithm="brute"))


def _match(state: State, splitter: Splitter, distance: str) -> Matches:
    """Match the probes of each fold against that fold's gallery."""
    model = matcher(state, distance)
    folds = splitter.of(state)
    y = state.y_train
    people = np.unique(y)
    X = pixels = model.inputs(state, state.labelled)
    stages = [stage for _, stage in model.pipeline.steps[:-1]]
    while stages and getattr(stages[0], "learns_nothing", False):  # the same in every fold
        X = stages.pop(0).fit_transform(X)
    with blaming("The images of a fold could not be preprocessed"):
        found = parallel.each(partial(match_fold, stages, distance, X, y), folds, "folds")
    distances, nearest = (
        pd.concat(parts).reindex(columns=people).to_numpy() for parts in zip(*found, strict=True)
    )
    probes = np.concatenate([fold.test for fold in folds])
    is_own = y[probes, None] == people
    known = np.isfinite(distances[is_own])
    if not known.any():
        raise Mistake("No probe's person is in its gallery: each person needs two images or more.")
    note = (
        f"In each of {splitter.describe(state)}, the fold's images are the probes, and the other "
        "training images fit the preprocessing and form the gallery."
    )
    if not known.all():
        note += f" Probes whose person has no other image are left out: {sum(~known):,}."
    contents, _ = pd.Series(map(fingerprint, pixels)).factorize()
    duplicates = sum(np.isin(contents[fold.test], contents[fold.train]).sum() for fold in folds)
    caution = (
        f"For {duplicates:,} of {len(probes):,} probes, the gallery holds an exact duplicate, so "
        f"the scores of {state.step} are optimistically biased. Remove the duplicates."
    )
    cautions = [caution] if duplicates else []
    about = Result(state, notes=[note], cautions=cautions, basis=basis(state, folds))
    return Matches(people, probes[known], is_own[known], distances[known], nearest[known], about)


@step("fit", needs=["images", "target"], gives=["model"], check=_check)
def identify_faces(
    state: State,
    *,
    folds: Folds = FIVE,
    distance: Distance = "cosine",
    ranks: Annotated[int, Field(ge=1, le=100)] = 5,
) -> Result:
    """Rank the known people by their distance to each image, and cross-validate the ranking.

    The nearest match among all training images becomes the model, for `evaluate` and `predict`.

    Args:
        folds: How the training images are divided into probes and a gallery.
        distance: Between two images, after preprocessing.
        ranks: How many matches to list for each probe.
    """
    found = _match(state, folds, distance)
    n_probes, n_people = found.distances.shape
    genuine = found.distances[found.is_own]
    # A tie counts against the probe, or blank images would all be right.
    rank = (found.distances <= genuine[:, None]).sum(axis=1)
    within = pd.Series({k: np.mean(rank <= k) for k in range(1, n_people + 1)}, name="share")
    best = found.distances.argsort(kind="stable")[:, :ranks]
    columns = {
        "image": image_names(state, state.labelled)[found.probes],
        "person": state.y_train[found.probes],
        "rank of person": rank,
    }
    for place, persons in enumerate(best.T, 1):
        distances = found.distances[range(n_probes), persons]
        columns[f"match {place}"] = pd.Series(found.people[persons]).mask(np.isnan(distances))
        columns[f"distance {place}"] = distances
    hardest = np.lexsort((-genuine, -rank))
    table = pd.DataFrame(columns).iloc[hardest]
    labels = "rank", "share of probes"
    title = "How often the right person is among the first matches"
    return Result(
        state.replace(model=matcher(state, distance).fitted(state)),
        metrics={
            "probes": n_probes,
            "people": n_people,
            "accuracy": within[1],
            "within_rank": within.head(ranks).to_dict(),
        },
        answer=f"In cross-validation on the training set, the first match among {n_people:,} "
        f"people is right for {percent(within[1])} of {n_probes:,} probes. The baseline, random "
        f"guessing, gets {percent(1 / n_people)}.",
        score="accuracy",
        tables=[
            Table("matches", "Each probe's matches, the hardest first", table, 8),
            Table("by_rank", title, within.rename_axis("rank").to_frame(), 0, curve=True),
        ],
        plots=[
            plot(
                "by_rank", title, generic.lines, within.index, {"cross-validation": within}, labels
            ),
            _line_up(state, found, hardest[[0, n_probes // 2, -1]], best[:, :MOST_MATCHES_DRAWN]),
        ],
    ).merge(found.about)


def _line_up(state: State, found: Matches, shown: Array, best: Array) -> Plot:
    """A row of pictures for each probe in `shown`: the probe, and then its `best` matches."""
    images: Any = state.images(state.labelled)
    height, width = images.shape[1:3]
    pictures = []
    for probe in shown:
        position = found.probes[probe]
        pictures.append(
            draw.Picture(images[position], f"{shorten(state.y_train[position], 15)}\nprobe")
        )
        for person in best[probe]:
            nearest = found.nearest[probe, person]
            image = images[int(nearest)] if np.isfinite(nearest) else np.zeros((1, 1))
            caption = (
                f"{shorten(found.people[person], 15)}\n{number(found.distances[probe, person], 3)}"
            )
            frames = [(0, 0, height, width)] if found.is_own[probe, person] else []
            pictures.append(draw.Picture(image, caption, frames))
    title = "The hardest, a middling and the easiest probe; a frame marks the right match"
    return plot("matches", title, draw.pictures, pictures, 1 + best.shape[1])


@step("fit", needs=["images", "target"], check=_check)
def verify_faces(state: State, *, folds: Folds = FIVE, distance: Distance = "cosine") -> Result:
    """Let each image claim to be each known person, and find the ROC and the equal error rate.

    Args:
        folds: How the training images are divided into probes and a gallery.
        distance: Between two images, after preprocessing.
    """
    found = _match(state, folds, distance)
    genuine = found.distances[found.is_own]
    impostor = found.distances[~found.is_own & np.isfinite(found.distances)]
    if not len(impostor):
        raise Mistake("No probe has another person in its gallery, so there is no impostor.")
    thresholds, accepts, rejects = error_rates(genuine, impostor)
    rate, threshold = equal_error(thresholds, accepts, rejects)
    # Both rates only ever move one way, so this spaces the points evenly along the curve.
    kept = np.unique(np.searchsorted(accepts - rejects, np.linspace(-1, 1, MOST_POINTS)).clip(1))
    curve = pd.DataFrame({"false accept rate": accepts[kept], "false reject rate": rejects[kept]})
    by_threshold = curve.assign(threshold=thresholds[kept])
    title = "Distance to the person claimed"
    return Result(
        state,
        metrics={
            "equal_error_rate": rate,
            "threshold": threshold,
            "roc_auc": np.trapezoid(1 - rejects, accepts),
            "genuine": len(genuine),
            "impostor": len(impostor),
        },
        answer=f"In cross-validation on the training set, the equal error rate is {percent(rate)}, "
        f"when claims are accepted up to a {distance} distance of {number(threshold, 3)}.",
        score="equal_error_rate",
        tables=[
            Table("roc", "False rejects by false accepts", curve, 0, curve=True),
            Table("thresholds", "Both error rates by threshold", by_threshold, 0),
        ],
        plots=[
            plot("roc", "ROC curve of verification", draw.roc, accepts[kept], rejects[kept], rate),
            plot("distances", title, draw.claims, genuine, impostor, threshold, distance),
        ],
    ).merge(found.about)
