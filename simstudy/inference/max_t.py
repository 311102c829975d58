"""The null law of the largest absolute t statistic, for one X.

P(some column passes a threshold) is P(one given column does) times an effective number of
tests, between 1 and p. Sampling y given that a random column passes estimates that number as p
times the mean of 1 / (columns that pass), with a relative error that stays bounded however far
out the threshold lies (Owen, Maximov and Chertkov 2019).
"""

import math
import threading

import numpy as np

from simstudy.inference.tails import log_survival
from simstudy.lasso.compiled import kernel

_TARGET_ERROR = 0.004
_BATCH = 256
_MOST_BATCHES, _FEWEST_BATCHES = 64, 4
_BUDGET = 1e10  # multiplications, past which fewer than the most batches are drawn
# The effective number is estimated at nodes, 0.08 apart on the z scale and wider past 6.
_NODE_GAP, _NODE_BEND = 0.08, 6.0


class MaxTLaw:
    """`factor` has unit columns and the Gram matrix of X. With sigma known, t is z."""

    def __init__(
        self, factor: np.ndarray, dimension: int, sigma_known: bool, seed: np.random.SeedSequence
    ) -> None:
        self._columns = np.ascontiguousarray(factor.T)
        self._dimension = dimension
        self._df = math.inf if sigma_known else dimension - 1.0
        self._seed = seed
        self._nodes = {0: (0.0, 0.0)}  # log effective number, and its standard error
        self._lock = threading.Lock()

    def log_p(self, largest: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return log p-values of finite statistics, and their relative Monte-Carlo errors."""
        df = self._df
        z = largest if df == math.inf else np.sqrt(df * np.log1p(largest**2 / df))
        place = np.arcsinh(z / _NODE_BEND) * _NODE_BEND / _NODE_GAP
        nodes = np.union1d(place.astype(int), place.astype(int) + 1)
        with self._lock:
            self._estimate([node for node in nodes.tolist() if node not in self._nodes])
        log_number, error = np.array([self._nodes[node] for node in nodes]).T
        single = math.log(2) + log_survival(largest, df)
        log_p = np.minimum(0, single + np.interp(place, nodes, log_number))
        return log_p, np.interp(place, nodes, error)

    def _estimate(self, nodes: list[int]) -> None:
        """Each node sees the same samples and stops by itself, so none depends on another."""
        rng = np.random.Generator(np.random.SFC64(self._seed))
        sums = {node: np.zeros(5) for node in nodes}
        affordable = int(_BUDGET / (_BATCH * self._columns.size))
        batches = min(_MOST_BATCHES, max(_FEWEST_BATCHES, affordable))
        with_chosen, across = np.empty((2, _BATCH, len(self._columns)))
        for batch in range(1, batches + 1):
            if not sums:
                break
            excess = self._sample(rng, with_chosen, across)
            for node, total in list(sums.items()):
                z = _NODE_BEND * math.sinh(node * _NODE_GAP / _NODE_BEND)
                _accumulate(with_chosen, across, excess, z, self._df, total)
                weight, shares, w2, w2_share, w2_share2 = total
                mean = shares / weight
                error = math.sqrt(max(0, w2_share2 - 2 * mean * w2_share + mean**2 * w2)) / shares
                if batch == batches or (batch >= _FEWEST_BATCHES and error <= _TARGET_ERROR):
                    self._nodes[node] = (math.log(len(self._columns) * mean), error)
                    del sums[node]

    def _sample(
        self, rng: np.random.Generator, with_chosen: np.ndarray, across: np.ndarray
    ) -> np.ndarray:
        """Fill in every column's product with a chosen column, and with noise orthogonal to it."""
        p, rank = self._columns.shape
        chosen = self._columns[rng.integers(p, size=_BATCH)]
        noise = rng.standard_normal((_BATCH, rank))
        noise -= chosen * np.einsum("ij,ij->i", chosen, noise)[:, None]
        if self._df < math.inf:
            outside = 2 * rng.standard_gamma((self._dimension - rank) / 2, _BATCH)
            noise /= np.sqrt(np.einsum("ij,ij->i", noise, noise) + outside)[:, None]
        np.matmul(chosen, self._columns.T, out=with_chosen)
        np.matmul(noise, self._columns.T, out=across)
        return rng.standard_exponential(_BATCH)


@kernel
def _accumulate(
    with_chosen: np.ndarray,
    across: np.ndarray,
    excess: np.ndarray,
    z: float,
    df: float,
    total: np.ndarray,
) -> None:
    """Add the sums behind a weighted mean of 1 / (columns that pass), and behind its error.

    With sigma unknown, y has unit length and the threshold is a correlation. The chosen column's
    value is drawn from its density times itself, which inverts in closed form; weights undo that.
    """
    threshold = z if df == math.inf else math.sqrt(-math.expm1(-z * z / df))
    threshold *= 1 - 1e-13  # the chosen column passes, whatever the rounding
    for sample in range(len(excess)):
        squared = z * z + 2 * excess[sample]
        along, spread = math.sqrt(squared), 1.0
        if df < math.inf:
            along, spread = math.sqrt(-math.expm1(-squared / df)), math.exp(-squared / (2 * df))
        passing = 0
        for i in range(across.shape[1]):
            passing += abs(along * with_chosen[sample, i] + spread * across[sample, i]) >= threshold
        weight, share = 1 / along, 1 / max(passing, 1)
        total[0] += weight
        total[1] += weight * share
        total[2] += weight**2
        total[3] += weight**2 * share
        total[4] += (weight * share) ** 2


def largest_t(largest_product: np.ndarray, total_ss: np.ndarray, dimension: int) -> np.ndarray:
    """The t statistic of y on one unit column alone; infinite where that column fits y."""
    with np.errstate(divide="ignore"):
        rss = np.maximum(total_ss - largest_product**2, 0)
        return largest_product / np.sqrt(rss / (dimension - 1))
