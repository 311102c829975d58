from itertools import pairwise

import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from simstudy.inference import next_entry
from simstudy.inference.intervals import describe_noise, entry_intervals, stop_intervals
from simstudy.inference.linear_tests import LinearPath
from simstudy.inference.pivot import invert
from simstudy.inference.stopping import forward_stop
from tests import oracles


def covers(found, X, mean):
    targets = np.linalg.lstsq(X[:, found.variables], mean)[0]
    return (found.lower <= targets) & (targets <= found.upper)


def assert_at_least(hits, rate):
    assert np.mean(hits) > rate - 3 * np.sqrt(rate * (1 - rate) / len(hits)), np.mean(hits)


@given(st.integers(0, 10**6), st.sampled_from([0.1, 3, 50]), st.sampled_from([1e-4, 0.1, 5]))
def test_the_pivot_on_several_stretches_against_high_precision(seed, size, width):
    rng = np.random.default_rng(seed)
    estimate, edges = size * rng.normal(), (width * rng.exponential(size=(2, 4))).cumsum(axis=1)
    edges -= edges[:, :1]
    (log_p,), (lower,), (upper,) = invert(
        np.array([estimate]), np.ones(1), np.inf, edges.reshape(1, 2, 2, 2), 0.9
    )

    def larger(truth):
        def mass(ends):
            low, high = sorted(mpmath.mpf(estimate) - truth + end for end in ends)
            flip = -1 if low > 0 else 1
            return abs(mpmath.ncdf(flip * high) - mpmath.ncdf(flip * low))

        below, above = (
            sum(map(mass, list(pairwise(way * side))[::2]))
            for way, side in zip((-1, 1), edges, strict=True)
        )
        return above / (above + below), below / (above + below)

    with mpmath.workdps(50):
        assert [float(larger(end)[0]) for end in (lower, upper)] == pytest.approx(
            [0.05, 0.95], 1e-5
        )
        assert log_p == pytest.approx(float(mpmath.log(2 * min(larger(0)))), abs=1e-6, rel=1e-9)


@pytest.mark.parametrize("df", [1, 2, 10, np.inf])
def test_an_interval_leaves_out_zero_only_with_a_small_p_value(df):
    rng = np.random.default_rng(0)
    edges = rng.exponential(size=(3000, 2, 4)).cumsum(axis=2)
    stretches = (edges - edges[..., :1]).reshape(-1, 2, 2, 2)
    log_p, lower, upper = invert(3 * rng.normal(size=3000), np.ones(3000), df, stretches, 0.9)
    assert (lower < upper).all()
    assert np.exp(log_p[(lower > 0) | (upper < 0)]).max(initial=0) <= 0.1


@pytest.mark.parametrize(
    ("n", "p", "sigma", "stepwise"),
    [(12, 8, None, False), (15, 30, 1.0, False), (40, 8, None, True)],
)
def test_the_model_intervals_are_exact_after_three_entries(n, p, sigma, stepwise):
    X, _ = oracles.correlated_problem(3, n, p)
    rng, mean, covered = np.random.default_rng(7), 3 * X[:, 0] - 2 * X[:, 1], []
    for noise in rng.normal(size=(2000, n)):
        y = mean + noise - noise.mean()
        model = describe_noise(X, y, sigma, robust=False)
        covered.append(
            rng.choice(covers(entry_intervals(X, y, 3, model, stepwise=stepwise), X, mean))
        )
    oracles.assert_rate(covered, 0.9)


def test_the_stop_is_allowed_for_under_the_global_null():
    """ForwardStop then goes on only after a large estimate, which a fixed k takes for real."""
    X, _ = oracles.correlated_problem(1, 60, 8, rho=0.3)
    rng, path, at_stop, as_if_fixed = np.random.default_rng(2), LinearPath(X), [], []
    Y = rng.normal(size=(2500, 60))
    Y -= Y.mean(axis=1, keepdims=True)
    # Skipping plainly small first entries saves time, and next to no stops.
    for y in Y[np.abs(Y @ X).max(axis=1) > 1.9]:
        tests = path.tests(y, 1.0, next_entry.Testing(robust=False), steps=3)
        p_values = [test.p_value for test in tests]
        if k := forward_stop(p_values, 0.1):
            noise = describe_noise(X, y, 1.0)
            at_stop.append(
                rng.choice(covers(stop_intervals(X, y, p_values[:k], 0.1, noise), X, 0 * y))
            )
            as_if_fixed.append(rng.choice(covers(entry_intervals(X, y, k, noise), X, 0 * y)))
    assert len(at_stop) > 200
    assert_at_least(at_stop, 0.9)
    assert np.mean(as_if_fixed) < 0.7


def test_coverage_on_the_diabetes_columns_with_unequal_variances(request):
    X = oracles.unit_columns(oracles.load_data("diabetes", request)[0])
    rng, mean, covered = np.random.default_rng(3), X[:, [2, 3, 8]] @ [6, 3, 4], []
    for noise in rng.normal(size=(500, 442)) * np.sqrt(0.2 + 442 * X[:, 2] ** 2):
        y = mean + noise - noise.mean()
        found = entry_intervals(X, y, 3, describe_noise(X, y))
        covered += list(covers(found, X, mean)[found.variables == 2])
    assert_at_least(covered, 0.9)


def test_intervals_at_the_stop_hold_those_of_a_fixed_number_of_entries():
    X, noise = oracles.correlated_problem(0, 60, 8)
    y = X[:, :3] @ [4, 3, 3] + noise
    model = describe_noise(X, y)
    fixed, stop = entry_intervals(X, y, 3, model), stop_intervals(X, y, [0, 0, 0.25], 0.1, model)
    assert (stop.lower <= fixed.lower).all() and (stop.upper >= fixed.upper).all()
    assert (stop.upper - stop.lower).sum() > 1.1 * (fixed.upper - fixed.lower).sum()


def test_huge_coefficients_leave_a_small_ones_interval_alone():
    X, noise = oracles.correlated_problem(0, 50, 6, rho=0.2)
    usual, huge = (
        entry_intervals(X, y, 3, describe_noise(X, y))
        for y in (X[:, :3] @ [size, -2 * size, 4] + noise for size in (1e3, 1e9))
    )
    assert list(huge.variables) == list(usual.variables) == [1, 0, 2]
    assert_allclose(np.array(huge)[1:5, 2], np.array(usual)[1:5, 2], rtol=1e-3)
