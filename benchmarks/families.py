"""Logistic, Poisson and Cox paths, against R's glmnet and scikit-learn."""

import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from scipy.optimize import brentq
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from benchmarks.timing import Ratio, Reading, command, per_call
from simstudy.inference.family_tests import FamilyPath
from simstudy.lasso.family_cross_validation import cross_validated_lasso
from simstudy.lasso.outcomes import FAMILIES
from simstudy.lasso.span import standardise

_REPLICATIONS = 20
_TALL = """
import sys, numpy as np
from benchmarks.families import draw
from simstudy.inference.family_tests import FamilyPath
from simstudy.inference.next_entry import Testing
from simstudy.lasso.span import standardise
X, y, event = draw(sys.argv[1], int(sys.argv[2]), 50, np.random.default_rng(0), true=10)
path = FamilyPath(standardise(X), sys.argv[1])
path.trace(y, event), list(path.tests(y, event, Testing()))
"""


def draw(
    family: str, n: int, p: int, rng: np.random.Generator, true: int = 3
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    X = rng.standard_normal((n, p))
    eta = X[:, :true].sum(axis=1) / np.sqrt(true + 1)
    if family == "binomial":
        return X, 1.0 * (rng.random(n) < expit(eta)), None
    if family == "poisson":
        return X, 1.0 * rng.poisson(np.exp(eta)), None
    return X, rng.exponential(np.exp(-eta)), 1.0 * (rng.random(n) < 0.7)


def _glmnet(
    folder: Path, call: str, family: str, X: np.ndarray, y: np.ndarray, event: np.ndarray | None
) -> float:
    np.column_stack([y, y if event is None else event, X]).tofile(folder / "data.bin")
    script = Path(__file__).with_name("glmnet.R")
    arguments = ["Rscript", str(script), str(folder / "data.bin"), str(len(y)), family, call]
    return float(subprocess.run(arguments, capture_output=True, text=True, check=True).stdout)


def _ten_knots(family: str, X: np.ndarray, y: np.ndarray, event: np.ndarray | None) -> None:
    FamilyPath(standardise(X), family).follow(y, event).follow(10)


def _cross_validate(family: str, X: np.ndarray, y: np.ndarray, event: np.ndarray | None) -> None:
    cross_validated_lasso(standardise(X), y, family, np.arange(len(y)) % 10, event=event)


def knots(folder: Path) -> Iterator[Ratio | Reading]:
    if not shutil.which("Rscript"):
        yield Reading("glmnet", "skipped: Rscript is not on the PATH")
        return
    for job, ours, call, shapes in (
        ("ten knots", _ten_knots, "glmnet", [(500, 10), (200, 2000)]),
        ("ten-fold cross-validation", _cross_validate, "cv.glmnet", [(500, 10)]),
    ):
        for n, p in shapes:
            for family in FAMILIES:
                data = (family, *draw(family, n, p, np.random.default_rng(0)))
                mine, theirs = per_call(partial(ours, *data)), _glmnet(folder, call, *data)
                yield Ratio(f"{family}, {job}, {n} x {p:,}", f"R {call}", mine, theirs, 2)


def first_statistic(X: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """Return the second knot and T_1."""
    path = FamilyPath(standardise(X), "binomial").follow(y)
    return path.follow(2)[1].penalty, path.covariance_drop(0)


def first_statistic_by_scikit_learn(X: np.ndarray, y: np.ndarray) -> tuple[float, float]:
    """The same to five digits: the first knot is known, and Brent's method finds the second."""
    X = standardise(X)
    null = (y - y.mean()) @ X
    first = np.argmax(np.abs(null))
    # Until the second knot only one column matters. liblinear is the quickest L1 solver here.
    column = X[:, [first]]
    lasso = LogisticRegression(l1_ratio=1, solver="liblinear", intercept_scaling=1e4, tol=1e-6)

    def slack(penalty: float) -> float:
        lasso.set_params(C=1 / penalty).fit(column, y)
        fitted = expit(lasso.coef_[0, 0] * column[:, 0] + lasso.intercept_[0])
        return penalty - np.abs(np.delete((y - fitted) @ X, first)).max()

    second = brentq(slack, 1e-3 * abs(null[first]), abs(null[first]), rtol=1e-5)
    return second, null[first] * lasso.coef_[0, 0]


def _replicate(statistic: Callable[[np.ndarray, np.ndarray], object], p: int) -> list[object]:
    rng = np.random.default_rng(0)
    return [statistic(*draw("binomial", 100, p, rng, true=0)[:2]) for _ in range(_REPLICATIONS)]


def replication(folder: Path) -> Iterator[Ratio]:
    for p in (10, 200):
        loops = [
            partial(_replicate, f, p) for f in (first_statistic, first_statistic_by_scikit_learn)
        ]
        np.testing.assert_allclose(loops[0](), loops[1](), rtol=1e-3, atol=1e-3)
        ours, theirs = (per_call(loop) / _REPLICATIONS for loop in loops)
        yield Ratio(
            f"binomial, two knots and T_1, 100 x {p}", "scikit-learn loop", ours, theirs, 10
        )


def tall(folder: Path) -> Iterator[Reading]:
    root = Path(__file__).parents[1]
    command([sys.executable, "-c", _TALL, "cox", "5000"], root)  # compiles
    for family in FAMILIES:
        usage = command([sys.executable, "-c", _TALL, family, "100000"], root)
        job = f"{family}, whole path and tests, 100,000 x 50"
        yield Reading(job, f"{usage.seconds:.1f} s, {usage.megabytes:.0f} MB", "30 s, 1,000 MB")
