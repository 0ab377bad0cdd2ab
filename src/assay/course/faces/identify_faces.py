"""Who is this, and is this who they claim to be? Both are answered within the training rows."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any, Literal

import numpy as np
import pandas as pd
from pydantic import Field
from sklearn.base import clone
from sklearn.neighbors import KNeighborsClassifier

from assay.arrays import Array
from assay.course.faces import plots as draw
from assay.course.faces.detect_faces import image_names
from assay.data.dataset import fingerprint
from assay.engine import parallel
from assay.engine.registry import step
from assay.engine.result import Plot, Result, Table, plot
from assay.engine.state import State
from assay.errors import Mistake, blaming
from assay.models.groups import Fold
from assay.models.model import Model
from assay.models.validation.folds import FIVE, Folds, Splitter, basis
from assay.stats import distances as matching
from assay.text import count, number, percent

Distance = Literal["cosine", "euclidean", "manhattan"]
MAX_IMAGES = 10_000
MAX_CLAIMS = 5_000_000
MOST_POINTS = 500


@dataclass(frozen=True)
class Matches:
    """A row for each probe, and a column for each person. Images are positions in `labelled`."""

    people: Array
    probes: Array
    owners: Array
    distances: Array
    nearest: Array
    about: Result  # how they were made, and any reason to doubt them

    @property
    def genuine(self) -> Array:
        return self.distances[np.arange(len(self.probes)), self.owners]


def _check(state: State, *, folds: Splitter, distance: str, **_: Any) -> list[Model]:
    rows = state.labelled
    people = rows[state.target].nunique()
    if state.task != "classification" or people < 2:
        raise Mistake(f"{state.step} needs the images of two people or more, a folder for each.")
    if len(rows) > MAX_IMAGES:
        raise Mistake(
            f"{state.step} compares every image with every other, so it takes at most "
            f"{MAX_IMAGES:,}, and there are {len(rows):,}. Put `sample` first."
        )
    if (probes := sum(len(fold.test) for fold in folds.of(state))) * people > MAX_CLAIMS:
        raise Mistake(
            f"{probes:,} probes × {people:,} people is over the limit of {MAX_CLAIMS:,} "
            "comparisons. Put `sample` first, or repeat the folds less often."
        )
    return [_matcher(state, distance)]


def _matcher(state: State, distance: str) -> Model:
    return Model.of(state, KNeighborsClassifier(1, metric=distance, algorithm="brute"))


def _match(state: State, splitter: Splitter, distance: str) -> Matches:
    model, folds = _matcher(state, distance), splitter.of(state)
    people, owners = np.unique(state.y(state.labelled), return_inverse=True)
    pixels = model.inputs(state, state.labelled)
    points, stages = pixels, [stage for _, stage in model.pipeline.steps[:-1]]
    while stages and getattr(stages[0], "learns_nothing", False):  # the same in every fold
        points = stages.pop(0).fit_transform(points)
    found = parallel.each(partial(_match_fold, stages, distance, points, owners), folds, "folds")
    distances, nearest = map(np.concatenate, zip(*found, strict=True))
    probes = np.concatenate([fold.test for fold in folds])
    known = np.isfinite(distances[np.arange(len(probes)), owners[probes]])
    if not known.any():
        raise Mistake("No probe's person is in its gallery: each person needs two images or more.")
    notes = [
        f"In each of {splitter.describe(state)}, the fold's images are the probes, and the other "
        "training images fit the recipe and form the gallery. A probe is as far from a person as "
        f"from their nearest image there, by {distance} distance."
    ]
    if unknown := int((~known).sum()):
        notes.append(f"Left out {count(unknown, 'probe')} whose person has no other image.")
    contents = np.unique([fingerprint(image) for image in pixels], return_inverse=True)[1]
    copies = sum(int(np.isin(contents[one.test], contents[one.train]).sum()) for one in folds)
    caution = (
        f"For {copies:,} of {count(len(probes), 'probe')}, the gallery holds an exact copy, which "
        f"makes {state.step} look better than it is. Remove the copies."
    )
    about = Result(
        state, notes=notes, cautions=[caution] if copies > 0 else [], basis=basis(state, folds)
    )
    probes = probes[known]
    return Matches(people, probes, owners[probes], distances[known], nearest[known], about)


def _match_fold(
    stages: list[Any], distance: str, points: Array, owners: Array, fold: Fold
) -> tuple[Array, Array]:
    gallery, probes = points[fold.train], points[fold.test]
    with blaming("The images of a fold could not be prepared"):
        for stage in clone(stages):
            gallery = stage.fit_transform(gallery, owners[fold.train])
            probes = stage.transform(probes)
    distances, where = matching.nearest_of_each(
        probes, gallery, owners[fold.train], owners.max() + 1, distance
    )
    return distances, fold.train[where]


@step("fit", needs=["images", "target"], gives=["model"], check=_check)
def identify_faces(
    state: State,
    *,
    folds: Folds = FIVE,
    distance: Distance = "cosine",
    ranks: Annotated[int, Field(ge=1, le=100)] = 5,
) -> Result:
    """Rank the known people by their likeness to each image, and count how often that is right.

    The nearest match among all training images becomes the model, for `evaluate` and `predict`.

    Args:
        folds: How the training images are divided into probes and a gallery.
        distance: Between two images, after the recipe.
        ranks: How many matches to list for each probe.
    """
    found = _match(state, folds, distance)
    ranks = min(ranks, len(found.people))
    # A tie counts against the probe, or blank images would all be right.
    rank = (found.distances <= found.genuine[:, None]).sum(axis=1)
    within = np.bincount(rank, minlength=len(found.people) + 1)[1:].cumsum() / len(rank)
    best = found.distances.argsort(axis=1, kind="stable")[:, :ranks]
    table = pd.DataFrame(
        {"image": image_names(state, state.labelled)[found.probes]}
        | {"person": found.people[found.owners], "rank of person": rank}
    )
    columns = {}
    for place, persons in enumerate(best.T, 1):
        distances = found.distances[np.arange(len(rank)), persons]
        columns[f"match {place}"] = pd.Series(found.people[persons]).where(np.isfinite(distances))
        columns[f"distance {place}"] = np.where(np.isfinite(distances), distances, np.nan)
    table = pd.concat([table, pd.DataFrame(columns)], axis=1)
    hardest = np.lexsort((-found.genuine, -rank))
    curve = pd.DataFrame({"share": within}, pd.RangeIndex(1, len(within) + 1, name="rank"))
    finding = (
        f"Among {len(found.people):,} people, the right one is the first match for "
        f"{percent(within[0])} of {count(len(rank), 'probe')}"
    )
    if 1 < ranks < len(found.people):
        finding += f", and in the first {ranks} for {percent(within[ranks - 1])}"
    title = "How often the right person is among the first matches"
    return Result(
        state.replace(model=_matcher(state, distance).fitted(state)),
        metrics={"probes": len(rank), "people": len(found.people), "accuracy": within[0]}
        | {"within_rank": dict(enumerate(within[:ranks], 1))},
        answer=f"{finding}. Guessing would put them first for {percent(1 / len(found.people))}.",
        score="accuracy",
        tables=[
            Table("matches", "Each probe's matches, the hardest first", table.iloc[hardest], 8),
            Table("by_rank", title, curve, 0, curve=True),
        ],
        plots=[
            plot("by_rank", title, draw.by_rank, within),
            _line_up(state, found, hardest[[0, 1 % len(rank), len(rank) // 2, -1]], best[:, :5]),
        ],
    ).merge(found.about)


def _line_up(state: State, found: Matches, shown: Array, best: Array) -> Plot:
    images: list[Any] = []
    captions, right = [], []
    for probe in dict.fromkeys(shown):
        owner, distances = found.owners[probe], found.distances[probe]
        persons = best[probe][np.isfinite(distances[best[probe]])]
        positions = [found.probes[probe], *found.nearest[probe, persons]]
        images.append(state.images(state.labelled.iloc[positions]))
        labels = [(str(found.people[one]), number(distances[one], 3)) for one in persons]
        captions.append([(str(found.people[owner]), "probe"), *labels])
        right.append(persons == owner)
    title = "Probes from hardest to easiest, and their matches by distance"
    return plot("matches", title, draw.line_up, images, captions, right)


@step("fit", needs=["images", "target"], check=_check)
def verify_faces(state: State, *, folds: Folds = FIVE, distance: Distance = "cosine") -> Result:
    """Let each image claim to be each known person, and weigh false accepts against false rejects.

    Args:
        folds: How the training images are divided into probes and a gallery.
        distance: Between two images, after the recipe.
    """
    found = _match(state, folds, distance)
    others = np.arange(len(found.people)) != found.owners[:, None]
    genuine, impostor = found.genuine, found.distances[others & np.isfinite(found.distances)]
    if not len(impostor):
        raise Mistake("No probe has another person in its gallery, so there is no impostor.")
    rates = matching.error_rates(genuine, impostor)
    equal, threshold = rates.equal_error()
    strict = rates.false_rejects[rates.false_accepts <= 0.01].min()
    # Both rates only ever move one way, so this spaces the points evenly along the curve.
    travelled = rates.false_accepts - rates.false_rejects
    kept = np.unique(np.searchsorted(travelled, np.linspace(-1, 1, MOST_POINTS)).clip(1))
    thresholds, accepts, rejects = (values[kept] for values in rates)
    curve = pd.DataFrame({"false accept rate": accepts, "false reject rate": rejects})
    edges = np.histogram_bin_edges(np.concatenate([genuine, impostor]), 40)
    shares = [np.histogram(claims, edges)[0] / len(claims) for claims in (genuine, impostor)]
    finding = (
        f"The equal error rate is {percent(equal)}, where claims are accepted up to a {distance} "
        f"distance of {number(threshold, 3)}."
    )
    if len(impostor) >= 100:
        finding += (
            f" To let in at most 1% of impostors, {percent(strict)} of true claims are refused."
        )
    claims = f"That makes {count(len(genuine), 'true claim')} and {len(impostor):,} false ones."
    roc, spread = "ROC of verification", "Distance to the person claimed"
    return Result(
        state,
        metrics={"equal_error_rate": equal, "threshold": threshold}
        | {"roc_auc": np.trapezoid(1 - rates.false_rejects, rates.false_accepts)}
        | {"genuine": len(genuine), "impostor": len(impostor)},
        answer=finding,
        score="equal_error_rate",
        notes=[claims],
        tables=[
            Table("roc", "False rejects by false accepts", curve, 0, curve=True),
            Table("thresholds", "Both errors by threshold", curve.assign(threshold=thresholds), 0),
        ],
        plots=[
            plot("roc", roc, draw.roc, accepts, 1 - rejects, equal),
            plot("distances", spread, draw.claims, edges, shares, threshold, distance),
        ],
    ).merge(found.about)
