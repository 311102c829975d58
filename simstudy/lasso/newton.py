"""Newton's method on some columns of a likelihood: its linear algebra, and the unpenalised fit."""

import math
from typing import NamedTuple

import numpy as np

from simstudy.lasso.compiled import kernel, routine
from simstudy.lasso.likelihood import (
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


class Maximum(NamedTuple):
    """An unpenalised fit. If it exists, the likelihood's derivatives are left at it."""

    exists: bool
    columns: np.ndarray  # those asked for, less any that earlier ones span
    coefficients: np.ndarray
    factor: np.ndarray  # lower Cholesky factor of the information; the upper part is zero
    loss: float


def maximise(model: Likelihood, columns: np.ndarray, start: np.ndarray | None = None) -> Maximum:
    """Fit the given rows of `model.columns`, from `start`: coefficients for the leading ones."""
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
    rank, least = _maximise(model, columns, coefficients, step, factor)
    return Maximum(
        not math.isnan(least), columns[:rank], coefficients[:rank], factor[:rank, :rank], least
    )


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
    coefficients: np.ndarray,
    step: np.ndarray,
    factor: np.ndarray,
) -> tuple[int, float]:
    """Return the rank and the least loss, which is NaN where there is no finite maximum.

    On separated data the score vanishes as the coefficients grow, but each step goes on moving
    the linear predictor by about 1. So convergence is judged by that move.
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
        if factorise(model, columns, 0, 0.0, COLLAPSED, factor) < rank:
            break
        if move < _SETTLED:
            return rank, least
    return rank, math.nan
