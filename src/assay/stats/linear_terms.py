"""A linear model's inputs, written out in terms of the columns that its pipeline was given.

Scaling and projecting are linear, so a model that is linear after them is linear before them too,
with other coefficients. Each column is traced through the pipeline as a polynomial.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from assay.arrays import Array

Term = tuple[str, ...]  # a product of columns; the empty one is the constant
Polynomial = dict[Term, float]
MOST_TERMS = 2500
_LINEAR = {
    "PCA",
    "IncrementalPCA",
    "TruncatedSVD",
    "FastICA",
    "FactorAnalysis",
    "LinearDiscriminantAnalysis",
    "GaussianRandomProjection",
    "SparseRandomProjection",
}


class TooManyTermsError(Exception):
    pass


def expansion(stages: Sequence[tuple[str, Any]], columns: Sequence[str]) -> pd.DataFrame:
    """A column for each that the fitted stages make, and a row for each term, the constant first.

    What a transformer makes that is no polynomial, such as a one-hot column, is a term of its own.
    """
    _refuse_many(len(columns))
    traced: dict[str, Polynomial] = {name: {(name,): 1.0} for name in columns}
    for stage, fitted in stages:
        made: dict[str, Polynomial] = {}
        # A ColumnTransformer has several parts, and passes its other columns through.
        for part, transformer, _ in getattr(fitted, "transformers_", [("whole", fitted, None)]):
            if part != "remainder" and hasattr(transformer, "feature_names_in_"):
                inputs = {name: traced[name] for name in transformer.feature_names_in_}
                made |= _through(transformer, inputs, stage)
        traced = {name: made.get(name) or traced[name] for name in fitted.get_feature_names_out()}
    found = dict.fromkeys(term for polynomial in traced.values() for term in polynomial if term)
    _refuse_many(max(len(found), len(traced)))
    place = {name: position for position, name in enumerate(columns)}
    terms = [(), *sorted(found, key=lambda term: (len(term), place.get(term[0], len(place))))]
    row = {term: position for position, term in enumerate(terms)}
    matrix = np.zeros((len(terms), len(traced)))
    for column, polynomial in enumerate(traced.values()):
        matrix[[row[term] for term in polynomial], column] = list(polynomial.values())
    return pd.DataFrame(matrix, [*map(_written, terms)], list(traced))


def _through(transformer: Any, inputs: dict[str, Polynomial], stage: str) -> dict[str, Polynomial]:
    """The polynomial of each column that the transformer makes of these."""
    kind = type(transformer).__name__
    names = transformer.get_feature_names_out()
    _refuse_many(len(names))
    polynomials = list(inputs.values())
    if kind in _LINEAR or (kind.endswith("Scaler") and not getattr(transformer, "clip", False)):
        # Its offsets and slopes are measured: at 0, and one step along each input.
        step = 2.0**100  # so long that no offset costs the slopes a digit
        probes = pd.DataFrame(np.eye(len(inputs) + 1, len(inputs), -1) * step, columns=list(inputs))
        moved = np.asarray(transformer.transform(probes), float).T
        outputs = [_sum(polynomials, (one[1:] - one[0]) / step, one[0]) for one in moved]
    elif kind == "PolynomialFeatures":
        outputs = [_product(polynomials, powers) for powers in transformer.powers_]
    elif kind.endswith("Imputer") or hasattr(transformer, "get_support"):
        outputs = [inputs.get(name, {(name,): 1.0}) for name in names]
    else:
        suffix = "" if kind.endswith("Encoder") else f" after {stage}"
        outputs = [{(name + suffix,): 1.0} for name in names]
    return dict(zip(names, outputs, strict=True))


def _sum(inputs: list[Polynomial], weights: Array, offset: float) -> Polynomial:
    total: Polynomial = defaultdict(float, {(): offset})
    for index in np.flatnonzero(weights):
        for term, coefficient in inputs[index].items():
            total[term] += coefficient * weights[index]
    return total


def _product(inputs: list[Polynomial], powers: Array) -> Polynomial:
    product: Polynomial = {(): 1.0}
    for index in np.repeat(range(len(inputs)), powers):
        factor = inputs[index]
        _refuse_many(len(product) * len(factor))
        pairs = itertools.product(product.items(), factor.items())
        product = defaultdict(float)
        for (term, coefficient), (other_term, other_coefficient) in pairs:
            product[tuple(sorted(term + other_term))] += coefficient * other_coefficient
    return product


def _written(term: Term) -> str:
    return " × ".join(name if n == 1 else f"{name}^{n}" for name, n in Counter(term).items())


def _refuse_many(terms: int) -> None:
    if terms > MOST_TERMS:
        raise TooManyTermsError
