"""What an estimate is held against: a statistic's reference law, or a method's nominal value."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import special

from simstudy.study.columns import Row
from simstudy.study.summaries.results import Results

_CONFIDENCE = 0.95
# The measures that a method's `rate` is held against. A stopping rule promises it for the last of
# its two alone, which is why the line is not called nominal.
_RATED = {
    "forward_stop": ("fdr", "false_steps"),
    "strong_stop": ("fwer", "any_false_step"),
    "first_large": ("fwer", "any_false_step"),
}


class Law(NamedTuple):
    name: str
    quantile: Callable[[Any], np.ndarray]  # of the upper tail
    mean: float = math.nan
    variance: float = math.nan
    of_p_value: bool = False  # the law is of -log p, as the statistic's own is not known


def _exponential(rate: int = 1) -> Law:
    name = "Exp(1)" if rate == 1 else f"Exponential, mean 1/{rate}"
    return Law(name, lambda tail: -np.log(tail) / rate, 1 / rate, 1 / rate**2)


def _f_law(top: int, df: int) -> Law:
    mean = df / (df - 2) if df > 2 else math.nan
    variance = 2 * mean**2 * (top + df - 2) / (top * (df - 4)) if df > 4 else math.nan
    return Law(f"F({top}, {df})", lambda tail: special.fdtri(top, df, 1 - tail), mean, variance)


def law_of(results: Results, row: Row) -> Law:
    """The law that a statistic's p-value refers it to."""
    from simstudy.regression.experiment import PredictorTable
    from simstudy.regression.scenario import StatisticsScenario
    from simstudy.regression.statistics import reference_law

    scenario = results.sources[row["draws"]][0].scenario
    assert isinstance(scenario, StatisticsScenario)
    cell, source, name = scenario.experiment.cell, scenario.experiment.source, row["statistic"]
    if (law := reference_law(name, cell.sigma)) == "chi-squared":
        return Law("Chi-squared(1)", lambda tail: special.chdtri(1, tail), 1, 2)
    if law == "exponential":
        return _exponential()._replace(of_p_value=not name.startswith("covariance"))
    if name in ("covariance", "stepwise") and cell.sigma == "full":
        rank = source.rank if isinstance(source, PredictorTable) else cell.p
        return _f_law(1 + (name == "covariance"), cell.dimension - rank)
    return Law("Exp(1)", _exponential().quantile, of_p_value=True)


def limit_law(results: Results, row: Row) -> Law:
    """The same, but for an orthogonal design's later null steps, whose own limits are known."""
    is_t_k = row["statistic"] in ("covariance", "covariance_exp") and row["sigma"] == "known"
    beyond = row["step"] - (row["k0"] or 0)
    if is_t_k and row["design"] == "orthogonal" and beyond > 1:
        return _exponential(beyond)
    return law_of(results, row)


def reference(results: Results, row: Row, measure: str) -> tuple[str, float]:
    """Its name and its value, which is NaN where there is none."""
    if results.study.has_methods:
        return _nominal(results, row, measure)
    if measure == "tail":
        return "Nominal level", row["level"]
    law = law_of(results, row)
    return law.name, {"mean": law.mean, "variance": law.variance}.get(measure, math.nan)


def _nominal(results: Results, row: Row, measure: str) -> tuple[str, float]:
    method = next(method for method in results.study.methods if method.name == row["method"])
    given = {key: row.get(key) or usual for key, usual in method.plugin.parameters.items()}
    given |= dict(method.options)
    if measure in _RATED.get(method.plugin.name, ("fdr",)):
        name, value = "Rate asked for", given.get("rate")
    else:
        confidence = given.get("confidence", _CONFIDENCE)
        nominal = {"bias": 0, "coverage": confidence, "rejection_rate": row["level"]}
        name, value = "Nominal", nominal.get(measure)
    return name, value if isinstance(value, int | float) and 0 <= value < 1 else math.nan
