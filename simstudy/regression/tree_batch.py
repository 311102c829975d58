"""Replications from the tree sampler: O(p) random numbers a step, whatever n is."""

import numpy as np

from simstudy.inference.p_values import SumsOfSquares
from simstudy.lasso.compiled import inlined, kernel
from simstudy.lasso.path import Path
from simstudy.lasso.records import ENDED, ENTER, STEP
from simstudy.lasso.steps import begin, new_paths, take_step
from simstudy.regression.batch import Batch
from simstudy.regression.coefficients import draw_coefficients
from simstudy.regression.experiment import Experiment
from simstudy.regression.noise import centred, draw_noise
from simstudy.regression.tree import Nodes, fill_column, new_nodes, plant


class TreeBatch(Batch):
    def __init__(self, experiment: Experiment, chunk: int, rows: range | None = None) -> None:
        super().__init__(experiment, chunk, rows)
        self.coefficients = draw_coefficients(self.cell, self.stream("coefficients"), self.count)
        # Only the conditional estimator needs more than the latest replication's.
        kept = 1 if experiment.estimator == "plain" else self.count
        self._products = np.empty((kept, self.cell.p))

    @property
    def products(self) -> np.ndarray:
        _ = self.lasso  # they are found along the way
        return self._products

    def trace(self, *, greedy: bool) -> np.ndarray:
        cell, depth, tree = self.cell, self.experiment.depth, self.experiment.tree()
        assert tree is not None
        rng = self.stream("data")
        if cell.noise == "normal":
            self._total_ss = rng.chisquare(cell.dimension, self.count)
        else:
            self._total_ss = np.sum(
                centred(draw_noise(cell.noise, rng, self.count, cell.n)) ** 2, axis=1
            )
        true = self.coefficients
        steps = np.zeros((1 + greedy, self.count, depth), STEP)
        _sample(
            new_nodes(tree, cell.p, cell.dimension, cell.k0 + len(steps) * depth),
            *new_paths(np.ones(cell.p) + cell.ridge, cell.dimension, depth),
            rng,
            # Stepwise follows the lasso on a stream of its own, so asking for it changes no draw.
            self.stream("stepwise") if greedy else rng,
            true.positions,
            true.pattern,
            true.column_length * true.size,
            true.explained,
            self._products,
            self._total_ss,
            steps,
        )
        return steps[-1]

    def find_residuals(self) -> SumsOfSquares:
        _ = self.lasso  # |y|^2 is found along the way
        df = max(0, self.cell.dimension - self.cell.p)
        return SumsOfSquares(self._total_ss, self.gaussian_rss(df), df, self.cell.dimension)


@kernel
def _sample(
    nodes: Nodes,
    path: Path,
    reduced: Path,
    rng: np.random.Generator,
    stepwise_rng: np.random.Generator,
    positions: np.ndarray,
    patterns: np.ndarray,
    size: float,
    explained: float,
    all_products: np.ndarray,
    total_ss: np.ndarray,
    steps: np.ndarray,
) -> None:
    """Fill `steps` [path, replication, step], and turn `total_ss` from |e|^2 into |y|^2."""
    along_noise, column = nodes.coordinates[0, nodes.hidden :], path.column
    for replication in range(len(total_ss)):
        products = all_products[min(replication, len(all_products) - 1)]
        plant(nodes, rng)
        noise_length = np.sqrt(total_ss[replication])
        for i in range(len(products)):
            products[i] = along_noise[i] * noise_length
        own = min(replication, len(positions) - 1)
        true, pattern = positions[own], patterns[own]
        if explained >= 0:
            size = np.sqrt(explained / _squared_length(nodes, rng, true, pattern, column))
        for k in range(len(true)):
            fill_column(nodes, rng, true[k], column)
            beta = size * pattern[k]
            for i in range(len(products)):
                products[i] += beta * column[i]
        for k in range(len(true)):
            j, beta = true[k], size * pattern[k]
            total_ss[replication] += beta * (products[j] + along_noise[j] * noise_length)

        for which in range(len(steps)):
            greedy = which == 1
            for i in range(len(products)):
                path.correlation[i] = products[i]
            begin(path, greedy)
            for k in range(steps.shape[2]):
                if path.now.action == ENDED:
                    break
                if path.now.action == ENTER:
                    fill_column(nodes, stepwise_rng if greedy else rng, path.now.variable, column)
                take_step(path, reduced, greedy, steps[which, replication, k])


@inlined
def _squared_length(
    nodes: Nodes,
    rng: np.random.Generator,
    true: np.ndarray,
    pattern: np.ndarray,
    column: np.ndarray,
) -> float:
    """Of X times the pattern."""
    total = 0.0
    for k in range(len(true)):
        fill_column(nodes, rng, true[k], column)
        for other in range(len(true)):
            total += pattern[k] * pattern[other] * column[true[other]]
    return total
