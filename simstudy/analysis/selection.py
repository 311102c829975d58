"""Which variables ForwardStop selects, following each path past a table that was cut short."""

import math
from collections.abc import Hashable, Iterable, Iterator
from itertools import chain, dropwhile, tee
from typing import NamedTuple

import numpy as np

from simstudy.analysis.paths import Paths
from simstudy.analysis.responses import Block, blocks
from simstudy.analysis.steps_table import NOTE_CODES, StepsTable
from simstudy.inference.stopping import forward_stop
from simstudy.lasso.records import ENTER
from simstudy.progress import Progress


class Entry(NamedTuple):
    step: int
    variable: Hashable
    sign: int  # 0 for a drop
    p_value: float


class StopSelection(NamedTuple):
    entries: list[Entry]  # up to the stop

    @property
    def stop(self) -> int:
        return self.entries[-1].step if self.entries else 0

    @property
    def signs(self) -> dict[Hashable, int]:
        """The selected variables, in the order of entry."""
        signs: dict[Hashable, int] = {}
        for entry in self.entries:
            signs.pop(entry.variable, None)
            if entry.sign:
                signs[entry.variable] = entry.sign
        return signs


def select(paths: Paths, found: StepsTable, rate: float) -> dict[int, StopSelection]:
    """Return the selection of each outcome that was tested, by its position."""
    data, options, selections = paths.data, paths.options, {}
    with Progress("stopping", len(data.outcomes), shown=options.progress and data.many) as bar:
        for block in blocks(data, {}):
            most = min(block.design.dimension, len(block.design.names))
            for at, outcome in enumerate(block.outcomes.tolist()):
                rows = slice(*found.columns["outcome"].searchsorted([outcome, outcome + 1]))
                entries: Iterable[Entry] = _in_table(found, rows, options.test == "spacing")
                if options.test != "spacing" and rows.stop - rows.start == options.steps:
                    entries = chain(entries, _beyond(paths, block, at, rows.stop - rows.start))
                entries, again = tee(entries)
                limit = math.inf if options.test == "spacing" else most  # it tests re-entries too
                count = forward_stop((entry.p_value for entry in again), rate, limit)
                selections[outcome] = StopSelection([next(entries) for _ in range(count)])
                bar.advance(1)
    return selections


def _in_table(found: StepsTable, rows: slice, spacing: bool) -> Iterator[Entry]:
    """The spacing test selects the active set; the next-entry test, all that have entered."""
    step, variable, action, sign, log_p, note = (
        found.columns[name][rows]
        for name in ("step", "variable", "action", "sign", "log_p", "note")
    )
    entering = action == ENTER
    for k in np.flatnonzero(spacing | (entering & (note != NOTE_CODES["re-entry"]))).tolist():
        name = found.variables[variable[k]]
        yield Entry(int(step[k]), name, int(sign[k] * entering[k]), math.exp(log_p[k]))


def _beyond(paths: Paths, block: Block, at: int, steps: int) -> Iterator[Entry]:
    tests = paths.with_progress(paths.tests(block, at))
    for test in dropwhile(lambda test: test.step <= steps, tests):
        yield Entry(test.step, block.design.names[test.variable], test.sign, test.p_value)
