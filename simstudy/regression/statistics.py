"""The built-in statistics. Each maps a batch and a step to values and their p-values."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from simstudy.core.scenario import Expectations
from simstudy.inference.max_t import largest_t
from simstudy.inference.p_values import covariance_log_p, exact_log_p
from simstudy.inference.tails import log_survival
from simstudy.regression import conditional
from simstudy.regression.batch import Batch
from simstudy.regression.cell import Cell
from simstudy.regression.experiment import CROSS_VALIDATED
from simstudy.regression.fixed_batch import FixedBatch

Values = tuple[np.ndarray, np.ndarray | None]  # no p-values stands for exp(-value)


class Conditional(NamedTuple):
    """What `estimator: conditional` stores in place of a statistic, and what follows from it."""

    given: Callable[[Batch, int], dict[str, np.ndarray]]  # some floats for each replication
    expectations: Callable[[Cell], Expectations]


@dataclass(frozen=True)
class Statistic:
    label: str
    compute: Callable[[Batch, int], Values]
    # Its reference law; None if only its p-value has one.
    law: Literal["exponential", "chi-squared"] | None
    path: Literal["lasso", "stepwise"] | None = "lasso"  # None: step 1 only, on a fixed X
    law_needs_sigma: bool = False
    version: int = 1  # raise it with any change to the numbers that it alone gives
    conditional: Conditional | None = None
    any_family: bool = False  # whether it exists outside the linear model
    any_ridge: bool = False
    undefined: str = ""  # why an entry may have no value


def _covariance(batch: Batch, step: int) -> Values:
    variance, df = batch.variance
    value = batch.lasso["covariance_drop"][:, step - 1] / variance
    if batch.cell.family != "gaussian":  # its drop allows for the ridge, and may be negative
        return value, np.exp(-value.clip(0))
    value *= 1 + batch.cell.ridge
    return value, None if df is None else np.exp(covariance_log_p(value, df))


def _covariance_against_exponential(batch: Batch, step: int) -> Values:
    return _covariance(batch, step)[0], None


def _next_entry(batch: Batch, step: int) -> Values:
    return -batch.default_log_p[:, step - 1], None


def _next_entry_model(batch: Batch, step: int) -> Values:
    return -batch.model_log_p[:, step - 1], None


def _exact(batch: Batch, step: int) -> Values:
    noise = 1.0 if batch.cell.sigma == "known" else batch.residuals
    log_p, _ = exact_log_p(np.ascontiguousarray(batch.lasso[:, step - 1 : step]), noise)
    return -log_p[:, 0], None


def _stepwise(batch: Batch, step: int) -> Values:
    variance, df = batch.variance
    value = batch.stepwise["covariance_drop"][:, step - 1] / variance
    return value, 2 * np.exp(log_survival(np.sqrt(value), df or math.inf))


def _max_t(batch: Batch, step: int) -> Values:
    assert isinstance(batch, FixedBatch)
    value = np.abs(batch.products).max(axis=1)
    if batch.cell.sigma != "known":
        value = largest_t(value, batch.residuals.total_ss, batch.cell.dimension)
    return value, np.exp(batch.design.max_t_law.log_p(value)[0])


_ENTRY_TEST = Statistic(
    "Next entry",
    _next_entry,
    "exponential",
    any_family=True,
    any_ridge=True,
    undefined=(
        "the entry has no test: it is a re-entry, the earlier entries span it or separate the "
        "outcome, or the path is too far into the noise."
    ),
)

STATISTICS = {
    "covariance": Statistic(
        "Covariance",
        _covariance,
        "exponential",
        law_needs_sigma=True,
        conditional=Conditional(conditional.given, conditional.expectations),
        any_family=True,
        any_ridge=True,
    ),
    "covariance_exp": Statistic(
        "Covariance against Exp(1)", _covariance_against_exponential, "exponential", any_ridge=True
    ),
    "exact": Statistic("Exact", _exact, "exponential"),
    "stepwise": Statistic(
        "Forward stepwise", _stepwise, "chi-squared", "stepwise", law_needs_sigma=True
    ),
    "max_t": Statistic("Max |t|", _max_t, None, None, any_ridge=True),
    "next_entry": _ENTRY_TEST,
    "next_entry_model": replace(
        _ENTRY_TEST, label="Next entry, model only", compute=_next_entry_model
    ),
}


def reference_law(name: str, sigma: str | None) -> str | None:
    """None for a plug-in too, and where estimating sigma makes the law an F."""
    statistic = STATISTICS.get(name)
    if statistic is None or (statistic.law_needs_sigma and sigma in ("full", *CROSS_VALIDATED)):
        return None
    return statistic.law
