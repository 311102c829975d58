"""All that a study file can name without writing code. Studies reach this package only here."""

from collections.abc import Sequence
from contextlib import suppress

from simstudy.core import values
from simstudy.core.scenario import Series
from simstudy.core.values import Refusal
from simstudy.regression import feasibility
from simstudy.regression.cell import Cell
from simstudy.regression.experiment import Experiment
from simstudy.regression.grid import KEYS, RegressionGrid
from simstudy.regression.methods.catalogue import METHODS
from simstudy.regression.scenario import StatisticsScenario
from simstudy.regression.sources import Sources
from simstudy.regression.statistics import STATISTICS

__all__ = ["KEYS", "METHODS", "RegressionGrid", "Sources", "own_keys", "scenario_for", "statistic"]


def own_keys(typed: object, sources: Sources) -> set[str]:
    """Keys that a study's grids name only for plug-ins, though built-in keys have those names."""
    own, built_in = set[str](), set[str]()
    for grid in typed if isinstance(typed, list) else [typed]:
        with suppress(Refusal):  # it is raised again, with its place, when the grid is read
            if isinstance(grid, dict):
                keys = RegressionGrid(grid, grid, (), sources).keys
                own |= {key for key in grid if key in KEYS and keys.get(key) is not KEYS[key]}
                built_in |= {key for key in grid if key in KEYS and keys.get(key) is KEYS[key]}
    return own - built_in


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
