"""Unpenalised logistic, Poisson and Cox fits, with model and robust standard errors."""

import math
from functools import cached_property

import numpy as np

from simstudy.inference.jackknife import cluster_numbers, leave_out_steps
from simstudy.lasso.likelihood import COX, POISSON, Likelihood, new_likelihood
from simstudy.lasso.newton import maximise
from simstudy.lasso.span import centre


class FamilyFit:
    """A maximum-likelihood fit. Each array has one entry for each column of X.

    Attributes
    ----------
    exists : bool
        False if no finite coefficients maximise the likelihood, as on separated data. Then every
        figure is NaN.
    coefficients : ndarray
        NaN for a column that the intercept, the covariates and earlier columns span.
    rank : int
        The number of fitted parameters, with the intercept and the covariates.
    """

    def __init__(self, model: Likelihood, lengths: np.ndarray) -> None:
        self._model, self._lengths = model, lengths
        self._fit = maximise(model, np.arange(len(model.columns)))
        self.exists = self._fit.exists and (model.family != COX or bool(model.y.any()))
        self.rank = len(self._fit.columns)
        self.coefficients = self._by_column(self._fit.coefficients)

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

    @cached_property
    def _whitener(self) -> np.ndarray:
        return np.linalg.inv(self._fit.factor)

    def _by_column(self, values: np.ndarray) -> np.ndarray:
        spread = np.full(len(self._model.columns), np.nan)
        if self.exists:
            spread[self._fit.columns] = values
        return spread[self._model.n_free :] / self._lengths


def fit_family(
    X: np.ndarray,
    y: np.ndarray,
    family: str,
    *,
    event: np.ndarray | None = None,
    covariates: np.ndarray | None = None,
    intercept: bool = True,
) -> FamilyFit:
    """Fit a logistic, Poisson or Cox model without a penalty.

    Parameters
    ----------
    X : ndarray of shape (n, p)
        On any scale; the results are on the same one. It may have no columns.
    y, family, event, covariates, intercept
        As for `LikelihoodPath`.

    Returns
    -------
    FamilyFit
    """
    X = np.asarray(X, float)
    if intercept or family == "cox":
        X = centre(X)
    lengths = np.linalg.norm(X, axis=0)
    lengths[lengths == 0] = 1
    return FamilyFit(new_likelihood(X / lengths, y, family, event, covariates, intercept), lengths)
