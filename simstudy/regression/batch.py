"""One chunk of replications, as the statistics see it. Each sampler is a kind of batch."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Generic, TypeVar

import numpy as np

from simstudy.inference.p_values import SumsOfSquares
from simstudy.lasso.cross_validation import assign_folds, cross_validated_variance
from simstudy.regression.experiment import Experiment

Part = TypeVar("Part")


class _once(Generic[Part]):
    """`cached_property` without its lock, which in Python 3.11 makes all threads take turns."""

    def __init__(self, compute: Callable[[Any], Part]) -> None:
        self._compute = compute

    def __get__(self, batch: object, owner: type) -> Part:
        return vars(batch).setdefault(self._compute.__name__, self._compute(batch))


class Batch(ABC):
    """Parts are computed on first use. The true sigma is 1."""

    def __init__(self, experiment: Experiment, chunk: int) -> None:
        self.experiment, self.chunk = experiment, chunk
        self.cell, self.count = experiment.cell, experiment.chunk_size
        self.warnings: list[str] = []  # from a design plug-in

    @abstractmethod
    def trace(self, *, greedy: bool) -> np.ndarray:
        """The steps of each replication's path."""

    @abstractmethod
    def find_residuals(self) -> SumsOfSquares: ...

    def data(self, replication: int) -> tuple[np.ndarray, np.ndarray]:
        """Standardised X and centred y of one replication of this batch."""
        raise NotImplementedError("this sampler does not draw X")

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
    def residuals(self) -> SumsOfSquares:
        return self.find_residuals()

    @_once
    def variance(self) -> tuple[np.ndarray | float, int | None]:
        """sigma^2 as the cell obtains it, and its degrees of freedom if it is an estimate."""
        if self.cell.sigma == "known":
            return 1.0, None
        if self.cell.sigma == "full":
            return self.residuals.full_rss / self.residuals.full_df, self.residuals.full_df
        folds = assign_folds(self.cell.n, self.stream("folds"))
        # A cross-validated batch holds one replication.
        return cross_validated_variance(
            *self.data(0), folds, self.cell.dimension, refit=self.cell.sigma == "cv_refit"
        )
