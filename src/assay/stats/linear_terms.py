"""A linear model's inputs, written out in terms of the columns that its pipeline was given.

Scaling and projecting are linear, so a model that is linear after them is linear before them too,
with other coefficients. Each column is traced through the pipeline as a polynomial.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from assay.arrays import Array

Term = tuple[str, ...]  # a product of columns; the empty one is the constant
Polynomial = dict[Term, float]
MOST_TERMS = 2500
_LINEAR = {"PCA", "IncrementalPCA", "TruncatedSVD", "FastICA", "FactorAnalysis"}
_LINEAR |= {"LinearDiscriminantAnalysis", "GaussianRandomProjection", "SparseRandomProjection"}


class TooManyTermsError(Exception):
    pass


def expansion(stages: Sequence[tuple[str, Any]], columns: Sequence[str]) -> pd.DataFrame:
    """A column for each that the fitted stages make, and a row for each term, the constant first.

    What a transformer makes that is no polynomial, such as a one-hot column, is a term of its own.
    """
    traced: dict[str, Polynomial] = {name: {(name,): 1.0} for name in columns}
    _refuse_many(len(traced))
    for stage, fitted in stages:
        made: dict[str, Polynomial] = {}
        for transformer in _parts(fitted):
            taken = {name: traced[name] for name in transformer.feature_names_in_}
            made |= _through(transformer, taken, stage)
        traced = {name: made.get(name) or traced[name] for name in _names_out(fitted)}
    found = dict.fromkeys(term for polynomial in traced.values() for term in polynomial if term)
    _refuse_many(len(found))
    place = {name: position for position, name in enumerate(columns)}
    terms = [(), *sorted(found, key=lambda term: (len(term), place.get(term[0], len(place))))]
    row = {term: position for position, term in enumerate(terms)}
    matrix = np.zeros((len(terms), len(traced)))
    for column, polynomial in enumerate(traced.values()):
        matrix[[row[term] for term in polynomial], column] = list(polynomial.values())
    return pd.DataFrame(matrix, index=[_written(term) for term in terms], columns=list(traced))


def _parts(fitted: Any) -> Iterator[Any]:
    for name, transformer, _ in getattr(fitted, "transformers_", [("whole", fitted, None)]):
        if name != "remainder" and hasattr(transformer, "feature_names_in_"):
            yield transformer


def _names_out(transformer: Any) -> list[str]:
    names = [str(name) for name in transformer.get_feature_names_out()]
    _refuse_many(len(names))
    return names


def _through(transformer: Any, taken: dict[str, Polynomial], stage: str) -> dict[str, Polynomial]:
    kind, names, inputs = type(transformer).__name__, _names_out(transformer), list(taken.values())
    if kind in _LINEAR or (kind.endswith("Scaler") and not getattr(transformer, "clip", False)):
        offsets, slopes = _measured(transformer, list(taken))
        sums = [_sum(inputs, *pair) for pair in zip(slopes.T, offsets, strict=True)]
        return dict(zip(names, sums, strict=True))
    if kind == "PolynomialFeatures":
        products = [_product(inputs, powers) for powers in transformer.powers_]
        return dict(zip(names, products, strict=True))
    if kind.endswith("Imputer") or hasattr(transformer, "get_support"):
        return {name: taken.get(name, {(name,): 1.0}) for name in names}
    suffix = "" if kind.endswith("Encoder") else f" after {stage}"
    return {name: {(name + suffix,): 1.0} for name in names}


def _measured(transformer: Any, names: list[str]) -> tuple[Array, Array]:
    step = 2.0**100  # so long that no offset costs the slopes a digit
    probes = pd.DataFrame(np.eye(len(names) + 1, len(names), -1) * step, columns=names)
    moved = np.asarray(transformer.transform(probes), float)
    return moved[0], (moved[1:] - moved[0]) / step


def _sum(inputs: list[Polynomial], weights: Array, offset: float) -> Polynomial:
    total: Polynomial = defaultdict(float, {(): offset})
    for index in np.flatnonzero(weights):
        for term, factor in inputs[index].items():
            total[term] += factor * weights[index]
    return total


def _product(inputs: list[Polynomial], powers: Array) -> Polynomial:
    product: Polynomial = {(): 1.0}
    for index in np.repeat(np.arange(len(inputs)), powers):
        _refuse_many(len(product) * len(inputs[index]))
        before, product = product, defaultdict(float)
        for term, factor in before.items():
            for other, by in inputs[index].items():
                product[tuple(sorted(term + other))] += factor * by
    return product


def _written(term: Term) -> str:
    return " × ".join(name if n == 1 else f"{name}^{n}" for name, n in Counter(term).items())


def _refuse_many(terms: int) -> None:
    if terms > MOST_TERMS:
        raise TooManyTermsError
