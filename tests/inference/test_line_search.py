import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import lars_path

from simstudy.inference.line_search import first_entry_stretches, same_set_stretches
from simstudy.inference.pivot import invert
from simstudy.lasso.records import DROP, ENTER
from simstudy.lasso.trace import Predictors
from tests import oracles


def entries_of(X, Y, k, greedy):
    """Follow the whole path of each row of Y: its first k variables, their drops and last knot."""
    predictors = Predictors(X, len(X) - 1, np.inf)
    for steps in predictors.trace(Y @ X, 4 * k + 8, greedy=greedy).tolist():
        seen, drops, least = {}, 0, np.inf
        for action, variable, _, _, knot, *_ in steps:
            if len(seen) < k and action:
                seen |= {variable: None} if action == ENTER else {}
                drops, least = drops + (action == DROP), min(least, knot)
        yield list(seen), drops, least


def search(X, y, k, greedy, share=0.0, stride=0.0):
    ((chosen, drops, knot),) = entries_of(X, y[None], k, greedy)
    weights = np.linalg.pinv(X[:, chosen]).T
    found = same_set_stretches(
        X,
        y,
        np.array(chosen),
        weights.T @ weights,
        knot,
        greedy=greedy,
        least_knot=share * knot,
        stride=stride,
    )
    return chosen, drops, knot, weights / np.sum(weights**2, axis=0), found


def scan(X, y, k, greedy, share=0.0):
    """Check a grid, and both sides of every edge. Return the drops and the most stretches."""
    chosen, drops, knot, directions, found = search(X, y, k, greedy, share)
    for direction, sides in zip(directions.T, found, strict=True):
        for way, stretches in zip((-1, 1), sides, strict=True):
            edges = stretches[np.isfinite(stretches) & (stretches > 0)]
            grid = np.geomspace(0.01, 300, 60) / np.linalg.norm(direction)
            moves = np.concatenate([grid, edges * (1 - 1e-5), edges * (1 + 1e-5)])
            inside = (stretches[:, :1] < moves) & (moves < stretches[:, 1:])
            paths = entries_of(X, y + way * moves[:, None] * direction, k, greedy)
            same = [set(seen) == set(chosen) and last > share * knot for seen, _, last in paths]
            assert inside.any(axis=0).tolist() == same
    return drops, np.count_nonzero(found[..., 1], axis=2).max()


@pytest.mark.parametrize("share", [0, 0.7])
def test_stretches_match_a_scan_on_paths_with_drops(share):
    found = [
        scan(*oracles.correlated_problem(seed, n=10, p=14, rho=0.85), 7, False, share)
        for seed in range(30)
    ]
    drops, most = np.array(found).T
    assert np.count_nonzero(drops) >= 5
    assert np.count_nonzero(most > 1) >= 5


@given(st.integers(0, 10**6), st.integers(1, 5), st.integers(0, 9), st.booleans(), st.booleans())
def test_stretches_match_a_scan(seed, k, others, greedy, scaled):
    X, y = oracles.correlated_problem(seed, 12, k + others)
    X = X * np.random.default_rng(seed).lognormal(size=k + others) ** scaled
    scan(X, y, k, greedy, share=0.5 * (seed % 2))


@given(st.integers(0, 10**6), st.booleans())
def test_stretches_match_a_scan_on_indicators(seed, greedy):
    rng = np.random.default_rng(seed)
    X = np.unique(rng.random((11, 9)) < 0.3, axis=1)
    X = X[:, X.any(axis=0) & ~X[0]]
    assume(X.shape[1] > 3 and np.linalg.matrix_rank(X) == X.shape[1])
    scan(oracles.unit_columns(X), oracles.correlated_problem(seed, 11, 1)[1], 3, greedy)


def test_edges_are_where_scikit_learns_path_changes():
    X, y = oracles.correlated_problem(2, 30, 12)
    chosen, _, _, directions, found = search(X, y, 4, False)
    checked = 0
    for (i, side, _, is_end), edge in np.ndenumerate(found):
        for factor in (0.999, 1.001) if 0 < edge < np.inf else ():
            moved = y + (2 * side - 1) * edge * factor * directions[:, i]
            path = lars_path(X, moved, method="lasso")[2] != 0
            seen = np.logical_or.accumulate(path, axis=1)
            first = seen[:, np.argmax(seen.sum(axis=0) == 4)]
            assert (set(first.nonzero()[0]) == set(chosen)) == (is_end == (factor < 1))
            checked += 1
    assert checked >= 16


@given(st.integers(0, 10**6), st.integers(2, 9), st.booleans())
def test_the_closed_form_at_one_entry_is_the_search(seed, p, greedy):
    X, y = oracles.correlated_problem(seed, 15, p)
    lengths = np.random.default_rng(seed).uniform(1, 1.5, p)
    X = X * lengths
    chosen, *_, searched = search(X, y, 1, greedy)
    sizes = lengths if greedy else np.ones(p)
    closed = first_entry_stretches((X.T @ X)[chosen], (y @ X)[None], np.array(chosen), sizes)
    assert_allclose(closed, searched[:, :, :2], rtol=1e-7)


@pytest.mark.parametrize("greedy", [False, True])
def test_striding_gives_the_intervals_of_the_whole_search(greedy):
    changes = []
    for seed in range(6):
        X, noise = oracles.correlated_problem(seed, 80, 30)
        y = X[:, :14] @ np.random.default_rng(seed).uniform(-12, 12, 14) + noise
        ends = []
        for stride in (0.0, 1.0):
            *_, directions, found = search(X, y, 16, greedy, stride=stride)
            errors = 1 / np.linalg.norm(directions, axis=0)
            ends.append(invert(np.zeros(16), errors, np.inf, found, 0.9)[1:])
        changes += list(np.abs(ends[1] - ends[0]).sum(axis=0) / np.ptp(ends[0], axis=0))
    assert np.mean(np.array(changes) < 0.01) > 0.97
