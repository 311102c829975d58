"""Follow the path on a matrix of predictors, for one response or many."""

import numpy as np

from simstudy.errors import RunError
from simstudy.lasso.compiled import inlined, kernel
from simstudy.lasso.path import Path, add_gram_column, advance, new_path, start, step_limit
from simstudy.lasso.records import ENDED, ENTER, STEP
from simstudy.lasso.steps import begin, new_paths, take_step

_NO_GRAM = np.empty((0, 0))
_WIDEST_GRAM = 4096
CYCLING = "The lasso path does not end: the predictors are too close to collinear to follow it."


class Predictors:
    """The columns of X, ready for the path. `rows` is any matrix whose Gram matrix is X'X.

    The columns lie in a space of `dimension`. `entries` is about how many entries will be
    followed in all: it decides whether the whole Gram matrix pays. Without rows, the columns
    are orthonormal. With `ridge`, the path is the elastic net's: it runs on X'X + ridge I.
    """

    def __init__(
        self, rows: np.ndarray, dimension: int, entries: float, ridge: float = 0.0
    ) -> None:
        self.rows = np.ascontiguousarray(rows)
        self.dimension, self.ridge = dimension, ridge
        n, p = rows.shape
        # One matrix product does about 16 columns in the time that a loop takes for one.
        self.gram = rows.T @ rows if n and p <= min(_WIDEST_GRAM, 16 * entries) else _NO_GRAM
        self.squared_lengths = (np.einsum("ij,ij->j", rows, rows) if n else np.ones(p)) + ridge

    @property
    def most_active(self) -> int:
        p = len(self.squared_lengths)
        return p if self.ridge else min(p, self.dimension)

    def trace(self, products: np.ndarray, depth: int, *, greedy: bool = False) -> np.ndarray:
        """Return `depth` steps for each row X'y of `products`; past its end a path is ENDED."""
        steps = np.zeros((len(products), depth), STEP)
        paths = new_paths(self.squared_lengths, self.most_active, depth)
        products = np.ascontiguousarray(products)
        _trace(*paths, self.rows[None], self.gram, products, greedy, steps)
        return steps

    def trace_to_end(self, products: np.ndarray, at_most: int | None = None) -> np.ndarray:
        """Like `trace`, for a depth that is not known beforehand."""
        size = self.most_active
        if at_most is None and size > self.dimension:  # a ridge lets in more than can be tested
            at_most = self.dimension
        for depth in (2 * size + 8, 8 * size + 16, 50 * size + 50):
            if at_most is not None and at_most <= depth:
                return self.trace(products, at_most)
            steps = self.trace(products, depth)
            if not steps["action"][:, -1].any():
                return steps
        raise RunError(CYCLING)

    def coefficients(
        self, product: np.ndarray, penalties: np.ndarray, depth: int | None = None
    ) -> np.ndarray:
        """Return the lasso's coefficients for X'y = `product`, a row for each falling penalty.

        With `depth`, the rows end where more than that many columns would be active.
        """
        room = self.most_active if depth is None else depth
        path = new_path(self.squared_lengths, self.most_active, room)
        path.correlation[:] = product
        found = np.zeros((len(penalties), len(product)))
        done = _interpolate(path, self.rows, self.gram, np.array(penalties, float), found)
        if done < 0:
            raise RunError(CYCLING)
        return found[:done]


def trace_each(
    X: np.ndarray, y: np.ndarray, dimension: int, depth: int, greedy: bool
) -> np.ndarray:
    """Like `Predictors.trace`, where each response has its own X, of unit or zero columns."""
    steps = np.zeros((len(y), depth), STEP)
    paths = new_paths(np.ones(X.shape[-1]), dimension, depth)
    _trace(*paths, X, _NO_GRAM, (y[:, None] @ X)[:, 0], greedy, steps)
    return steps


@inlined
def fill_gram_column(column: np.ndarray, j: int, rows: np.ndarray, gram: np.ndarray) -> None:
    if len(gram):
        for i in range(len(column)):
            column[i] = gram[j, i]
    else:
        for i in range(len(column)):
            column[i] = 0.0
        add_gram_column(column, rows, j, 1.0)


@kernel
def _trace(
    path: Path,
    reduced: Path,
    matrices: np.ndarray,
    gram: np.ndarray,
    products: np.ndarray,
    greedy: bool,
    steps: np.ndarray,
) -> None:
    for response in range(len(products)):
        for i in range(len(path.correlation)):
            path.correlation[i] = products[response, i]
        begin(path, greedy)
        for k in range(steps.shape[1]):
            if path.now.action == ENDED:
                break
            if path.now.action == ENTER:
                rows = matrices[min(response, len(matrices) - 1)]
                fill_gram_column(path.column, path.now.variable, rows, gram)
            take_step(path, reduced, greedy, steps[response, k])


@kernel
def _interpolate(
    path: Path, rows: np.ndarray, gram: np.ndarray, penalties: np.ndarray, found: np.ndarray
) -> int:
    """Return how many rows of `found` were filled, or -1 if the path cycles."""
    start(path)
    if penalties[-1] > 0:  # however small beside the first knot, it was asked for
        path.now.floor = min(path.now.floor, penalties[-1])
    done = 0
    for _ in range(step_limit(path)):
        while penalties[done] >= path.now.knot:
            for k in range(path.now.n_active):
                found[done, path.active[k]] = (
                    path.least_squares[k] - penalties[done] * path.coef_slope[k]
                )
            done += 1
            if done == len(penalties):
                return done
        if path.now.action == ENTER:
            if path.now.n_active == len(path.active):
                return done
            fill_gram_column(path.column, path.now.variable, rows, gram)
        advance(path)
    return -1
