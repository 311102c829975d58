"""The one way in which inner loops are compiled and cached. Only this uses Numba internals."""

import contextlib
import hashlib
import logging
import os
import pickle
import re
import sys
from collections.abc import Callable
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.serialize import dumps
from numba.misc.appdirs import AppDirs

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
# Imports inside functions are left out: compiled code sees only its module's globals.
_IMPORT = re.compile(r"^(?:from|import) (simstudy[\w.]*)(?: import (\([^)]*|.*))?", re.MULTILINE)
# Without reference counts (`_nrt`), a workspace of many arrays is passed with no atomic operations,
# and paths are traced three times as fast. The price is that compiled code cannot allocate.
# `no_cpython_wrapper` saves a sixth of compile time. `fastmath` is out: infinities have meaning.
_OPTIONS = {"_nrt": False, "error_model": "numpy"}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    if numba.config.DISABLE_JIT:
        return _interpreted(function)
    # Numba takes a reference to each Generator that it is passed; only counting gives that back.
    counted = np.random.Generator in function.__annotations__.values()
    dispatcher = numba.njit(nogil=True, **_OPTIONS | {"_nrt": counted})(function)
    dispatcher._cache = _KernelCache(function)
    return dispatcher


def routine(function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """Like `routine`, for a function too small or too hot to pay for a call."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


def summing(function: Function) -> Function:
    """Like `routine`, for a sum that may be added up in any order, and so in vector registers."""
    any_order = {"reassoc", "contract"}
    return numba.njit(no_cpython_wrapper=True, fastmath=any_order, **_OPTIONS)(function)


def _interpreted(function: Function) -> Function:
    """A kernel for NUMBA_DISABLE_JIT=1, which lets a debugger in."""

    @wraps(function)
    def run(*arguments: Any) -> Any:
        with np.errstate(all="ignore"):  # as silent about 1 / 0 as compiled code
            return function(*map(_with_field_attributes, arguments))

    return cast(Function, run)


def _with_field_attributes(argument: Any) -> Any:
    """Compiled code writes `step.knot` for `step["knot"]`; NumPy allows that of records only."""
    if isinstance(argument, np.ndarray) and argument.dtype.names:
        return argument.view((np.record, argument.dtype))
    if isinstance(argument, np.void):  # one record, which still shares its array's memory
        return _with_field_attributes(np.asarray(argument))[()]
    if isinstance(argument, tuple):
        return getattr(argument, "_make", tuple)(map(_with_field_attributes, argument))
    return argument


class _KernelCache(NullCache):
    """A file for each signature: machine code, behind a checksum of that code and its sources.

    Numba's own cache misses edits to other files, runs damaged code, and raises where it cannot
    write. Here a file that is stale, damaged or half written fails its checksum and is replaced.
    """

    def __init__(self, function: Any) -> None:
        self._function = function
        # Read now, as the sources may be edited while this process runs the old ones.
        self._sources = _sources_digest(Path(function.__code__.co_filename))

    def load_overload(self, signature: Any, context: Any) -> Any:
        context.refresh()
        with contextlib.suppress(OSError):
            stored = self._path(signature, context.codegen()).read_bytes()
            checksum, code = stored[:32], stored[32:]
            if checksum == self._checksum(code):
                return CompileResult._rebuild(context, *pickle.loads(code))
        _say_once("Compiling the inner loops. This takes some seconds, on first use only.")
        return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if compiled.library.has_dynamic_globals:  # addresses that hold in this process only
            return
        path, code = self._path(signature, compiled.codegen), dumps(compiled._reduce())
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(self._checksum(code) + code)
        except OSError as error:
            _say_once(
                f"Cannot keep the compiled code in {path.parent} ({error.strerror}), so the next "
                "run compiles it again. Set NUMBA_CACHE_DIR to a folder that can hold it."
            )

    def _checksum(self, code: bytes) -> bytes:
        return hashlib.sha256(self._sources + code).digest()

    def _path(self, signature: Any, codegen: Any) -> Path:
        function = self._function
        variant = (
            function.__code__.co_filename,
            [cell.cell_contents for cell in function.__closure__ or ()],
            str(signature),
            codegen.magic_tuple(),  # the processor
            (sys.version, numba.__version__, np.__version__, numba.config.BOUNDSCHECK),
        )
        digest = hashlib.sha256(repr(variant).encode()).hexdigest()
        return _cache_folder() / "kernels" / f"{function.__name__}-{digest[:16]}.bin"


def _cache_folder() -> Path:
    if numba.config.CACHE_DIR:
        return Path(numba.config.CACHE_DIR)
    if os.access(_PACKAGE, os.W_OK):
        return _PACKAGE / "__pycache__"
    return Path(AppDirs("simstudy").user_cache_dir)


@cache
def _sources_digest(module: Path) -> bytes:
    """A digest of a module and of every module of this package that it imports, at any remove."""
    modules = [module]
    for path in modules:  # grows as imports are found
        modules += [found for found in _read_module(path)[1] if found not in modules]
    return hashlib.sha256(b"".join(_read_module(path)[0] for path in modules)).digest()


@cache
def _read_module(path: Path) -> tuple[bytes, list[Path]]:
    """A module's source, and the files that it imports from this package."""
    source, imported = path.read_bytes(), []
    for module, names in _IMPORT.findall(source.decode()):
        stem = _PACKAGE.parent.joinpath(*module.split("."))
        inside = ["__init__", *re.findall(r"\w+", names)] if stem.is_dir() else []
        imported += [stem.with_suffix(".py"), *(stem / f"{name}.py" for name in inside)]
    return source, [file for file in dict.fromkeys(imported) if file.is_file()]


@cache
def _say_once(note: str) -> None:
    logging.getLogger("simstudy").warning(note)
