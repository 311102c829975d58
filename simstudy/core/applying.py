"""Apply methods to a range of replications, recording what each returns, and what goes wrong."""

import warnings
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np

from simstudy.core import outputs
from simstudy.core.datasets import Data, Datasets, own_copy
from simstudy.core.method import SUPPLIED, Method
from simstudy.core.plugin import (
    REQUIRED,
    Misfit,
    PluginFailure,
    caught_warnings,
    failure_from,
    warning_text,
)
from simstudy.core.random_sources import GlobalSeeder, global_state_kept
from simstudy.core.records import WARNED, Records, failed, first_of_each_kind, join, message
from simstudy.core.streams import ReplicationStreams, stream
from simstudy.core.values import as_typed
from simstudy.errors import nearest

_HELD = 250  # replications whose outputs wait as Python objects


def unknown_name(method: Method, entries: Sequence[str]) -> str | None:
    """What is wrong, if the method asks for a name that nobody gives."""
    given, asked = (
        [*entries, *dict(method.from_grid), *dict(method.options)],
        method.plugin.parameters,
    )
    if "x" in asked and "X" not in asked and "X" in entries and "x" not in entries:
        return "it asks for 'x', and the predictors are 'X', with a capital. Rename it."
    for name, default in asked.items():
        if default is REQUIRED and name not in given and name not in SUPPLIED:
            return (
                f"it asks for {name!r}, which nobody gives.{nearest(name, given)} The data hold "
                f"{', '.join(map(str, entries))}. Return it from the generator, or make it a grid "
                "key or an option of the method."
            )
    return None


class _Application:
    """One method over one range of replications."""

    def __init__(self, method: Method, datasets: Datasets, strict: bool) -> None:
        self._method, self._strict = method, strict
        self.in_batches = "size" in method.plugin.parameters
        # Options are no part of the name, so that their values are compared on the same stream.
        self._stream = datasets.name, f"method {method.plugin.bare_name}"
        self._takes_rng = "rng" in method.plugin.parameters
        self._streams = ReplicationStreams(*self._stream)
        self._seeder = GlobalSeeder(*self._stream)
        self._entries: Any = None
        self._parts: list[Records] = []
        self._held: list[tuple[int, Any, Any]] = []
        self.warned: list[tuple[int, int, str]] = []  # first replication, count and text

    def _bind(self, data: Data) -> None:
        """Options come first, then the data's entries, then the grid's keys."""
        method, options = self._method, dict(self._method.options)
        if problem := unknown_name(method, list(data)):
            raise Misfit(problem)
        self._from_data = [
            name
            for name in (data if method.plugin.takes_any else method.plugin.parameters)
            if name in data and name not in (*options, *SUPPLIED) and name in (method.reads or data)
        ]
        given = {name: as_typed(value) for name, value in (*method.from_grid, *method.options)}
        self._function = partial(method.plugin.function, **given)
        self._entries = set(data)

    def _call(self, index: int, data: Data, supplied: dict[str, Any]) -> Any:
        if data.keys() != self._entries:
            self._bind(data)
        try:
            for name in self._from_data:
                supplied[name] = own_copy(data[name])
            if self._seeder.is_needed:
                return self._seeder.call(index, self._function, supplied)
            return self._function(**supplied)
        except (Exception, SystemExit) as error:
            raise failure_from(error) from error

    def to_one(self, replication: int, data: Data, truth: Any) -> None:
        supplied = {"rng": self._streams.at(replication)} if self._takes_rng else {}
        try:
            found = self._call(replication, data, supplied)
        except PluginFailure as failure:
            self.fail(replication, 1, failure)
            return
        if type(found) is dict:  # the method may write into the same one next time
            found = found.copy()
            if np.ndarray in map(type, found.values()):
                found = {name: own_copy(value) for name, value in found.items()}
        self._held.append((replication, found, truth))
        if len(self._held) == _HELD:
            self._convert_held()

    def to_batch(
        self, chunk: int, size: int, data: Data, truth: Any, rows: list[int] | None
    ) -> None:
        """`rows` are those of the chunk that `data` holds, where the generator failed in others."""
        count = size if rows is None else len(rows)
        supplied: dict[str, Any] = {"size": count}
        if self._takes_rng:
            supplied["rng"] = stream(*self._stream, chunk)
        try:
            arrays = outputs.of_batch(self._call(chunk, data, supplied), truth, count)
            found = Records({k: v.copy() for k, v in arrays.items()}, np.zeros(count, np.uint8))
        except PluginFailure as failure:
            found = self._failed(chunk * size + (rows[0] if rows else 0), count, failure)
        self._parts.append(found)

    def fail(self, first: int, count: int, failure: PluginFailure) -> None:
        self._convert_held()
        self._parts.append(self._failed(first, count, failure))

    def _failed(self, first: int, count: int, failure: PluginFailure) -> Records:
        if self._strict:
            raise failure
        return failed(first, count, failure.kind, failure)

    def spread_latest(self, gaps: Mapping[int, PluginFailure], first: int, size: int) -> None:
        """Put the generator's failures back among the latest batch."""
        given = self._parts.pop() if len(gaps) < size else None
        taken = 0
        for is_gap, run in groupby(range(size), gaps.__contains__):
            rows = list(run)
            if is_gap or given is None:
                self.fail(first + rows[0], len(rows), gaps[rows[0]])
            else:
                self._parts.append(given[taken : taken + len(rows)])
                taken += len(rows)

    def _convert_held(self) -> None:
        held, self._held = self._held, []
        if held:
            self._convert(held)

    def _convert(self, held: list[tuple[int, Any, Any]]) -> None:
        replications, returned, truths = zip(*held, strict=True)
        try:
            arrays = outputs.of_replications(returned, truths)
            self._parts.append(Records(arrays, np.zeros(len(held), np.uint8)))
        except outputs.Unlike:
            for item in held:
                self._convert([item])
        except PluginFailure as failure:
            self._parts.append(self._failed(replications[0], 1, failure))

    def finish(self, first: int, start: int, stop: int) -> Records:
        """Replications start to stop - 1, of those recorded from `first` on."""
        self._convert_held()
        found = join(self._parts)[start - first : stop - first]
        for at, count, _ in self.warned:
            found.status[max(at - start, 0) : max(at + count - start, 0)] |= WARNED
        warned = [message(at, "warned", text) for at, _, text in self.warned[:1]]
        found.messages = first_of_each_kind(found.messages + warned)
        return found


def apply_methods(
    methods: Sequence[Method],
    datasets: Datasets,
    start: int,
    stop: int,
    strict: bool,
) -> list[Records]:
    """Each data set is drawn once, and each method gets a copy of its own."""
    applications = [_Application(method, datasets, strict) for method in methods]
    singly = [item for item in applications if not item.in_batches]
    batched = [item for item in applications if item.in_batches]
    size = datasets.layout.chunk_size if batched else 1
    with caught_warnings() as caught, global_state_kept():
        if not batched:
            _one_by_one(singly, datasets, range(start, stop), caught)
        for chunk in range(start // size, -(-stop // size)) if batched else ():
            if singly:
                rows = range(max(start, chunk * size), min(stop, (chunk + 1) * size))
                _one_by_one(singly, datasets, rows, caught)
            _as_a_batch(batched, datasets, chunk, caught)
    return [
        item.finish(start - start % size if item.in_batches else start, start, stop)
        for item in applications
    ]


Caught = list[warnings.WarningMessage]


def _note_warnings(caught: Caught, among: Sequence[_Application], first: int, count: int) -> None:
    for item in among:
        # Only the first text is reported.
        item.warned.append((first, count, "" if item.warned else warning_text(caught[0])))
    caught.clear()


def _warn(text: str) -> None:
    warnings.warn(text.removeprefix("UserWarning: "), stacklevel=1)


def _one_by_one(
    applications: Sequence[_Application], datasets: Datasets, rows: range, caught: Caught
) -> None:
    for replication in rows:
        try:
            data = datasets.one(replication, _warn)
        except PluginFailure as failure:
            caught.clear()
            for item in applications:
                item.fail(replication, 1, failure)
            continue
        if caught:
            _note_warnings(caught, applications, replication, 1)
        truth = own_copy(data.get("truth"))
        for item in applications:
            item.to_one(replication, data, truth)
            if caught:
                _note_warnings(caught, [item], replication, 1)


def _as_a_batch(
    applications: Sequence[_Application], datasets: Datasets, chunk: int, caught: Caught
) -> None:
    size, shared = datasets.layout
    first, gaps = chunk * size, dict[int, PluginFailure]()
    try:
        data = (
            datasets.batch(chunk, _warn) if datasets.in_batches else _stacked(datasets, first, gaps)
        )
    except PluginFailure as failure:
        data, gaps = {}, dict.fromkeys(range(size), failure)
    if caught:
        _note_warnings(caught, applications, first, size)
    truth = data.get("truth")
    if "truth" in shared and truth is not None:
        truth = np.broadcast_to(truth, (size, *np.shape(truth)))
    rows = [row for row in range(size) if row not in gaps] if gaps else None
    for item in applications:
        if rows != []:
            item.to_batch(chunk, size, data, truth, rows)
        if gaps:
            item.spread_latest(gaps, first, size)
        if caught:
            _note_warnings(caught, [item], first, size)


def _stacked(datasets: Datasets, first: int, gaps: dict[int, PluginFailure]) -> Data:
    """A chunk of single replications as one batch, without those that fail, which go in `gaps`."""
    drawn = []
    for row in range(datasets.layout.chunk_size):
        try:
            drawn.append({k: own_copy(v) for k, v in datasets.one(first + row, _warn).items()})
        except PluginFailure as failure:
            gaps[row] = failure
    try:
        return {key: np.array([data[key] for data in drawn]) for key in drawn[0]} if drawn else {}
    except (KeyError, ValueError):
        raise Misfit(
            "it asks for size, but the data differ in shape between replications."
        ) from None
