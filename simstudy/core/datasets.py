"""Call a generator for any of its replications, one at a time or as a batch."""

import copy
import pickle
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial
from typing import Any

import numpy as np

from simstudy.core.method import SUPPLIED, Generator, Layout
from simstudy.core.plugin import Misfit, PluginFailure, caught_warnings, failure_from, warning_text
from simstudy.core.streams import ReplicationStreams, stream, stream_name
from simstudy.core.values import as_typed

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
        arguments = {name: as_typed(value) for name, value in generator.arguments}
        self._function = partial(generator.plugin.function, **arguments)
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

    def check(self, expects_noise: bool) -> None:
        """Raise a Misfit if the data depend on more than `rng`, or ignore it or `size`."""
        name, size = self.generator.plugin.name, {"size": 2} if self.in_batches else {}
        first = {key: own_copy(value) for key, value in self._sample(**size).items()}
        second = self._sample(**size)
        if not all(_equal(value, second.get(key)) for key, value in first.items()):
            raise Misfit(
                f"the generator {name} gave different data from the same random stream, so methods "
                "could not share them. Give it the parameter rng, and draw from that alone."
            )
        for key in first.keys() & set(SUPPLIED):
            raise Misfit(
                f"the generator {name} returns {key!r}, which the study itself gives. Rename it."
            )
        looks_drawn = any(_has_fractions(value) for key, value in first.items() if key != "truth")
        if expects_noise and looks_drawn and not self._draws_from_rng(size):
            raise Misfit(
                f"the generator {name} never draws from rng, so every replication would be the "
                "same. Draw from the parameter rng, not from a generator or a seed of your own."
            )
        if self.in_batches and self.layout.shared >= first.keys():
            raise Misfit(
                f"the generator {name} asks for size, so its data must have that many replications "
                "on their first axis."
            )

    def _draws_from_rng(self, size: dict[str, int]) -> bool:
        rng = stream(self.name, "sample")
        before = pickle.dumps(rng)
        with caught_warnings():
            self._call(rng, **size)
        return pickle.dumps(rng) != before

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


def _arrays_in(value: Any) -> Iterator[np.ndarray]:
    """The numbers and the text inside dicts, lists and tables. Other objects are passed over."""
    if hasattr(value, "columns"):
        value = (
            [value[name] for name in value.columns]
            if len(set(value.columns)) == len(value.columns)
            else ()
        )
    elif isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple) and not all(map(np.isscalar, value)):
        yield from (array for item in value for array in _arrays_in(item))
    elif (array := np.asarray(value)).dtype.kind != "O" or all(map(np.isscalar, array.flat)):
        yield array if array.dtype.kind in "biuf" else array.astype(str)


def _equal(first: Any, second: Any) -> bool:
    ours, theirs = list(_arrays_in(first)), list(_arrays_in(second))
    return len(ours) == len(theirs) and all(
        a.shape == b.shape
        and (
            np.allclose(a, b, 1e-9, 0, True)
            if a.dtype.kind == b.dtype.kind == "f"
            else (a == b).all()
        )
        for a, b in zip(ours, theirs, strict=True)
    )


def _has_fractions(value: Any) -> bool:
    """Whether it holds several numbers with more digits than anyone would type."""
    floats = (array for array in _arrays_in(value) if array.dtype.kind == "f")
    return any(len(np.unique(a[np.isfinite(a) & (a != a.round(6))])) > 1 for a in floats)
