"""Find the columns that repeat an earlier one, up to sign and scale."""

from functools import lru_cache

import numpy as np

_SAME = 1e-8  # unit columns this close are copies


@lru_cache(maxsize=1)
def _probe(n: int) -> np.ndarray:
    direction = np.random.default_rng(0).standard_normal(n)
    return direction / np.linalg.norm(direction)


def find_copies(X: np.ndarray, lengths: np.ndarray, scale: bool) -> dict[int, int]:
    """Map each later copy or negation of a column to its first. Infinite lengths are skipped.

    Copies project alike on any direction, so sorting finds them without comparing all pairs.
    """
    keys = np.abs(_probe(len(X)) @ X) / lengths
    order = keys.argsort()
    order = order[np.isfinite(lengths[order])]
    close = keys[order[1:]] - keys[order[:-1]] < _SAME
    copies: dict[int, int] = {}
    if not np.count_nonzero(close):
        return copies
    edges = np.flatnonzero(np.diff(close, prepend=False, append=False))
    for first, last in edges.reshape(-1, 2):
        group = np.sort(order[first : last + 1])
        while len(group) > 1:
            unit = X[:, group] / lengths[group]
            same = np.linalg.norm(unit * np.sign(unit[:, 0] @ unit) - unit[:, :1], axis=0) < _SAME
            if not scale:  # then a longer copy is cheaper for the lasso, so not the same
                same &= np.abs(lengths[group] / lengths[group[0]] - 1) < _SAME
            copies |= dict.fromkeys(group[same][1:].tolist(), int(group[0]))
            group = group[~same]
    return copies
