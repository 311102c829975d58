"""Intervals for the selected variables, whose targets are coefficients of the selected model."""

from typing import Any

import numpy as np
from scipy import special

from simstudy.inference.intervals import describe_noise, entry_intervals, stop_intervals
from simstudy.inference.splitting import Sample, split_once
from simstudy.lasso.span import centre, column_lengths
from simstudy.regression.methods.model import Model
from simstudy.regression.methods.stopping import entries_to_stop

AT_THE_STOP = "forward_stop"


def after_entries(
    selective: bool,
    X: Any,
    y: Any,
    truth: Any,
    rng: np.random.Generator,
    event: Any = None,
    family: str | None = None,
    sigma: Any = None,
    entries: int | str = AT_THE_STOP,
    path: str = "lasso",
    rate: float = 0.1,
    confidence: float = 0.9,
    robust: bool = True,
) -> dict[str, Any]:
    """Least squares on the first variables to enter, allowing for their selection or not."""
    model, stepwise = Model(X, y, event, family, sigma), path == "stepwise"
    model.require_linear("An interval after the first entries")
    X, y = model.X, model.y
    noise = describe_noise(X, y, model.sigma, robust=robust and selective)
    if isinstance(entries, int):
        found = entry_intervals(X, y, entries, noise, confidence, stepwise=stepwise)
    else:
        steps = entries_to_stop(model, rng, entries, rate, path, 0, robust)
        p_values = [step.p_value for step in steps]
        found = stop_intervals(X, y, p_values, rate, noise, confidence, stepwise=stepwise)
    lower, upper, p_value = found.lower, found.upper, np.exp(found.log_p)
    if not selective:
        lower, upper = found.naive_lower, found.naive_upper
        se = (upper - found.estimate) / special.stdtrit(noise.df, (1 + confidence) / 2)
        p_value = 2 * special.stdtr(noise.df, -np.abs(found.estimate) / se)
    target = _projection(X[:, found.variables], model.given_X @ np.asarray(truth, float))
    return _reported(model, found.variables, p_value, found.estimate, lower, upper, target)


def split(
    X: Any,
    y: Any,
    truth: Any,
    rng: np.random.Generator,
    event: Any = None,
    family: str | None = None,
    ridge: float = 0,
    confidence: float = 0.9,
    robust: bool = True,
) -> dict[str, Any]:
    """Select by cross-validation on a random half of the rows, and fit on the other."""
    model = Model(X, y, event, family, keep_copies=ridge > 0)
    truth = np.asarray(truth, float)
    sample = Sample(model.X, model.y, model.family, model.event, ridge=ridge, robust=robust)
    rows, variables, estimate, p_value, lower, upper = split_once(sample, rng, confidence)
    if model.is_linear:
        target = _projection(model.X[np.ix_(rows, variables)], model.given_X[rows] @ truth)
    else:
        # A model that lacks a true predictor has coefficients that `truth` does not determine.
        target = (truth[model.kept] * model.lengths)[variables]
        if np.count_nonzero(target) < np.count_nonzero(truth * np.ptp(model.given_X, axis=0)):
            target[:] = np.nan
    target[np.isnan(estimate)] = np.nan
    return _reported(model, variables, p_value, estimate, lower, upper, target)


def _projection(X: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """The coefficients of least squares without the noise, with an intercept."""
    X = centre(X)
    found = np.linalg.lstsq(X, mean - mean.mean())[0]
    # A false variable beside all the true ones has a target of exactly zero.
    return found * (np.abs(found) * column_lengths(X) > 1e-10 * np.linalg.norm(mean))


def _reported(
    model: Model, variables: np.ndarray, p_value: np.ndarray, *on_unit_columns: np.ndarray
) -> dict[str, Any]:
    names, lengths = ("estimate", "lower", "upper", "target"), model.lengths[variables]
    found = {
        name: model.spread(values / lengths, variables)
        for name, values in zip(names, on_unit_columns, strict=True)
    }
    return found | {"p_value": model.spread(p_value, variables), "variables": len(variables)}
