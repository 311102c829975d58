"""The built-in methods. Each is written as a user's would be, and has a version of its own."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import special

from simstudy.core import values
from simstudy.core.method import BuiltInMethod
from simstudy.core.plugin import BuiltIn
from simstudy.lasso.span import basis_of, centre


def least_squares(X: np.ndarray, y: np.ndarray, confidence: float = 0.95) -> dict[str, Any]:
    """All columns and an intercept, with Student's intervals and tests."""
    X, y = centre(np.asarray(X, float)), np.asarray(y, float) - np.mean(y)
    basis, df = basis_of(X), len(y) - 1 - X.shape[1]
    if basis.shape[1] < X.shape[1] or df < 1:
        raise ValueError("least squares needs independent columns, and fewer than n - 1 of them")
    inverse, coordinates = np.linalg.inv(basis.T @ X), y @ basis
    estimate, residual = inverse @ coordinates, y - basis @ coordinates
    se = np.sqrt(residual @ residual / df * np.einsum("ij,ij->i", inverse, inverse))
    half = special.stdtrit(df, (1 + confidence) / 2) * se
    return {
        "estimate": estimate,
        "se": se,
        "lower": estimate - half,
        "upper": estimate + half,
        "p_value": 2 * special.stdtr(df, -np.abs(estimate) / se),
    }


def _too_wide(given: Mapping[str, Any]) -> str | None:
    if "data" not in given and given["p"] >= given["n"] - 1:
        return "it needs p below n - 1. Raise n, or use another method."
    return None


METHODS = {
    "least_squares": BuiltInMethod(
        "Least squares",
        BuiltIn("least_squares", least_squares, version=1),
        {"confidence": values.between(0, 1)},
        _too_wide,
    ),
}
