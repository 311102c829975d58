"""Fits of all the columns and an intercept, with no selection.

A column that is constant, or that the others span, has no estimate.
"""

import math
from typing import Any

import numpy as np
from scipy import special

from simstudy.errors import InputError
from simstudy.inference.family_fit import fit_family
from simstudy.lasso.records import SPANNED
from simstudy.lasso.span import column_lengths
from simstudy.regression.methods.model import Model


def least_squares(X: Any, y: Any, confidence: float = 0.95) -> dict[str, Any]:
    """With Student's intervals and tests."""
    return _linear(Model(X, y, family="gaussian", keep_copies=True), confidence)


def maximum_likelihood(
    X: Any, y: Any, event: Any = None, family: str | None = None, confidence: float = 0.95
) -> dict[str, Any]:
    """With Wald's intervals and tests."""
    model = Model(X, y, event, family, keep_copies=True)
    if model.is_linear:
        return _linear(model, confidence)
    fit = fit_family(model.X, model.y, model.family, event=model.event)
    if not fit.exists:
        raise InputError("The predictors separate the outcome, so no finite fit exists.")
    estimate = np.where(_inverse(model.X)[1], np.nan, fit.coefficients)
    return _reported(model, estimate, fit.standard_errors, math.inf, confidence)


def _inverse(X: np.ndarray) -> tuple[np.ndarray, np.ndarray, int]:
    """Return the pseudo-inverse, which columns the others span, and the rank."""
    inverse = np.linalg.pinv(X, SPANNED)
    own_share = np.einsum("ji,ij->j", inverse, X)
    return inverse, own_share < 1 - 1e-6, round(own_share.sum())


def _linear(model: Model, confidence: float) -> dict[str, Any]:
    inverse, spanned, rank = _inverse(model.X)
    if (df := model.dimension - rank) < 1:
        raise InputError("Least squares needs fewer than n - 1 independent columns.")
    estimate = inverse @ model.y
    residual = model.y - model.X @ estimate
    se = math.sqrt(residual @ residual / df) * column_lengths(inverse.T)
    return _reported(model, np.where(spanned, np.nan, estimate), se, df, confidence)


def _reported(
    model: Model, estimate: np.ndarray, se: np.ndarray, df: float, confidence: float
) -> dict[str, Any]:
    estimate = model.spread(estimate / model.lengths)
    se = np.where(np.isnan(estimate), np.nan, model.spread(se / model.lengths))
    half = special.stdtrit(df, (1 + confidence) / 2) * se
    return {
        "estimate": estimate,
        "se": se,
        "lower": estimate - half,
        "upper": estimate + half,
        "p_value": 2 * special.stdtr(df, -np.abs(estimate) / se),
    }
