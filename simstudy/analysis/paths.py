"""What `covariance_test` asks of a family: the steps, tests and coefficients of each outcome."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

import numpy as np

from simstudy.analysis.data import Data
from simstudy.analysis.options import PathOptions
from simstudy.analysis.responses import Block
from simstudy.analysis.steps_table import Steps
from simstudy.inference.next_entry import EntryTest, Testing
from simstudy.inference.slabs import TARGET_ERROR
from simstudy.progress import Progress

SCREENING = 100  # more outcomes than this are tested to a looser Monte-Carlo error
_SCREENING_ERROR = 0.1


class Paths(ABC):
    def __init__(self, data: Data, options: PathOptions) -> None:
        self.data, self.options = data, options
        self.bar = Progress("outcomes", len(data.outcomes), shown=options.progress and data.many)

    @abstractmethod
    def steps(self, block: Block) -> Steps:
        """Follow and test the path of each outcome of the block, and advance `bar`."""

    @abstractmethod
    def tests(self, block: Block, at: int, steps: float = math.inf) -> Iterator[EntryTest]:
        """The next-entry tests of the block's outcome `at`, each computed when it is asked for."""

    @abstractmethod
    def coefficients(self, block: Block, depth: int) -> tuple[np.ndarray, np.ndarray]:
        """One outcome's first `depth` + 1 knots, and a row of coefficients for each."""

    @abstractmethod
    def describe(self) -> list[str]:
        """Sentences on the model, and on how its path ended."""

    def _testing(self, block: Block) -> Testing:
        data = self.data
        clusters = None if data.clusters is None else data.clusters[block.rows]
        error = _SCREENING_ERROR if len(data.outcomes) > SCREENING else TARGET_ERROR
        return Testing(self.options.seed, self.options.robust, clusters, error)

    def with_progress(self, tests: Iterable[EntryTest]) -> Iterator[EntryTest]:
        """How far testing will go is not known, so the bar allows for a few more steps."""
        with Progress("steps tested", shown=self.options.progress and not self.data.many) as bar:
            for entry in tests:
                bar.total = entry.step + 3
                bar.advance(entry.step - bar.done)
                yield entry
