"""Centring, scaling, and least squares on columns of any rank."""

import numpy as np

DEPENDENT = 1e-13  # what is left of a column is rounding error, under this share of its size
_CANCELLED = 1e-4  # a difference under this share of its terms has lost too many digits


def centre(X: np.ndarray) -> np.ndarray:
    centred = X - X[..., :1, :]  # exactly zero for a constant column, which X - mean is not
    n = X.shape[-2]
    centred -= np.full((1, n), 1 / n) @ centred
    return centred


def standardise(X: np.ndarray) -> np.ndarray:
    """Centre the columns and scale them to unit length. A constant column becomes zero."""
    centred = centre(X)
    lengths = np.sqrt(np.einsum("...ij,...ij->...j", centred, centred))
    centred /= np.where(lengths > 0, lengths, 1)[..., None, :]
    return centred


def column_lengths(X: np.ndarray) -> np.ndarray:
    return np.sqrt(np.einsum("ij,ij->j", X, X))


def basis_of(X: np.ndarray, sizes: np.ndarray | None = None) -> np.ndarray:
    """Return orthonormal columns that span those of X.

    A column's rounding error is in proportion to its size. That is its length, unless centring
    or adjusting has shortened it: then pass the earlier lengths as `sizes`.
    """
    from scipy.linalg import qr

    sizes = column_lengths(X) if sizes is None else sizes
    scaled = np.divide(X, np.where(sizes > 0, sizes, 1), order="F")
    q, r, _ = qr(scaled, mode="economic", pivoting=True, overwrite_a=True, check_finite=False)
    return q[:, : np.count_nonzero(np.abs(r.diagonal()) > DEPENDENT)]


def residual_ss(
    basis: np.ndarray, Y: np.ndarray, coordinates: np.ndarray, total_ss: np.ndarray
) -> np.ndarray:
    """Return the RSS of each column of Y on an orthonormal basis; `coordinates` is Y'basis.

    A difference of sums of squares saves a pass over Y, and serves unless the fit is close.
    """
    rss = total_ss - np.einsum("ij,ij->i", coordinates, coordinates)
    close = np.flatnonzero(rss < _CANCELLED * total_ss)
    if len(close):
        rss[close] = column_lengths(Y[:, close] - basis @ coordinates[close].T) ** 2
    return rss


def least_squares(X: np.ndarray, y: np.ndarray) -> tuple[float, int]:
    """Return the residual sum of squares of y on X, and the rank of X."""
    basis = basis_of(X)
    residual = y - basis @ (y @ basis)
    return float(residual @ residual), basis.shape[1]


def has_rare_column(X: np.ndarray) -> bool:
    """Whether some column varies in at most a tenth of the rows, as a rare indicator does."""
    usual = np.sort(X[:: 1 + len(X) // 32], axis=0)
    differing = np.count_nonzero(usual[len(usual) // 2] != X, axis=0)
    return bool(((differing > 0) & (10 * differing <= len(X))).any())
