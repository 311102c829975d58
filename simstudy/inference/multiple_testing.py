"""P-values adjusted for their number. A NaN stays NaN, and does not count."""

import numpy as np


def _ascending(p_values: np.ndarray) -> np.ndarray:
    return p_values.argsort()[: np.count_nonzero(~np.isnan(p_values))]


def holm(p_values: np.ndarray) -> np.ndarray:
    """Bound the chance of any false rejection, under any dependence."""
    order, adjusted = _ascending(p_values), p_values.copy()
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)


def benjamini_hochberg(p_values: np.ndarray) -> np.ndarray:
    """Bound the expected share of false rejections, under independence or positive dependence."""
    order, adjusted = _ascending(p_values)[::-1], p_values.copy()
    ranks = np.arange(len(order), 0, -1)
    adjusted[order] = np.minimum.accumulate(p_values[order] * len(order) / ranks)
    return adjusted
