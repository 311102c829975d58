"""The two halves of a methods study: what draws the data, and what analyses them."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from simstudy.core.plugin import REQUIRED, BuiltIn, Plugin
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
    from_grid: Settings = ()  # what it takes of one cell's settings
    reads: tuple[str, ...] | None = None  # all that it may take of the data; None: any entry

    @cached_property
    def key(self) -> str:
        """The name is no part of it, so renaming a method redraws nothing."""
        defaults = self.plugin.parameters
        # Whether a grid names a key decides if it replaces a default, yet is not in the identity.
        replaced = {
            k: v for k, v in self.from_grid if defaults[k] is not REQUIRED and self.reads is None
        }
        return f"method-{short_hash([self.plugin.digest, replaced | dict(self.options)], 16)}"

    def in_cell(self, offered: Mapping[str, Setting], typed: Collection[str]) -> "Method":
        """A user's default gives way only to a key that the grid has `typed`, in lower case."""
        taken = {}
        for name, default in self.plugin.parameters.items():
            if name not in offered or name in dict(self.options):
                continue
            has_value, is_typed = offered[name] is not None, name.lower() in typed
            if self.reads is not None:
                takes = has_value and name in self.reads
            else:
                takes = (has_value or is_typed) if default is REQUIRED else has_value and is_typed
            if takes:
                taken[name] = offered[name]
        return replace(self, from_grid=tuple(taken.items()))


@dataclass(frozen=True)
class BuiltInMethod:
    """An entry of the registry. Its function is written as a user's would be."""

    label: str
    plugin: BuiltIn
    options: Mapping[str, Callable[[Any], Setting]] = field(default_factory=dict)  # their parsers
    # Given the cell's settings and the options: why it cannot run there, and the remedy.
    problem: Callable[[Mapping[str, Any]], str | None] = lambda given: None
    # All that it takes from the data or the grid: a user's key `rate` is not its option `rate`.
    reads: tuple[str, ...] = ("X", "y", "truth", "event", "family", "sigma", "ridge")


def unclear_parameter(plugin: Plugin, typed: Collection[str]) -> str | None:
    """What is wrong with a signature, given the keys or options that are typed for it."""
    if isinstance(plugin.parameters.get("size"), int | float):
        return (
            f"{plugin.name} has a default for size, which is the number of replications in a "
            "batch, and is given by the study. Call that parameter something else."
        )
    lowered = [name.lower() for name in plugin.parameters]
    for key in typed:
        if lowered.count(key) > 1:
            return f"{plugin.name} has two parameters that read as {key!r}, case aside. Rename one."
    return None
