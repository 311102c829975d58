"""The built-in statistics. Each maps a batch and a step to values and their p-values."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from simstudy.core.scenario import Expectations
from simstudy.inference.max_t import largest_t
from simstudy.inference.p_values import covariance_log_p, exact_log_p
from simstudy.inference.tails import log_survival
from simstudy.regression.batch import Batch
from simstudy.regression.cell import Cell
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


def _covariance(batch: Batch, step: int) -> Values:
    variance, df = batch.variance
    value = batch.lasso["covariance_drop"][:, step - 1] / variance
    return value, None if df is None else np.exp(covariance_log_p(value, df))


def _covariance_against_exponential(batch: Batch, step: int) -> Values:
    return _covariance(batch, step)[0], None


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


STATISTICS = {
    "covariance": Statistic("Covariance", _covariance, "exponential", law_needs_sigma=True),
    "covariance_exp": Statistic(
        "Covariance against Exp(1)", _covariance_against_exponential, "exponential"
    ),
    "exact": Statistic("Exact", _exact, "exponential"),
    "stepwise": Statistic(
        "Forward stepwise", _stepwise, "chi-squared", "stepwise", law_needs_sigma=True
    ),
    "max_t": Statistic("Max |t|", _max_t, None, None),
}


def reference_law(name: str, sigma: str) -> str | None:
    """None for a plug-in too, and where estimating sigma makes the law an F."""
    statistic = STATISTICS.get(name)
    if statistic is None or (statistic.law_needs_sigma and sigma != "known"):
        return None
    return statistic.law
