"""Plug-ins that are handed over as functions, as from a notebook."""

import io
import pickle
import sys
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cache, lru_cache, partial
from importlib import import_module
from types import CellType, CodeType, FunctionType
from typing import Any

import cloudpickle

from simstudy.core.function_hash import FunctionHasher, global_random_state, is_installed
from simstudy.core.plugin import Plugin
from simstudy.errors import InputError

_UNCOPYABLE = (pickle.PicklingError, TypeError, ValueError, AttributeError, RecursionError)
_CACHED = type(cache(abs))


@dataclass(frozen=True)
class FunctionPlugin(Plugin):
    """A copy of the function and of all that it refers to, as they were when the study was read."""

    content_hash: str
    imported: tuple[str, ...]
    pickled: bytes = field(compare=False, repr=False)

    def load(self) -> Callable[..., Any]:
        return pickle.loads(self.pickled)

    @property
    def digest(self) -> str:
        return self.content_hash

    @property
    def packages(self) -> tuple[str, ...]:
        return self.imported


def name_of(function: Callable[..., Any]) -> str:
    while isinstance(function, partial):
        function = function.func
    return getattr(function, "__name__", type(function).__name__).strip("<>")


def capture(function: Callable[..., Any]) -> FunctionPlugin:
    name, hasher = name_of(function), FunctionHasher()
    try:
        hasher.dump([name, function])  # its streams go by its name
        pickled = _pickled(function, hasher.own_modules)
    except _UNCOPYABLE as error:
        raise InputError(
            f"the function {name} refers to something that cannot be copied to a worker ({error}). "
            "Make or open that inside the function."
        ) from None
    return FunctionPlugin(name, hasher.sha256.hexdigest(), tuple(sorted(hasher.packages)), pickled)


def _pickled(function: Callable[..., Any], own_modules: set[str]) -> bytes:
    """The user's own modules go along, as they may be absent, or edited, where it runs."""
    output = io.BytesIO()
    with ExitStack() as undo:
        for name in own_modules & sys.modules.keys() - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            undo.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        _Copier(output).dump(function)
    return output.getvalue()


class _Copier(cloudpickle.Pickler):
    def reducer_override(self, item: Any) -> Any:
        if item is global_random_state():  # a copy would repeat itself in every task
            return global_random_state, ()
        if isinstance(item, _CACHED) and not is_installed(item.__module__):
            return _cached, (item.__wrapped__, item.cache_parameters())  # not by name, as is usual
        if isinstance(item, FunctionType) and not is_installed(str(item.__module__)):
            home = str(item.__globals__.get("__name__"))
            if is_installed(home):  # a library's decorator, whose globals must not be copied
                held = [cell.cell_contents for cell in item.__closure__ or ()]
                defaults = item.__defaults__, item.__kwdefaults__
                return _decorated, (item.__code__, home, held, *defaults), vars(item)
        return super().reducer_override(item)


def _decorated(code: CodeType, home: str, held: list[Any], defaults: Any, keywords: Any) -> Any:
    closure = tuple(map(CellType, held))
    function = FunctionType(code, vars(import_module(home)), None, defaults, closure)
    function.__kwdefaults__ = keywords
    return function


def _cached(function: Callable[..., Any], parameters: dict[str, Any]) -> Callable[..., Any]:
    return lru_cache(**parameters)(function)
