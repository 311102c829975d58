"""Call a generator for any of its replications, one at a time or as a batch."""

import copy
from collections.abc import Callable, Mapping
from functools import lru_cache, partial
from typing import Any

import numpy as np

from simstudy.core.method import Generator, Layout
from simstudy.core.plugin import Misfit, PluginFailure, caught_warnings, failure_from, warning_text
from simstudy.core.streams import ReplicationStreams, stream, stream_name

Data = Mapping[str, Any]

_CHUNK_NUMBERS = 1_000_000  # bounds a chunk's memory
_IMMUTABLE = {float, int, bool, str, type(None), np.float64, np.int64, np.bool_}
_TRIES = 10


def own_copy(value: Any) -> Any:
    """So that a function that works in place cannot change what another one sees."""
    if type(value) is np.ndarray:
        return value.copy()
    return value if type(value) in _IMMUTABLE else copy.deepcopy(value)


def chunk_size_for(numbers: int) -> int:
    """How many replications of so many numbers make a batch."""
    return next((size for size in (1000, 100, 10) if size * numbers <= _CHUNK_NUMBERS), 1)


class Datasets:
    def __init__(self, generator: Generator, seed: int) -> None:
        self.generator, self.name = generator, stream_name(seed, dict(generator.shaped_by))
        self.in_batches = "size" in generator.plugin.parameters
        self._takes_rng = "rng" in generator.plugin.parameters
        self._function = partial(generator.plugin.function, **dict(generator.arguments))
        self._streams = ReplicationStreams(self.name, "data")
        self._layout = generator.layout
        self._latest: tuple[int, Data | PluginFailure, str | None] | None = None

    def _call(self, rng: np.random.Generator, **size: int) -> Data:
        try:
            data = self._function(rng=rng, **size) if self._takes_rng else self._function(**size)
        except PluginFailure:
            raise
        except (Exception, SystemExit) as error:
            raise failure_from(error) from error
        if type(data) is not dict and not isinstance(data, Mapping):
            raise Misfit(
                f"the generator {self.generator.plugin.name} returned {type(data).__name__}. "
                "Return a dict, such as {'x': x, 'truth': 0.0}."
            )
        return data

    def _sample(self, **size: int) -> Data:
        """Data that are no replication's. A generator may fail now and then."""
        for attempt in range(_TRIES):
            try:
                with caught_warnings():
                    return self._call(stream(self.name, "sample", attempt), **size)
            except PluginFailure:
                if attempt == _TRIES - 1:
                    raise
        raise AssertionError

    @property
    def layout(self) -> Layout:
        """An entry belongs to each replication if its first axis follows `size`."""
        if self._layout is None:
            try:
                self._layout = self._find_layout()
            except PluginFailure:  # the replications will fail too, and say why
                self._layout = Layout(1000, frozenset())
        return self._layout

    def _find_layout(self) -> Layout:
        if not self.in_batches:
            return Layout(chunk_size_for(sum(map(_numbers, self._sample().values()))), frozenset())
        two, three = self._sample(size=2), self._sample(size=3)
        own = {key for key in two if (_length(two[key]), _length(three.get(key))) == (2, 3)}
        numbers = sum(_numbers(two[key]) for key in own) // 2
        return Layout(chunk_size_for(numbers), frozenset(two.keys() - own))

    def check(self) -> None:
        """Raise a Misfit if the data depend on more than `rng`, or ignore `size`."""
        name, size = self.generator.plugin.name, {"size": 2} if self.in_batches else {}
        first = {key: own_copy(value) for key, value in self._sample(**size).items()}
        second = self._sample(**size)
        if not all(_equal(value, second.get(key)) for key, value in first.items()):
            raise Misfit(
                f"the generator {name} gave different data from the same random stream, so methods "
                "could not share them. Give it the parameter rng, and draw from that alone."
            )
        if self.in_batches and self.layout.shared >= first.keys():
            raise Misfit(
                f"the generator {name} asks for size, so its data must have that many replications "
                "on their first axis."
            )

    def one(self, replication: int, warn: Callable[[str], None]) -> Data:
        if not self.in_batches:
            return self._call(self._streams.at(replication))
        layout = self.layout
        chunk, row = divmod(replication, layout.chunk_size)
        data = self.batch(chunk, warn)
        return {key: value if key in layout.shared else value[row] for key, value in data.items()}

    def batch(self, chunk: int, warn: Callable[[str], None]) -> Data:
        """A chunk from a generator that asks for `size`. The latest is kept, for slow methods."""
        if self._latest is None or self._latest[0] != chunk:
            size, shared = self.layout
            found: Data | PluginFailure
            with caught_warnings() as caught:
                try:
                    found = self._call(stream(self.name, "data", chunk), size=size)
                    found = {k: v if k in shared else _rows(k, v, size) for k, v in found.items()}
                except PluginFailure as failure:
                    found = failure
            self._latest = chunk, found, warning_text(caught[0]) if caught else None
        _, found, warning = self._latest
        if warning:
            warn(warning)
        if isinstance(found, PluginFailure):
            raise found.with_traceback(None)
        return found


datasets_of = lru_cache(maxsize=1)(Datasets)


def _rows(key: str, value: Any, size: int) -> Any:
    if _length(value) != size:
        raise Misfit(f"the generator's {key!r} must have {size:,} replications on its first axis.")
    return value if isinstance(value, list | tuple) else np.asarray(value)


def _length(value: Any) -> int | None:
    try:
        return len(value)
    except TypeError:
        return None


def _numbers(value: Any) -> int:
    if isinstance(value, list | tuple):
        return sum(map(_numbers, value))
    return size if isinstance(size := getattr(value, "size", 1), int) else 1


def _equal(first: Any, second: Any) -> bool:
    """Numbers are compared. Anything else is taken on trust."""
    try:
        a, b = np.asarray(first, float), np.asarray(second, float)
    except (TypeError, ValueError):
        return True
    return a.shape == b.shape and np.allclose(a, b, rtol=1e-9, atol=0, equal_nan=True)
