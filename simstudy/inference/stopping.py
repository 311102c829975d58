"""Stopping rules: from the p-values along a path to how many of its entries to keep.

A step is false if every true predictor had entered before it. Each rule passes over a NaN, which
marks an entry with no test, and reads no further than it must.
"""

import math
from collections.abc import Callable, Iterable, Iterator

import numpy as np


def _tested(p_values: Iterable[float]) -> Iterator[tuple[int, float]]:
    return ((entries, p) for entries, p in enumerate(p_values, start=1) if not math.isnan(p))


def forward_stop(p_values: Iterable[float], rate: float, most: float = math.inf) -> int:
    """Hold the expected share of false steps at `rate` (G'Sell et al. 2016).

    It stops at the last entry where the mean of -log(1 - p) is at most `rate`. `most` bounds the
    number of p-values, which tells when that mean can no longer recover.
    """
    total, stop = 0.0, 0
    for tests, (entries, p) in enumerate(_tested(p_values), start=1):
        total += -math.log1p(-p) if p < 1 else math.inf
        if total <= rate * tests:
            stop = entries
        elif total >= rate * most:
            break
    return stop


def strong_stop(p_values: Iterable[float], rate: float, most: float = math.inf) -> int:
    """Hold the chance of any false step at `rate` (G'Sell et al. 2016), over the entries tested."""
    tested = dict(_tested(p_values))
    ranks = np.arange(1, len(tested) + 1)
    with np.errstate(divide="ignore"):
        log_q = (np.log(list(tested.values())) / ranks)[::-1].cumsum()[::-1]
    passing = np.flatnonzero(log_q <= np.log(rate * ranks / max(1, len(tested))))
    return list(tested)[passing[-1]] if len(passing) else 0


def first_large(p_values: Iterable[float], rate: float, most: float = math.inf) -> int:
    """Hold the chance of any false step at `rate`, by stopping before the first larger p-value."""
    stop = 0
    for entries, p in _tested(p_values):
        if p > rate:
            break
        stop = entries
    return stop


RULES: dict[str, Callable[[Iterable[float], float, float], int]] = {
    "forward_stop": forward_stop,
    "strong_stop": strong_stop,
    "first_large": first_large,
}
