"""Run a study in this process, without a store."""

from simstudy.core.datasets import datasets_of
from simstudy.study.spec.loading import load_study


def scenarios(grid, **keys):
    return load_study({"name": "test", "replications": 1, "grid": grid, **keys}).scenarios


def records(count, grid, **keys):
    """What each statistic or method gives in the only cell, in the study's order."""
    (scenario,) = scenarios(grid, **keys)
    return list(scenario.simulate(scenario.series, 0, count).values())


def datasets(count, **grid):
    """The data that a user's method receives."""
    (scenario,) = scenarios(grid, methods=["cv_lasso"])
    source = datasets_of(scenario.generator, scenario.seed)
    return [source.one(replication, print) for replication in range(count)]
