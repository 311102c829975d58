"""The measures of a statistic: its mean, its variance and its tail probabilities."""

from collections.abc import Sequence

import numpy as np

from simstudy.core.measure import Measure
from simstudy.core.records import Records
from simstudy.core.scenario import Expectations, Scenario, Series
from simstudy.measures.tally import DeltaTally, Estimate, Tally, Terms

MOMENTS = ("mean", "variance", "tail")


def statistic_tallies(scenario: Scenario, series: Series, levels: Sequence[float]) -> list[Tally]:
    """The mean, the variance, and then the tail at each level."""
    discards = scenario.discards(series)
    if expectations := scenario.expectations(series):
        return _conditional(expectations, discards, levels)
    tails = [_Tail(discards, level) for level in levels]
    return [_Mean(discards), _Variance(discards), *tails]


class _Mean(Tally):
    name = "mean"

    def __init__(self, discards: bool) -> None:
        self._discards = discards
        self._centre: float | None = None

    def terms(self, *sides: Records) -> Terms:
        return [sides[0].used(self._discards), sides[0].value]

    def summands(self, terms: Terms) -> Terms:
        """Powers are of value - centre. Any centre near the mean keeps them from cancelling."""
        used, value = terms
        if self._centre is None and used.any():
            self._centre = float(value[used].mean())
        first = np.where(used, value - (self._centre or 0), 0)
        return [used, first, first * first]

    def _variance(self, sums: np.ndarray) -> np.ndarray:
        used, (m1, m2) = sums[0], sums[1:3] / sums[0]
        return np.where(used > 1, np.maximum(m2 - m1**2, 0) * used / (used - 1), np.nan)

    def estimate(self, sums: np.ndarray) -> Estimate:
        used = sums[0]
        mean = (self._centre or 0) + sums[1] / used
        return Estimate(mean, np.sqrt(self._variance(sums) / used), used)


class _Variance(_Mean):
    name = "variance"

    def summands(self, terms: Terms) -> Terms:
        used, first, second = super().summands(terms)
        return [used, first, second, first * second, second * second]

    def estimate(self, sums: np.ndarray) -> Estimate:
        used, variance = sums[0], self._variance(sums)
        m1, m2, m3, m4 = sums[1:] / used
        fourth = m4 - 4 * m1 * m3 + 6 * m1**2 * m2 - 3 * m1**4
        spread = np.maximum(fourth - variance**2 * (used - 3) / (used - 1), 0)
        return Estimate(variance, np.sqrt(spread / used), used)


class _Tail(Tally):
    name, proportion = "tail", True

    def __init__(self, discards: bool, level: float) -> None:
        self._discards, self.level = discards, level

    def terms(self, *sides: Records) -> Terms:
        used = sides[0].used(self._discards)
        return [used, used & (sides[0].p_value <= (self.level or 0))]

    def summands(self, terms: Terms) -> Terms:
        return terms

    def estimate(self, sums: np.ndarray) -> Estimate:
        used, tail = sums[0], sums[1] / sums[0]
        return Estimate(tail, np.sqrt(tail * (1 - tail) / used), used)


def _conditional(given: Expectations, discards: bool, levels: Sequence[float]) -> list[Tally]:
    """The same three as averages of conditional expectations, which vary far less."""

    def mean(records: Records, level: float) -> Terms:
        return [records.used(discards), given.moments(records)[0]]

    def moments(records: Records, level: float) -> Terms:
        return [records.used(discards), *given.moments(records)]

    def tail(records: Records, level: float) -> Terms:
        return [records.used(discards), given.tail(records, level)]

    def variance(count: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return second / count - (first / count) ** 2

    return [
        DeltaTally([Measure("mean", "Mean", (), mean)], None),
        DeltaTally([Measure("variance", "Variance", (), moments, variance)], None),
        *(DeltaTally([Measure("tail", "Tail", (), tail)], level) for level in levels),
    ]
