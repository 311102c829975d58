"""Replications that draw X itself."""

import numpy as np

from simstudy.core.plugin import Plugin, PluginFailure
from simstudy.inference.p_values import SumsOfSquares
from simstudy.lasso.span import least_squares, standardise
from simstudy.lasso.trace import Predictors, trace_each
from simstudy.regression.batch import Batch
from simstudy.regression.cell import Cell
from simstudy.regression.coefficients import draw_coefficients, reach
from simstudy.regression.designs import DESIGNS
from simstudy.regression.experiment import Experiment
from simstudy.regression.noise import HETEROSKEDASTIC, centred, draw_noise, on_rows
from simstudy.regression.variates import normals


def draw_predictors(
    experiment: Experiment, rng: np.random.Generator, count: int, warnings: list[str]
) -> np.ndarray:
    """Return `count` standardised matrices; a plug-in draws one at a time."""
    cell, source = experiment.cell, experiment.source
    if not isinstance(source, Plugin):
        X = normals(rng, count, cell.n, cell.p)
        DESIGNS[cell.design].from_normals(X, cell)
        return standardise(X)
    X = plugged_in_predictors(source, cell, rng, warnings)
    varies = np.count_nonzero(X, axis=0) > 0
    # A constant column, such as an intercept, is no predictor.
    if not varies[: max(reach(cell), cell.noise == HETEROSKEDASTIC)].all():
        if varies.sum() < (cell.k0 if cell.beta is None else len(cell.beta)):
            needed = f"k0 = {cell.k0}" if cell.beta is None else f"beta's {len(cell.beta)}"
            raise PluginFailure(f"{source.name} returned fewer than {needed} columns that vary")
        X = np.ascontiguousarray(X[:, np.argsort(~varies, kind="stable")])
    return X[None]


def varying_columns(experiment: Experiment, X: np.ndarray) -> int:
    """How many of the columns from `draw_predictors` are not constant."""
    if isinstance(experiment.source, Plugin):
        return int(np.count_nonzero(X.any(axis=-2)))
    return experiment.cell.p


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
    def __init__(self, experiment: Experiment, chunk: int, rows: range | None = None) -> None:
        super().__init__(experiment, chunk, rows)
        cell, rng = self.cell, self.stream("data")
        noise = draw_noise(cell.noise, rng, self.count, cell.n)
        self._X = X = draw_predictors(experiment, rng, self.count, self.warnings)
        self._y = centred(on_rows(cell.noise, noise, X))
        self.coefficients = draw_coefficients(cell, rng, self.count, varying_columns(experiment, X))
        if cell.k0:
            self._y += self.coefficients.mean(self.coefficients.direction(X))

    @property
    def products(self) -> np.ndarray:
        return (self._y[:, None] @ self._X)[:, 0]

    def trace(self, *, greedy: bool) -> np.ndarray:
        cell, depth = self.cell, self.experiment.depth
        if not cell.ridge:
            return trace_each(self._X, self._y, cell.dimension, depth, greedy)
        return np.vstack(
            [
                Predictors(X, cell.dimension, depth, cell.ridge).trace((y @ X)[None], depth)
                for X, y in zip(self._X, self._y, strict=True)
            ]
        )

    def find_residuals(self) -> SumsOfSquares:
        rss, ranks = zip(*map(least_squares, self._X, self._y), strict=True)
        dimension = self.cell.dimension
        return SumsOfSquares(
            (self._y**2).sum(axis=1), np.array(rss), dimension - max(ranks), dimension
        )

    def data(self, replication: int) -> tuple[np.ndarray, np.ndarray]:
        return self._X[replication], self._y[replication]
