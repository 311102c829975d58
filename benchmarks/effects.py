"""Effect sizes and cross-validation, warm, from Python."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
from scipy import stats
from sklearn.linear_model import LassoCV, LassoLarsCV, lars_path
from sklearn.model_selection import PredefinedSplit

from benchmarks import peers
from benchmarks.timing import Ratio, per_call
from simstudy import covariance_test, split_inference
from simstudy.lasso.cross_validation import assign_folds, cross_validated_lasso

_LARINF_IN_LARS_PATHS = 37  # R selectiveInference's larInf, timed at 442 x 10


def _problem(n: int, p: int) -> tuple[np.ndarray, np.ndarray]:
    X = peers.draw_x(n, p, "ar1", 0.5)
    return X, peers.draw_y(X, k0=3)


def entries(folder: Path) -> Iterator[Ratio]:
    X, y = _problem(442, 10)
    theirs = _LARINF_IN_LARS_PATHS * per_call(partial(lars_path, X, y, method="lasso"))
    ours = per_call(lambda: covariance_test(X, y, steps=5).inference(entries=5))
    yield Ratio("tests and intervals, five entries, 442 x 10", "larInf", ours, theirs, 2)

    X, Y = _problem(700, 10)[0], peers.RNG.standard_normal((700, 100_000))
    result = covariance_test(X, Y, steps=1, test="spacing", progress=False)
    outcomes = cycle(Y.T)
    one = per_call(lambda: lars_path(X, next(outcomes), method="lasso", max_iter=1))
    ours = per_call(partial(result.inference, entries=1))
    job = "intervals for 100,000 outcomes, 700 x 10"
    yield Ratio(job, "lars_path loop, without intervals", ours, 100_000 * one, 2)


def splitting(folder: Path) -> Iterator[Ratio]:
    X, y = _problem(120, 200)
    ours = per_call(partial(split_inference, X, y, progress=False))
    job = "split_inference, 50 splits, 120 x 200"
    yield Ratio(job, "LassoCV and t tests", ours, 50 * per_call(partial(_split, X, y), 3), 10)


def cross_validation(folder: Path) -> Iterator[Ratio]:
    for n, p in [(100, 50), (442, 10), (100, 200), (1000, 200)]:
        X, y = _problem(n, p)
        folds = assign_folds(n, peers.RNG)
        ours = per_call(partial(cross_validated_lasso, X, y, folds))
        theirs = per_call(partial(LassoLarsCV(cv=PredefinedSplit(folds)).fit, X, y))
        yield Ratio(f"cross-validated lasso, {n} x {p}", "LassoLarsCV", ours, theirs, 10)


def _split(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """One split's p-values, with scikit-learn's defaults and ten folds."""
    first, second = np.array_split(peers.RNG.permutation(len(y)), 2)
    sizes = np.abs(LassoCV(cv=10).fit(X[first], y[first]).coef_)
    chosen = np.argsort(-sizes)[: min(np.count_nonzero(sizes), len(second) // 2)]
    columns = np.column_stack([np.ones(len(second)), X[second][:, chosen]])
    weights, df = np.linalg.pinv(columns), len(second) - columns.shape[1]
    estimate = weights @ y[second]
    sigma = np.linalg.norm(y[second] - columns @ estimate) / np.sqrt(df)
    return 2 * stats.t.sf(np.abs(estimate) / (sigma * np.linalg.norm(weights, axis=1)), df)
