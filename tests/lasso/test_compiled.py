"""The cache of compiled kernels, tried on a small package of the same name."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from simstudy.lasso import compiled

SOURCES = {
    "__init__": "",
    "lasso/__init__": "",
    "lasso/records": "TIE = 2",
    "lasso/unrelated": "from simstudy.lasso.compiled import kernel",
    "lasso/steps": """
from simstudy.lasso import (
    records,
)
from simstudy.lasso.compiled import routine
@routine
def step(x):
    return records.TIE * x
""",
    "lasso/trace": """
from simstudy.lasso.compiled import kernel
from simstudy.lasso.steps import step
@kernel
def trace(x):
    return step(x)
""",
}


@pytest.fixture
def package(tmp_path):
    (tmp_path / "simstudy/lasso").mkdir(parents=True)
    for name, source in SOURCES.items():
        (tmp_path / f"simstudy/{name}.py").write_text(source)
    shutil.copy(compiled.__file__, tmp_path / "simstudy/lasso")
    return tmp_path


def run(package: Path, **environment):
    """The kernel's answer, and whether it had to be compiled."""
    done = subprocess.run(
        [sys.executable, "-Bc", "from simstudy.lasso.trace import trace; print(trace(10))"],
        cwd=package,
        env=os.environ
        | {"NUMBA_CACHE_DIR": str(package / "cache"), "PYTHONPATH": str(package)}
        | environment,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return int(done.stdout), "Compiling" in done.stderr


def test_a_kernel_is_compiled_anew_only_if_its_sources_or_its_file_changed(package):
    assert run(package) == (20, True)
    (package / "simstudy/lasso/records.py").write_text("TIE = 3")
    assert run(package) == (30, True)

    (stored,) = (path for path in (package / "cache").rglob("*") if path.is_file())
    whole = stored.read_bytes()
    for damaged in (b"", whole[:500] + bytes(500) + whole[1000:]):
        stored.write_bytes(damaged)
        assert run(package) == (30, True)

    with (package / "simstudy/lasso/unrelated.py").open("a") as file:
        file.write("\n# edited")
    assert run(package) == (30, False)


def test_a_cache_that_cannot_be_written_costs_only_time(package):
    for folder in ("cache", "simstudy/lasso/__pycache__"):
        (package / folder).write_text("a file, where the folder should be")
    assert run(package, XDG_CACHE_HOME=str(package / "cache")) == (20, True)


def test_a_quota_that_fills_while_writing_costs_only_time(package):
    pytest.importorskip("resource")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    (package / "simstudy/__init__.py").write_text(limit)
    assert [run(package), run(package)] == [(20, True)] * 2
