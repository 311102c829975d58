"""Next-entry tests along the linear model's lasso, elastic-net and forward stepwise paths."""

import math
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np

from simstudy.inference.gaussian_law import GaussianLaw
from simstudy.inference.next_entry import NOISE, EntryTest, EntryTester, Testing
from simstudy.inference.sandwich import Clusters
from simstudy.lasso.compiled import kernel
from simstudy.lasso.records import ENDED, ENTER, NO_RESIDUAL, SPANNED
from simstudy.lasso.span import has_rare_column
from simstudy.lasso.trace import Predictors

_FIRST_DEPTH = 16
_OUTLYING = 4 * 1.4826  # median absolute deviations: four standard deviations of a normal


class LinearPath:
    """One X and one kind of path, for any number of responses.

    Parameters
    ----------
    X : ndarray of shape (n, p)
        Columns that are orthogonal to `nuisance`.
    nuisance : ndarray of shape (n, k), optional
        An orthonormal basis of the intercept and the covariates; by default the intercept.
    stepwise : bool
        Follow forward stepwise in place of the lasso.
    ridge : float
        The elastic net's second penalty.
    entries : float
        About how many entries will be followed, over all responses.
    """

    def __init__(
        self,
        X: np.ndarray,
        nuisance: np.ndarray | None = None,
        *,
        stepwise: bool = False,
        ridge: float = 0.0,
        entries: float = _FIRST_DEPTH,
    ) -> None:
        self.X, self.stepwise = X, stepwise
        self.nuisance = np.full((len(X), 1), len(X) ** -0.5) if nuisance is None else nuisance
        self.dimension = len(X) - self.nuisance.shape[1]
        self.most_tests = min(self.dimension, X.shape[1])
        self.predictors = Predictors(X, self.dimension, entries, ridge)

    @cached_property
    def factor(self) -> np.ndarray:
        """A matrix with the Gram matrix of X, and no more rows than X has dimensions."""
        k = self.nuisance.shape[1]
        return np.asarray(np.linalg.qr(np.hstack([self.nuisance, self.X]), mode="r"))[k:, k:]

    @cached_property
    def rare(self) -> bool:
        return has_rare_column(self.X)

    def flipped_residuals(
        self, basis: np.ndarray, Y: np.ndarray, clusters: np.ndarray | None
    ) -> np.ndarray:
        """Undo what their fit on an orthonormal basis did to residuals, a column of Y each."""
        if self.rare:
            Y = _refitted_without_outliers(basis, Y)
        if clusters is not None:
            # Half-way to the residuals of the fit without the cluster: to first order, as below.
            return (Y + Clusters(clusters).leave_out(basis, Y)) / 2
        left = 1 - np.einsum("ij,ij->i", basis, basis)
        return Y * ((left > SPANNED) / np.sqrt(np.maximum(left, SPANNED)))[:, None]

    def tests(
        self, y: np.ndarray, sigma: float | None, testing: Testing, steps: float = math.inf
    ) -> Iterator[EntryTest]:
        """Test each first entry in turn, for `steps` steps or until the path is deep in the noise.

        `y` is orthogonal to `nuisance`. Nothing is computed before it is asked for.
        """
        tester, rest = EntryTester(len(y), self.X.shape[1], testing), _Unexplained(self, y)
        whole, entered = rest.squared_lengths(), set[int]()
        for number, (step, coefficients) in enumerate(self._knots(y, steps), start=1):
            variable = int(step["variable"])
            if not self.stepwise:
                active = coefficients.nonzero()[0]
                residual = y - self.X[:, active] @ coefficients[active]
                tester.pass_point(step["knot"], residual @ self.X)
            if step["action"] != ENTER or variable in entered:
                continue
            entered.add(variable)
            entry = EntryTest(number, variable, int(step["sign"]))
            squared, score = rest.squared_lengths(), rest.y @ rest.X
            if self.stepwise:
                tester.pass_point(step["knot"] * np.sqrt(squared), score)
            free = squared > SPANNED * whole
            rss = rest.y @ rest.y
            exact = rss <= NO_RESIDUAL * (y @ y)
            if rest.dimension < 1 + (sigma is None) or (exact and sigma is None):
                yield entry._replace(note="exact fit" if exact else "no df left")
                return
            if not free[variable]:
                yield entry._replace(note="spanned")
                continue
            columns = free.nonzero()[0]
            factor = rest.factor[:, columns]
            if sigma is None:
                model = GaussianLaw(factor, math.sqrt(rss), rest.dimension)
            else:
                model = GaussianLaw(factor, sigma)
            flips = testing.robust and not exact
            flipped = rest.contributions(columns, testing.clusters) if flips else None
            entry = tester.test(entry, columns, score[columns], model, flipped)
            del flipped  # it is as large as X
            yield entry
            if entry.note == NOISE:
                return
            rest.remove(variable)

    def _knots(self, y: np.ndarray, steps: float) -> Iterator[tuple[Any, np.ndarray]]:
        """Yield each step with the lasso's coefficients there, tracing deeper as it is needed."""
        product, done = y @ self.X, 0
        while done < steps:
            depth = int(min(max(_FIRST_DEPTH, 3 * done), steps))
            traced = self.predictors.trace(product[None], depth, greedy=self.stepwise)[0, done:]
            traced = traced[traced["action"] != ENDED]
            coefficients = np.empty((len(traced), 0))
            if len(traced) and not self.stepwise:
                coefficients = self.predictors.coefficients(product, traced["knot"], depth)
            yield from zip(traced, coefficients, strict=True)
            if (done := done + len(traced)) < depth:
                return


def _refitted_without_outliers(basis: np.ndarray, Y: np.ndarray) -> np.ndarray:
    """Residuals with the same scores, from the fit to the rows that are not far out.

    An outlier drags the fit, so all other rows share a shift. Where a rare column's carriers are
    the outliers, that shift is part of its score, and flipping it away would make p too small.
    """
    spread = np.median(np.abs(Y - np.median(Y, axis=0)), axis=0)
    usual, Y = np.abs(Y) <= _OUTLYING * spread, Y.copy()
    for at in np.flatnonzero(~usual.all(axis=0) & (2 * usual.sum(axis=0) > len(Y))):
        rows = usual[:, at]
        # Directions that those rows hardly show are left as they are.
        Y[:, at] -= basis @ np.linalg.lstsq(basis[rows], Y[rows, at], rcond=0.1)[0]
    return Y


class _Unexplained:
    """The residuals of X and y on the variables that have entered."""

    def __init__(self, path: LinearPath, y: np.ndarray) -> None:
        self.X, self.y, self.factor = path.X.copy(), y.copy(), path.factor.copy()
        self.dimension = path.dimension
        self._path, self._basis = path, path.nuisance

    def squared_lengths(self) -> np.ndarray:
        return np.einsum("ij,ij->j", self.factor, self.factor)

    def contributions(self, columns: np.ndarray, clusters: np.ndarray | None) -> np.ndarray:
        found = self.X.take(columns, axis=1)
        found *= self._path.flipped_residuals(self._basis, self.y[:, None], clusters)
        return found

    def remove(self, variable: int) -> None:
        direction = self.X[:, variable] / np.linalg.norm(self.X[:, variable])
        _subtract_outer(self.X, direction, direction @ self.X)
        self.y -= direction * (direction @ self.y)
        self._basis = np.column_stack([self._basis, direction])
        # A reflection turns the variable onto the factor's first row, which then goes.
        mirror = self.factor[:, variable].copy()
        mirror[0] += math.copysign(np.linalg.norm(mirror), mirror[0])
        _subtract_outer(self.factor, mirror, 2 / (mirror @ mirror) * (mirror @ self.factor))
        self.factor, self.dimension = self.factor[1:], self.dimension - 1


@kernel
def _subtract_outer(matrix: np.ndarray, left: np.ndarray, right: np.ndarray) -> None:
    for i in range(len(left)):
        row, weight = matrix[i], left[i]
        for j in range(len(right)):
            row[j] -= weight * right[j]
