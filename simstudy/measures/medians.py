"""A median as a tally: found exactly, and then linear in the share of values below it."""

import math
from collections.abc import Callable, Collection, Iterable, Iterator

import numpy as np

from simstudy.core.measure import Measure, Median
from simstudy.core.outputs import Z95
from simstudy.core.records import Records
from simstudy.measures.order_statistics import quantiles
from simstudy.measures.performance import pooled
from simstudy.measures.tally import DeltaTally, Estimate, Sides, Tally, Terms

Reader = Callable[[Collection[str] | None], Iterable[Sides]]  # given the arrays needed, or None


class _MedianTally(DeltaTally):
    """The error is that of the share below the median, times the slope of the quantiles there.

    That is Woodruff's method. It keeps the replication as the unit, and it pairs.
    """

    def __init__(self, median: Median, read: Reader, sides: int) -> None:
        found = [_middle_and_slope(median, read, side) for side in range(sides)]
        self._exact = found[0][0] - (found[1][0] if sides > 1 else 0)
        super().__init__([_linear(median, *pair) for pair in found], None)

    def of_whole(self, sums: np.ndarray) -> Estimate:
        return self.estimate(sums)._replace(value=np.array([self._exact]))


def tally_for(measure: Measure | Median, level: float | None, read: Reader, sides: int) -> Tally:
    """`read` yields the replications, as one side or two; few measures look at them first."""
    if isinstance(measure, Median):
        return _MedianTally(measure, read, sides)
    if measure.fitted:
        own = [measure.fitted(piece[side] for piece in read(None)) for side in range(sides)]
        return DeltaTally(own, level)
    return DeltaTally([measure] * sides, level)


def _middle_and_slope(median: Median, read: Reader, side: int) -> tuple[float, float]:
    replications = 0

    def values() -> Iterator[np.ndarray]:
        nonlocal replications
        replications = 0
        for sides in read(median.needs):
            tables = [median.values(records) for records in sides]
            reported = [~np.isnan(table) for table in tables]
            used = np.logical_and.reduce([table.any(axis=1) for table in reported])
            replications += int(used.sum())
            yield tables[side][reported[side] & used[:, None]]

    def reach() -> float:
        return min(0.5, Z95 * 0.5 / math.sqrt(max(replications, 1)))

    with np.errstate(invalid="ignore"):
        low, middle, high = quantiles(values, lambda: (0.5 - reach(), 0.5, 0.5 + reach()))
    return middle, (high - low) / (2 * reach())


def _linear(median: Median, middle: float, slope: float) -> Measure:
    def terms(records: Records, level: float) -> Terms:
        values = median.values(records)
        return pooled(~np.isnan(values), (values < middle) + (values == middle) / 2)

    def value(count: np.ndarray, below: np.ndarray) -> np.ndarray:
        return middle + slope * (0.5 - below / count)

    return Measure(median.name, median.label, median.needs, terms, value)
