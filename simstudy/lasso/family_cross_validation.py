"""The cross-validated lasso of a logistic, Poisson or Cox model.

Cross-validation needs rough solutions on a grid and no knots, so it uses coordinate descent,
whose cost does not grow with the number of knots or the square of the model's size.
"""

import math
from typing import NamedTuple

import numpy as np

from simstudy.lasso.compiled import kernel, routine
from simstudy.lasso.likelihood import (
    COX,
    POISSON,
    Likelihood,
    differentiate,
    dot,
    keeping_rows,
    loss,
    new_likelihood,
)
from simstudy.lasso.newton import maximise_or_limit

_PENALTY_SHARES = np.geomspace(1, 1e-4, 81)  # of the first knot
_PATIENCE = 8  # penalties tried past the best: a factor of 2.5
_PLAINLY_WORSE = 2.0  # in deviance
_STRIDE = 4  # penalties between looks at the deviance
_ROUGH, _FINE = 3e-3, 1e-7  # errors in the optimality conditions, as shares of the penalty


class ChosenLasso(NamedTuple):
    """The lasso at the penalty with the least held-out deviance, and the curve it was read from."""

    coefficients: np.ndarray
    penalty: float
    penalties: np.ndarray
    deviance: np.ndarray  # summed over the folds


def cross_validated_lasso(
    X: np.ndarray,
    y: np.ndarray,
    family: str,
    folds: np.ndarray,
    *,
    event: np.ndarray | None = None,
    covariates: np.ndarray | None = None,
    intercept: bool = True,
    ridge: float = 0.0,
) -> ChosenLasso:
    """Choose the penalty by cross-validation, and fit all rows there.

    A fold's deviance is that of all rows less that of the others, which for Cox is Verweij and
    van Houwelingen's partial likelihood. The grid ends once the deviance has plainly turned up.

    Parameters
    ----------
    X, y, family, event, covariates, intercept, ridge
        As for `LikelihoodPath`.
    folds : ndarray of shape (n,)
        A label for each row.

    Returns
    -------
    ChosenLasso
        Nothing is selected where the covariates alone predict every outcome.
    """
    model = new_likelihood(X, y, family, event, covariates, intercept)
    null = maximise_or_limit(model, np.arange(model.n_free))
    first = np.abs(model.columns[model.n_free :] @ model.score).max(initial=0)
    if not null.exists or first <= 1e-10 * math.sqrt(model.y @ model.y) + null.negligible:
        return ChosenLasso(np.zeros(X.shape[1]), math.nan, np.empty(0), np.empty(0))
    penalties = first * _PENALTY_SHARES
    labels = folds[model.order]
    trainings = [keeping_rows(model, labels != label) for label in np.unique(labels)]
    solutions = np.zeros((len(trainings) + 1, len(model.columns)))
    solutions[:, null.columns] = null.coefficients
    workspace = (np.empty(len(model.columns), np.int64), *np.empty((2, len(model.columns))))
    held_out = np.zeros(len(penalties))
    for begin in range(0, len(penalties), _STRIDE):
        part = slice(begin, begin + _STRIDE)
        for training, solution in zip(trainings, solutions, strict=False):
            arguments = (penalties[part], float(ridge), _ROUGH, solution, held_out[part])
            _descend_grid(training, model, *arguments, *workspace)
        deviance = 2 * (held_out[: part.stop] - _saturated_loss(model))
        deviance[np.isnan(deviance)] = np.inf
        best = int(np.argmin(deviance))
        if len(deviance) > best + _PATIENCE and deviance[-1] > deviance[best] + _PLAINLY_WORSE:
            break
    if best:  # at the first knot, rounding must not let a variable in
        for grid, precision in ((penalties[1:best], _ROUGH), (penalties[best : best + 1], _FINE)):
            arguments = (grid, float(ridge), precision, solutions[-1], np.zeros(len(grid)))
            _descend_grid(model, model, *arguments, *workspace)
    chosen = solutions[-1, model.n_free :].copy()
    return ChosenLasso(chosen, float(penalties[best]), penalties[: len(deviance)], deviance)


def _saturated_loss(model: Likelihood) -> float:
    counts = model.deaths if model.family == COX else model.y
    entropy = float(counts @ np.log(np.maximum(counts, 1)))
    return model.y.sum() - entropy if model.family == POISSON else entropy


@kernel
def _descend_grid(
    training: Likelihood,
    whole: Likelihood,
    penalties: np.ndarray,
    ridge: float,
    precision: float,
    solution: np.ndarray,
    held_out: np.ndarray,
    working: np.ndarray,
    curvature: np.ndarray,
    previous: np.ndarray,
) -> None:
    """Carry `solution` down the penalties, and add the other rows' loss at each to `held_out`."""
    eta = training.eta
    # The loss is a sum over rows, so both penalties shrink with their number.
    share = dot(training.included, training.included) / len(eta)
    for i in range(len(eta)):
        eta[i] = 0.0
    for j in range(len(solution)):
        _add(eta, solution[j], training.columns[j])
    differentiate(training)
    for k in range(len(penalties)):
        penalty = share * penalties[k]
        for _ in range(100):
            size = _gather(training, solution, penalty, working)
            tolerance = precision * penalty
            arrays = (solution, working[:size], curvature, previous)
            if _descend(training, penalty, share * ridge, tolerance, *arrays):
                break
        held_out[k] += loss(whole) - loss(training)


@routine
def _add(total: np.ndarray, multiple: float, vector: np.ndarray) -> None:
    if multiple != 0:
        for i in range(len(total)):
            total[i] += multiple * vector[i]


@routine
def _gather(model: Likelihood, solution: np.ndarray, penalty: float, working: np.ndarray) -> int:
    """List the columns that are in the model or would enter it; return their number."""
    size = 0
    for j in range(len(solution)):
        if j < model.n_free or solution[j] or abs(dot(model.columns[j], model.score)) > penalty:
            working[size] = j
            size += 1
    return size


@routine
def _descend(
    model: Likelihood,
    penalty: float,
    ridge: float,
    tolerance: float,
    solution: np.ndarray,
    working: np.ndarray,
    curvature: np.ndarray,
    previous: np.ndarray,
) -> bool:
    """Minimise the quadratic approximation on the `working` columns. Say if little had to move.

    For Cox it uses the weights alone, which bound the information from above.
    """
    residual, weight, change = model.score, model.weight, model.work
    for k in range(len(working)):
        column = model.columns[working[k]]
        for i in range(len(change)):
            change[i] = weight[i] * column[i]
        curvature[k], previous[k] = dot(change, column), solution[working[k]]
    first_error = 0.0
    for sweep in range(200):
        error = 0.0
        for k in range(len(working)):
            j = working[k]
            column = model.columns[j]
            pull = dot(column, residual) + curvature[k] * solution[j]
            stiffness = curvature[k]
            if j >= model.n_free:
                pull = math.copysign(max(abs(pull) - penalty, 0.0), pull)
                stiffness += ridge
            step = pull / stiffness - solution[j] if stiffness > 0 else 0.0
            if step != 0:
                solution[j] += step
                error = max(error, abs(step) * stiffness)
                for i in range(len(residual)):
                    residual[i] -= step * weight[i] * column[i]
        if sweep == 0:
            first_error = error
        if error <= max(tolerance / 2, first_error / 100):
            break
    for i in range(len(change)):
        change[i] = 0.0
    for k in range(len(working)):
        _add(change, solution[working[k]] - previous[k], model.columns[working[k]])
    largest = 0.0
    for i in range(len(change)):
        largest = max(largest, model.included[i] * abs(change[i]))
    # This share of a long step is sure to lower the loss, as no weight outgrows exp(change).
    taken = math.log1p(largest) / largest if largest > 1 else 1.0
    if taken < 1:
        for k in range(len(working)):
            solution[working[k]] = previous[k] + taken * (solution[working[k]] - previous[k])
    _add(model.eta, taken, change)
    differentiate(model)
    return first_error <= tolerance
