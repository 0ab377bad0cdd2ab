"""Nonlinear least squares that needs no starting values and no rescaling.

Parameters that enter the function linearly are solved for exactly (variable projection). The rest
are drawn from the scales that the data suggest, and SciPy refines the best draws.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
from scipy.optimize import least_squares

from assay.arrays import Array

# Takes x and the parameters along the first axis; each parameter broadcasts against x.
Function = Callable[[Array, Array], Array]
SEARCH_ROWS, DRAWS_PER_PARAMETER, MOST_DRAWS, TRIES_PER_PARAMETER = 300, 1000, 5000, 3
_NUDGE = 1e-4  # how far a difference quotient moves the curve, as a share of the range of y


def solve(function: Function, x: Array, y: Array, count: int, starts: Mapping[int, float]) -> Array:
    """The best `count` parameters found, or NaN where the function is nowhere defined."""
    spaced = np.linspace(0, len(x) - 1, min(len(x), SEARCH_ROWS)).astype(int)
    some = np.argsort(x, kind="stable")[spaced]
    with np.errstate(all="ignore"):
        draws = _draws(x[some], y[some], count)
        problem = _Problem(function, x[some], y[some], _linear(function, x[some], draws[:, :100]))
        draws[list(starts)] = np.reshape(list(starts.values()), (-1, 1))
        searched = len(set(problem.nonlinear) - set(starts))
        draws = draws[:, : max(1, DRAWS_PER_PARAMETER * searched)]
        costs = problem.costs(draws)
        # Draws that cost the same are mostly the same flat line.
        ranked = np.unique(costs.round(9), return_index=True)[1]
        best = ranked[np.isfinite(costs[ranked])][: TRIES_PER_PARAMETER * count]
        tries = [problem.refined(draw, 30) for draw in draws.T[best]]
        if not tries:
            return np.full(count, np.nan)
        costs = problem.costs(np.transpose(tries))
        # Among equal fits, such as a wave and its aliases, the smallest numbers are the plainest.
        equal = compress(tries, costs <= costs.min() * 1.000001 + 1e-14)
        found = min(equal, key=lambda values: np.abs(values[problem.nonlinear]).sum())
        found = replace(problem, x=x, y=y).refined(found, 300)
        return _positive_where_even(function, x[some], found)


def jacobian(function: Function, x: Array, values: Array, steps: Array) -> Array:
    """A column per parameter: the change in the function over one of its `steps`."""
    return np.column_stack(
        [(function(x, values + move) - function(x, values - move)) / 2 for move in np.diag(steps)]
    )


def steps_for(curve: Callable[[Array], Array], values: Array, y: Array) -> Array:
    """For each parameter, a change that moves the curve a little, even if the parameter is 0."""
    return np.array([_step(curve, values, index, y) for index in range(len(values))])


def _step(curve: Callable[[Array], Array], values: Array, index: int, y: Array) -> float:
    move = np.zeros(len(values))
    move[index] = abs(values[index]) * 1e-6 or 1e-6
    for _ in range(25):
        ratio = np.abs(curve(values + move) - curve(values - move)).max() / (_NUDGE * extent(y))
        if 0.2 < ratio < 5:
            break
        move /= np.clip(np.nan_to_num(ratio, nan=1e3), 1e-3, 1e3)
    return move[index]


def extent(values: Array) -> float:
    return np.ptp(values) or abs(values).max() or 1


@dataclass(frozen=True)
class _Problem:
    function: Function
    x: Array
    y: Array
    is_linear: Array

    @property
    def nonlinear(self) -> Array:
        return np.flatnonzero(~self.is_linear)

    def completed(self, draws: Array) -> tuple[Array, Array]:
        """Each column of `draws` with its best linear parameters, and the curve that it gives."""
        rest, basis = _parts(self.function, self.x, draws, self.is_linear)
        defined = np.isfinite(rest).all(axis=1) & np.isfinite(basis).all(axis=(1, 2))
        basis[~defined] = 0
        sizes = np.abs(basis).max(axis=1, keepdims=True)
        sizes[sizes == 0] = 1
        weights = np.linalg.pinv(basis / sizes) @ (self.y - rest)[..., None]
        draws = draws.copy()
        draws[self.is_linear] = (weights[..., 0] / sizes[:, 0]).T
        curves = rest + (basis / sizes @ weights)[..., 0]
        curves[~(defined & np.isfinite(draws).all(axis=0))] = np.inf
        return draws, curves

    def costs(self, draws: Array) -> Array:
        return (((self.completed(draws)[1] - self.y) / extent(self.y)) ** 2).mean(axis=1)

    def refined(self, start: Array, most_steps: int) -> Array:
        def curve(values: Array) -> Array:
            return self.completed(values[:, None])[1][0]

        # SciPy moves in units that each shift the curve alike, whatever the data's own units.
        steps = [1000 * _step(curve, start, index, self.y) for index in self.nonlinear]
        units = np.eye(len(start))[:, self.nonlinear] * steps

        def residuals(moves: Array) -> Array:
            errors = (curve(start + units @ moves) - self.y) / extent(self.y)
            return np.nan_to_num(errors, nan=1e30).clip(-1e30, 1e30)

        moves = np.zeros(len(steps))
        if steps:
            moves = least_squares(
                residuals, moves, xtol=1e-12, ftol=1e-12, gtol=1e-15, max_nfev=most_steps
            ).x
        return self.completed((start + units @ moves)[:, None])[0][:, 0]


def _parts(function: Function, x: Array, draws: Array, is_linear: Array) -> tuple[Array, Array]:
    """For each draw, the function without its linear parameters, and what each one multiplies."""
    values = np.where(is_linear[:, None], 0.0, draws)[..., None]
    rest = np.broadcast_to(function(x, values), (draws.shape[1], len(x)))
    probe = np.maximum(np.abs(rest).max(axis=1, keepdims=True), 1)  # not lost beside a large rest
    basis = np.empty((*rest.shape, is_linear.sum()))
    for position, index in enumerate(np.flatnonzero(is_linear)):
        values[index] = probe
        basis[..., position] = (function(x, values) - rest) / probe
        values[index] = 0
    return rest, basis


def _linear(function: Function, x: Array, draws: Array) -> Array:
    """Which parameters the function is jointly linear in, found by trying it."""
    actual = np.broadcast_to(function(x, draws[..., None]), (draws.shape[1], len(x)))
    is_linear = np.zeros(len(draws), bool)
    for index in range(len(draws)):
        is_linear[index] = True
        rest, basis = _parts(function, x, draws, is_linear)
        terms = basis * draws[is_linear].T[:, None]
        size = np.abs(rest) + np.abs(terms).sum(axis=2)
        agrees = np.abs(rest + terms.sum(axis=2) - actual) <= 1e-9 * size + 1e-300
        comparable = np.isfinite(actual) & np.isfinite(size)
        is_linear[index] = comparable.any() and agrees[comparable].all()
    return is_linear


def _draws(x: Array, y: Array, count: int) -> Array:
    """Guesses, a column each. Nothing says what a parameter means, so each meaning gets a turn."""
    random = np.random.default_rng(0)
    shape = (count, MOST_DRAWS)
    span = extent(x)

    def between(low: float, high: float) -> Array:
        return np.exp(random.uniform(np.log(low), np.log(high), shape))

    sign = random.choice([1, 1, -1], shape)
    rate = sign * between(0.1, np.clip(np.pi * len(x), 10, 200)) / span
    position = x.min() + span * random.uniform(-0.25, 1.25, shape)
    width = sign * span * between(0.005, 5)
    plain = sign * between(0.05, 10)
    level = sign * np.abs(y).max() * between(0.1, 5) if y.any() else plain
    meanings = [rate, rate, position, position, width, plain, level, np.exp(rate)]
    draws = np.choose(random.integers(len(meanings), size=shape), meanings)
    # An intercept, as in a + b*x, must nearly cancel another parameter times x.
    intercept = random.choice([1, -1], shape) * position * random.permuted(draws, axis=0)
    return np.where(random.random(shape) < 0.1, intercept, draws)


def _positive_where_even(function: Function, x: Array, values: Array) -> Array:
    for index in np.flatnonzero(values < 0):
        flipped = values.copy()
        flipped[index] *= -1
        if np.array_equal(function(x, flipped), function(x, values)):
            values = flipped
    return values
