"""What one method or statistic gave, over a run of replications."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

# The low bits of a status say why there is no value; the high ones are flags.
GIVEN, DROP_STEP, PATH_ENDED, UNDEFINED, FAILED = range(5)
REASON = 7
WRONG_FIRST = 8  # the first k0 steps were not the true predictors
WARNED = 16

_LONGEST_MESSAGE = 500


class Message(NamedTuple):
    replication: int
    kind: str  # failed, warned, undefined, or misfit: a failure to take or give the right things
    text: str


def message(replication: int, kind: str, text: object) -> Message:
    return Message(replication, kind, str(text)[:_LONGEST_MESSAGE])


def first_of_each_kind(messages: list[Message]) -> list[Message]:
    return sorted({message.kind: message for message in sorted(messages, reverse=True)}.values())


@dataclass
class Records:
    """Named arrays with the replications on their first axis, and any targets on their second.

    What is not reported is NaN, or -1 in the int8 arrays that hold yes or no.
    """

    arrays: dict[str, np.ndarray]
    status: np.ndarray
    messages: list[Message] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.status)

    def __getitem__(self, part: slice) -> "Records":
        arrays = {name: array[part] for name, array in self.arrays.items()}
        return Records(arrays, self.status[part], self.messages)

    @property
    def value(self) -> np.ndarray:
        return self.arrays["value"]

    @property
    def p_value(self) -> np.ndarray:
        """A statistic stores none where it is exp(-value)."""
        return self.arrays["p_value"] if "p_value" in self.arrays else np.exp(-self.value)

    @property
    def numbers(self) -> int:
        return sum(array.size for array in self.arrays.values())

    def used(self, discards: bool) -> np.ndarray:
        return self.status & (REASON | WRONG_FIRST if discards else REASON) == GIVEN

    def by_target(self, *names: str) -> list[np.ndarray]:
        """These arrays as [replication, target], equally wide; NaN where there is no such array."""
        found = [self.arrays.get(name) for name in names]
        found = [np.full(len(self), np.nan) if array is None else array for array in found]
        return _equally_wide(found)  # type: ignore[arg-type]


def failed(first: int, count: int, kind: str, text: object) -> Records:
    return Records({}, np.full(count, FAILED, np.uint8), [message(first, kind, text)])


def join(parts: Sequence[Records]) -> Records:
    """Put runs end to end, keeping the first message of each kind."""
    if len(parts) == 1:
        return parts[0]
    arrays = {}
    for name, sample in {k: v for part in parts for k, v in part.arrays.items()}.items():
        own = [
            part.arrays[name] if name in part.arrays else _blank(len(part), sample.dtype)
            for part in parts
        ]
        arrays[name] = np.concatenate(_equally_wide(own) if any(a.ndim > 1 for a in own) else own)
    messages = first_of_each_kind([message for part in parts for message in part.messages])
    return Records(arrays, np.concatenate([part.status for part in parts]), messages)


def _blank(shape: int | tuple[int, int], dtype: np.dtype) -> np.ndarray:
    return np.full(shape, np.nan if dtype.kind == "f" else -1, dtype)


def _equally_wide(arrays: list[np.ndarray]) -> list[np.ndarray]:
    tables = [array[:, None] if array.ndim == 1 else array for array in arrays]
    width = max(table.shape[1] for table in tables)
    return [
        np.hstack([table, _blank((len(table), width - table.shape[1]), table.dtype)])
        if table.shape[1] < width
        else table
        for table in tables
    ]


def side_by_side(*runs: Iterable[Records]) -> Iterator[tuple[Records, ...]]:
    """The same replications of several series at a time, however each is cut into pieces."""
    sources = [iter(run) for run in runs]
    held = [next(source, None) for source in sources]
    while pieces := [piece for piece in held if piece]:
        count = min(map(len, pieces))
        yield tuple(piece[:count] for piece in pieces)
        held = [
            piece[count:] or next(source, None)
            for piece, source in zip(pieces, sources, strict=True)
        ]


def even_runs(pieces: Iterable[Records], size: int) -> Iterator[Records]:
    """The same replications in runs of `size`; any left over are dropped."""
    held: list[Records] = []
    count = 0
    for piece in pieces:
        while piece:
            held.append(piece[: size - count])
            piece, count = piece[size - count :], count + len(held[-1])
            if count == size:
                yield join(held)
                held, count = [], 0
