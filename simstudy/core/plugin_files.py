"""Plug-ins written as module:function, in a Python file beside the study."""

import ast
import builtins
import hashlib
import sys
import uuid
from collections.abc import Callable
from contextlib import redirect_stdout
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from importlib.util import decode_source
from itertools import chain, count
from pathlib import Path
from types import ModuleType
from typing import Any

from simstudy.core.plugin import Plugin
from simstudy.core.reachable import imports_of, reachable_source
from simstudy.errors import InputError, nearest

Sources = tuple[tuple[str, str], ...]  # a module and the neighbours that it imports, by name


@dataclass(frozen=True)
class FilePlugin(Plugin):
    folder: str
    sources: Sources
    reading: str  # each reading of a study runs the module anew, as it may load data that changed

    def load(self) -> Callable[..., Any]:
        module, _, function = self.name.partition(":")
        return getattr(_modules(self.folder, self.sources, self.reading)(module), function)

    @cached_property
    def digest(self) -> str:
        return _sha256(reachable_source(dict(self.sources), *self.name.split(":")))

    @cached_property
    def module_digest(self) -> str:
        return _sha256((self.name, self.sources))

    @cached_property
    def packages(self) -> tuple[str, ...]:
        names = {name for _, source in self.sources for name in imports_of(ast.parse(source))}
        return tuple(sorted({name.partition(".")[0] for name in names} - dict(self.sources).keys()))


def _sha256(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()


class Plugins:
    """Those of one study, by name: in the files beside it, or handed over as functions."""

    def __init__(self, folder: Path) -> None:
        self.path, self._reading = folder, uuid.uuid4().hex
        self._known: dict[str, Plugin] = {}

    def add(self, plugin: Plugin, name: str) -> str:
        """Return its name, numbered if another function has it."""
        names = chain([name], (f"{name}_{number}" for number in count(2)))
        name = next(k for k in names if self._known.get(k, plugin).digest == plugin.digest)
        self._known[name] = replace(plugin, name=name)
        return name

    def read(self, name: str) -> Plugin:
        if name not in self._known:
            self._known[name] = self._from_file(name)
        return self._known[name]

    def _from_file(self, name: str) -> FilePlugin:
        module, _, function = name.partition(":")
        if not (module.isidentifier() and function.isidentifier()):
            raise InputError(f"{name!r} is not of the form module:function, as in mine:my_test.")
        if not (self.path / f"{module}.py").is_file():
            raise InputError(f"the plug-in {name} needs a file {module}.py beside the study file.")
        try:
            sources = tuple(sorted(_with_neighbours(module, self.path, {}).items()))
            plugin = FilePlugin(name, str(self.path.resolve()), sources, self._reading)
            with redirect_stdout(sys.stderr):
                found = vars(_modules(plugin.folder, sources, self._reading)(module))
        except (Exception, SystemExit) as error:
            cause = f"{type(error).__name__}: {error}"
            raise InputError(f"{module}.py does not load: {cause}") from error
        if not callable(found.get(function)):
            known = [key for key, value in found.items() if callable(value)]
            raise InputError(f"{module}.py has no function {function!r}.{nearest(function, known)}")
        return plugin


def _with_neighbours(module: str, folder: Path, sources: dict[str, str]) -> dict[str, str]:
    path, top = folder / f"{module}.py", module.partition(".")[0]
    if top != "simstudy" and not path.is_file() and any((folder / top).glob("*.py")):
        raise ImportError(
            f"it imports the folder {top}, whose edits could not be told apart in stored draws. "
            "Keep that code in single files beside the study."
        )
    if module not in sources and path.is_file():
        sources[module] = decode_source(path.read_bytes())
        for imported in imports_of(ast.parse(sources[module], path.name)):
            _with_neighbours(imported, folder, sources)
    return sources


@lru_cache(maxsize=16)
def _modules(folder: str, sources: Sources, reading: str) -> Callable[[str], ModuleType]:
    """Return an importer of these very sources: the files may be edited, or on another machine."""
    by_name, loaded = dict(sources), dict[str, ModuleType]()
    tag = _sha256((folder, sources))[:12]

    def load(name: str, *arguments: Any, **options: Any) -> ModuleType:
        if name not in by_name:
            return builtins.__import__(name, *arguments, **options)
        if name not in loaded:
            module = loaded[name] = ModuleType(f"_plugin_{tag}_{name}")
            module.__file__ = str(Path(folder, f"{name}.py"))
            vars(module)["__builtins__"] = vars(builtins) | {"__import__": load}
            sys.modules[module.__name__] = module
            try:
                exec(compile(by_name[name], module.__file__, "exec"), vars(module))
            except BaseException:
                del loaded[name]
                raise
        return loaded[name]

    return load
