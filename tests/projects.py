"""Throw-away studies in the test's own folder, and the command as users run it."""

import subprocess
import sys
import time
import tracemalloc
from pathlib import Path

import yaml

from simstudy import run_study

ROOT = Path(__file__).parents[1]
SIMSTUDY = [sys.executable, "-m", "simstudy"]
SUMMARY = Path("results/study/summary.csv")
STORE = Path("results/study/draws")


def write_study(grid=None, name="study", **keys):
    """Two small cells, with `grid` and `keys` in place of the usual values. None removes a key."""

    def given(settings):
        return {key: value for key, value in settings.items() if value is not None}

    if not isinstance(grid, list):
        grid = given({"n": 20, "p": 5, "rho": [0, 0.5], "design": "ar1"} | (grid or {}))
    content = given({"replications": 1500, "grid": grid} | keys)
    Path(f"{name}.yaml").write_text(yaml.safe_dump(content, sort_keys=False))
    return name


def simstudy(*arguments, status=0, **options):
    done = subprocess.run(
        [*SIMSTUDY, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
    )
    assert done.returncode == status, done.stderr
    return done


def start(*arguments, **options):
    return subprocess.Popen(
        [*SIMSTUDY, *arguments],
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
        **options,
    )


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def stored_files():
    """Each file of draws, with a stamp that changes if it is written again."""
    return {path: path.stat().st_mtime_ns for path in sorted(STORE.glob("*/*.npz"))}


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def peak_memory(study, counts):
    """For each count, what a fresh run allocates in this process, which stores and summarises."""
    peaks = []
    for count in counts:
        tracemalloc.start()
        run_study(study, f"results-{count}", replications=count, jobs=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    return peaks
