"""A methods study through `run_study` on one core, storing and summarising included."""

import shutil
import subprocess
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import two_groups
from benchmarks.studies import fresh_run, write_study
from benchmarks.timing import Ratio, Reading, per_call
from simstudy import run_study

_CELL = {"n": 10, "ratio": 4}


def _bare_loop(count: int) -> list[dict]:
    """It neither stores nor summarises."""
    rng, found = np.random.default_rng(0), []
    for _ in range(count):
        data = two_groups.two_groups(rng, **_CELL)
        found += [two_groups.student(data["a"], data["b"]), two_groups.welch(data["a"], data["b"])]
    return found


def _write(folder: Path, replications: int, suffix: str) -> str:
    shutil.copy(two_groups.__file__, folder / "mine.py")
    grid = {"data": f"mine:two_groups{suffix}", **_CELL}
    methods = [f"mine:student{suffix}", f"mine:welch{suffix}"]
    return write_study(folder, replications, grid, methods=methods)


def _per_replication(folder: Path, replications: int, suffix: str = "") -> float:
    study, times = folder / _write(folder, replications, suffix), []
    for _ in range(3):
        shutil.rmtree(folder / "results", ignore_errors=True)
        began = time.perf_counter()
        run_study(study, folder / "results", jobs=1, progress=False)
        times.append(time.perf_counter() - began)
    return min(times) / replications


def _simdesign(folder: Path) -> list[float]:
    if not (rscript := shutil.which("Rscript")):
        return []
    script = Path(__file__).with_name("simdesign.R")
    done = subprocess.run([rscript, script], cwd=folder, capture_output=True)
    return [] if done.returncode else list(map(float, done.stdout.split()[-2:]))


def plug_ins(folder: Path) -> Iterator[Ratio | Reading]:
    job, bare = "Student against Welch", per_call(lambda: _bare_loop(2000), 1) / 2000
    ours, batched = _per_replication(folder, 20_000), _per_replication(folder, 10**6, "_at_once")
    yield Ratio(job, "a bare Python loop", ours, bare, 1 / 2)
    yield Ratio(f"{job}, with size", "a bare Python loop", batched, bare, 15)
    if theirs := _simdesign(folder):
        yield Ratio(job, "R SimDesign, t.test", ours, theirs[0], 3)
        yield Ratio(job, "R SimDesign, tests written out", ours, theirs[1], 3)
    else:
        yield Reading(f"{job}, beside R SimDesign", "no Rscript with SimDesign")
    study = _write(folder, 1, "_at_once")
    few, most = (
        fresh_run(folder, study, "--replications", count, repeats=1).megabytes
        for count in ("3e5", "3e6")
    )
    yield Reading(
        f"{job}, peak memory at 3,000,000 and 300,000", f"{most:.0f}, {few:.0f} MB", "1.5x"
    )
