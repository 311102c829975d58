"""The two halves of a methods study: what draws the data, and what analyses them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from simstudy.core.plugin import BuiltIn, Plugin
from simstudy.core.scenario import short_hash
from simstudy.core.values import Setting

Settings = tuple[tuple[str, Setting], ...]

SUPPLIED = ("rng", "size")  # parameters that the study itself fills in


class Layout(NamedTuple):
    """How a generator's replications come in batches."""

    chunk_size: int  # it divides 1,000, and is part of what decides the draws
    shared: frozenset[str]  # entries without a first axis: the same for a whole batch


@dataclass(frozen=True)
class Generator:
    """A function that returns a dict of data, with its arguments in one cell."""

    plugin: Plugin
    arguments: tuple[tuple[str, Any], ...]
    shaped_by: Settings  # the settings that the data depend on, which name their streams
    data_hash: str | None = None  # of anything else that they depend on
    layout: Layout | None = None  # None: found by trying the function
    gives: tuple[str, ...] | None = None  # the entries, where they are known without running it
    calls: tuple[Plugin, ...] = ()  # users' code that a built-in generator runs
    offers: Settings = ()  # settings that methods may ask for, though the grid leaves them out


@dataclass(frozen=True)
class Method:
    """A function of the data, with one value for each of its options."""

    name: str
    plugin: Plugin
    options: Settings = ()

    @cached_property
    def key(self) -> str:
        """The name is no part of it, so renaming a method redraws nothing."""
        return f"method-{short_hash([self.plugin.digest, dict(self.options)], 16)}"


@dataclass(frozen=True)
class BuiltInMethod:
    """An entry of the registry. Its function is written as a user's would be."""

    label: str
    plugin: BuiltIn
    options: Mapping[str, Callable[[Any], Setting]] = field(default_factory=dict)  # their parsers
    # Given the cell's settings and the options: why it cannot run there, and the remedy.
    problem: Callable[[Mapping[str, Any]], str | None] = lambda given: None
