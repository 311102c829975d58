"""Observed quantiles against those of the reference law, with bands for chance."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from scipy import special

from simstudy import style
from simstudy.core.scenario import Scenario
from simstudy.regression.designs import ORTHOGONAL
from simstudy.regression.experiment import PredictorTable
from simstudy.regression.scenario import StatisticsScenario
from simstudy.regression.statistics import reference_law
from simstudy.report.panels import REFERENCE, Plan, finish
from simstudy.study.columns import Row

MOST_DRAWS = 10**7
_RANKS = 150
_MOST_COLUMNS = 4


class Law(NamedTuple):
    name: str
    quantile: Callable[[np.ndarray], np.ndarray]  # of the upper tail
    of_p_value: bool = False


def qq_figure(plan: Plan) -> style.Figure:
    panels = plan.panels()
    lines = math.ceil(len(panels) / _MOST_COLUMNS)
    columns = math.ceil(len(panels) / lines)
    figure = style.new_figure(max(5, 0.4 + 2.4 * columns), 1.2 + 2.5 * lines)
    legend: dict[str, Any] = {}
    for i, (title, rows) in enumerate(panels):
        axes = figure.add_subplot(lines, columns, i + 1)
        curves = plan.curves(rows)
        laws = [_law(plan.results.sources[row["draws"]][0].scenario, row) for *_, (row,) in curves]
        bands: set[tuple[str, int]] = set()
        for (name, _, look, (row,)), law in zip(curves, laws, strict=True):
            legend[name] = _draw(axes, _sorted_values(plan, row, law), law, look, bands)
        diagonal = axes.axline((0, 0), slope=1, **REFERENCE)
        of_p = {law.of_p_value for law in laws}
        observed = (
            "Observed" if of_p == {False} else f"Observed{' value or' * (len(of_p) - 1)} -log p"
        )
        names = " or ".join(dict.fromkeys(law.name for law in laws))
        axes.set(title=title, xlabel=names, ylabel=observed, xlim=(0, None), ylim=(0, None))
    band = axes.fill_between([], [], [], color="0.8", linewidth=0)
    legend["Reference law, with its 95% band"] = (band, diagonal)
    title = f"{plan.study.file.title or plan.study.name}: quantiles"
    finish(figure, title, plan.setting(but=("level",)), legend)
    return figure


def _law(scenario: Scenario, row: Row) -> Law:
    assert isinstance(scenario, StatisticsScenario)
    experiment = scenario.experiment
    cell, name = experiment.cell, row["statistic"]
    exponential = Law("Exp(1)", lambda tail: -np.log(tail))
    law, beyond = reference_law(name, cell.sigma), row["step"] - cell.k0
    is_t_k = name in ("covariance", "covariance_exp") and cell.sigma == "known"
    if is_t_k and cell.design == ORTHOGONAL and beyond > 1:
        return Law(f"Exponential, mean 1/{beyond}", lambda tail: -np.log(tail) / beyond)
    if law == "chi-squared":
        return Law("Chi-squared(1)", lambda tail: special.chdtri(1, tail))
    if law == "exponential" and name != "exact":
        return exponential
    if name in ("covariance", "stepwise") and cell.sigma == "full":
        top, source = 1 + (name == "covariance"), experiment.source
        df = cell.dimension - (source.rank if isinstance(source, PredictorTable) else cell.p)
        return Law(f"F({top}, {df})", lambda tail: special.fdtri(top, df, 1 - tail))
    return exponential._replace(of_p_value=True)


def _sorted_values(plan: Plan, row: Row, law: Law) -> np.ndarray:
    parts = []
    count = min(row["replications"], MOST_DRAWS)
    cell, series = plan.results.sources[row["draws"]]
    for draws in plan.results.read(cell, series, count):
        values = draws.value
        if law.of_p_value and "p_value" in draws.arrays:
            values = -np.log(np.maximum(draws.p_value, np.finfo(float).tiny))
        parts.append(values[draws.used(cell.scenario.discards(series))])
    values = np.concatenate(parts)
    values.sort()
    return values


def _draw(
    axes: Axes, values: np.ndarray, law: Law, look: dict[str, Any], bands: set[tuple[str, int]]
) -> Any:
    """A fixed number of order statistics, dense in the upper tail, however many draws there are."""
    count = len(values)
    ranks = np.unique(np.geomspace(1, max(count, 1), _RANKS).round().astype(int))[:count]
    if (law.name, count) not in bands:
        bands.add((law.name, count))
        # The tail probability of the r-th largest of n draws is Beta(r, n + 1 - r).
        low, high = special.betaincinv(ranks, count + 1 - ranks, [[0.975], [0.025]])
        edges = law.quantile(low), law.quantile(high)
        axes.fill_between(law.quantile(ranks / (count + 1)), *edges, color="0.85", linewidth=0)
    expected = law.quantile(ranks / (count + 1))
    return axes.plot(expected, values[count - ranks], markersize=2.2, markevery=0.04, **look)[0]
