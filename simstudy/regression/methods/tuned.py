"""The lasso at a penalty that cross-validation or BIC chooses."""

import math
from itertools import takewhile
from typing import Any

import numpy as np

from simstudy.lasso import cross_validation, family_cross_validation
from simstudy.lasso.compiled import kernel
from simstudy.lasso.likelihood import Likelihood, loss
from simstudy.lasso.likelihood_path import LikelihoodPath
from simstudy.lasso.newton import maximise
from simstudy.lasso.records import NO_RESIDUAL
from simstudy.lasso.span import least_squares
from simstudy.lasso.trace import Predictors
from simstudy.regression.methods.model import Model


def cv_lasso(
    X: Any,
    y: Any,
    rng: np.random.Generator,
    event: Any = None,
    family: str | None = None,
    ridge: float = 0,
) -> dict[str, Any]:
    """Ten folds, and the penalty with the least error or deviance."""
    model = Model(X, y, event, family, keep_copies=ridge > 0)
    folds = cross_validation.assign_folds(model.n, rng)
    if model.is_linear:
        found = cross_validation.cross_validated_lasso(model.X, model.y, folds, ridge=ridge)
    else:
        found = family_cross_validation.cross_validated_lasso(
            model.X, model.y, model.family, folds, event=model.event, ridge=ridge
        ).coefficients
    return _reported(model, found)


def bic(
    X: Any, y: Any, event: Any = None, family: str | None = None, sigma: Any = None
) -> dict[str, Any]:
    """The knot with the least deviance + log(n) times the model's size (Zou et al. 2007)."""
    model = Model(X, y, event, family, sigma)
    return _reported(model, _linear_bic(model) if model.is_linear else _family_bic(model))


def _reported(model: Model, coefficients: np.ndarray) -> dict[str, Any]:
    estimate = model.spread(coefficients / model.lengths, rest=0.0)
    return {"estimate": estimate, "selected": estimate != 0, "nothing_selected": not estimate.any()}


def _linear_bic(model: Model) -> np.ndarray:
    X, y, product = model.X, model.y, model.y @ model.X
    variance = model.sigma
    if variance is None:
        rss, rank = least_squares(X, y)
        if rank < model.dimension and rss > NO_RESIDUAL * (y @ y):
            variance = rss / (model.dimension - rank)
    predictors = Predictors(X, model.dimension, model.most_tests)
    # Where each model estimates its own variance, one that nears an exact fit would always win.
    depth = None if variance else max(1, model.dimension // 2)
    knots = predictors.trace_to_end(product[None], depth)["knot"][0]
    knots = knots[: np.count_nonzero(knots) + 1]  # and 0, where the path has ended
    path = predictors.coefficients(product, knots)
    path[np.abs(path) <= 1e-9 * knots[:, None]] = 0  # rounding, at the knot where one leaves
    squares = np.sum((y - path @ X.T) ** 2, axis=1)
    with np.errstate(divide="ignore"):
        deviance = squares / variance if variance else model.n * np.log(squares)
    return path[np.argmin(deviance + math.log(model.n) * np.count_nonzero(path, axis=1))]


def _family_bic(model: Model) -> np.ndarray:
    """Cox's n is its events (Volinsky and Raftery 2000). Models go up to half of the events."""
    events = np.count_nonzero(model.y if model.event is None else model.event)
    price = math.log(events if model.family == "cox" else model.n)
    if model.family == "binomial":
        events = min(events, model.n - events)
    path = LikelihoodPath(model.X, model.y, model.family, event=model.event)
    free = path.model.n_free
    points = [
        knot.point for knot in takewhile(lambda k: len(k.point.active) - free <= events / 2, path)
    ]
    if path.ending == "complete" and points:  # the unpenalised fit closes the last segment
        fit = maximise(path.model, points[-1].active)
        if fit.exists:
            points.append(points[-1]._replace(active=fit.columns, coefficients=fit.coefficients))
    best, least = np.zeros(len(model.kept)), 2 * path.null_fit.loss
    for _, active, _, coefficients in points:
        path.model.eta[:] = coefficients @ path.model.columns[active]
        criterion = 2 * _loss(path.model) + price * np.count_nonzero(coefficients[free:])
        if criterion < least:
            best, least = np.zeros(len(best)), criterion
            best[active[free:] - free] = coefficients[free:]
    return best


@kernel
def _loss(model: Likelihood) -> float:
    return loss(model)
