"""The logistic, Poisson and Cox likelihoods as functions of the linear predictor.

Everything here costs O(n) a column. For Cox the rows are sorted by falling time, so that each
risk set is a run of rows from the first, and Breslow's rule gives tied events the same run.
"""

import math
from typing import NamedTuple

import numpy as np

from simstudy.lasso.compiled import routine, summing
from simstudy.lasso.outcomes import FAMILIES
from simstudy.lasso.span import basis_of, centre

BINOMIAL, POISSON, COX = range(3)


class Likelihood(NamedTuple):
    """One data set under one family, and the derivatives at the latest linear predictor."""

    family: int
    n_free: int
    columns: np.ndarray  # [column, row]: a basis of the intercept and covariates, then X
    order: np.ndarray  # the caller's number for each row
    last_tied: np.ndarray  # Cox: the last row that has this row's time
    included: np.ndarray  # 0 for a row that is held out, else 1
    y: np.ndarray  # for Cox, the event indicator
    deaths: np.ndarray  # Cox: the events at each time, on its last row
    eta: np.ndarray
    score: np.ndarray
    weight: np.ndarray  # the variance; for Cox, the expected number of events
    risk: np.ndarray  # Cox: exp(eta), up to a factor
    inverse_at_risk: np.ndarray  # Cox: one over the running sum of `risk`
    work: np.ndarray


def new_likelihood(
    X: np.ndarray,
    y: np.ndarray,
    family: str,
    event: np.ndarray | None,
    covariates: np.ndarray | None,
    intercept: bool,
) -> Likelihood:
    n, p = X.shape
    code = FAMILIES.index(family)
    n_constant = int(intercept and code != COX)
    basis = np.empty((n, 0))
    if covariates is not None and covariates.size:
        basis = basis_of(
            centre(covariates.astype(float)) if intercept or code == COX else covariates
        )
    n_free = n_constant + basis.shape[1]
    order = last_tied = np.arange(n)
    if code == COX:
        falling = -np.asarray(y, float)
        order = np.argsort(falling, kind="stable")
        falling = falling[order]
        last_tied = np.searchsorted(falling, falling, side="right") - 1
        X, basis, y = X[order], basis[order], np.ones(n) if event is None else event[order]
    columns = np.empty((n_free + p, n))
    columns[:n_constant] = 1 / math.sqrt(n)
    columns[n_constant:n_free] = basis.T
    columns[n_free:] = X.T
    y = np.array(y, float)
    deaths = np.bincount(last_tied, y, n)
    return Likelihood(
        code, n_free, columns, order, last_tied, np.ones(n), y, deaths, *np.zeros((6, n))
    )


def keeping_rows(model: Likelihood, kept: np.ndarray) -> Likelihood:
    """Return the likelihood of the `kept` rows alone. It shares the columns and the workspace."""
    deaths = np.bincount(model.last_tied, model.y * kept, len(kept))
    return model._replace(included=kept.astype(float), deaths=deaths)


def with_own_workspace(model: Likelihood) -> Likelihood:
    """Return the same likelihood, to be fitted without disturbing the derivatives of `model`."""
    return Likelihood._make((*model[: model._fields.index("eta")], *np.zeros((6, len(model.y)))))


def information_root(model: Likelihood, vectors: np.ndarray) -> np.ndarray:
    """Map each row v of `vectors` to Rv, where R'R is the information in the linear predictor.

    For Cox the information is a sum of variances over nested risk sets. Welford's update writes
    each as a sum of squared distances of rows from the mean of the rows before them.
    """
    if model.family != COX:
        return vectors * np.sqrt(model.weight)
    root = np.zeros(vectors.shape)
    np.subtract(vectors[:, 1:], _running_means(model, vectors)[:, :-1], out=root[:, 1:])
    earlier_share = np.cumsum(model.risk)[:-1] * model.inverse_at_risk[1:]
    root[:, 1:] *= np.sqrt(model.weight[1:] * earlier_share)
    return root


def score_residuals(model: Likelihood, vectors: np.ndarray) -> np.ndarray:
    """Split the score along each row of `vectors` into nearly independent terms, one a data row."""
    residuals = vectors * model.score
    if model.family == COX:
        means = _running_means(model, vectors)
        residuals -= model.y * means[:, model.last_tied]
        means *= model.deaths * model.inverse_at_risk
        residuals += model.risk * np.cumsum(means[:, ::-1], axis=1)[:, ::-1]
    return residuals


def _running_means(model: Likelihood, vectors: np.ndarray) -> np.ndarray:
    means = np.cumsum(vectors * model.risk, axis=1)
    means *= model.inverse_at_risk
    return means


@summing
def dot(a: np.ndarray, b: np.ndarray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total


@routine
def combine(
    model: Likelihood, active: np.ndarray, coefficients: np.ndarray, out: np.ndarray
) -> None:
    """Set `out` to the `active` columns times their coefficients."""
    for i in range(len(out)):
        out[i] = 0.0
    for k in range(len(active)):
        column, coefficient = model.columns[active[k]], coefficients[k]
        if coefficient != 0:
            for i in range(len(out)):
                out[i] += coefficient * column[i]


@routine
def differentiate(model: Likelihood) -> None:
    """Set the score and the weights at `model.eta`."""
    eta, y, score, weight, included = model.eta, model.y, model.score, model.weight, model.included
    if model.family == BINOMIAL:
        for i in range(len(eta)):
            weight[i] = math.exp(-abs(eta[i]))
        for i in range(len(eta)):
            # Both chances keep their digits, which separated data need.
            likelier = 1 / (1 + weight[i])
            rarer = weight[i] * likelier
            missed = rarer if (eta[i] > 0) == (y[i] > 0) else likelier
            score[i] = included[i] * (2 * y[i] - 1) * missed
            weight[i] = included[i] * likelier * rarer
    elif model.family == POISSON:
        for i in range(len(eta)):
            weight[i] = math.exp(eta[i]) if included[i] else 0.0
            score[i] = included[i] * y[i] - weight[i]
    else:
        largest, at_risk, hazard = _largest_included(model), 0.0, 0.0
        for i in range(len(eta)):
            model.risk[i] = math.exp(eta[i] - largest) if included[i] else 0.0
            at_risk += model.risk[i]
            model.inverse_at_risk[i] = 1 / at_risk if at_risk > 0 or model.deaths[i] else 0.0
        for i in range(len(eta) - 1, -1, -1):
            hazard += model.deaths[i] * model.inverse_at_risk[i]
            weight[i] = model.risk[i] * hazard
            score[i] = included[i] * y[i] - weight[i]


@routine
def loss(model: Likelihood) -> float:
    """Return minus the log-likelihood at `model.eta`, without Poisson's factorials."""
    largest = _largest_included(model) if model.family == COX else 0.0
    total = at_risk = 0.0
    for i in range(len(model.eta)):
        eta = model.eta[i] - largest
        if model.included[i]:
            if model.family == BINOMIAL:
                total += math.log1p(math.exp(-abs(eta))) + (max(eta, 0.0) - model.y[i] * eta)
            elif model.family == POISSON:
                total += math.exp(eta) - model.y[i] * eta
            else:
                at_risk += math.exp(eta)
                total -= model.y[i] * eta
        if model.family == COX and model.deaths[i]:
            total += model.deaths[i] * math.log(at_risk) if at_risk > 0 else math.inf
    return total


@routine
def _largest_included(model: Likelihood) -> float:
    largest = -math.inf
    for i in range(len(model.eta)):
        if model.included[i] and model.eta[i] > largest:
            largest = model.eta[i]
    return largest


@routine
def weigh(model: Likelihood, vector: np.ndarray) -> float:
    """Set `model.work` to the information times `vector`; return its weighted sum of squares."""
    out = model.work
    for i in range(len(out)):
        out[i] = model.weight[i] * vector[i]
    squares = dot(out, vector)
    if model.family == COX:
        # The risk sets' means are needed last to first, so they wait in `out`.
        total = 0.0
        for i in range(len(out)):
            total += model.risk[i] * vector[i]
            out[i] = total * model.inverse_at_risk[i] * model.deaths[i] * model.inverse_at_risk[i]
        total = 0.0
        for i in range(len(out) - 1, -1, -1):
            total += out[i]
            out[i] = model.weight[i] * vector[i] - model.risk[i] * total
    return squares
