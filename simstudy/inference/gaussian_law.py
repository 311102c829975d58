"""The null law of the scores under Gaussian noise."""

import math
from functools import cache

import numpy as np
from scipy import special

from simstudy.inference.slabs import Slabs
from simstudy.lasso.compiled import kernel
from simstudy.lasso.span import column_lengths

_ALMOST_ONE = 1 - 1e-16


class GaussianLaw:
    """Scores `spread * factor.T @ e`, for standard normal e.

    With a `dimension`, e is uniform on the unit sphere of a space of that many dimensions, of
    which the rows of `factor` are the first. That is the law given the residual's length.
    """

    slack = 0.0

    def __init__(self, factor: np.ndarray, spread: float = 1.0, dimension: int | None = None):
        lengths = column_lengths(factor)
        self.sd, self.rows, self._dimension = spread * lengths, len(factor), dimension
        self._columns = np.divide(factor.T, lengths[:, None], dtype=np.float32, order="C")

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        noise = _normals(count, self.rows, rng)
        if self._dimension:
            noise /= self._lengths(noise, rng)[:, None]
        return noise @ self._columns.T

    def _lengths(self, noise: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        assert self._dimension
        outside = 2 * rng.standard_gamma((self._dimension - self.rows) / 2, len(noise), np.float32)
        return np.sqrt(np.einsum("ij,ij->i", noise, noise) + outside)

    def aim(self, slabs: Slabs) -> np.ndarray:
        edges = np.array([slabs.near, slabs.far])
        if self._dimension:
            # On this scale a cosine is all but normal, far into its tails.
            cosines = edges.clip(-_ALMOST_ONE, _ALMOST_ONE)
            edges = np.copysign(np.sqrt((1 - self._dimension) * np.log1p(-(cosines**2))), cosines)
            edges[1, slabs.far >= 1] = np.inf  # so that an exact fit gets a bound, not 0
        self._slabs = slabs
        self._log_tail, log_beyond = special.log_ndtr(-edges)
        self._share = -np.expm1(np.minimum(log_beyond - self._log_tail, 0))
        with np.errstate(divide="ignore"):
            return self._log_tail + np.log(self._share)

    def draw_in(
        self, chosen: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        count, columns = len(chosen), self._columns[self._slabs.column[chosen]]
        log_tail = self._log_tail[chosen] + np.log1p(-rng.random(count) * self._share[chosen])
        along, weights = -special.ndtri_exp(np.minimum(log_tail, -1e-300)), np.ones(count)
        noise = _normals(count, self.rows, rng)
        noise -= np.einsum("ij,ij->i", noise, columns)[:, None] * columns
        if self._dimension:
            df = self._dimension - 1
            cosine = np.copysign(np.sqrt(-np.expm1(-(along**2) / df)), along)
            # The sphere's density on that scale, over the normal's.
            weights = math.sqrt(2) * special.poch(df / 2, 0.5) / df * along / cosine
            sine = np.exp(-(along**2) / (2 * df))
            noise *= (sine / np.maximum(self._lengths(noise, rng), 1e-30))[:, None]
            along = cosine
        noise += (along * self._slabs.side[chosen]).astype(np.float32)[:, None] * columns
        return noise @ self._columns.T, weights


@cache
def _quantiles() -> np.ndarray:
    return special.ndtri((np.arange(2**16) + 0.5) / 2**16).astype(np.float32)


def _normals(count: int, rows: int, rng: np.random.Generator) -> np.ndarray:
    """Normals to 16 bits, at a fifth of the price. The far tails do not come from these."""
    values = np.empty(count * rows, np.float32)
    _look_up(_quantiles(), rng.bit_generator.random_raw(-(-len(values) // 4)).view("u2"), values)
    return values.reshape(count, rows)


@kernel
def _look_up(table: np.ndarray, places: np.ndarray, values: np.ndarray) -> None:
    for i in range(len(values)):
        values[i] = table[places[i]]
