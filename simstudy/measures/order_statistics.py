"""Exact quantiles of more numbers than memory should hold, by reading them a few times."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

HELD = 2**17  # the most numbers that are sorted in memory
_BITS = 16  # of a number that each reading settles
_SIGN = np.uint64(1 << 63)


def _keys(values: np.ndarray) -> np.ndarray:
    """Unsigned integers in the order of the floats."""
    bits = values.view(np.uint64)
    return np.where(bits >= _SIGN, ~bits, bits | _SIGN)


def _from_key(key: int) -> float:
    bits = np.uint64(key)
    return float((bits ^ _SIGN if bits >= _SIGN else ~bits).view(float))


@dataclass
class _Bucket:
    """The numbers whose keys start with `prefix`: themselves if few, else a finer histogram."""

    prefix: int = 0
    unsettled: int = 64

    def __post_init__(self) -> None:
        self.count = 0
        self._held: list[np.ndarray] = []
        self._histogram: np.ndarray | None = None
        self._least, self._most = 2**64, -1

    def add(self, keys: np.ndarray) -> None:
        if self.unsettled < 64:
            keys = keys[keys >> np.uint64(self.unsettled) == self.prefix]
        self._held.append(keys)
        self.count += len(keys)
        if self.count > HELD and sum(map(len, self._held)) > 2**_BITS // 2:
            self._count_held()

    def _count_held(self) -> None:
        keys, self._held = np.concatenate([np.empty(0, np.uint64), *self._held]), []
        digits = (keys >> np.uint64(self.unsettled - _BITS)).astype(np.uint16)
        found = np.bincount(digits, minlength=2**_BITS)
        self._histogram = found if self._histogram is None else self._histogram + found
        if len(keys):
            self._least = min(self._least, int(keys.min()))
            self._most = max(self._most, int(keys.max()))

    def locate(self, rank: int) -> float | tuple[tuple[int, int], int]:
        """The number of this rank, or the finer bucket that holds it and its rank there."""
        if self.count <= HELD:
            if len(self._held) != 1 or self._most < 0:
                self._held, self._most = [np.sort(np.concatenate(self._held))], 0
            return _from_key(self._held[0][rank])
        self._count_held()
        assert self._histogram is not None
        if self._least == self._most:
            return _from_key(self._least)
        reached = self._histogram.cumsum()
        digit = int(np.searchsorted(reached, rank, side="right"))
        prefix, unsettled = self.prefix << _BITS | digit, self.unsettled - _BITS
        if not unsettled:
            return _from_key(prefix)
        return (prefix, unsettled), rank - int(reached[digit] - self._histogram[digit])


def quantiles(
    read: Callable[[], Iterable[np.ndarray]], shares: Callable[[], Sequence[float]]
) -> list[float]:
    """NumPy's quantiles of all that `read` yields. `shares` is asked after the first reading."""
    whole = _Bucket()
    for values in read():
        whole.add(_keys(values))
    places = [share * (whole.count - 1) for share in shares()]
    if not whole.count:
        return [np.nan] * len(places)
    ranks = {int(end(place)) for place in places for end in (np.floor, np.ceil)}
    found = {rank: whole.locate(rank) for rank in ranks}
    while buckets := {at[0]: _Bucket(*at[0]) for at in found.values() if isinstance(at, tuple)}:
        for values in read():
            keys = _keys(values)
            for bucket in buckets.values():
                bucket.add(keys)
        for rank, at in found.items():
            found[rank] = buckets[at[0]].locate(at[1]) if isinstance(at, tuple) else at
    return [_between(found[int(at)], found[int(np.ceil(at))], at % 1) for at in places]  # type: ignore[arg-type]


def _between(low: float, high: float, share: float) -> float:
    return low if low == high else (1 - share) * low + share * high
