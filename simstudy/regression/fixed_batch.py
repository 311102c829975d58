"""Replications on one X: drawn once, orthogonal, or a user's. A chunk is one matrix product."""

from functools import cached_property, lru_cache
from itertools import pairwise

import numpy as np

from simstudy.inference.linear_tests import LinearPath
from simstudy.inference.max_t import MaxTLaw
from simstudy.inference.p_values import SumsOfSquares
from simstudy.lasso.span import basis_of, standardise
from simstudy.lasso.trace import Predictors
from simstudy.regression.batch import Batch
from simstudy.regression.coefficients import draw_coefficients
from simstudy.regression.designs import ORTHOGONAL
from simstudy.regression.experiment import Experiment, PredictorTable
from simstudy.regression.explicit_batch import draw_predictors, varying_columns
from simstudy.regression.noise import centred, draw_noise, on_rows
from simstudy.regression.variates import normals

_BAND = 64


class FixedDesign:
    """X = basis @ factor. An orthogonal design needs neither, unless asked for its X."""

    def __init__(self, experiment: Experiment) -> None:
        self._experiment, cell = experiment, experiment.cell
        self.warnings: list[str] = []
        self.factor = None if cell.design == ORTHOGONAL else np.triu(self.basis.T @ self.X)
        rows = np.empty((0, cell.p)) if self.factor is None else self.factor
        self.rank = cell.p if self.factor is None else len(rows)
        self.predictors = Predictors(rows, self.rank, np.inf, cell.ridge)
        self.varying = cell.p if self.factor is None else varying_columns(experiment, self.X)

    @cached_property
    def X(self) -> np.ndarray:
        experiment, cell = self._experiment, self._experiment.cell
        if isinstance(experiment.source, PredictorTable):
            return experiment.source.matrix
        rng = experiment.stream("design")
        if cell.design == ORTHOGONAL:
            return basis_of(standardise(normals(rng, cell.n, cell.p)))
        return draw_predictors(experiment, rng, 1, self.warnings)[0]

    @cached_property
    def basis(self) -> np.ndarray:
        if self._experiment.cell.design == ORTHOGONAL:
            return self.X
        basis = basis_of(self.X)
        return basis @ np.linalg.qr(basis.T @ self.X).Q

    def products(self, coordinates: np.ndarray) -> np.ndarray:
        """X'y from y's coordinates. Bands of columns skip the zeros of the triangular factor."""
        if self.factor is None:
            return coordinates
        p = self.factor.shape[1]
        found = np.empty((len(coordinates), p))
        for first, end in pairwise([*range(0, self.rank, _BAND), p]):
            np.matmul(coordinates[:, :end], self.factor[:end, first:end], out=found[:, first:end])
        return found

    @cached_property
    def linear_path(self) -> LinearPath:
        return LinearPath(self.X, ridge=self._experiment.cell.ridge, entries=np.inf)

    @cached_property
    def max_t_law(self) -> MaxTLaw:
        cell = self._experiment.cell
        factor = np.eye(cell.p) if self.factor is None else self.factor[:, self.factor.any(axis=0)]
        seed = self._experiment.seed_sequence("max_t")
        return MaxTLaw(factor, cell.dimension, cell.sigma == "known", seed)


design_of = lru_cache(maxsize=2)(FixedDesign)


class FixedBatch(Batch):
    """Gaussian noise is drawn in the span of X alone, so n adds nothing to the cost."""

    def __init__(self, experiment: Experiment, chunk: int, rows: range | None = None) -> None:
        super().__init__(experiment, chunk, rows)
        cell, rng = self.cell, self.stream("data")
        self.design = design = design_of(experiment)
        self.warnings = design.warnings
        if cell.noise == "normal":
            self._coordinates = normals(rng, self.count, design.rank)
        else:
            noise = draw_noise(cell.noise, rng, self.count, cell.n)
            noise = centred(on_rows(cell.noise, noise, design.X))
            self._coordinates = noise @ design.basis
            self._outside = noise - self._coordinates @ design.basis.T
        self.coefficients = true = draw_coefficients(cell, rng, self.count, design.varying)
        if cell.k0:
            factor = design.factor
            direction = true.dense(cell.p) if factor is None else true.direction(factor)
            self._coordinates += true.mean(direction)
        self._products = design.products(self._coordinates)

    @property
    def products(self) -> np.ndarray:
        return self._products

    def trace(self, *, greedy: bool) -> np.ndarray:
        return self.design.predictors.trace(self.products, self.experiment.depth, greedy=greedy)

    def linear_path(self, X: np.ndarray) -> LinearPath:
        return self.design.linear_path

    def find_residuals(self) -> SumsOfSquares:
        df = self.cell.dimension - self.design.rank
        if self.cell.noise == "normal":
            rss = self.gaussian_rss(df)
        else:
            rss = np.sum(self._outside**2, axis=1)
        inside = np.einsum("ij,ij->i", self._coordinates, self._coordinates)
        return SumsOfSquares(inside + rss, rss, df, self.cell.dimension)

    def data(self, replication: int) -> tuple[np.ndarray, np.ndarray]:
        basis = self.design.basis
        if self.cell.noise != "normal":
            outside = self._outside[replication]
        else:
            rng = self.experiment.stream("outside", self.chunk * self.count + replication)
            outside = centred(draw_noise("normal", rng, 1, self.cell.n))[0]
            outside -= basis @ (outside @ basis)
            outside *= np.sqrt(self.residuals.full_rss[replication] / (outside @ outside or 1))
        return self.design.X, basis @ self._coordinates[replication] + outside
