"""Predictors as the path takes them: centred, adjusted, scaled, without constants or copies."""

import math
from collections.abc import Hashable
from functools import cached_property

import numpy as np

from simstudy.errors import InputError
from simstudy.lasso.copies import find_copies
from simstudy.lasso.span import DEPENDENT, basis_of, centre, column_lengths, has_rare_column
from simstudy.text import counted, listed

ROUNDING = 1e-14  # variation under this share of a column's size is rounding error
SQUARES = (1e-200, 1e200)  # sums of squares that leave room to compute with


class Design:
    """The columns that can be tested, as `X`, and what was done to get them.

    With `adjust=False` the covariates are not regressed out of `X`, as a model that is not
    linear has to fit them along with it. The elastic net shares a coefficient among copies of a
    column, so it needs `keep_copies`. `kept` holds the columns' positions in the given X.
    """

    def __init__(
        self,
        X: np.ndarray,
        names: list[Hashable],
        covariates: np.ndarray | None,
        intercept: bool,
        scale: bool,
        adjust: bool = True,
        keep_copies: bool = False,
    ) -> None:
        self.n, self.intercept = len(X), intercept
        self.covariate_basis = np.empty((self.n, 0))  # orthonormal, and centred with X
        if covariates is not None:
            covariates, _, covariate_sizes = _varying(covariates, "covariates", intercept)
            basis = basis_of(covariates, covariate_sizes)[:, : self.n - intercept]
            self.covariate_basis = basis - intercept * basis.mean(axis=0)
            covariates /= np.where(covariate_sizes > 0, covariate_sizes, 1)
        self.covariate_rank = self.covariate_basis.shape[1]
        self.dimension = self.n - intercept - self.covariate_rank
        if self.dimension < 1:
            raise InputError(
                f"{counted(self.n, 'complete row')} leave nothing to test once the intercept and "
                "any covariates are fitted. More rows are needed."
            )
        X, lengths, sizes = _varying(X, "predictors", intercept)
        spreads = lengths / math.sqrt(self.n - intercept)
        reasons = dict.fromkeys((lengths == 0).nonzero()[0].tolist(), "constant")
        self.rare: bool | None = None  # noted here only if adjusting would hide it
        if covariates is not None and self.covariate_rank:
            self.rare = has_rare_column(X)
            adjusted = X if adjust else X.copy()
            inherited = self._adjust_with_error(adjusted, covariates)
            left = column_lengths(adjusted)
            explained = np.flatnonzero((left <= DEPENDENT * (sizes + inherited)) & (lengths > 0))
            reasons |= dict.fromkeys(explained.tolist(), "explained by the covariates")
            if adjust:
                lengths, sizes = left, sizes + inherited
        if reasons:
            lengths[list(reasons)] = np.inf
        for copy, original in ({} if keep_copies else find_copies(X, lengths, scale)).items():
            reasons[copy] = f"a duplicate of {names[original]}"
        self.set_aside = {names[at]: reasons[at] for at in sorted(reasons)}
        if len(reasons) == len(names):
            raise InputError(f"No predictor is left to test. {self.set_aside_note()}")
        self.kept = kept = np.arange(len(names))
        if reasons:
            self.kept = kept = np.delete(kept, list(reasons))
            X, lengths, sizes = X[:, kept], lengths[kept], sizes[kept]
            names = [names[at] for at in kept]
        # A coefficient on these columns, over its divisor, is on the scale of the user's.
        self.divisors = lengths if scale else np.ones(len(names))
        self.lengths, self._sizes = lengths / self.divisors, sizes / self.divisors
        X /= self.divisors
        self.X, self.names = X, names
        self.spreads = spreads[kept]  # the standard deviations of the user's columns

    def set_aside_note(self) -> str:
        return f"Set aside: {listed([f'{name} ({why})' for name, why in self.set_aside.items()])}."

    @cached_property
    def basis(self) -> np.ndarray:
        return basis_of(self.X, self._sizes)[:, : self.dimension]

    @cached_property
    def nuisance_basis(self) -> np.ndarray:
        """Orthonormal columns that span the intercept, which is first, and the covariates."""
        constant = np.full((self.n, int(self.intercept)), 1 / math.sqrt(self.n))
        return np.hstack([constant, self.covariate_basis])

    @cached_property
    def factor(self) -> np.ndarray:
        """The columns' coordinates on the basis."""
        return self.basis.T @ self.X

    @property
    def full_df(self) -> int:
        return self.dimension - self.basis.shape[1]

    def residualise(self, Y: np.ndarray) -> np.ndarray:
        """A copy of the responses, in columns, with the intercept and the covariates taken out."""
        Y = Y - np.full(len(Y), 1 / len(Y)) @ Y if self.intercept else Y.copy()
        if self.covariate_rank:
            Y -= self.covariate_basis @ (self.covariate_basis.T @ Y)
        return Y

    def _adjust_with_error(self, X: np.ndarray, covariates: np.ndarray) -> np.ndarray:
        """Regress the covariates, of size 1, out of X. Return the size of the terms taken away.

        Nearly collinear covariates need large coefficients, which multiply their rounding errors.
        """
        basis = self.covariate_basis
        coordinates = basis.T @ X
        X -= basis @ coordinates
        X -= self.nuisance_basis @ (self.nuisance_basis.T @ X)  # what rounding left in the span
        return np.abs(np.linalg.pinv(basis.T @ covariates, 0) @ coordinates).sum(axis=0)


def _varying(
    X: np.ndarray, role: str, intercept: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A centred copy whose constant columns are zero, its lengths, and about the earlier ones."""
    offsets = math.sqrt(len(X)) * intercept * np.abs(X[0])
    X = centre(X) if intercept else X.copy()
    squared = np.einsum("ij,ij->j", X, X)
    lengths, rounding = np.sqrt(squared), ROUNDING * offsets
    constant = (lengths <= rounding) | (squared <= SQUARES[0])
    too_small = False
    if np.count_nonzero(constant):
        too_small = bool((np.abs(X[:, constant]) > 100 * rounding[constant]).any())
        X[:, constant] = lengths[constant] = squared[constant] = 0
    if too_small or not squared.max() < SQUARES[1]:
        raise InputError(f"The {role} have values beyond 1e100 or 1e-100. Change their units.")
    # A column that counts as varying must count towards the rank too.
    return X, lengths, np.minimum(lengths + offsets, lengths / (10 * DEPENDENT))
