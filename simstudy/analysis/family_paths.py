"""The logistic, Poisson and Cox paths for a block of outcomes, with their tests."""

import math
from collections.abc import Iterator

import numpy as np

from simstudy.analysis.data import Data
from simstudy.analysis.design import Design
from simstudy.analysis.options import PathOptions
from simstudy.analysis.paths import Paths
from simstudy.analysis.responses import Block
from simstudy.analysis.steps_table import Steps
from simstudy.errors import InputError
from simstudy.inference.family_tests import FamilyPath
from simstudy.inference.next_entry import EntryTest
from simstudy.lasso.records import STEP

_LEAST_DEPTH = 20  # knots are dear here, so a longer path ends with its tests


class FamilyPaths(Paths):
    def __init__(self, data: Data, options: PathOptions) -> None:
        super().__init__(data, options)
        self._design: Design | None = None
        self._endings: dict[str, None] = {}

    def _path(self, design: Design) -> FamilyPath:
        if design is not self._design:
            free = design.covariate_basis if design.covariate_rank else None
            path = FamilyPath(
                design.X, self.data.family, free, design.intercept, self.options.ridge
            )
            self._design, self._latest = design, path
        return self._latest

    def _outcome(self, block: Block, at: int) -> tuple[np.ndarray, np.ndarray | None]:
        y, event = self.data.Y[block.rows, block.outcomes[at]].astype(float), self.data.event
        return y, None if event is None else event[block.rows]

    def steps(self, block: Block) -> Steps:
        asked, tests, traces = self.options.steps, [], []
        for at in range(len(block.outcomes)):
            tests.append(list(self.with_progress(self.tests(block, at, asked or math.inf))))
            depth = asked or max([_LEAST_DEPTH, *(entry.step for entry in tests[-1])])
            trace = self._path(block.design).trace(*self._outcome(block, at), depth)
            if trace.ending == "no_null_fit":
                raise InputError(trace.note)
            traces.append(trace.steps)
            self._endings[trace.note] = None
            self.bar.advance(1)
        traced = np.zeros((len(traces), max(map(len, traces), default=0)), STEP)
        for row, own in zip(traced, traces, strict=True):
            row[: len(own)] = own
        steps = Steps(traced)
        for at, own_tests in enumerate(tests):
            steps.fill(at, own_tests)
        return steps

    def tests(self, block: Block, at: int, steps: float = math.inf) -> Iterator[EntryTest]:
        y, event = self._outcome(block, at)
        return self._path(block.design).tests(y, event, self._testing(block), steps)

    def coefficients(self, block: Block, depth: int) -> tuple[np.ndarray, np.ndarray]:
        trace = self._path(block.design).trace(*self._outcome(block, 0), depth)
        return trace.penalties, trace.coefficients

    def describe(self) -> list[str]:
        whose = "For some outcomes: " * self.data.many
        return [whose + ending for ending in self._endings if ending]
