"""The paper's p-value and the spacing test's, which is exact, from the steps of a path."""

import math
from typing import Any, NamedTuple

import numpy as np

from simstudy.inference.tails import log_truncated_tail
from simstudy.lasso.compiled import inlined, kernel
from simstudy.lasso.records import ENTER, NO_RESIDUAL, SPANNED, TIE

# Why a spacing p-value is conservative, or missing.
PLAIN, TIED_BELOW, TIED_ABOVE, EXACT_FIT, NO_FREEDOM = range(5)

LEAST_FULL_DF = 3  # with fewer, the residual of the active set is the better yardstick


class SumsOfSquares(NamedTuple):
    """What the spacing test knows about the noise when sigma is unknown; arrays by response."""

    total_ss: np.ndarray
    full_rss: np.ndarray  # of least squares on all columns
    full_df: int
    dimension: int


def covariance_log_p(statistic: np.ndarray, df: np.ndarray | float | None) -> np.ndarray:
    """Refer T_k to Exp(1), or to F(2, df) where sigma was estimated."""
    if df is None:
        return -statistic
    return -df / 2 * np.log1p(2 * statistic / df)


def exact_log_p(steps: np.ndarray, noise: float | SumsOfSquares) -> tuple[np.ndarray, np.ndarray]:
    """Return the log p-value of each entry (else NaN) and its flag. `noise` may be sigma."""
    log_p, flags = np.full(steps.shape, np.nan), np.zeros(steps.shape, np.uint8)
    if isinstance(noise, SumsOfSquares):
        _fill(steps, math.nan, noise, log_p, flags)
    else:
        _fill(steps, float(noise), SumsOfSquares(np.empty(0), np.empty(0), 0, 0), log_p, flags)
    return log_p, flags


@kernel
def _fill(
    steps: np.ndarray, sigma: float, noise: SumsOfSquares, log_p: np.ndarray, flags: np.ndarray
) -> None:
    for response in range(steps.shape[0]):
        for k in range(steps.shape[1]):
            if steps[response, k].action == ENTER:
                found = _test(steps[response, k], sigma, noise, response)
                log_p[response, k], flags[response, k] = found


@inlined
def _test(step: Any, sigma: float, noise: SumsOfSquares, response: int) -> tuple[float, int]:
    knot, weight = step.knot, step.weight
    floor = max(step.entry_floor, step.sign_floor)
    ceiling = min(step.entry_ceiling, step.sign_ceiling)
    if sigma > 0:
        df = math.inf
        x, low, high = weight * knot / sigma, weight * floor / sigma, weight * ceiling / sigma
    else:
        total, uses_full_fit = noise.total_ss[response], noise.full_df >= LEAST_FULL_DF
        if uses_full_fit:
            df, rss = noise.full_df, noise.full_rss[response]
        else:
            df = noise.dimension - step.n_active - 1
            rss = total - step.explained - (weight * knot) ** 2
        if df < 1:
            return math.nan, NO_FREEDOM
        # The other is a difference of sums of squares, which has half the digits.
        if rss < (NO_RESIDUAL if uses_full_fit else SPANNED) * total:
            return math.nan, EXACT_FIT
        x = _studentise(step, knot, rss, df)
        if uses_full_fit:
            low, high = _studentise(step, floor, rss, df), _studentise(step, ceiling, rss, df)
        else:
            # The entry limits shrink with the residual as y turns; the sign limits do not.
            low = max(x * step.entry_floor / knot, _studentise(step, step.sign_floor, rss, df))
            high = min(x * step.entry_ceiling / knot, _studentise(step, step.sign_ceiling, rss, df))
    if floor >= knot * (1 - TIE):
        return 0.0, TIED_BELOW
    if ceiling <= knot * (1 + TIE):
        return log_truncated_tail(x, x - low, math.inf, df), TIED_ABOVE
    return log_truncated_tail(x, x - low, high - x, df), PLAIN


@inlined
def _studentise(step: Any, knot: float, rss: float, df: float) -> float:
    """The t statistic that y would have if it turned until the entry came at `knot`."""
    left = rss + step.weight**2 * (step.knot - knot) * (step.knot + knot)
    return step.weight * knot / math.sqrt(left / df) if left > 0 else math.inf
