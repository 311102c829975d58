"""The lasso that cross-validation chooses, and the estimate of sigma that comes from it."""

import math
from collections.abc import Callable

import numpy as np

from simstudy.lasso.span import least_squares
from simstudy.lasso.trace import Predictors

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
    parts = [_Fold(whole, y, product, folds == fold, intercept) for fold in np.unique(folds)]
    best = _least_error(parts, penalties, after_fold)
    chosen = whole.coefficients(product, penalties[best : best + 1], _WIDEST_NET * n)
    if len(chosen) and np.count_nonzero(chosen) <= most_selected:
        return chosen[0]
    # This is rare, so the whole path is followed only now.
    path = whole.coefficients(product, penalties, _WIDEST_NET * n)
    allowed = np.flatnonzero(np.count_nonzero(path, axis=1) <= most_selected)
    return path[allowed[_least_error(parts, penalties[allowed], None)]]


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


class _Fold:
    """The training rows' sums are those of all rows less those held out, which saves a pass."""

    def __init__(
        self,
        whole: Predictors,
        y: np.ndarray,
        product: np.ndarray,
        held_out: np.ndarray,
        intercept: bool,
    ) -> None:
        X, response = whole.rows[held_out], y[held_out]
        size = len(y) - len(X)
        # The squared error is a sum over rows, so both penalties shrink with their number.
        self._share = size / len(y)
        # All rows add up to zero, so the training means follow from the held-out sums.
        x_mean, y_mean = -intercept / size * X.sum(axis=0), -intercept / size * response.sum()
        removed = np.concatenate([X, math.sqrt(size) * x_mean[None]])
        self.training = whole.without(removed, size - intercept, whole.ridge * self._share)
        self._product = product - response @ X - size * y_mean * x_mean
        self._X, self._x_mean, self._y = removed[:-1], x_mean, response - y_mean

    def errors(self, penalties: np.ndarray, depth: int) -> np.ndarray:
        """The held-out sum of squares at each penalty; infinite past `depth` active columns."""
        path = self.training.coefficients(self._product, penalties * self._share, depth)
        residuals = path @ (self._X - self._x_mean).T - self._y
        errors = np.full(len(penalties), np.inf)
        errors[: len(path)] = np.einsum("ij,ij->i", residuals, residuals)
        return errors


def _least_error(
    folds: list[_Fold], penalties: np.ndarray, after_fold: Callable[[], object] | None
) -> int:
    """Return the position of the penalty with the least error over all folds.

    On wide data nearly all the work is at small penalties, which overfit. The cheap top of the
    paths gives an error to beat; a penalty that passes it on some folds cannot win on all.
    """
    training = folds[0].training
    to_beat = math.inf
    if 2 * len(training.squared_lengths) > training.dimension:
        to_beat = np.min(sum(fold.errors(penalties, training.dimension // 4) for fold in folds))
    errors = np.zeros(len(penalties))
    for fold in folds:
        last = np.flatnonzero(errors <= to_beat * (1 + 1e-9))[-1]
        depth = _WIDEST_NET * (training.dimension + 1)
        errors = errors[: last + 1] + fold.errors(penalties[: last + 1], depth)
        if after_fold:
            after_fold()
    return int(errors.argmin())
