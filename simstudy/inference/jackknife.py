"""What leaving out one cluster would do to a likelihood's fit, to first order.

A fit leans towards each cluster, so its residuals understate the noise. Robust standard errors
and sign flips both undo that.
"""

import numpy as np

from simstudy.inference.sandwich import Clusters
from simstudy.lasso.likelihood import Likelihood, information_root, score_residuals

_NEARLY_ONE = 1 + 1e-8  # keeps the result finite where one cluster alone fixes a coefficient


def cluster_numbers(model: Likelihood, clusters: np.ndarray | None) -> np.ndarray:
    """Number each of the likelihood's rows by its cluster, from 0. By default it is its own."""
    if clusters is None:
        return np.arange(len(model.y))
    return np.unique(clusters, return_inverse=True)[1][model.order]


def leave_out_steps(model: Likelihood, whitened: np.ndarray, cluster: np.ndarray) -> np.ndarray:
    """Return how much each cluster (a row each) adds to the coefficients of the fit without it.

    The rows of `whitened` are the fitted columns, combined so that their information is the
    identity.
    """
    groups, roots = Clusters(cluster), information_root(model, whitened).T
    scores = groups.sums(score_residuals(model, whitened).T)
    # Woodbury's identity turns (I - R'R)^-1 into the inverse that least squares needs.
    pulls = groups.leave_out(roots, np.einsum("ik,ik->i", roots, scores[cluster])[:, None])
    return scores + groups.sums(roots * pulls)


def baseline_inflation(model: Likelihood, cluster: np.ndarray) -> np.ndarray:
    """Return 1 / sqrt(1 - each cluster's leverage on Cox's baseline hazard).

    That leverage is the cluster's share of the risk set, averaged over its expected events.
    """
    in_order, sizes = np.argsort(cluster, kind="stable"), np.bincount(cluster)
    risk, earlier = model.risk[in_order], np.empty(len(cluster))
    before = risk.cumsum() - risk
    earlier[in_order] = before - np.repeat(before[sizes.cumsum() - sizes], sizes)
    # A row raises the square of its cluster's risk at every event for which it is at risk.
    per_square = (model.deaths * model.inverse_at_risk**2)[::-1].cumsum()[::-1]
    squares = np.bincount(cluster, model.risk * (model.risk + 2 * earlier) * per_square)
    leverage = squares / np.maximum(np.bincount(cluster, model.weight), 1e-300)
    return 1 / np.sqrt(_NEARLY_ONE - np.nan_to_num(leverage).clip(0, 1))
