"""Plug-ins that are handed over as functions, as from a notebook."""

import dis
import hashlib
import inspect
import pickle
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, partial
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import cloudpickle

from simstudy.core.plugin import Plugin
from simstudy.errors import InputError

_UNIMPORTANT = {"__module__", "__doc__", "__dict__", "__weakref__", "__firstlineno__", "_abc_impl"}
_UNIMPORTANT |= {"__slotnames__", "__dataclass_fields__", "__dataclass_params__"}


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
    name, hasher = name_of(function), _Hasher()
    registered: list[ModuleType] = []
    try:
        hasher.dump(function)
        # The user's own modules may not be importable where the function runs.
        for module in hasher.own_modules - cloudpickle.list_registry_pickle_by_value():
            if module in sys.modules:
                registered.append(sys.modules[module])
                cloudpickle.register_pickle_by_value(registered[-1])
        pickled = cloudpickle.dumps(function)
    except (pickle.PicklingError, TypeError, ValueError, AttributeError, RecursionError) as error:
        raise InputError(
            f"the function {name} refers to something that cannot be copied to a worker ({error}). "
            "Make or open that inside the function."
        ) from None
    finally:
        for item in registered:
            cloudpickle.unregister_pickle_by_value(item)
    return FunctionPlugin(name, hasher.sha256.hexdigest(), tuple(sorted(hasher.packages)), pickled)


class _Hasher(pickle.Pickler):
    """Hashes the user's code by what it does and the values it refers to, not where it was typed.

    So running a notebook's cell again changes nothing, and editing a helper or a constant does.
    """

    def __init__(self) -> None:
        self.sha256 = hashlib.sha256()
        self.packages: set[str] = set()
        self.own_modules: set[str] = set()
        self._seen: dict[int, tuple[int, object]] = {}
        super().__init__(SimpleNamespace(write=self.sha256.update), 4)

    def persistent_id(self, item: Any) -> Any:
        if type(item) is str:  # pickle would tell equal strings apart by their addresses
            return sys.intern(item)
        if type(item) in (set, frozenset):  # their order differs between sessions
            return sorted(item, key=repr)
        if isinstance(item, CodeType):
            names = (item.co_names, item.co_varnames, item.co_freevars)
            counts = (item.co_argcount, item.co_kwonlyargcount)
            return [
                item.co_code.hex(),
                item.co_exceptiontable.hex(),
                *item.co_consts,
                repr(names),
                *counts,
            ]
        if isinstance(item, property):
            return [item.fget, item.fset]
        if isinstance(item, cached_property):
            return [item.func]
        if isinstance(item, staticmethod | classmethod):
            return [item.__func__]
        if isinstance(item, FunctionType | type | ModuleType):
            return self._describe(item)
        if callable(item) and hasattr(item, "__wrapped__"):  # as from functools.cache or Numba
            return [item.__wrapped__]
        return None

    def _describe(self, item: Any) -> list[Any]:
        if id(item) in self._seen:
            return ["again", self._seen[id(item)][0]]
        self._seen[id(item)] = len(self._seen), item
        module = item.__name__ if isinstance(item, ModuleType) else str(item.__module__)
        if _is_installed(module):
            self.packages.add(module.partition(".")[0])
            made_inside = "<locals>" in getattr(item, "__qualname__", "")
            held = _closure(item) if made_inside and isinstance(item, FunctionType) else []
            return [module, getattr(item, "__qualname__", ""), *held]
        self.own_modules.add(module)
        if isinstance(item, ModuleType):
            return [pair for pair in sorted(vars(item).items()) if not pair[0].startswith("__")]
        if isinstance(item, type):
            return [item.__bases__, *(p for p in vars(item).items() if p[0] not in _UNIMPORTANT)]
        used = {name: item.__globals__.get(name) for name in self._globals(item.__code__)}
        return [
            item.__code__,
            item.__defaults__,
            item.__kwdefaults__,
            _closure(item),
            used,
            vars(item),
        ]

    def _globals(self, code: CodeType) -> Iterator[str]:
        for instruction in dis.get_instructions(code):
            if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                yield instruction.argval
            elif instruction.opname == "IMPORT_NAME":
                self.packages.add(instruction.argval.partition(".")[0])
        for constant in filter(inspect.iscode, code.co_consts):
            yield from self._globals(constant)


def _closure(function: FunctionType) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or ()]


def _is_installed(module: str) -> bool:
    top = module.partition(".")[0]
    file = getattr(sys.modules.get(top), "__file__", None)
    if file is None or top == "__main__":
        return top in sys.stdlib_module_names or (top != "__main__" and _is_namespace(module))
    return top == "simstudy" or _in_a_library(file)


def _is_namespace(module: str) -> bool:
    """Whether it is installed under a package that has no file of its own."""
    file = getattr(sys.modules.get(module), "__file__", None)
    return file is not None and _in_a_library(file)


@cache
def _in_a_library(file: str) -> bool:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return any(Path(file).is_relative_to(folder) for folder in folders)
