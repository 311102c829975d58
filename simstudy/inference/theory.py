"""Exact results for an orthogonal design, to set simulations against."""

import math

import numpy as np
from scipy import integrate, special


def orthogonal_size(p: int, level: float) -> float:
    """The true size of the covariance test at step 1, under the global null with known sigma."""
    threshold = -math.log(level)
    if p == 1:
        return float(2 * special.ndtr(-math.sqrt(threshold)))

    def at_second_knot(v: float) -> float:
        least_first = (v + math.sqrt(v * v + 4 * threshold)) / 2
        density = 2 * math.exp(-v * v / 2) / math.sqrt(2 * math.pi)
        others_below = special.erf(v / math.sqrt(2)) ** (p - 2)
        return p * (p - 1) * density * others_below * 2 * special.ndtr(-least_first)

    return integrate.quad(at_second_knot, 0, 12, points=np.arange(1, 7), epsabs=0)[0]
