"""What the bits of a draw depend on beside the study: package versions and BLAS threads."""

import hashlib
import platform
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path

from threadpoolctl import ThreadpoolController

import simstudy

_NUMERICAL = ("numpy", "scipy", "numba")
_DECIDE_DRAWS = ("core", "lasso", "inference", "regression")


@cache
def _version(package: str) -> str | None:
    if isinstance(found := getattr(sys.modules.get(package), "__version__", None), str):
        return found
    with suppress(metadata.PackageNotFoundError, ValueError):
        return metadata.version(package)
    return None


def versions(packages: Iterable[str] = ()) -> dict[str, str]:
    """Ours, and those of any other `packages` outside the standard library."""
    names = dict.fromkeys([*_NUMERICAL, *sorted(set(packages) - sys.stdlib_module_names)])
    return {name: version for name in names if (version := _version(name))} | {
        "simstudy": simstudy.__version__,
        "python": platform.python_version(),
        "processor": platform.machine(),
    }


def fingerprint() -> dict[str, str]:
    """What a worker must share with its client, to give the same bits."""
    package, digest = Path(simstudy.__file__).parent, hashlib.sha256()
    for path in sorted(path for name in _DECIDE_DRAWS for path in package.glob(f"{name}/*.py")):
        digest.update(path.read_text("utf-8").encode())
    shared = {name: versions()[name] for name in ("simstudy", *_NUMERICAL)}
    return shared | {"source": digest.hexdigest()[:8]}


@lru_cache(maxsize=1)
def _thread_pools(modules_loaded: int) -> ThreadpoolController:
    """Looking for them takes milliseconds, and only an import can add one."""
    return ThreadpoolController()


def one_blas_thread() -> AbstractContextManager:
    """The thread count changes the last bits.

    Under OpenBLAS it belongs to the process, and under MKL to each thread. So the thread that
    starts a run holds this until all its tasks are done, and each task holds it too.
    """
    import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that it is limited too)

    return _thread_pools(len(sys.modules)).limit(limits=1)
