"""Whole data sets of any family: X, the outcome, and the coefficients behind it."""

from typing import NamedTuple

import numpy as np
from scipy import special

from simstudy.regression.cell import Cell
from simstudy.regression.coefficients import Coefficients, draw_coefficients
from simstudy.regression.experiment import Experiment
from simstudy.regression.explicit_batch import draw_predictors, varying_columns
from simstudy.regression.fixed_batch import design_of
from simstudy.regression.noise import draw_noise, on_rows

# These keep exp() finite. Counts that reach the first are past the limit of `check_outcome`.
_LARGEST_LOG_COUNT, _LARGEST_LOG_HAZARD = 40, 600
_SHIFT_ERROR = 1e-3


class DrawnData(NamedTuple):
    """Replications are on the first axis, which a fixed X lacks."""

    X: np.ndarray  # centred columns of unit length
    y: np.ndarray
    event: np.ndarray | None
    coefficients: Coefficients
    truth: np.ndarray  # a single row where it never varies


def draw_data(
    experiment: Experiment, rng: np.random.Generator, count: int, warnings: list[str]
) -> DrawnData:
    cell = experiment.cell
    if cell.x == "random":
        X = draw_predictors(experiment, rng, count, warnings)
    else:
        X = design_of(experiment).X
        warnings += design_of(experiment).warnings
    coefficients = draw_coefficients(cell, rng, count, varying_columns(experiment, X))
    direction = coefficients.direction(X)
    eta = np.broadcast_to(coefficients.mean(direction), (count, cell.n))
    truth = coefficients.sizes(direction) * coefficients.dense(cell.p) + 0.0  # never -0.0
    return DrawnData(X, *_outcome(cell, rng, X, eta), coefficients, truth)


def _outcome(
    cell: Cell, rng: np.random.Generator, X: np.ndarray, eta: np.ndarray
) -> tuple[np.ndarray, np.ndarray | None]:
    if cell.family == "gaussian":
        return eta + on_rows(cell.noise, draw_noise(cell.noise, rng, *eta.shape), X), None
    if cell.family == "poisson":
        return rng.poisson(np.exp(eta.clip(max=_LARGEST_LOG_COUNT))).astype(float), None
    if cell.family == "binomial":
        chance = special.expit(eta + _shift_to_share(eta, cell.prevalence or 0.5))
        return 1.0 * (rng.random(eta.shape) < chance), None
    eta = eta.clip(-_LARGEST_LOG_HAZARD, _LARGEST_LOG_HAZARD)
    time = rng.standard_exponential(eta.shape) * np.exp(-eta)
    if not cell.censoring:
        return time, np.ones(eta.shape)
    # Censoring at the rate c comes first with chance c / (c + hazard), or expit(log c - eta).
    end = rng.standard_exponential(eta.shape) * np.exp(-_shift_to_share(-eta, cell.censoring))
    return np.minimum(time, end), 1.0 * (time <= end)


def _shift_to_share(eta: np.ndarray, share: float) -> np.ndarray:
    """The constant for each replication at which expit(eta + constant) has the mean `share`."""
    low = special.logit(share) - eta.max(axis=1, keepdims=True)
    width = np.ptp(eta, axis=1, keepdims=True)
    while width.max() > _SHIFT_ERROR:
        width /= 2
        low += width * (special.expit(eta + (low + width)).mean(axis=1, keepdims=True) < share)
    return low + width / 2
