"""How one kind of data reads a grid: the built-in regression, or a user's generator."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

from simstudy.core import values
from simstudy.core.method import Generator
from simstudy.core.values import Setting

Grid = dict[str, list[Setting]]


class Key(NamedTuple):
    """A key of the grid."""

    parse: Callable[[Any], Setting] = values.free
    default: Setting = None
    unused_as: str = "the design does not take it"  # why it may reach no cell
    is_vector: bool = False  # a plain list is then one value, not several

    def read(self, typed: object) -> list[Setting]:
        if self.is_vector and isinstance(typed, list) and typed and not isinstance(typed[0], list):
            return [self.parse(typed)]
        return values.several(self.parse, typed)


class Cell(Protocol):
    """One point of a grid. Equal cells count once."""

    def settings(self) -> dict[str, Setting]:
        """As results show them; None where a key does not apply."""

    def identity(self) -> dict[str, Setting]:
        """As they name the stored draws."""


class GridModel(ABC):
    """It is made for one grid, from the plug-ins that the grid and the study name."""

    keys: dict[str, Key]  # all that the grid may hold, in the order of the cells and the columns
    required: list[str]
    always_shown: tuple[str, ...] = ()  # columns of the results, even if the grid leaves them out

    floats: tuple[str, ...] = ()  # numeric keys that may be blank

    @abstractmethod
    def cell(self, typed: Mapping[str, Setting]) -> Cell:
        """From one value for each of the keys that the grid holds. It may raise a Refusal."""

    @abstractmethod
    def generator(self, cell: Any, seed: int) -> Generator:
        """The data of a methods study. It may raise a Refusal."""

    def overruled(self, key: str) -> tuple[str, ...]:
        """The keys that some values of `key` leave blank."""
        return ()
