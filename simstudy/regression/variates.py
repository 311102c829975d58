"""Exact chi-squared and sphere variates, at about one normal each.

Both are drawn by rejection: a proposal stands if an Exp(1) variate exceeds its cost. What is left
of an exponential after a cost is again Exp(1), so one `budget` pays for many proposals. A cheap
upper bound is charged in place of the cost, and only when the budget cannot pay that is the true
cost computed and a new budget drawn.
"""

import math

import numpy as np

from simstudy.lasso.compiled import inlined, kernel


@inlined
def chi_squared_law(df: int) -> tuple[float, float]:
    """The constants of Marsaglia and Tsang's (2000) gamma proposal; df is at least 2."""
    d = df / 2 - 1 / 3
    return d, 1 / math.sqrt(9 * d)


@inlined
def chi_squared(
    rng: np.random.Generator, law: tuple[float, float], budget: float
) -> tuple[float, float]:
    """Return a variate, and what is left of the budget."""
    d, scale = law
    while True:
        u = scale * rng.standard_normal()
        value = 2 * d * (1 + u) ** 3
        most = 1.5 * d * (u * u) ** 2
        if (u > -0.5) & (budget > most):
            return value, budget - most
        stands = u > -1 and budget > 3 * d * (u - u * u / 2 + u**3 / 3 - math.log1p(u))
        budget = rng.standard_exponential()
        if stands:
            return value, budget


@inlined
def sphere_law(dimension: int) -> tuple[float, float]:
    excess = dimension - 3.0
    return excess, 1 / math.sqrt(max(excess, 1.0))


@inlined
def sphere_coordinate(
    rng: np.random.Generator, law: tuple[float, float], budget: float
) -> tuple[float, float]:
    """Return one coordinate of a uniform unit vector, and what is left of the budget."""
    excess, scale = law
    if excess < 1:  # no normal covers the density on a circle or in three dimensions
        share = rng.random()
        return (2 * share - 1 if excess == 0 else math.cos(math.pi * share)), budget
    while True:
        t = scale * rng.standard_normal()
        square = t * t
        most = excess / 2 * square * square
        if (square < 0.5) & (budget > most):
            return t, budget - most
        stands = square < 1 and budget > -excess / 2 * (math.log1p(-square) + square)
        budget = rng.standard_exponential()
        if stands:
            return t, budget


def normals(rng: np.random.Generator, *shape: int) -> np.ndarray:
    """`rng.standard_normal(shape)`, about three times as fast."""
    values = np.empty(shape)
    _fill_normals(rng, values.reshape(-1))
    return values


@kernel
def _fill_normals(rng: np.random.Generator, values: np.ndarray) -> None:
    for i in range(len(values)):
        values[i] = rng.standard_normal()
