"""A unit of work, and doing it in whichever thread, process or machine it lands."""

import time
from collections.abc import Callable, Generator
from typing import NamedTuple

from simstudy.core.records import Records, join
from simstudy.core.scenario import Scenario, Series
from simstudy.study.running.environment import one_blas_thread, versions

MOST_NUMBERS = 250_000  # in a task's result
_MOST_GROWTH = 8


class Task(NamedTuple):
    number: int  # the runner's, for the cell
    scenario: Scenario
    series: tuple[Series, ...]
    start: int
    stop: int
    seconds: float | None = None  # for code that is still untimed: stop early after this long
    is_check: bool = False  # also look for a misfit of the generator

    def describe(self) -> str:
        last = self.stop - 1
        which = f"s {self.start} to {last}" if last > self.start else f" {last}"
        return f"replication{which} of {self.scenario.label()}"


class Done(NamedTuple):
    number: int
    start: int
    stop: int
    asked_stop: int
    records: dict[Series, Records]
    seconds: float
    least_run: int
    versions: dict[str, str]
    misfit: str | None


Pool = Callable[[list[Task]], Generator[Done, None, None]]  # yields in any order


def perform(task: Task) -> Done:
    scenario = task.scenario
    for plugin in scenario.code:
        _ = plugin.function  # what it imports may bring threads of its own to limit
    with one_blas_thread():
        misfit = scenario.misfit() if task.is_check else None
        least_run, began = scenario.least_run(task.series), time.perf_counter()
        if task.seconds is None:
            records = scenario.simulate(task.series, task.start, task.stop)
        else:
            records = _for_a_while(task, task.seconds, least_run)
        seconds = time.perf_counter() - began
    stop = task.start + len(records[task.series[0]])
    made_with = versions(name for plugin in scenario.code for name in plugin.packages)
    return Done(
        task.number, task.start, stop, task.stop, records, seconds, least_run, made_with, misfit
    )


def aligned_stop(start: int, size: float, least_run: int) -> int:
    """The end of about `size` replications, where no run that is drawn together is cut."""
    return -(-(start + max(1, int(size))) // least_run) * least_run


def _for_a_while(task: Task, seconds: float, least_run: int) -> dict[Series, Records]:
    """Ever longer runs, until the time or the room for results is used up."""
    began, parts, at, size, numbers = time.perf_counter(), [], task.start, 1.0, 0
    while at < task.stop and size >= 1:
        end = min(task.stop, aligned_stop(at, size, least_run))
        parts.append(task.scenario.simulate(task.series, at, end))
        at, numbers = end, numbers + sum(item.numbers for item in parts[-1].values())
        spent = max((time.perf_counter() - began) / seconds, numbers / MOST_NUMBERS)
        size = (at - task.start) * min(_MOST_GROWTH, 1 / spent - 1) if spent < 0.8 else 0
    return {series: join([part[series] for part in parts]) for series in task.series}
