"""One estimate in the making: what to sum over the replications, and what the sums then give."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from simstudy.core.measure import Measure
from simstudy.core.records import Records

BLOCK = 16_384  # fixed, so that the order of additions, and the last bits, never change

Sides = tuple[Records, ...]  # one series, or a method and its reference on the same replications
Terms = list[np.ndarray]


class Estimate(NamedTuple):
    """Each has one entry for each group of replications."""

    value: np.ndarray
    se: np.ndarray
    used: np.ndarray


class Tally(ABC):
    name: str
    level: float | None = None
    proportion: bool = False

    @abstractmethod
    def terms(self, *sides: Records) -> Terms:
        """Some numbers for each replication. The first says whether it is used."""

    @abstractmethod
    def summands(self, terms: Terms) -> Terms:
        """What is summed. The first block that it is given may fix an origin for all."""

    @abstractmethod
    def estimate(self, sums: np.ndarray) -> Estimate:
        """From the sums of the summands, as [summand, group]."""

    def of_whole(self, sums: np.ndarray) -> Estimate:
        """From the sums over all the replications that it was made for."""
        return self.estimate(sums)


class DeltaTally(Tally):
    """A measure, or its difference between two sides, with the delta method's standard error."""

    def __init__(self, measures: Sequence[Measure], level: float | None) -> None:
        self._measures, self.level = measures, level
        self.name = measures[0].name
        self.proportion = measures[0].proportion and len(measures) == 1
        self._origin: np.ndarray | None = None

    def terms(self, *sides: Records) -> Terms:
        found = [
            m.terms(side, self.level or 0) for m, side in zip(self._measures, sides, strict=True)
        ]
        self._counts = [len(own) for own in found]
        used = found[0][0] > 0
        for own in found[1:]:
            used &= own[0] > 0
        return [used, *(term for own in found for term in own)]

    def summands(self, terms: Terms) -> Terms:
        used, *own = terms
        if self._origin is None and used.any():
            # Products about a value that the terms really take do not cancel.
            self._origin = np.nan_to_num([float(t[used.argmax()]) for t in own], posinf=0, neginf=0)
        origin = np.zeros(len(own)) if self._origin is None else self._origin
        shifted = [term - at for term, at in zip(own, origin, strict=True)]
        if not used.all():
            shifted = [np.where(used, term, 0) for term in shifted]
        return [used, *shifted, *(a * b for a, b in combinations_with_replacement(shifted, 2))]

    def _value(self, totals: np.ndarray) -> np.ndarray:
        first = self._measures[0].value(*totals[: self._counts[0]])
        if len(self._measures) == 1:
            return first
        return first - self._measures[1].value(*totals[self._counts[0] :])

    def estimate(self, sums: np.ndarray) -> Estimate:
        size, used = sum(self._counts), sums[0]
        shifted, products = sums[1 : 1 + size], sums[1 + size :]
        totals = shifted + (0 if self._origin is None else self._origin[:, None] * used)
        # A tiny imaginary step gives each slope exactly, where a difference would cancel.
        step = 1e-20 * np.where(totals == 0, 1e-100, np.abs(totals))
        slopes = self._value(totals[:, None] + 1j * np.eye(size)[..., None] * step).imag / step
        rows, columns = np.triu_indices(size)
        scatter = products - shifted[rows] * shifted[columns] / used
        weights = slopes[rows] * slopes[columns] * np.where(rows == columns, 1, 2)[:, None]
        variance = np.maximum(np.where(scatter == 0, 0, weights * scatter).sum(axis=0), 0)
        if not self.proportion:  # a proportion's is the textbook p (1 - p) / n
            variance *= used / (used - 1)
        value = np.where(used > 0, self._value(totals), np.nan)
        return Estimate(
            value, np.where((used > 1) & np.isfinite(value), np.sqrt(variance), np.nan), used
        )


def group_sums(
    tallies: Sequence[Tally], pieces: Iterable[Sides], size: int
) -> Iterator[list[np.ndarray]]:
    """Each tally's sums over consecutive groups of `size`, as [summand, group], a few at a time."""
    for block in _blocks(tallies, pieces, size * -(-65_536 // size)):
        yield _sums(tallies, block, len(block[0][0]) // size)


def whole_estimates(tallies: Sequence[Tally], pieces: Iterable[Sides]) -> list[Estimate]:
    """Over all the replications, in constant memory."""
    totals: list = [0] * len(tallies)
    with np.errstate(all="ignore"):
        for block in _blocks(tallies, pieces, BLOCK):
            totals = [a + b for a, b in zip(totals, _sums(tallies, block, 1), strict=True)]
        return [tally.of_whole(sums) for tally, sums in zip(tallies, totals, strict=True)]


def _sums(tallies: Sequence[Tally], block: list[Terms], groups: int) -> list[np.ndarray]:
    return [
        np.array([part.reshape(groups, -1).sum(axis=1) for part in tally.summands(terms)], float)
        for tally, terms in zip(tallies, block, strict=True)
    ]


def _blocks(tallies: Sequence[Tally], pieces: Iterable[Sides], size: int) -> Iterator[list[Terms]]:
    """Each tally's terms in even blocks, however the pieces divide the replications."""
    held: list[list[Terms]] = []
    count = 0
    for sides in pieces:
        start = 0
        while start < len(sides[0]):
            part = [side[start : start + size - count] for side in sides]
            held.append([tally.terms(*part) for tally in tallies])
            start, count = start + len(part[0]), count + len(part[0])
            if count == size:
                yield _joined(held)
                held, count = [], 0
    if held:
        yield _joined(held)


def _joined(held: list[list[Terms]]) -> list[Terms]:
    if len(held) == 1:
        return held[0]
    return [
        [np.concatenate(parts) for parts in zip(*own, strict=True)]
        for own in zip(*held, strict=True)
    ]
