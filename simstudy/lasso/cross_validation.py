"""The lasso that cross-validation chooses, and the estimate of sigma that comes from it."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from simstudy.errors import RunError
from simstudy.lasso.compiled import inlined, kernel
from simstudy.lasso.path import Path, add_gram_column, advance, new_path, start, step_limit
from simstudy.lasso.records import ENTER
from simstudy.lasso.span import least_squares
from simstudy.lasso.trace import CYCLING, Predictors, fill_gram_column

FOLDS = 10
_PENALTY_SHARES = np.geomspace(1, 1e-3, 100)  # of the first knot
_WIDEST_NET = 4  # times the number of rows: an elastic net is not followed past so many columns


def assign_folds(n: int, rng: np.random.Generator) -> np.ndarray:
    return rng.permutation(n) % FOLDS


def cross_validated_lasso(
    X: np.ndarray,
    y: np.ndarray,
    folds: np.ndarray,
    dimension: int | None = None,
    *,
    intercept: bool = True,
    ridge: float = 0.0,
    most_selected: float = math.inf,
    after_fold: Callable[[], object] | None = None,
) -> np.ndarray:
    """Return the lasso's coefficients at the penalty with the least error on held-out rows.

    Parameters
    ----------
    X, y
        Centred, if there is an intercept.
    folds
        Each row's fold, counted from 0.
    dimension
        Of the space that the columns lie in; by default the number of rows less the intercept.
    ridge
        The elastic net's second penalty.
    most_selected
        Penalties that select more columns are passed over.
    after_fold
        Called once for each fold, for a progress bar.
    """
    n, product = len(y), y @ X
    dimension = n - intercept if dimension is None else dimension
    whole = Predictors(X, dimension, FOLDS * dimension, ridge)
    penalties = np.abs(product).max() * _PENALTY_SHARES
    if not penalties[0] > 0:
        return np.zeros(len(product))
    folding = _Folds(whole, np.ascontiguousarray(y), product, folds, intercept)
    best = folding.least_error(penalties, after_fold)
    chosen = whole.coefficients(product, penalties[best : best + 1], _WIDEST_NET * n)
    if len(chosen) and np.count_nonzero(chosen) <= most_selected:
        return chosen[0]
    # This is rare, so the whole path is followed only now.
    path = whole.coefficients(product, penalties, _WIDEST_NET * n)
    allowed = np.flatnonzero(np.count_nonzero(path, axis=1) <= most_selected)
    return path[allowed[folding.least_error(penalties[allowed], None)]]


def cross_validated_variance(
    X: np.ndarray,
    y: np.ndarray,
    folds: np.ndarray,
    dimension: int,
    *,
    refit: bool,
    intercept: bool = True,
    after_fold: Callable[[], object] | None = None,
) -> tuple[float, int]:
    """Return the estimate of sigma^2 and its degrees of freedom, which are at least 1."""
    chosen = cross_validated_lasso(
        X,
        y,
        folds,
        dimension,
        intercept=intercept,
        most_selected=dimension - 1,
        after_fold=after_fold,
    )
    df = dimension - int(np.count_nonzero(chosen))
    if refit and chosen.any():
        rss, _ = least_squares(X[:, chosen != 0], y)
    else:
        rss = float(np.sum((y - X @ chosen) ** 2))
    return rss / df, df


class _Sums(NamedTuple):
    """All the rows, and their sums of products. Training rows have these less the held-out's."""

    X: np.ndarray
    y: np.ndarray
    gram: np.ndarray
    product: np.ndarray
    squared_lengths: np.ndarray
    ridge: float
    intercept: bool
    removed: np.ndarray  # workspace: a fold's held-out rows, then the training means, weighted


class _Folds:
    """Each held-out row rides along the path as an extra column that may not enter.

    Its Gram entries are its values in X, so its correlation is its residual.
    """

    def __init__(
        self,
        whole: Predictors,
        y: np.ndarray,
        product: np.ndarray,
        folds: np.ndarray,
        intercept: bool,
    ) -> None:
        self._held_out = [(folds == fold).nonzero()[0] for fold in range(folds.max() + 1)]
        (n, p), most = whole.rows.shape, max(map(len, self._held_out))
        squared, removed = whole.squared_lengths - whole.ridge, np.empty((most + 1, p))
        self._sums = _Sums(
            whole.rows, y, whole.gram, product, squared, float(whole.ridge), intercept, removed
        )
        self._path = new_path(np.ones(p + most), p, _WIDEST_NET * n if whole.ridge else n)

    def least_error(self, penalties: np.ndarray, after_fold: Callable[[], object] | None) -> int:
        """Return the position of the penalty with the least error over all folds.

        On wide data nearly all the work is at small penalties, which overfit. The cheap top of
        the paths gives an error to beat; a penalty that passes it on some folds cannot win.
        """
        (n, p), to_beat = self._sums.X.shape, math.inf
        if 2 * p > n:
            errors = np.zeros(len(penalties))
            for rows in self._held_out:
                self._add_errors(rows, penalties, n // 4, errors)
            to_beat = errors.min()
        errors = np.zeros(len(penalties))
        for rows in self._held_out:
            errors = errors[: (errors <= to_beat).nonzero()[0][-1] + 1]
            self._add_errors(rows, penalties, len(self._path.active), errors)
            if after_fold:
                after_fold()
        return int(errors.argmin())

    def _add_errors(
        self, rows: np.ndarray, penalties: np.ndarray, depth: int, errors: np.ndarray
    ) -> None:
        if not _add_errors(self._path, self._sums, rows, penalties, depth, errors):
            raise RunError(CYCLING)


@kernel
def _add_errors(
    path: Path,
    sums: _Sums,
    held_out: np.ndarray,
    penalties: np.ndarray,
    depth: int,
    errors: np.ndarray,
) -> bool:
    """Add a fold's squared errors, infinite past `depth` active columns. False is a cycle."""
    now, n, p, count = path.now, len(sums.y), len(sums.product), len(held_out)
    # The squared error is a sum over rows, so both penalties shrink with their number.
    share = 1 - count / n
    _hold_out(path, sums, held_out, share * sums.ridge)
    start(path)
    done = 0
    for _ in range(step_limit(path)):
        while done < len(errors) and share * penalties[done] >= now.knot:
            penalty, total = share * penalties[done], 0.0
            for i in range(p, p + count):
                total += (path.correlation[i] + penalty * path.correlation_slope[i]) ** 2
            errors[done] += total
            done += 1
        if done == len(errors) or (now.action == ENTER and now.n_active == depth):
            for rest in range(done, len(errors)):
                errors[rest] = math.inf
            return True
        if now.action == ENTER:
            j, column = now.variable, path.column[:p]
            fill_gram_column(column, j, sums.X, sums.gram)
            add_gram_column(column, sums.removed[: count + 1], j, -1.0)
            mean = sums.removed[count, j] / math.sqrt(n - count)
            for row in range(count):
                path.column[p + row] = sums.removed[row, j] - mean
        advance(path)
    return False


@inlined
def _hold_out(path: Path, sums: _Sums, held_out: np.ndarray, ridge: float) -> None:
    """Put the training rows' sums on the path, centred anew if there is an intercept."""
    now, n, p, count = path.now, len(sums.y), len(sums.product), len(held_out)
    now.n_columns, now.n_candidates = p + count, p
    now.max_active = p if ridge else min(p, n - count - sums.intercept)
    # All rows add up to zero, so the training means follow from the held-out sums.
    weight = -1 / math.sqrt(n - count) if sums.intercept else 0.0
    means, y_mean = sums.removed[count], 0.0
    for i in range(p):
        means[i], path.correlation[i] = 0.0, sums.product[i]
        path.squared_lengths[i] = sums.squared_lengths[i]
    for row in range(count):
        x, y, kept = sums.X[held_out[row]], sums.y[held_out[row]], sums.removed[row]
        y_mean += weight * y
        for i in range(p):
            kept[i] = x[i]
            means[i] += weight * x[i]
            path.correlation[i] -= y * x[i]
            path.squared_lengths[i] -= x[i] * x[i]
    for i in range(p):
        path.correlation[i] -= y_mean * means[i]
        path.squared_lengths[i] = max(0.0, path.squared_lengths[i] - means[i] ** 2) + ridge
    for row in range(count):
        path.correlation[p + row] = sums.y[held_out[row]] + weight * y_mean
