"""Replications that draw X itself."""

import numpy as np

from simstudy.inference.p_values import SumsOfSquares
from simstudy.lasso.span import least_squares, standardise
from simstudy.lasso.trace import trace_each
from simstudy.sampling.batch import Batch
from simstudy.sampling.designs import DESIGNS
from simstudy.sampling.experiment import Experiment
from simstudy.sampling.noise import centred_noise
from simstudy.sampling.plugins import Plugin, PluginFailure
from simstudy.sampling.variates import normals


def draw_predictors(
    experiment: Experiment, rng: np.random.Generator, count: int, warnings: list[str]
) -> np.ndarray:
    """Return `count` standardised matrices; a plug-in draws one at a time."""
    cell, source = experiment.cell, experiment.source
    if not isinstance(source, Plugin):
        X = normals(rng, count, cell.n, cell.p)
        DESIGNS[cell.design].correlate(X, cell)
        return standardise(X)
    X = np.asarray(source.call((rng, cell.n, cell.p), cell.settings(), warnings))
    if X.shape != (cell.n, cell.p) or X.dtype.kind not in "biuf":
        raise PluginFailure(
            f"{source.name} returned {X.dtype} of shape {X.shape}, not {cell.n} x {cell.p} numbers"
        )
    if not np.isfinite(X).all():
        raise PluginFailure(f"{source.name} returned NaN or infinity")
    return standardise(np.ascontiguousarray(X, float))[None]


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
