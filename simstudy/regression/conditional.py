"""Conditional Monte Carlo for T_1 under the global null with Gaussian noise.

Given the second knot v, the first is a normal truncated to (v, infinity). An estimate of sigma^2
from the full fit is independent of both.

What varies is then v alone, and control variates explain about two thirds of that. They have mean
zero for any X, since each entry of X'y is standard normal. Each half of a batch takes its
coefficients from the other half, so the estimates stay exactly unbiased.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import special

from simstudy.core.records import Records
from simstudy.core.scenario import Expectations
from simstudy.lasso.compiled import kernel, summing
from simstudy.regression.batch import Batch
from simstudy.regression.cell import Cell

_THRESHOLDS = np.array([0, 1, 1.5, 2, 2.5, 3])
# E (|z| - threshold)+, for a standard normal z.
_MEAN_EXCESS = 2 * (
    np.exp(-(_THRESHOLDS**2) / 2) / math.sqrt(2 * math.pi)
    - _THRESHOLDS * special.ndtr(-_THRESHOLDS)
)
_FEWEST_TO_FIT = 1000  # in smaller batches, the halves would depend on each other noticeably
_HALF_WIDTH = 0.25  # of the chord that gives an expectation's slope in v


def given(batch: Batch, step: int) -> dict[str, np.ndarray]:
    """`control` predicts how far v is from `usual_knot`, and has mean zero."""
    first = batch.lasso[:, 0]
    v = first["entry_floor"].copy()
    control, usual = np.zeros((2, batch.count))
    if batch.count >= _FEWEST_TO_FIT:
        controls = np.empty((batch.count, len(_THRESHOLDS) + 1))
        _fill_excesses(batch.products, _THRESHOLDS, _MEAN_EXCESS, controls)
        controls[:, -1] = first["knot"] - _hazard(v)
        halves = slice(batch.count // 2), slice(batch.count // 2, None)
        for own, other in (halves, halves[::-1]):
            centred = controls[other] - controls[other].mean(axis=0)
            # The ridge tames a threshold that is seldom passed.
            gram = centred.T @ centred + np.eye(centred.shape[1])
            control[own] = controls[own] @ np.linalg.solve(gram, v[other] @ centred)
            usual[own] = v[other].mean()
    found = {"second_knot": v, "control": control, "usual_knot": usual}
    variance, df = batch.variance
    if df is not None:
        found |= {"variance": np.asarray(variance), "df": np.full(batch.count, float(df))}
    return found


@kernel
def _fill_excesses(
    products: np.ndarray, thresholds: np.ndarray, means: np.ndarray, found: np.ndarray
) -> None:
    for row in range(len(products)):
        for k in range(len(thresholds)):
            found[row, k] = _total_excess(products[row], thresholds[k], means[k])


@summing
def _total_excess(products: np.ndarray, threshold: float, mean: float) -> float:
    total = 0.0
    for j in range(len(products)):
        excess = abs(products[j]) - threshold
        # A constant column's product is zero, not normal.
        total += (excess + abs(excess)) / 2 - (mean if products[j] else 0.0)
    return total


def expectations(cell: Cell) -> Expectations:
    return Expectations(_moments, _tail)


def _hazard(v: np.ndarray) -> np.ndarray:
    """phi(v) / Q(v), the first knot's expectation given v."""
    return math.sqrt(2 / math.pi) / special.erfcx(v / math.sqrt(2))


def _mean_square(v: np.ndarray) -> np.ndarray:
    return 3 + v * (v - _hazard(v))


def _chance_over(critical: np.ndarray | float, v: np.ndarray) -> np.ndarray:
    return special.ndtr(-(v + np.sqrt(v * v + 4 * critical)) / 2) / special.ndtr(-v)


def _predicted(records: Records, expectation: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """The control, on the scale of an expectation. Runs of replications share a slope."""
    usual = records.arrays["usual_knot"]
    starts = np.flatnonzero(np.diff(usual, prepend=-1))
    rise = expectation(usual[starts] + _HALF_WIDTH) - expectation(usual[starts] - _HALF_WIDTH)
    slopes = rise.repeat(np.diff(starts, append=len(usual))) / (2 * _HALF_WIDTH)
    return slopes * records.arrays["control"]


def _moments(records: Records) -> tuple[np.ndarray, np.ndarray]:
    v, variance = records.arrays["second_knot"], records.arrays.get("variance", 1.0)
    square = _mean_square(v) - _predicted(records, _mean_square)
    return np.ones(len(v)) / variance, square / variance**2


def _tail(records: Records, level: float) -> np.ndarray:
    critical = -math.log(level)
    predicted = _predicted(records, partial(_chance_over, critical))
    if "df" in records.arrays:  # the point of F(2, df), on the scale of the true sigma
        half = records.arrays["df"] / 2
        critical = half * np.expm1(critical / half) * records.arrays["variance"]
    return _chance_over(critical, records.arrays["second_knot"]) - predicted
