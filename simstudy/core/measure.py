"""A performance measure: a smooth function of totals over the replications."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from simstudy.core.records import Records


def ratio(weight: np.ndarray, total: np.ndarray) -> np.ndarray:
    return total / weight


@dataclass(frozen=True)
class Measure:
    """Its standard error, paired differences and precision all follow from `terms` and `value`.

    Attributes
    ----------
    name, label : str
        In results, and for readers.
    needs : tuple of str
        The arrays that a method must have stored.
    terms : callable
        From records and a level to some numbers for each replication. The first is a weight, such
        as the number of targets reported; a replication with weight 0 is not used.
    value : callable
        From the terms' totals to the estimate. It must take complex numbers, which give its slope.
    proportion : bool
        Whether it lies between 0 and 1.
    by_level : bool
        Whether there is one for each of the study's `levels`.
    fitted : callable, optional
        Returns the measure to use after a look at the first records, as one that is centred.
    """

    name: str
    label: str
    needs: tuple[str, ...]
    terms: Callable[[Records, float], Sequence[np.ndarray]]
    value: Callable[..., np.ndarray] = ratio
    proportion: bool = False
    by_level: bool = False
    fitted: Callable[[Iterable[Records]], "Measure"] | None = None


@dataclass(frozen=True)
class Median:
    """The median of a number that each target may have, pooled over the replications."""

    name: str
    label: str
    needs: tuple[str, ...]
    values: Callable[[Records], np.ndarray]  # [replication, target]; NaN where there is none
    proportion: bool = False
    by_level: bool = False
