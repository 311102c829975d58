"""P-values and intervals for the coefficients that the lasso selects at one penalty."""

import math
from typing import NamedTuple

import numpy as np

from simstudy.inference.tails import log_truncated_tail
from simstudy.lasso.compiled import kernel, routine


class Selected(NamedTuple):
    """Least squares on the selected columns, and how far each estimate can move."""

    estimate: np.ndarray
    unit_sd: np.ndarray  # the standard deviation at sigma = 1
    below: np.ndarray  # down to its truncation limit
    above: np.ndarray


def truncate(gram: np.ndarray, product: np.ndarray, coefficients: np.ndarray) -> Selected:
    """Find the moves that keep the signs of the lasso's nonzero `coefficients`."""
    covariance = np.linalg.inv(gram)
    variance = covariance.diagonal()
    # [i, j]: the share of coefficient j that is lost when estimate i falls by one.
    rates = covariance / variance[:, None] / coefficients
    with np.errstate(divide="ignore"):
        below, above = 1 / np.maximum(rates, 0).max(axis=1), 1 / np.maximum(-rates, 0).max(axis=1)
    return Selected(covariance @ product, np.sqrt(variance), np.abs(below), np.abs(above))


def infer(
    selected: Selected, sigma: float, df: float, confidence: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return two-sided log p-values, and lower and upper interval ends.

    With finite `df`, `sigma` is the root mean square residual on all columns, and the result is
    exact all the same.
    """
    sd = sigma * selected.unit_sd
    found = np.empty((3, len(sd)))
    scaled = selected.estimate / sd, selected.below / sd, selected.above / sd
    _infer(*scaled, float(df), math.log((1 - confidence) / 2), found)
    return found[0], selected.estimate - sd * found[1], selected.estimate + sd * found[2]


@kernel
def _infer(
    z: np.ndarray,
    below: np.ndarray,
    above: np.ndarray,
    df: float,
    log_tail: float,
    found: np.ndarray,
) -> None:
    for i in range(len(z)):
        smaller = min(
            _log_pivot(z[i], below[i], above[i], df), _log_pivot(-z[i], above[i], below[i], df)
        )
        found[0, i] = min(0.0, math.log(2.0) + smaller)
        found[1, i] = _invert(log_tail, below[i], above[i], df)
        found[2, i] = _invert(log_tail, above[i], below[i], df)


@routine
def _log_pivot(z: float, below: float, above: float, df: float) -> float:
    """log P(a larger estimate | selection), when this one is z errors over the true value."""
    if df < math.inf:
        below, above = _gap_in_t(-z, below, df), _gap_in_t(z, above, df)
    return log_truncated_tail(z, below, above, df)


@routine
def _gap_in_t(z: float, gap: float, df: float) -> float:
    """A gap above z on the t scale: the residual shrinks as the estimate moves out."""
    left = 1 - gap * (2 * z + gap) / df
    return (z + gap) / math.sqrt(left) - z if left > 0 else math.inf


@routine
def _invert(log_tail: float, below: float, above: float, df: float) -> float:
    """Find the z at which the pivot, which falls as z grows, equals `log_tail`."""
    low, high = -1.0, 1.0
    while _log_pivot(high, below, above, df) > log_tail:
        low, high = high, 2 * high
        if high > 1e100:
            return math.inf
    while _log_pivot(low, below, above, df) < log_tail:
        low, high = 2 * low, low
        if low < -1e100:
            return -math.inf
    for _ in range(42):
        middle = (low + high) / 2
        if _log_pivot(middle, below, above, df) > log_tail:
            low = middle
        else:
            high = middle
    return (low + high) / 2
