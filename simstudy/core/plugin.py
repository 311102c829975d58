"""A function that a study calls: built in, from a file beside the study, or from a notebook."""

import inspect
import threading
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

REQUIRED = inspect.Parameter.empty
ONE_AT_A_TIME = threading.RLock()  # catching warnings is not thread-safe, nor may a plug-in be


class PluginFailure(Exception):
    """A plug-in raised, or returned something of the wrong kind."""

    kind = "failed"


class Misfit(PluginFailure):
    """A plug-in asks for what nobody gives, or returns what no measure can read."""

    kind = "misfit"


def failure_from(error: BaseException) -> PluginFailure:
    failure = PluginFailure(f"{type(error).__name__}: {error}")
    failure.__cause__ = error
    return failure


@contextmanager
def caught_warnings() -> Iterator[list[warnings.WarningMessage]]:
    with ONE_AT_A_TIME, warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        yield caught


def warning_text(item: warnings.WarningMessage) -> str:
    return f"{item.category.__name__}: {item.message}"


@dataclass(frozen=True)
class Plugin(ABC):
    """It carries its code, so any worker can run it."""

    name: str

    @abstractmethod
    def load(self) -> Callable[..., Any]: ...

    @property
    @abstractmethod
    def digest(self) -> str:
        """It changes with any edit that could change what the function returns."""

    @property
    def bare_name(self) -> str:
        """Without its module. Streams go by it, so a function may move between files."""
        return self.name.rpartition(":")[2]

    @property
    def module_digest(self) -> str:
        """What identifies a design or a statistic: it may change with other edits too."""
        return self.digest

    @property
    def packages(self) -> tuple[str, ...]:
        """Those that it imports."""
        return ()

    @cached_property
    def function(self) -> Callable[..., Any]:
        with ONE_AT_A_TIME:
            return self.load()

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.function)

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """All that it takes by name, with their defaults or REQUIRED."""
        kinds = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)
        return {k: v.default for k, v in self.signature.parameters.items() if v.kind in kinds}

    @cached_property
    def keywords(self) -> dict[str, Any]:
        """Its keyword-only parameters."""
        found = self.signature.parameters
        return {k: v.default for k, v in found.items() if v.kind == v.KEYWORD_ONLY}

    @cached_property
    def takes_any(self) -> bool:
        return any(v.kind == v.VAR_KEYWORD for v in self.signature.parameters.values())

    def call(self, arguments: tuple, offered: Mapping[str, Any], warned: list[str]) -> Any:
        """Call it with the keywords in `offered` that it asks for; add its warnings to `warned`."""
        options = {key: offered[key] for key in self.keywords if key in offered}
        with caught_warnings() as caught:
            try:
                return self.function(*arguments, **options)
            except (Exception, SystemExit) as error:
                raise failure_from(error) from error
            finally:
                warned += map(warning_text, caught)

    def __getstate__(self) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in fields(self)}


@dataclass(frozen=True)
class BuiltIn(Plugin):
    """One of our own. Raise its `version` with any change to the numbers that it gives."""

    code: Callable[..., Any]
    version: int = 1

    def load(self) -> Callable[..., Any]:
        return self.code

    @property
    def digest(self) -> str:
        return f"{self.name} version {self.version}"
