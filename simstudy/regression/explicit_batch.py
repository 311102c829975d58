"""Replications that draw X itself."""

import numpy as np

from simstudy.core.plugin import Plugin, PluginFailure
from simstudy.inference.p_values import SumsOfSquares
from simstudy.lasso.span import least_squares, standardise
from simstudy.lasso.trace import trace_each
from simstudy.regression.batch import Batch
from simstudy.regression.cell import Cell
from simstudy.regression.designs import DESIGNS
from simstudy.regression.experiment import Experiment
from simstudy.regression.noise import centred_noise
from simstudy.regression.variates import normals


def draw_predictors(
    experiment: Experiment, rng: np.random.Generator, count: int, warnings: list[str]
) -> np.ndarray:
    """Return `count` standardised matrices; a plug-in draws one at a time."""
    cell, source = experiment.cell, experiment.source
    if not isinstance(source, Plugin):
        X = normals(rng, count, cell.n, cell.p)
        DESIGNS[cell.design].correlate(X, cell)
        return standardise(X)
    X = plugged_in_predictors(source, cell, rng, warnings)
    varies = np.count_nonzero(X, axis=0) > 0
    if not varies[: cell.k0].all():  # a constant column, such as an intercept, is no predictor
        if varies.sum() < cell.k0:
            raise PluginFailure(
                f"{source.name} returned fewer than k0 = {cell.k0} columns that vary"
            )
        X = np.ascontiguousarray(X[:, np.argsort(~varies, kind="stable")])
    return X[None]


def plugged_in_predictors(
    source: Plugin, cell: Cell, rng: np.random.Generator, warnings: list[str]
) -> np.ndarray:
    """A design's X, standardised, with its columns in its own order."""
    X = np.asarray(source.call((rng, cell.n, cell.p), cell.settings(), warnings))
    if X.shape != (cell.n, cell.p) or X.dtype.kind not in "biuf":
        raise PluginFailure(
            f"{source.name} returned {X.dtype} of shape {X.shape}, not {cell.n} x {cell.p} numbers"
        )
    if not np.isfinite(X).all():
        raise PluginFailure(f"{source.name} returned NaN or infinity")
    return standardise(np.ascontiguousarray(X, float))


class ExplicitBatch(Batch):
    def __init__(self, experiment: Experiment, chunk: int) -> None:
        super().__init__(experiment, chunk)
        cell, rng = self.cell, self.stream("data")
        self._y = centred_noise(cell.noise, rng, self.count, cell.n)
        self._X = draw_predictors(experiment, rng, self.count, self.warnings)
        self._y += (cell.signal or 0) * self._X[..., : cell.k0].sum(axis=-1)

    def trace(self, *, greedy: bool) -> np.ndarray:
        return trace_each(self._X, self._y, self.cell.dimension, self.experiment.depth, greedy)

    def find_residuals(self) -> SumsOfSquares:
        rss, ranks = zip(*map(least_squares, self._X, self._y), strict=True)
        dimension = self.cell.dimension
        return SumsOfSquares(
            (self._y**2).sum(axis=1), np.array(rss), dimension - max(ranks), dimension
        )

    def data(self, replication: int) -> tuple[np.ndarray, np.ndarray]:
        return self._X[replication], self._y[replication]
