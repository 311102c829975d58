"""P-values and intervals from a normal or t law that is truncated to stretches of a line."""

import math

import numpy as np
from scipy import special

from simstudy.inference.tails import log_mass
from simstudy.lasso.compiled import inlined, kernel, routine

BELOW, ABOVE = 0, 1
_FARTHEST = 1e100  # standard errors; an interval end past this is infinite
_SECANT_STEPS = 40  # after these, only halving and doubling, which cannot fail


def invert(
    estimate: np.ndarray,
    error: np.ndarray,
    df: np.ndarray | float,
    stretches: np.ndarray,
    confidence: float,
) -> np.ndarray:
    """Return two-sided log p-values, lower ends and upper ends, as three rows.

    `stretches[estimate, side, stretch]` is where a stretch of possible values starts and ends, as
    distances BELOW or ABOVE the estimate. Each side's first starts at 0, and unused ones are 0.
    With finite `df`, `error` is an independent estimate, and the result is exact all the same.
    """
    found, tail = np.empty((3, len(estimate))), (1 - confidence) / 2
    df = np.full(len(error), df, float)
    scaled = np.ascontiguousarray(stretches / error[:, None, None, None])
    _invert_all(estimate / error, scaled, df, special.logit(tail), -special.ndtri(tail), found)
    found[1], found[2] = estimate - error * found[1], estimate + error * found[2]
    # On very few df the pivot can bend back, and accept zero beyond the end that was found.
    accepted = found[0] > math.log(2 * tail)
    np.minimum(found[1], 0, out=found[1], where=accepted)
    np.maximum(found[2], 0, out=found[2], where=accepted)
    return found


@kernel
def _invert_all(
    z: np.ndarray,
    stretches: np.ndarray,
    df: np.ndarray,
    tail_odds: float,
    guess: float,
    found: np.ndarray,
) -> None:
    for i in range(len(z)):
        below, above = stretches[i, BELOW], stretches[i, ABOVE]
        if below[0, 1] == 0 or above[0, 1] == 0:
            # A tie puts the estimate on an edge, where a continuous law says nothing.
            found[0, i], found[1, i], found[2, i] = 0.0, math.inf, math.inf
            continue
        odds = abs(_log_odds(z[i], below, above, df[i]))
        found[0, i] = math.log(2.0) - odds - math.log1p(math.exp(-odds))
        found[1, i] = _solve(tail_odds, guess, below, above, df[i])
        found[2, i] = _solve(tail_odds, guess, above, below, df[i])


@routine
def _log_odds(z: float, below: np.ndarray, above: np.ndarray, df: float) -> float:
    """The log odds of a larger estimate, when this one is z errors over the true value."""
    return _log_side(z, above, df) - _log_side(-z, below, df)


@routine
def _log_side(z: float, stretches: np.ndarray, df: float) -> float:
    total = -math.inf
    for at in range(len(stretches)):
        start, end = stretches[at, 0], stretches[at, 1]
        if end > start:
            mass = log_mass(z, _gap_in_t(z, start, df), _gap_in_t(z, end, df), df)
            if mass > -math.inf:
                total = max(total, mass) + math.log1p(math.exp(-abs(total - mass)))
    return total


@inlined
def _gap_in_t(z: float, gap: float, df: float) -> float:
    """A gap above z on the t scale: the residual shrinks as the estimate moves out."""
    if df == math.inf:
        return gap
    left = 1 - gap * (2 * z + gap) / df
    return (z + gap) / math.sqrt(left) - z if left > 0 else math.inf


@routine
def _solve(odds: float, z: float, below: np.ndarray, above: np.ndarray, df: float) -> float:
    """From a guess, find the z at which the log odds, which fall as z grows, equal `odds`."""
    low, high, slope = -math.inf, math.inf, -2.0
    excess = _log_odds(z, below, above, df) - odds
    for step in range(1000):
        if excess > 0:
            low = z
        else:
            high = z
        new, small = z - excess / slope, 1e-10 * (1 + abs(z))
        if abs(excess) < 1e-7 and abs(new - z) < 10 * small:
            return new
        if high - low < small:
            break
        reach = 4 * (1 + abs(z))
        if step > _SECANT_STEPS or not max(low, z - reach) < new < min(high, z + reach):
            new = min(max((low + high) / 2, z - reach), z + reach)
        if abs(new) > _FARTHEST:
            return math.copysign(math.inf, new)
        new_excess = _log_odds(new, below, above, df) - odds
        slope, z, excess = (new_excess - excess) / (new - z), new, new_excess
    return z
