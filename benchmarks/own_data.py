"""The tests of users' own data, warm, from Python."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from statistics import fmean

import numpy as np
import pandas as pd
from sklearn.linear_model import lars_path

from benchmarks import peers
from benchmarks.timing import Ratio, Reading, command, per_call
from simstudy import covariance_test, lasso_inference

# The shapes of the diabetes, HIV and eye data, between a smaller and a larger one.
SHAPES = [(50, 6), (442, 10), (1057, 217), (120, 200), (3000, 600)]

_LARGE = """
import numpy as np, simstudy
rng = np.random.default_rng(0)
X = rng.normal(size=({n}, {p}))
result = simstudy.covariance_test(X, X[:, :2] @ [1.5, -1] + rng.normal(size={n}))
result.summary(), result.table
"""
_LAR_INF = 55  # calls of lars_path that R selectiveInference's larInf lasts, at 442 x 10


def _problem(n: int, p: int) -> tuple[np.ndarray, np.ndarray]:
    X = peers.draw_x(n, p, "ar1", 0.5)
    return X, peers.draw_y(X, k0=3)


def _table(*data: object, **options: object) -> pd.DataFrame:
    return covariance_test(*data, **options).table


def default_test(folder: Path) -> Iterator[Ratio | Reading]:
    """How far testing goes varies with y, so each time is the mean over ten problems."""
    for n, p, calls, goal in [(442, 10, _LAR_INF, 3), (120, 200, 1, 1 / 2)]:
        problems = [_problem(n, p) for _ in range(10)]
        ours = fmean([per_call(partial(_table, *data), 0.1) for data in problems])
        theirs = fmean(
            [per_call(partial(lars_path, *data, method="lasso"), 0.1) for data in problems]
        )
        peer = f"larInf, as {calls} lars_path calls" if calls > 1 else "lars_path"
        yield Ratio(f"covariance_test, {n} x {p}", peer, ours, calls * theirs, goal)
    for n, p in [(1_000_000, 20), (100, 50_000)]:
        usage = command([sys.executable, "-c", _LARGE.format(n=n, p=p)], folder)
        reading = f"{usage.seconds:.1f} s, {usage.megabytes:.0f} MB"
        yield Reading(f"covariance_test, {n:,} x {p:,}", reading, "30 s, 1,500 MB")


def spacing_test(folder: Path) -> Iterator[Ratio]:
    for n, p in SHAPES:
        X, y = _problem(n, p)
        steps = len(_table(X, y, 1.0, test="spacing"))
        # Its Gram matrix pays on tall data alone, so the peer gets the better of both ways.
        theirs = min(
            per_call(partial(lars_path, X, y, method="lasso", max_iter=steps, Gram=gram))
            for gram in (None, "auto")
        )
        ours = per_call(partial(_table, X, y, 1.0, test="spacing"))
        yield Ratio(f"the spacing test, {n} x {p}", "lars_path", ours, theirs, 2)


def intervals(folder: Path) -> Iterator[Ratio]:
    for n, p in SHAPES:
        X, y = _problem(n, p)
        ours = per_call(partial(lasso_inference, X, y, 1.0, 1.0, robust=False))
        theirs = per_call(partial(peers.lasso_intervals, X, y, 1.0, 1.0))
        yield Ratio(
            f"lasso_inference, robust=False, {n} x {p}", "Lasso and brentq", ours, theirs, 2
        )


def outcomes(folder: Path) -> Iterator[Ratio]:
    for n, p, test, goal in [(700, 10, "next_entry", 5), (700, 10, "spacing", 100)]:
        X, Y = _problem(n, p)[0], peers.RNG.standard_normal((n, 100_000))
        ours = per_call(partial(_table, X, Y, steps=1, test=test, progress=False))
        columns = iter(np.resize(np.arange(100_000), 10**6))

        def one(X: np.ndarray = X, Y: np.ndarray = Y, columns: Iterator[int] = columns) -> None:
            y = Y[:, next(columns)]
            lars_path(X, y - y.mean(), method="lasso", max_iter=1)

        job = f"100,000 outcomes, first step, {n} x {p}, {test}"
        yield Ratio(job, "lars_path loop", ours, 100_000 * per_call(one), goal)
