"""Tails of the normal and t laws, whole and truncated, in logs. Infinite `df` means normal."""

import math

import numpy as np

from simstudy.lasso.compiled import inlined, kernel, routine

_LOG_HALF = math.log(0.5)
_LOG_ROOT_TWO_PI = 0.5 * math.log(2 * math.pi)


def log_survival(x: np.ndarray, df: float) -> np.ndarray:
    """Return log P(V > x) for x >= 0, far past the point where the probability underflows."""
    values = np.array(x, float)
    _replace_by_log_survival(values.reshape(-1), float(df))
    return values


@kernel
def _replace_by_log_survival(values: np.ndarray, df: float) -> None:
    for i in range(len(values)):
        values[i] = _log_slow_part(values[i], df) - _fast_fall(0.0, values[i], df)


@routine
def log_truncated_tail(x: float, below: float, above: float, df: float) -> float:
    """Return log P(V > x), given that V lies between x - below and x + above.

    Gaps are passed in place of limits because, far out, the limits would round to x.
    """
    low, high = x - below, x + above
    at_low = _log_slow_part(abs(low), df)
    at_x = _log_slow_part(abs(x), df)
    at_high = _log_slow_part(abs(high), df)
    if low >= 0:
        to_x = at_x - at_low - _fast_fall(low, below, df)
        beyond = at_high - at_x - _fast_fall(x, above, df)
        return min(0.0, to_x + _log_complement(beyond) - _log_complement(to_x + beyond))
    if high <= 0:
        to_x = at_x - at_high - _fast_fall(-high, above, df)
        beyond = at_low - at_x - _fast_fall(-x, below, df)
        return min(0.0, _log_complement(to_x) - _log_complement(to_x + beyond))
    over_high = math.exp(at_high - _fast_fall(0.0, high, df))
    log_inside = math.log1p(-over_high - math.exp(at_low - _fast_fall(0.0, -low, df)))
    log_outside_x = at_x - _fast_fall(0.0, abs(x), df)
    if x < 0:
        return min(0.0, math.log1p(-over_high - math.exp(log_outside_x)) - log_inside)
    beyond = at_high - at_x - _fast_fall(x, above, df)
    return min(0.0, log_outside_x + _log_complement(beyond) - log_inside)


@routine
def log_mass(x: float, start: float, end: float, df: float) -> float:
    """Return log P(x + start < V < x + end), plus x^2 / 2 for the normal law.

    That term keeps the digits of ratios of such masses, however far out x lies.
    """
    if x + end <= 0:
        x, start, end = -x, -end, -start
    low, high = x + start, x + end
    if low == math.inf:
        return -math.inf
    at_low, at_high = _log_slow_part(abs(low), df), _log_slow_part(high, df)
    if low >= 0:
        beyond = at_high - at_low - _fast_fall(low, end - start, df)
        return at_low - _fast_fall(x, start, df) + _log_complement(beyond)
    outside = math.exp(at_high - _fast_fall(0.0, high, df))
    outside += math.exp(at_low - _fast_fall(0.0, -low, df))
    return math.log1p(-min(outside, 1.0)) + _fast_fall(0.0, x, df)


@inlined
def _log_complement(log_p: float) -> float:
    return math.log(-math.expm1(log_p)) if log_p < 0 else -math.inf


@inlined
def _fast_fall(x: float, gap: float, df: float) -> float:
    """The growth of x^2 / 2 over a gap: the part of the normal's log tail that would cancel."""
    return gap * (x + gap / 2) if df == math.inf else 0.0


@routine
def _log_slow_part(x: float, df: float) -> float:
    """log P(V > x) for x >= 0, plus x^2 / 2 for the normal law."""
    if x == math.inf:
        return -math.inf
    if df < math.inf:
        return _log_t_survival(x, df)
    if x < 25:
        return math.log(0.5 * math.erfc(x / math.sqrt(2.0))) + x * x / 2
    fraction = x  # Laplace's continued fraction for the reciprocal of Mills' ratio
    for k in range(10, 0, -1):
        fraction = x + k / fraction
    return -math.log(fraction) - _LOG_ROOT_TWO_PI


@inlined
def _log_t_survival(x: float, df: float) -> float:
    """Half the incomplete beta function I(df / (df + x^2); df / 2, 1 / 2)."""
    half, odds = df / 2, x * x / df
    if odds == 0:
        return _LOG_HALF
    log_front = (
        _log_gamma_half_step(half)
        + 0.5 * math.log(odds / math.pi)
        - (half + 0.5) * math.log1p(odds)
    )
    # Each fraction is short on its own side; the second loses under three digits here.
    if x * x > min(9.0, half):
        fraction = _beta_fraction(half, 0.5, 1 / (1 + odds))
        return log_front - math.log(df * fraction)
    return _LOG_HALF + math.log1p(
        -2 * math.exp(log_front) / _beta_fraction(0.5, half, odds / (1 + odds))
    )


@inlined
def _log_gamma_half_step(a: float) -> float:
    """log Gamma(a + 1/2) - log Gamma(a); the series avoids cancellation at large a."""
    if a < 40:
        return math.lgamma(a + 0.5) - math.lgamma(a)
    inverse = 1 / (a * a)
    return 0.5 * math.log(a) - (1 / 8 - inverse * (1 / 192 - inverse / 640)) / a


@routine
def _beta_fraction(a: float, b: float, x: float) -> float:
    """1 + d1 / (1 + d2 / ...) of DLMF 8.17.22, by its forward recurrence."""
    old_top, old_bottom, value = 1.0, 0.0, 1.0
    for m in range(500):
        scale = x / ((a + 2 * m) * (a + 2 * m + 1) * (a + 2 * m + 2))
        odd = -(a + m) * (a + b + m) * (a + 2 * m + 2) * scale
        even = (m + 1) * (b - m - 1) * (a + 2 * m) * scale
        top, bottom = value + odd * old_top, 1 + odd * old_bottom
        rescale = 1 / (bottom + even)
        previous, value = value, (top + even * value) * rescale
        old_top, old_bottom = top * rescale, bottom * rescale
        if abs(value - previous) <= 1e-14 * abs(value):
            break
    return value
