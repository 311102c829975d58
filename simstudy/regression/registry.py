"""All that a study file can name without writing code. Studies reach this package only here."""

from collections.abc import Sequence

from simstudy.core import values
from simstudy.core.scenario import Series
from simstudy.regression import feasibility
from simstudy.regression.cell import Cell
from simstudy.regression.experiment import Experiment
from simstudy.regression.grid import KEYS, RegressionGrid
from simstudy.regression.methods.catalogue import METHODS
from simstudy.regression.scenario import StatisticsScenario
from simstudy.regression.sources import Sources
from simstudy.regression.statistics import STATISTICS

__all__ = ["KEYS", "METHODS", "RegressionGrid", "Sources", "scenario_for", "statistic"]


def statistic(typed: object) -> str:
    if isinstance(typed, str) and values.is_plugin(typed):
        return typed
    return values.one_of(STATISTICS, " or module:function")(typed)


def scenario_for(
    cell: Cell,
    sources: Sources,
    *,
    seed: int,
    statistics: Sequence[str],
    steps: Sequence[int] | None,
    null_steps: Sequence[int] | None,
    estimator: str,
) -> StatisticsScenario:
    """The scenario of a study of statistics. A key that the file leaves out is None."""
    wanted = sorted(steps or [cell.k0 + step for step in null_steps or [1]])
    plugins = {plugin.name: plugin for plugin in sources.statistics}
    series, discarding = [], []
    for name in statistics:
        by_step = "step" in plugins[name].keywords if name in plugins else STATISTICS[name].path
        series += [Series(name, step) for step in (wanted if by_step else wanted[:1])]
        # A statistic that knows no steps keeps every replication, unless the file says otherwise.
        if cell.k0 and not steps and (by_step or null_steps):
            discarding.append(name)
    experiment = Experiment(
        cell,
        seed,
        tuple(series),
        sources.design(cell.design),
        tuple(plugins.values()),
        estimator,
    )
    feasibility.check(experiment)
    return StatisticsScenario(experiment, tuple(discarding))
