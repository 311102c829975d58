"""Outcomes for the logistic, Poisson and Cox tests, and their likelihoods written plainly."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit

from simstudy.lasso.span import standardise

EXPECTED = Path(__file__).parent / "expected"
REFERENCE_CASES = [
    ("families", "binomial"),
    ("families", "poisson"),
    ("families", "cox"),
    ("SAheart", "binomial"),
    ("lung", "cox"),
]


def draw_outcome(family, eta, rng, censoring=0.3):
    """Return y and the event indicator, which is None but for Cox."""
    if family == "binomial":
        return 1.0 * (rng.random(len(eta)) < expit(eta)), None
    if family == "poisson":
        return 1.0 * rng.poisson(np.exp(eta)), None
    time = rng.exponential(np.exp(-eta))
    limit = rng.exponential((1 - censoring) / censoring, len(eta))
    return np.minimum(time, limit), 1.0 * (time <= limit)


def problem(family, n, p, rng, rho=0.0, signal=0.7):
    """Return unit columns, y and event, with two true predictors and tied times."""
    X = np.sqrt(1 - rho) * rng.normal(size=(n, p)) + np.sqrt(rho) * rng.normal(size=(n, 1))
    y, event = draw_outcome(family, signal * (X[:, 0] - X[:, 1]), rng)
    return standardise(X), np.ceil(10 * y) if family == "cox" else y, event


def plain_score(family, eta, y, event):
    """The log-likelihood's derivative in the linear predictor, with an n x n matrix for Cox."""
    if family != "cox":
        return y - (expit(eta) if family == "binomial" else np.exp(eta))
    at_risk = np.where(y[None, :] >= y[:, None], eta, -np.inf)
    shares = np.exp(at_risk - at_risk.max(axis=1, keepdims=True))
    return event - event @ (shares / shares.sum(axis=1, keepdims=True))


def reference_case(data, family, request):
    """Return the unit columns, their names, y, event and the expected rows."""
    if data == "families":
        frame = pd.read_csv(EXPECTED / "families_data.csv")
        X = frame.filter(like="x")
        y = frame[{"binomial": "case", "poisson": "count", "cox": "time"}[family]]
        event = frame.event if family == "cox" else None
    elif data == "SAheart":
        X = pd.read_csv(request.getfixturevalue("public_data") / "SAheart.data", index_col=0)
        X["famhist=Present"] = X.pop("famhist") == "Present"
        y, event = X.pop("chd"), None
    else:
        X = pd.read_csv(request.getfixturevalue("public_data") / "lung.csv")
        X = X.drop(columns="inst").dropna()
        y, event = X.pop("time"), X.pop("status") == 2
    expected = pd.read_csv(EXPECTED / "next_entry.csv").query("data == @data and family == @family")
    event = None if event is None else event.to_numpy(float)
    return standardise(X.to_numpy(float)), list(X), y.to_numpy(float), event, expected
