"""The built-in methods and statistics, through `simstudy run`."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.linear_model import LassoLarsCV

from benchmarks import peers
from benchmarks.families import draw, first_statistic_by_scikit_learn
from benchmarks.studies import LOOP, fresh_run, per_replication, start_up
from benchmarks.timing import Ratio, Reading, per_call


def _lasso_lars_cv(n: int, p: int) -> np.ndarray:
    X = peers.draw_x(n, p, "ar1", 0.4)
    return LassoLarsCV(cv=10).fit(X, peers.draw_y(X, 3)).coef_


def cv_lasso(folder: Path) -> Iterator[Ratio]:
    for n, p, count in [(100, 20, 5000), (100, 200, 600)]:
        grid = {"n": n, "p": p, "design": "ar1", "rho": 0.4, "k0": 3}
        ours = per_replication(folder, count, grid, methods=["cv_lasso"])
        theirs = per_call(partial(_lasso_lars_cv, n, p), 3)
        yield Ratio(f"cv_lasso in a study, {n} x {p}", "LassoLarsCV", ours, theirs, 10)


def _logistic_loop(p: int) -> None:
    first_statistic_by_scikit_learn(*draw("binomial", 100, p, peers.RNG, true=0)[:2])


def family_study(folder: Path) -> Iterator[Ratio]:
    for p, count in [(10, 20_000), (200, 8000)]:
        ours = per_replication(
            folder, count, {"n": 100, "p": p, "design": "ar1", "family": "binomial"}
        )
        theirs = per_call(partial(_logistic_loop, p), 2)
        yield Ratio(f"binomial T_1 in a study, 100 x {p}", "scikit-learn loop", ours, theirs, 10)


def precision(folder: Path) -> Iterator[Ratio | Reading]:
    """The loop would need tail (1 - tail) / se^2 replications for each cell's standard error."""
    idle, seconds = start_up(folder), fresh_run(folder, "precise_table", repeats=1).seconds
    yield Reading("precise_table, one core", f"{seconds:.1f} s", "20 s")
    cells = pd.read_csv(folder / "results/precise_table/summary.csv").query("level == 0.05")
    theirs = sum(
        per_call(partial(peers.plain_loop, cell.n, cell.p, cell.design, cell.rho), 0.1)
        * (cell.tail * (1 - cell.tail) / cell.tail_se**2)
        for cell in cells.itertuples()
    )
    yield Ratio("45 sizes at 0.05, to the same precision", LOOP, seconds - idle, theirs, 300_000)
