"""Estimates, p-values and intervals for the variables that a path selects.

Everywhere X and y are orthogonal to the intercept and any covariates, and the target is a
coefficient of the least-squares fit on the selected columns.
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import special
from scipy.linalg import lapack

from simstudy.errors import InputError
from simstudy.inference.line_search import first_entry_stretches, same_set_stretches
from simstudy.inference.pivot import ABOVE, BELOW, invert
from simstudy.inference.sandwich import LEAST_SHARE, robust_errors
from simstudy.lasso.records import ENTER, NO_RESIDUAL, SPANNED
from simstudy.lasso.span import basis_of, residual_ss
from simstudy.lasso.trace import Predictors
from simstudy.text import counted

_EXHAUSTIVE_WORK = 3e7  # a few tenths of a second; a larger line search strides


class Noise(NamedTuple):
    """What is known or estimated of the noise."""

    sigma: float | np.ndarray
    df: float  # infinite for a known sigma
    nuisance: np.ndarray  # an orthonormal basis of the intercept and the covariates
    robust: bool
    clusters: np.ndarray | None  # a code for each row, from 0


class Intervals(NamedTuple):
    """Arrays with an entry for each selected column."""

    variables: np.ndarray
    estimate: np.ndarray
    log_p: np.ndarray  # two-sided
    lower: np.ndarray
    upper: np.ndarray
    naive_lower: np.ndarray  # the textbook interval, which ignores the selection
    naive_upper: np.ndarray
    limit_lower: np.ndarray  # how far the estimate could move before the selection changed
    limit_upper: np.ndarray


NOTHING = Intervals(np.empty(0, int), *np.empty((8, 0)))


def describe_noise(
    X: np.ndarray,
    y: np.ndarray,
    sigma: float | None = None,
    *,
    robust: bool = True,
    clusters: np.ndarray | None = None,
    nuisance: np.ndarray | None = None,
    basis: np.ndarray | None = None,
) -> Noise:
    """Take sigma as given, or from the fit on all columns, whose `basis` may be at hand.

    `nuisance` is by default the intercept alone. Where y has columns, each gets a sigma, which
    is 0 for an exact fit.
    """
    nuisance = np.full((len(y), 1), len(y) ** -0.5) if nuisance is None else nuisance
    if sigma is not None:
        return Noise(sigma, math.inf, nuisance, robust, clusters)
    basis = basis_of(X) if basis is None else basis
    if (df := len(y) - nuisance.shape[1] - basis.shape[1]) < 1:
        raise InputError(
            f"{len(y):,} rows leave no residual degrees of freedom after all the predictors, so "
            "intervals need sigma. Give it as a number, or use split_inference (--split), which "
            "needs none."
        )
    Y = y.reshape(len(y), -1)
    total_ss = np.einsum("ij,ij->j", Y, Y)
    rss = residual_ss(basis, Y, Y.T @ basis, total_ss)
    sigmas = np.sqrt(rss * (rss > NO_RESIDUAL * total_ss) / df)
    if y.ndim == 1 and not sigmas[0]:
        raise InputError("The predictors fit y exactly, so intervals need sigma. Give it a number.")
    return Noise(float(sigmas[0]) if y.ndim == 1 else sigmas, df, nuisance, robust, clusters)


def penalty_intervals(
    X: np.ndarray, y: np.ndarray, coefficients: np.ndarray, noise: Noise, confidence: float = 0.9
) -> Intervals:
    """Condition on the signs of the lasso's `coefficients` at a penalty fixed beforehand."""
    if not len(active := coefficients.nonzero()[0]):
        return NOTHING
    fit = _Fit(X, y, active)
    # [i, j]: the share of coefficient j that is lost when estimate i falls by one.
    rates = fit.covariance / fit.covariance.diagonal()[:, None] / coefficients[active]
    stretches = np.zeros((len(active), 2, 1, 2))
    with np.errstate(divide="ignore"):
        for side, way in ((BELOW, 1), (ABOVE, -1)):
            stretches[:, side, 0, 1] = 1 / np.abs(np.maximum(way * rates, 0).max(axis=1))
    return fit.intervals(stretches, noise, confidence)


def entry_intervals(
    X: np.ndarray,
    y: np.ndarray,
    entries: int,
    noise: Noise,
    confidence: float = 0.9,
    *,
    stepwise: bool = False,
    least_share: float = 0.0,
) -> Intervals:
    """Condition on the set of the first `entries` variables to enter, dropped ones included.

    They are returned in their order of entry. With `least_share`, condition too on the knots so
    far staying above that share of the smallest.
    """
    if not entries:
        return NOTHING
    chosen, knot = _first_entries(X, y, entries, len(y) - noise.nuisance.shape[1], stepwise)
    fit = _Fit(X, y, chosen)
    large = entries**4 * (X.shape[1] + 50) > _EXHAUSTIVE_WORK
    stride = float(noise.sigma) if large else 0.0
    stretches = same_set_stretches(
        X,
        y,
        chosen,
        fit.covariance,
        knot,
        greedy=stepwise,
        least_knot=least_share * knot,
        stride=stride,
    )
    return fit.intervals(stretches, noise, confidence)


def stop_intervals(
    X: np.ndarray,
    y: np.ndarray,
    p_values: Sequence[float],
    rate: float,
    noise: Noise,
    confidence: float = 0.9,
    *,
    stepwise: bool = False,
) -> Intervals:
    """Allow for ForwardStop's choice too. `p_values` are the next-entry tests' up to its stop.

    The rule's sum of -log(1 - p) is close to -log P(no noise column passes the last knot). So the
    stop would not have been reached under some knot, which is found as if those columns were
    independent, on the scale that reproduces the observed sum. Among correlated signals that knot
    can be too high, so the intervals also cover those of a fixed number of entries.
    """
    tested = np.array([p for p in p_values if not math.isnan(p)])
    share = 0.0
    if len(tested):
        sums = np.array([rate * len(tested), max(-np.log1p(-tested).sum(), 1e-300)])
        least, observed = special.ndtri(-np.expm1(-sums / (X.shape[1] - len(p_values) + 1)) / 2)
        share = least / observed
    after = partial(entry_intervals, X, y, len(p_values), noise, confidence, stepwise=stepwise)
    fixed = after()
    return _covering(after(least_share=share), fixed.log_p, fixed.lower, fixed.upper)


def first_entry_intervals(
    X: np.ndarray, Y: np.ndarray, noise: Noise, confidence: float = 0.9, *, stepwise: bool = False
) -> Intervals:
    """`entry_intervals` at one entry, for each column of Y. `noise` may have a sigma for each."""
    products, squared = Y.T @ X, np.einsum("ij,ij->j", X, X)
    sizes = np.sqrt(squared) if stepwise else np.ones(len(squared))
    first = np.abs(products / sizes).argmax(axis=1)
    winners, places = np.unique(first, return_inverse=True)
    stretches = first_entry_stretches((X[:, winners].T @ X)[places], products, first, sizes)
    estimate, robust = products[np.arange(len(first)), first] / squared[first], None
    if noise.robust:
        robust = np.empty(len(first)), np.empty(len(first))
        for j in winners:
            own, x = (first == j).nonzero()[0], X[:, j, None]
            basis = np.hstack([noise.nuisance, x / math.sqrt(squared[j])])
            residuals = Y.take(own, axis=1)
            residuals -= x * estimate[own]
            robust[0][own], robust[1][own] = robust_errors(
                basis, x / squared[j], residuals, noise.clusters
            )
    errors = noise.sigma / np.sqrt(squared[first])
    return _intervals(first, estimate, errors, noise.df, robust, stretches, confidence)


def _first_entries(
    X: np.ndarray, y: np.ndarray, entries: int, dimension: int, stepwise: bool
) -> tuple[np.ndarray, float]:
    """The first variables to enter, in order, and the smallest knot on the way."""
    predictors, depth = Predictors(X, dimension, entries), min(entries, dimension)
    while True:
        depth *= 2
        steps = predictors.trace((y @ X)[None], depth, greedy=stepwise)[0]
        entering = (steps["action"] == ENTER).nonzero()[0]
        firsts = np.sort(entering[np.unique(steps["variable"][entering], return_index=True)[1]])
        if len(firsts) >= entries:
            knots = steps["knot"][: firsts[entries - 1] + 1]
            return steps["variable"][firsts[:entries]].astype(int), float(knots.min())
        if not steps["action"][-1] or depth > 50 * dimension:
            raise InputError(
                f"entries is {entries:,}, but the whole path takes in "
                f"{counted(len(firsts), 'variable')}. Ask for {len(firsts):,} or fewer."
            )


class _Fit:
    """Least squares on the selected columns, from their Gram matrix as on the path."""

    def __init__(self, X: np.ndarray, y: np.ndarray, variables: np.ndarray) -> None:
        self._variables, self._y, self._columns = variables, y, X.take(variables, axis=1)
        gram = self._columns.T @ self._columns
        triangle, failed_at = lapack.dpotrf(gram)
        sound = (triangle.diagonal() ** 2 > SPANNED / 2 * gram.diagonal())[
            : failed_at - 1 if failed_at else None
        ]
        if failed_at or not sound.all():
            raise InputError(
                f"The first {len(variables)} variables to enter are collinear, since some had left "
                "the path, so they have no least-squares fit. Ask for "
                f"{np.logical_and.accumulate(sound).sum()} entries or fewer."
            )
        self._root = lapack.dtrtri(triangle)[0]
        self.covariance = self._root @ self._root.T  # at sigma = 1

    def intervals(self, stretches: np.ndarray, noise: Noise, confidence: float) -> Intervals:
        X, y, covariance, robust = self._columns, self._y, self.covariance, None
        estimate = covariance @ (y @ X)
        residual = y - X @ estimate
        estimate += covariance @ (residual @ X)  # wins back the digits that the Gram matrix cost
        if noise.robust:
            basis = np.concatenate([noise.nuisance, X @ self._root], axis=1)
            residuals = (y - X @ estimate)[:, None]
            robust = robust_errors(basis, X @ covariance, residuals, noise.clusters)
        errors = noise.sigma * np.sqrt(covariance.diagonal())
        return _intervals(
            self._variables, estimate, errors, noise.df, robust, stretches, confidence
        )


def _intervals(
    variables: np.ndarray,
    estimate: np.ndarray,
    errors: np.ndarray,
    df: float,
    robust: tuple[np.ndarray, np.ndarray] | None,
    stretches: np.ndarray,
    confidence: float,
) -> Intervals:
    """With `robust` errors and df, report what holds if either they or the model's are right."""
    half = special.stdtrit(df, (1 + confidence) / 2) * errors
    naive = estimate - half, estimate + half
    limits = estimate - stretches[:, BELOW, 0, 1], estimate + stretches[:, ABOVE, 0, 1]
    log_p, lower, upper = invert(estimate, errors, df, stretches, confidence)
    found = Intervals(variables, estimate, log_p, lower, upper, *naive, *limits)
    if robust is None:
        return found
    endless = np.isinf(robust[0])
    errors = np.where(endless, errors, np.maximum(robust[0], LEAST_SHARE * errors))
    by_sandwich = invert(estimate, errors, robust[1], stretches, confidence)
    by_sandwich[:, endless] = [[0.0], [-math.inf], [math.inf]]
    return _covering(found, *by_sandwich)


def _covering(
    found: Intervals, log_p: np.ndarray, lower: np.ndarray, upper: np.ndarray
) -> Intervals:
    """What is valid whenever `found` or the other result is."""
    return found._replace(
        log_p=np.maximum(found.log_p, log_p),
        lower=np.minimum(found.lower, lower),
        upper=np.maximum(found.upper, upper),
    )
