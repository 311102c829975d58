"""One chunk of replications, as the statistics see it. Each sampler is a kind of batch."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Any, Generic, TypeVar

import numpy as np

from simstudy.inference.linear_tests import LinearPath
from simstudy.inference.next_entry import EntryTest, Testing
from simstudy.inference.p_values import SumsOfSquares
from simstudy.lasso.cross_validation import assign_folds, cross_validated_variance
from simstudy.regression.coefficients import Coefficients
from simstudy.regression.experiment import Experiment

Part = TypeVar("Part")


class _once(Generic[Part]):
    """`cached_property` without its lock, which in Python 3.11 makes all threads take turns."""

    def __init__(self, compute: Callable[[Any], Part]) -> None:
        self._compute = compute

    def __get__(self, batch: object, owner: type) -> Part:
        return vars(batch).setdefault(self._compute.__name__, self._compute(batch))


class Batch(ABC):
    """Parts are computed on first use. The true sigma is 1.

    Parts that take one replication at a time cover only `rows`, which by default is all of them.
    """

    coefficients: Coefficients

    def __init__(self, experiment: Experiment, chunk: int, rows: range | None = None) -> None:
        self.experiment, self.chunk = experiment, chunk
        self.cell, self.count = experiment.cell, experiment.chunk_size
        self.rows = range(self.count) if rows is None else rows
        self.warnings: list[str] = []  # from a design plug-in
        self.untestable: dict[int, str] = {}  # why, for each row whose outcome users could not test

    @abstractmethod
    def trace(self, *, greedy: bool) -> np.ndarray:
        """The steps of each replication's path."""

    @abstractmethod
    def find_residuals(self) -> SumsOfSquares: ...

    def data(self, replication: int) -> tuple[np.ndarray, np.ndarray]:
        """Standardised X and y of one replication of this batch; a Gaussian y is centred."""
        raise NotImplementedError("this sampler does not draw X")

    @property
    def products(self) -> np.ndarray:
        """X'y of each replication."""
        raise NotImplementedError("this sampler does not keep X'y")

    def event(self, replication: int) -> np.ndarray | None:
        return None

    def linear_path(self, X: np.ndarray) -> LinearPath:
        return LinearPath(X, ridge=self.cell.ridge, entries=self.experiment.depth)

    def entry_tests(self, replication: int, testing: Testing) -> Iterator[EntryTest]:
        X, y = self.data(replication)
        sigma = 1.0 if self.cell.sigma == "known" else None
        return self.linear_path(X).tests(y, sigma, testing, self.experiment.depth)

    def stream(self, purpose: str) -> np.random.Generator:
        return self.experiment.stream(purpose, self.chunk)

    def gaussian_rss(self, df: int) -> np.ndarray:
        """The RSS on all columns, which Gaussian noise makes independent of X'y."""
        return 2 * self.stream("rss").standard_gamma(df / 2, self.count)

    @_once
    def lasso(self) -> np.ndarray:
        return self.trace(greedy=False)

    @_once
    def stepwise(self) -> np.ndarray:
        return self.trace(greedy=True)

    @_once
    def default_log_p(self) -> np.ndarray:
        return self._test_entries(robust=True)

    @_once
    def model_log_p(self) -> np.ndarray:
        return self._test_entries(robust=False)

    def _test_entries(self, *, robust: bool) -> np.ndarray:
        """The next-entry test's log p-values [replication, step]; NaN where there is no test."""
        log_p = np.full((self.count, self.experiment.depth), np.nan)
        for row in self.rows:
            if row not in self.untestable:
                seed = self.experiment.seed_sequence("next_entry", self.chunk * self.count + row)
                for test in self.entry_tests(row, Testing(seed, robust)):
                    log_p[row, test.step - 1] = test.reported.log_p
        return log_p

    @_once
    def residuals(self) -> SumsOfSquares:
        return self.find_residuals()

    @_once
    def variance(self) -> tuple[np.ndarray | float, int | None]:
        """sigma^2 as the cell obtains it, and its degrees of freedom if it is an estimate."""
        if self.cell.sigma in ("known", None):
            return 1.0, None
        if self.cell.sigma == "full":
            return self.residuals.full_rss / self.residuals.full_df, self.residuals.full_df
        folds = assign_folds(self.cell.n, self.stream("folds"))
        # A cross-validated batch holds one replication.
        return cross_validated_variance(
            *self.data(0), folds, self.cell.dimension, refit=self.cell.sigma == "cv_refit"
        )
