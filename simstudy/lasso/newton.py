"""Newton's method on some columns of a likelihood: its linear algebra, and the unpenalised fit."""

import math
from typing import NamedTuple

import numpy as np

from simstudy.lasso.compiled import kernel, routine
from simstudy.lasso.likelihood import (
    BINOMIAL,
    POISSON,
    Likelihood,
    combine,
    differentiate,
    dot,
    loss,
    weigh,
)
from simstudy.lasso.records import SPANNED

COLLAPSED = 1e-13  # a pivot with less than this share of its diagonal is rounding error
_SETTLED = 1e-7  # a last move of the linear predictor; its square is the error that is left
_ITERATIONS = 60
_DAMPING = 1e-10  # of a row's weight: about what is left to one that is predicted perfectly
_NEGLIGIBLE = 1000  # times the damping


class Maximum(NamedTuple):
    """An unpenalised fit. If it exists, the likelihood's derivatives are left at it."""

    exists: bool
    columns: np.ndarray  # those asked for, less any that earlier ones span
    coefficients: np.ndarray
    factor: np.ndarray  # lower Cholesky factor of the information; the upper part is zero
    loss: float
    negligible: float = 0.0  # in a limit, a weight or information under this stands for none


def maximise(model: Likelihood, columns: np.ndarray, start: np.ndarray | None = None) -> Maximum:
    """Fit the given rows of `model.columns`, from `start`: coefficients for the leading ones."""
    return _newton(model, columns, start, 0.0)


def maximise_or_limit(
    model: Likelihood, columns: np.ndarray, start: np.ndarray | None = None
) -> Maximum:
    """Like `maximise`, but where some outcomes are predicted perfectly, go to the fit's limit."""
    fit = maximise(model, columns, start)
    return fit if fit.exists else approach_limit(model, columns)


def approach_limit(model: Likelihood, columns: np.ndarray) -> Maximum:
    """Let separating coefficients grow until the rows that they predict have no weight or score.

    What is left is the fit of the other rows. It does not exist under complete separation, but
    `loss` is then still the least that was reached.
    """
    damping = _DAMPING * max(1.0, model.y.mean())
    fit = _newton(model, columns, None, damping)
    # One row on the wrong side would cost log 2.
    complete = model.family == BINOMIAL and fit.loss < math.log(2)
    underflows = model.inverse_at_risk.max() > 1e100
    exists = fit.exists and not complete and not underflows
    return fit._replace(exists=exists, negligible=_NEGLIGIBLE * damping)


def _newton(
    model: Likelihood, columns: np.ndarray, start: np.ndarray | None, damping: float
) -> Maximum:
    columns = np.array(columns, np.int64)
    coefficients, step = np.zeros((2, len(columns)))
    if start is not None:
        coefficients[: len(start)] = start
    elif model.family == POISSON and model.n_free and model.y.any():
        # From zero, a first step towards large counts would overflow.
        free = model.columns[: model.n_free]
        coefficients[: model.n_free] = math.log(model.y.mean()) * free.sum(axis=1)
    most = min(len(columns), len(model.y) + 1)
    factor = np.zeros((most, most))
    if damping:
        model = model._replace(n_free=0)  # so that the covariates are damped too
    settled, rank, least = _maximise(model, columns, damping, coefficients, step, factor)
    exists = settled and math.isfinite(least)
    return Maximum(exists, columns[:rank], coefficients[:rank], factor[:rank, :rank], least)


@routine
def factorise(
    model: Likelihood,
    active: np.ndarray,
    first: int,
    ridge: float,
    smallest: float,
    factor: np.ndarray,
) -> int:
    """Fill the Cholesky factor of the penalised information, from row `first` on.

    Return the number of good rows: it stops at a pivot under `smallest` times its diagonal.
    """
    for k in range(first, len(active)):
        row = factor[k]
        diagonal = weigh(model, model.columns[active[k]])
        for i in range(k):
            product = dot(model.work, model.columns[active[i]])
            row[i] = (product - dot(row[:i], factor[i])) / factor[i, i]
        pivot = dot(model.work, model.columns[active[k]]) - dot(row[:k], row)
        if active[k] >= model.n_free:
            pivot += ridge
        if not pivot > smallest * diagonal:
            return k
        row[k] = math.sqrt(pivot)
    return len(active)


@routine
def solve(factor: np.ndarray, vector: np.ndarray) -> None:
    """Multiply `vector`, in place, by the inverse of the matrix that has this factor."""
    for k in range(len(vector)):
        vector[k] = (vector[k] - dot(vector[:k], factor[k])) / factor[k, k]
    for k in range(len(vector) - 1, -1, -1):
        vector[k] /= factor[k, k]
        for i in range(k):
            vector[i] -= factor[k, i] * vector[k]


@kernel
def _maximise(
    model: Likelihood,
    columns: np.ndarray,
    damping: float,
    coefficients: np.ndarray,
    step: np.ndarray,
    factor: np.ndarray,
) -> tuple[bool, int, float]:
    """Return whether the steps settled, the rank, and the loss.

    On separated data the score vanishes as the coefficients grow, but each step goes on moving
    the linear predictor by about 1. So convergence is judged by that move. With `damping`, which
    is added to the information's diagonal, it is judged by the gain, and so finds the limit.
    """
    combine(model, columns, coefficients, model.eta)
    differentiate(model)
    rank = 0
    for k in range(len(columns)):
        columns[rank], coefficients[rank] = columns[k], coefficients[k]
        rank = factorise(model, columns[: rank + 1], rank, 0.0, SPANNED, factor)
    columns, step = columns[:rank], step[:rank]
    least = loss(model)
    for _ in range(_ITERATIONS):
        for k in range(rank):
            step[k] = dot(model.columns[columns[k]], model.score)
        solve(factor, step)
        combine(model, columns, step, model.work)
        gain = dot(model.work, model.score)
        move = 0.0
        for i in range(len(model.work)):
            move = max(move, abs(model.work[i]))
        share, taken, before = 1.0, 0.0, least
        for _ in range(_ITERATIONS):
            for k in range(rank):
                coefficients[k] += (share - taken) * step[k]
            combine(model, columns, coefficients, model.eta)
            least = loss(model)
            # A short step is sure to gain, though rounding may hide that.
            if least <= before or share * move < 0.1:
                break
            share, taken = share / 2, share
        differentiate(model)
        if factorise(model, columns, 0, damping, COLLAPSED, factor) < rank:
            break
        if move < _SETTLED or (damping > 0 and gain < damping):
            return True, rank, least
    return False, rank, least
