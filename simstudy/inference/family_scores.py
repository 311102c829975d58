"""The scores of the columns that a logistic, Poisson or Cox fit leaves out, and their noise."""

import numpy as np

from simstudy.inference.jackknife import baseline_inflation, cluster_numbers, leave_out_steps
from simstudy.lasso.likelihood import (
    COX,
    POISSON,
    Likelihood,
    information_root,
    score_residuals,
)
from simstudy.lasso.newton import Maximum
from simstudy.lasso.records import SPANNED

_FEW_FITTED = 6  # parameters, and
_ROWS_A_PARAMETER = 12  # within both, the fit's lean is too slight to undo
_FEW_TIES = 0.1  # Breslow's information stands unless ties take this share of the variance


class Unexplained:
    """The residuals of X on the fitted columns, in the metric of the information.

    `columns` are those that have something left. The other arrays have a row for each.
    """

    def __init__(self, model: Likelihood, fit: Maximum) -> None:
        others = np.setdiff1d(np.arange(model.n_free, len(model.columns)), fit.columns, True)
        residuals = model.columns[others]
        squares = np.einsum("ji,ji,i->j", residuals, residuals, model.weight)
        self._model, self._negligible = model, fit.negligible
        self._whitened = np.linalg.inv(fit.factor) @ model.columns[fit.columns]
        self._whitened_root = information_root(model, self._whitened)
        residuals -= (information_root(model, residuals) @ self._whitened_root.T) @ self._whitened
        root = information_root(model, residuals)
        left = np.einsum("ji,ji->j", root, root) > SPANNED * squares + fit.negligible
        self.columns = others[left] - model.n_free
        kept = slice(None) if left.all() else left  # a slice copies nothing
        self._residuals, self._root = residuals[kept], root[kept]
        self.score = self._residuals @ model.score

    def factor(self) -> np.ndarray:
        """Return F, with no more rows than columns, such that F'F is the score's covariance."""
        model, root = self._model, self._root
        if model.family == COX and model.deaths.max() > 1:
            weight = _weight_given_ties(model, self._negligible)
            if weight.sum() < (1 - _FEW_TIES) * model.weight.sum():
                root = information_root(model._replace(weight=weight), self._residuals)
        if len(root) >= len(model.y):
            return root.T
        values, vectors = np.linalg.eigh(root @ root.T)
        return (vectors * np.sqrt(values.clip(0))).T

    def contributions(self, clusters: np.ndarray | None) -> np.ndarray:
        """Return each row's term in the scores, in the caller's order of rows.

        A fit shrinks its own rows' terms, so they are moved towards what they would be at the fit
        without their cluster.
        """
        model = self._model
        terms = score_residuals(model, self._residuals)
        if share := self._share_of_move() if clusters is None else 1.0:
            cluster = cluster_numbers(model, clusters)
            steps = leave_out_steps(model, self._whitened, cluster)
            terms += self._root * (
                share * np.einsum("ki,ik->i", self._whitened_root, steps[cluster])
            )
            if model.family == COX and clusters is not None:
                terms *= baseline_inflation(model, cluster)[cluster]
        return terms.T[np.argsort(model.order)] if model.family == COX else terms.T

    def _share_of_move(self) -> float:
        """Half restores a term's variance. Overdispersed counts, left to the flips, need all."""
        model, n_fitted = self._model, len(self._whitened)
        covariates = model.n_free > (model.family != COX)
        many = n_fitted > min(_FEW_FITTED, len(model.y) / _ROWS_A_PARAMETER)
        share = 0.5 if covariates or many else 0.0
        if model.family != POISSON or n_fitted <= 1:
            return share
        rows = model.weight > self._negligible
        dispersion = np.mean(model.score[rows] ** 2 / model.weight[rows])
        return float(np.clip(2 * (dispersion - 1.5), share, 1))


def _weight_given_ties(model: Likelihood, negligible: float) -> np.ndarray:
    """Return the weights under which Cox's information is the variance of its score.

    The d events of one time are drawn from the r rows at risk without replacement. So Breslow's
    term for that time takes the factor (r - d) / (r - 1), as in the log-rank test.
    """
    at_risk = np.cumsum(model.weight > negligible)
    draws = model.deaths * np.maximum(at_risk - model.deaths, 0) / np.maximum(at_risk - 1, 1)
    return model.risk * (draws * model.inverse_at_risk)[::-1].cumsum()[::-1]
