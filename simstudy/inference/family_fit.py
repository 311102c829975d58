"""Unpenalised logistic, Poisson and Cox fits, with model and robust standard errors."""

import math
from functools import cached_property

import numpy as np

from simstudy.inference.family_scores import Unexplained
from simstudy.inference.jackknife import cluster_numbers, leave_out_steps
from simstudy.lasso.likelihood import COX, POISSON, Likelihood, new_likelihood, with_own_workspace
from simstudy.lasso.newton import approach_limit, maximise, maximise_or_limit
from simstudy.lasso.span import centre

_INVOLVED = 1e-4  # a coefficient's part in a unit direction along which the fit diverges


class FamilyFit:
    """A maximum-likelihood fit. Each array has one entry for each column of X.

    Attributes
    ----------
    exists : bool
        False if no finite coefficients maximise the likelihood, as on separated data. Then every
        figure is NaN. A fit that was taken to its limit fails only under complete separation.
    coefficients : ndarray
        NaN for a column that the intercept, the covariates and earlier columns span.
    diverging : ndarray of bool
        The columns whose coefficients have no finite limit. Their figures are NaN.
    rank : int
        The number of fitted parameters, with the intercept and the covariates.
    """

    def __init__(self, model: Likelihood, lengths: np.ndarray, limit: bool) -> None:
        self._model, self._lengths = model, lengths
        self._fit = (maximise_or_limit if limit else maximise)(model, np.arange(len(model.columns)))
        self.exists = self._fit.exists and (model.family != COX or bool(model.y.any()))
        self.rank = len(self._fit.columns)
        diverging = np.zeros(len(model.columns), bool)
        diverging[self._fit.columns] = self._find_diverging()
        self.diverging = diverging[model.n_free :]
        self.coefficients = self._by_column(self._fit.coefficients)

    @property
    def informative_rows(self) -> np.ndarray:
        """False for each row that the limit predicts perfectly."""
        rows = np.ones(len(self._model.y), bool)
        if self._fit.negligible:
            rows[self._model.order] = self._model.weight > self._fit.negligible
        return rows

    @property
    def log_likelihood(self) -> float:
        """For Cox, Breslow's partial likelihood."""
        from scipy.special import gammaln

        if not self.exists:
            return math.nan
        factorials = gammaln(self._model.y + 1).sum() if self._model.family == POISSON else 0
        return float(-self._fit.loss - factorials)

    @property
    def standard_errors(self) -> np.ndarray:
        """From the inverse of the information."""
        if not self.exists:
            return self.coefficients.copy()
        return self._by_column(np.linalg.norm(self._whitener, axis=0))

    def robust_errors(self, clusters: np.ndarray | None = None) -> np.ndarray:
        """Return sandwich standard errors, corrected for leverage as in HC3 and CR3.

        Each cluster's term is the Newton step that leaving it out would cause.

        Parameters
        ----------
        clusters : ndarray of shape (n,), optional
            A label for each row. By default each row is a cluster.
        """
        if not self.exists:
            return self.coefficients.copy()
        model = self._model
        whitened = self._whitener @ model.columns[self._fit.columns]
        cluster = cluster_numbers(model, clusters)
        steps = leave_out_steps(model, whitened, cluster) @ self._whitener
        return self._by_column(np.linalg.norm(steps, axis=0))

    def test_by_refitting(self, column: int, clusters: np.ndarray | None = None) -> float:
        """Return a two-sided p-value that needs no estimate; NaN if the others leave no test.

        The likelihood ratio is about the null chance of the outcomes that the column predicts
        perfectly, and is doubled. It is too small where the fit is near complete separation, so a
        score test on the sandwich must agree.
        """
        from scipy.special import ndtr

        model = with_own_workspace(self._model)
        others = self._fit.columns[self._fit.columns != model.n_free + column]
        without = approach_limit(model, others)
        if not without.exists or column not in (rest := Unexplained(model, without)).columns:
            return math.nan
        ratio = np.exp(np.minimum(self._fit.loss - without.loss, -math.log(2)))
        at = rest.columns.searchsorted(column)
        terms = rest.contributions(clusters)[:, at]
        spread = np.linalg.norm(terms if clusters is None else np.bincount(clusters, terms))
        return 2 * float(np.maximum(ratio, ndtr(-abs(rest.score[at]) / spread)))

    def _find_diverging(self) -> np.ndarray | bool:
        if not (self.exists and self._fit.negligible):
            return not self.exists
        directions, roots, _ = np.linalg.svd(self._fit.factor)
        return np.linalg.norm(directions[:, roots**2 < self._fit.negligible], axis=1) > _INVOLVED

    @cached_property
    def _whitener(self) -> np.ndarray:
        return np.linalg.inv(self._fit.factor)

    def _by_column(self, values: np.ndarray) -> np.ndarray:
        spread = np.full(len(self._model.columns), np.nan)
        if self.exists:
            spread[self._fit.columns] = values
        return np.where(self.diverging, np.nan, spread[self._model.n_free :] / self._lengths)


def fit_family(
    X: np.ndarray,
    y: np.ndarray,
    family: str,
    *,
    event: np.ndarray | None = None,
    covariates: np.ndarray | None = None,
    intercept: bool = True,
    limit: bool = False,
) -> FamilyFit:
    """Fit a logistic, Poisson or Cox model without a penalty.

    Parameters
    ----------
    X : ndarray of shape (n, p)
        On any scale; the results are on the same one. It may have no columns.
    y, family, event, covariates, intercept
        As for `LikelihoodPath`.
    limit : bool
        Where some outcomes are predicted perfectly, fit the rest, as the likelihood's limit does.

    Returns
    -------
    FamilyFit
    """
    X = np.asarray(X, float)
    if intercept or family == "cox":
        X = centre(X)
    lengths = np.linalg.norm(X, axis=0)
    lengths[lengths == 0] = 1
    model = new_likelihood(X / lengths, y, family, event, covariates, intercept)
    return FamilyFit(model, lengths, limit)
