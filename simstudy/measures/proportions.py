"""What is derived from a proportion: its interval, and the family-wise error behind a size."""

import numpy as np

from simstudy.core.outputs import Z95

FAMILY_LEVEL = 0.05


def wilson(tail: np.ndarray, used: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A 95% interval for a proportion that does not read no hits as certainty."""
    middle = (tail * used + Z95**2 / 2) / (used + Z95**2)
    half = Z95 * np.sqrt(tail * (1 - tail) * used + Z95**2 / 4) / (used + Z95**2)
    return np.maximum(middle - half, 0), np.minimum(middle + half, 1)


def familywise(size: np.ndarray, level: np.ndarray | float) -> np.ndarray:
    """The chance of a false finding among the independent tests that Bonferroni runs at `level`."""
    return 1 - (1 - size) ** (FAMILY_LEVEL / level)
