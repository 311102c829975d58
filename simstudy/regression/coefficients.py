"""The true coefficients of a run of replications, for every sampler and for the generator."""

import math
from dataclasses import dataclass

import numpy as np

from simstudy.lasso.records import SPANNED
from simstudy.regression.cell import Cell

SUPPORTS = ("first", "spread", "random")
SIGNS = ("positive", "alternating", "random")


@dataclass(frozen=True)
class Coefficients:
    """A size times a pattern. The arrays have a row for each replication, or one for all."""

    positions: np.ndarray  # of the k0 true predictors, rising
    pattern: np.ndarray  # their signs, or the entries of `beta`
    size: float
    column_length: float  # of the columns that the coefficients multiply
    explained: float  # with `r2`, the squared length that X beta is scaled to; else NaN

    def dense(self, p: int) -> np.ndarray:
        """The pattern, with zeros for the other predictors."""
        found = np.zeros((len(self.pattern), p))
        np.put_along_axis(found, self.positions, self.pattern, axis=1)
        return found

    def direction(self, X: np.ndarray) -> np.ndarray:
        """X times the pattern. X has unit columns, and may have replications on a first axis."""
        if X.ndim == 2:
            return (X @ self.dense(X.shape[1]).T).T
        true = np.take_along_axis(X, self.positions[:, None], axis=2)
        return (true * self.pattern[:, None]).sum(axis=2)

    def sizes(self, direction: np.ndarray) -> np.ndarray:
        """What multiplies each row of the pattern, as a column."""
        if math.isnan(self.explained):
            return np.full((1, 1), self.size)
        squared = np.sum(direction**2, axis=1, keepdims=True)
        # Copies of a column with opposite signs cancel, and then explain nothing at any size.
        squared[squared <= SPANNED] = np.inf
        return np.sqrt(self.explained / squared) / self.column_length

    def mean(self, direction: np.ndarray) -> np.ndarray:
        return self.column_length * self.sizes(direction) * direction


def reach(cell: Cell) -> int:
    """How many of the leading columns may be true predictors."""
    if cell.beta is not None:
        return len(cell.beta)
    return cell.p if cell.support in ("spread", "random") else cell.k0


def is_random(cell: Cell) -> bool:
    return "random" in (cell.support, cell.signs)


def draw_coefficients(
    cell: Cell, rng: np.random.Generator, count: int, columns: int | None = None
) -> Coefficients:
    """The true predictors are among the first `columns`. Only a random pattern uses `rng`."""
    k0, columns = cell.k0, columns or cell.p
    positions, pattern, size = np.arange(k0), np.ones(k0), float(cell.signal or 0)
    if cell.beta is not None:
        positions, size = np.flatnonzero(cell.beta), 1.0
        pattern = np.array(cell.beta, float)[positions]
    if cell.support == "spread":
        positions = np.linspace(0, columns - 1, k0).round().astype(int)
    elif cell.support == "random":
        positions = np.sort(rng.random((count, columns)).argpartition(k0 - 1)[:, :k0])
    if cell.signs == "alternating":
        pattern[1::2] = -1
    elif cell.signs == "random":
        pattern = rng.choice([-1.0, 1.0], (count, k0))
    shape = count if is_random(cell) else 1, k0
    return Coefficients(
        np.broadcast_to(positions, shape).copy(),
        np.broadcast_to(pattern, shape).copy(),
        size,
        math.sqrt(cell.n) if cell.scale == "variance" else 1.0,
        math.nan if cell.r2 is None else cell.n * cell.r2 / (1 - cell.r2),
    )
