"""A hash of a live function: of what its code does and of the values that it refers to."""

import dis
import hashlib
import inspect
import pickle
import random
import site
import sys
import sysconfig
from collections.abc import Iterator
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from types import CodeType, FunctionType, ModuleType, SimpleNamespace
from typing import Any

import numpy as np

_UNIMPORTANT = {"__module__", "__doc__", "__dict__", "__weakref__", "__firstlineno__", "_abc_impl"}
_UNIMPORTANT |= {"__slotnames__", "__dataclass_fields__", "__dataclass_params__", "__annotations__"}
_LOADS = ("LOAD_GLOBAL", "LOAD_NAME")


class FunctionHasher(pickle.Pickler):
    """Running a notebook's cell again changes nothing, and editing a helper or a constant does."""

    def __init__(self) -> None:
        self.sha256 = hashlib.sha256()
        self.packages: set[str] = set()
        self.own_modules: set[str] = set()
        self.generators: list[Any] = []  # of random numbers
        self._seen: dict[int, tuple[int, object]] = {}
        super().__init__(SimpleNamespace(write=self.sha256.update), 4)

    def persistent_id(self, item: Any) -> Any:
        if type(item) is str:  # pickle would tell equal strings apart by their addresses
            return sys.intern(item)
        if item is global_random_state():  # as in SciPy's distributions; it differs in each process
            return "np.random"
        if isinstance(item, np.random.Generator | np.random.RandomState | random.Random):
            self.generators.append(item)
        if type(item) in (set, frozenset):  # their order differs between processes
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
        # `functools.wraps` changes a function's module and name, but not its globals.
        home = str(item.__globals__.get("__name__")) if isinstance(item, FunctionType) else module
        if is_installed(home):
            self.packages.add(home.partition(".")[0])
            name = getattr(item, "__qualname__", "")
            made_to_order = "<locals>" in name or not is_installed(module)
            held = _closure(item) if made_to_order and isinstance(item, FunctionType) else []
            return [home, name, *held]
        self.own_modules.add(home)
        if isinstance(item, ModuleType):
            return [pair for pair in sorted(vars(item).items()) if not pair[0].startswith("__")]
        if isinstance(item, type):
            return [item.__bases__, *(p for p in vars(item).items() if p[0] not in _UNIMPORTANT)]
        codes = list(_nested(item.__code__))
        names = sorted({name for code in codes for name in code.co_names})
        steps = [step for code in codes for step in dis.get_instructions(code)]
        used = [item.__globals__.get(step.argval) for step in steps if step.opname in _LOADS]
        imported = [self._import(step.argval) for step in steps if step.opname == "IMPORT_NAME"]
        held = [self._parts_used(value, names) for value in (*used, *_closure(item))]
        return [item.__code__, item.__defaults__, item.__kwdefaults__, held, imported, vars(item)]

    def _parts_used(self, value: Any, names: list[str], depth: int = 3) -> Any:
        """Of one of the user's own modules, only the attributes that the code names count."""
        if not (isinstance(value, ModuleType) and depth) or is_installed(value.__name__):
            return value
        self.own_modules.add(value.__name__)
        parts = {name: vars(value)[name] for name in names if name in vars(value)}
        return {name: self._parts_used(part, names, depth - 1) for name, part in parts.items()}

    def _import(self, module: str) -> list[bytes]:
        """The source of a module that a function imports as it runs, if it is the user's own."""
        top = module.partition(".")[0]
        self.packages.add(top)
        spec = None if top in ("", "simstudy", "__main__") else find_spec(top)
        if not (spec and spec.has_location and spec.origin) or _in_a_library(spec.origin):
            return []
        path = Path(spec.origin)
        files = sorted(path.parent.rglob("*.py")) if path.stem == "__init__" else [path]
        return [file.read_bytes() for file in files]


def global_random_state() -> np.random.RandomState:
    return np.random.normal.__self__  # type: ignore[attr-defined]


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in filter(inspect.iscode, code.co_consts):
        yield from _nested(constant)


def _closure(function: FunctionType) -> list[Any]:
    return [cell.cell_contents for cell in function.__closure__ or ()]


def is_installed(module: str) -> bool:
    """Whether it is a library, whose code counts by name alone."""
    top = module.partition(".")[0]
    if top == "__main__":
        return False
    files = (getattr(sys.modules.get(name), "__file__", None) for name in (top, module))
    file = next(filter(None, files), None)
    return top == "simstudy" or (_in_a_library(file) if file else top in sys.stdlib_module_names)


@cache
def _in_a_library(file: str) -> bool:
    folders = [sysconfig.get_path("stdlib"), *site.getsitepackages(), site.getusersitepackages()]
    return any(Path(file).is_relative_to(folder) for folder in folders)
