"""The one way in which inner loops are compiled and cached."""

import hashlib
import logging
import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
from numba.core import event
from numba.misc.appdirs import AppDirs

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
# Without reference counts, passing a workspace of many arrays costs no atomic operations.
# The price is that compiled code cannot allocate. `fastmath` is out: infinities have meaning.
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: Function) -> Function:
    """Compile a function that Python calls. It is cached on disk and releases the GIL."""
    # Numba takes a reference to each Generator that it is passed; only counting gives that back.
    counted = np.random.Generator in function.__annotations__.values()
    users_choice = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(_cache_folder(users_choice))
    try:
        return numba.njit(cache=True, nogil=True, **_OPTIONS | {"_nrt": counted})(function)
    finally:
        numba.config.CACHE_DIR = users_choice


def routine(function: Function) -> Function:
    """Compile a function that only compiled code calls."""
    return numba.njit(no_cpython_wrapper=True, **_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """Like `routine`, for a function too small or too hot to pay for a call."""
    return numba.njit(no_cpython_wrapper=True, forceinline=True, **_OPTIONS)(function)


@cache
def _cache_folder(users_choice: str) -> Path:
    """Name the cache after all compiled sources, as Numba misses edits to a callee's file."""
    digest = hashlib.sha256()
    for path in sorted(_PACKAGE.glob("*/*.py")):
        source = path.read_bytes()
        if b"lasso.compiled import" in source:
            digest.update(source)
    writable = os.access(_PACKAGE, os.W_OK)
    default = _PACKAGE / "__pycache__" if writable else AppDirs("simstudy").user_cache_dir
    return Path(users_choice or default) / f"kernels-{digest.hexdigest()[:16]}"


class _CompileNote(event.Listener):
    """Explains the wait, once, when one of our kernels is not in the cache."""

    said = False

    def on_start(self, compilation: event.Event) -> None:
        module = compilation.data["dispatcher"].py_func.__module__ or ""
        if module.startswith("simstudy.") and not self.said:
            self.said = True
            logging.getLogger("simstudy").warning(
                "Compiling the inner loops. This takes some seconds, on first use only."
            )

    def on_end(self, compilation: event.Event) -> None:
        pass


event.register("numba:compile", _CompileNote())
