"""Standard errors of least squares that allow for unequal variances and for clusters."""

import numpy as np

LEAST_SHARE = 1e-3  # of the model's error: a floor for a sandwich that has no residuals to go on
_RIDGE = 1e-9  # keeps the systems solvable where a row or cluster is fitted exactly
_MATERIAL = 0.01  # of an estimate's variance under the model
_BATCH_NUMBERS = 1_000_000


def robust_errors(
    basis: np.ndarray, weights: np.ndarray, residuals: np.ndarray, clusters: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the jackknife errors (HC3, or CR3 by cluster) of `weights`'y, and their df.

    `basis` is orthonormal and spans the whole fit. Either `weights` or `residuals` has one
    column. `clusters` holds codes from 0. The df are Satterthwaite's count of the rows or
    clusters that an estimate rests on, which is small for a rare indicator.

    A row or cluster that is fitted exactly has no residual to show its noise. So the error is
    infinite for an estimate that rests on one.
    """
    if clusters is None:
        inflated, shares = _leave_row_out(basis, weights), weights**2
        variance = (inflated.T**2 @ residuals**2).ravel()
    else:
        groups = Clusters(clusters)
        inflated, shares = groups.leave_out(basis, weights), groups.sums(weights**2)
        parts = groups.sums(inflated * residuals)
        variance = np.einsum("ij,ij->j", parts, parts)
    # The part of the weights that is fitted exactly has been divided by the ridge alone.
    unseen = _RIDGE**2 * np.einsum("ij,ij->j", inflated, inflated)
    errors = np.where(unseen > _MATERIAL * shares.sum(axis=0), np.inf, np.sqrt(variance))
    return errors, _effective_df(shares, len(basis) - basis.shape[1])


def _leave_row_out(basis: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return weights / (1 + _RIDGE - np.einsum("ij,ij->i", basis, basis))[:, None]


def _effective_df(shares: np.ndarray, most: int) -> np.ndarray:
    """The df of a sum of independent squares whose means are in proportion to each column's."""
    count = np.einsum("ij->j", shares) ** 2 / np.einsum("ij,ij->j", shares, shares)
    return np.minimum(count, max(1, min(len(shares) - 1, most)))


class Clusters:
    """The rows of each cluster, from codes that may skip numbers."""

    def __init__(self, codes: np.ndarray) -> None:
        self._order, sizes = codes.argsort(kind="stable"), np.bincount(codes)
        self._sizes = sizes[sizes > 0]
        self._starts = self._sizes.cumsum() - self._sizes

    def sums(self, columns: np.ndarray) -> np.ndarray:
        if len(self._sizes) == len(columns):
            return columns[self._order]
        return np.add.reduceat(columns[self._order], self._starts)

    def leave_out(self, basis: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Multiply each cluster's weights by the inverse of its block of I less the hat matrix."""
        if len(self._sizes) == len(basis):
            return _leave_row_out(basis, weights)
        found, rank = np.empty(weights.shape), basis.shape[1]
        for size in np.unique(self._sizes):
            members = self._order[self._starts[self._sizes == size, None] + np.arange(size)]
            identity = (1 + _RIDGE) * np.eye(min(size, rank))
            for rows in np.array_split(members, 1 + members.size * rank // _BATCH_NUMBERS):
                Q, own = basis[rows], weights[rows]
                if size <= rank:
                    found[rows] = np.linalg.solve(identity - Q @ Q.mT, own)
                else:  # Woodbury's identity keeps the system small
                    found[rows] = own + Q @ np.linalg.solve(identity - Q.mT @ Q, Q.mT @ own)
        return found
