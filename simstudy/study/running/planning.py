"""Cut what is missing into tasks. Their sizes affect speed, never a value."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise

from simstudy.core.scenario import Series
from simstudy.study.running.tasks import MOST_NUMBERS, Done, Task, aligned_stop
from simstudy.study.store.cell_store import CellStore

Span = tuple[int, int, tuple[Series, ...]]


class PendingWork:
    """The first `count` replications of a cell, and the ranges of them still to hand out."""

    def __init__(self, number: int, cell: CellStore, count: int) -> None:
        self.number, self.cell, self.count = number, cell, count
        self.seconds = cell.scenario.guess_seconds()  # for one replication
        self._gaps: list[Span] = []  # the next one last
        self._timed: tuple[Series, ...] | None = None
        self._least_run, self._numbers = 1, 1.0

    def find_work(self) -> list[Span]:
        changes: dict[int, set[Series]] = defaultdict(set)
        for series in self.cell.scenario.series:
            for gap in self.cell.gaps(series, self.count):
                for edge in gap:
                    changes[edge] ^= {series}
        self._gaps, missing = [], set[Series]()
        for start, stop in pairwise(sorted(changes)):
            missing ^= changes[start]
            if missing:
                self._gaps.append((start, stop, tuple(sorted(missing))))
        self._gaps.reverse()
        return self._gaps

    @property
    def has_work(self) -> bool:
        return bool(self._gaps)

    @property
    def is_timed(self) -> bool:
        """Whether `seconds` is more than a blind guess."""
        return bool(self._timed) or not self.cell.scenario.code

    def tasks(self, seconds: float) -> Iterator[Task]:
        """Hand out tasks of about `seconds`; just one, while Python code is still untimed."""
        scenario = self.cell.scenario
        while self._gaps:
            start, stop, series = self._gaps.pop()
            if not scenario.code:
                self._least_run, self._numbers = scenario.least_run(series), len(series)
            elif series != self._timed:
                yield Task(self.number, scenario, series, start, stop, seconds)
                return
            size = min(seconds / self.seconds, MOST_NUMBERS / self._numbers)
            end = aligned_stop(start, size, self._least_run)
            if stop - start > 1.2 * (end - start):
                self._gaps.append((end, stop, series))
                stop = end
            yield Task(self.number, scenario, series, start, stop)

    def record(self, done: Done) -> None:
        count, series = done.stop - done.start, tuple(done.records)
        each = max(done.seconds / count, 1e-8)
        # A first task may include compiling, so it can lower the guess but hardly raise it.
        self.seconds = (
            each if self._timed or self.cell.scenario.code else min(each, 2 * self.seconds)
        )
        self._timed, self._least_run = series, done.least_run
        self._numbers = max(1, sum(item.numbers for item in done.records.values()) / count)
        if done.stop < done.asked_stop:
            self._gaps.append((done.stop, done.asked_stop, series))
