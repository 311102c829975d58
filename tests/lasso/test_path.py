import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from simstudy.inference.p_values import SumsOfSquares, exact_log_p
from simstudy.lasso.records import DROP, ENTER
from simstudy.lasso.span import least_squares, standardise
from simstudy.lasso.trace import Predictors
from tests import oracles


def whole_path(X, y, entries=np.inf):
    steps = Predictors(X, len(X) - 1, entries).trace_to_end((y @ X)[None])[0]
    return steps[steps["action"] > 0]


@pytest.mark.parametrize("name", ["sign_change", *oracles.PUBLIC])
@pytest.mark.parametrize("entries", [0, np.inf], ids=["by column", "whole Gram"])
def test_path_and_p_values_against_r(name, entries, request):
    frame, y = oracles.load_data(name, request)
    frame = frame.loc[:, ~frame.T.duplicated()]
    X, y = standardise(frame.to_numpy(float)), (y - y.mean()).to_numpy()
    expected = pd.read_csv(oracles.EXPECTED / f"{name}.csv")
    steps = whole_path(X, y, entries)[: len(expected)]
    entered = steps["action"] == ENTER

    assert list(frame.columns[steps["variable"]]) == list(expected.variable)
    assert list(entered) == list(expected.action == "enter")
    assert_allclose(steps["knot"], expected.knot, rtol=1e-6)
    assert_allclose(steps["covariance_drop"][entered], expected.covariance_drop[entered], rtol=1e-6)

    rss, rank = least_squares(X, y)
    unknown = SumsOfSquares(np.array([y @ y]), np.array([rss]), len(y) - 1 - rank, len(y) - 1)
    for noise, column in [(1.0, "log10_p_value_sigma_1"), (unknown, "log10_p_value")]:
        log_p, _ = exact_log_p(steps[None], noise)
        # The reference holds ten digits, which is coarser than 1e-6 below -10,000.
        assert_allclose(log_p[0] / np.log(10), expected[column], atol=1e-6, rtol=5e-10)


def test_covariance_statistic_against_its_definition():
    bent = 0
    for seed in range(60):
        X, y = oracles.correlated_problem(seed, n=7, p=5, rho=0.85)
        steps = whole_path(X, y)
        active = []
        for step, next_knot in zip(steps, [*steps["knot"][1:], 0], strict=True):
            beside = step["knot"] * (1 + 1e-6 if step["action"] == DROP else 1 - 1e-6)
            if seed < 10:
                beta = Predictors(X, 6, 0).coefficients(y @ X, [beside])[0]
                assert step["sign"] == np.sign(beta[step["variable"]])
            if step["action"] == DROP:
                active.remove(step["variable"])
                continue
            full = X @ oracles.lasso_by_enumeration(X, y, next_knot)
            reduced = X[:, active] @ oracles.lasso_by_enumeration(X[:, active], y, next_knot)
            assert step["covariance_drop"] == pytest.approx(
                y @ (full - reduced), rel=1e-6, abs=1e-7
            )
            bent += step["sign_floor"] > next_knot
            active.append(step["variable"])
    assert bent >= 3, "the problems must include some where the knot shortcut fails"


@given(st.integers(0, 10**6), st.integers(3, 16), st.integers(1, 24), st.booleans())
def test_optimality_holds_along_the_whole_path(seed, n, p, discrete):
    rng = np.random.default_rng(seed)
    X = standardise(rng.integers(2, size=(n, p)) * 1.0 if discrete else rng.normal(size=(n, p)))
    y = rng.integers(4, size=n) * 1.0 if discrete else rng.normal(size=n)
    y -= y.mean()
    if np.abs(y @ X).max() < 1e-9:
        return
    knots = np.append(whole_path(X, y)["knot"], 0)
    assert (np.diff(knots) <= 0).all()
    penalties = np.sort([*knots, *(knots[1:] + knots[:-1]) / 2])[::-1]
    coefficients = Predictors(X, n - 1, 0).coefficients(y @ X, penalties)
    for beta, penalty in zip(coefficients, penalties, strict=True):
        assert oracles.optimality_gap(X, y, beta, penalty) < 1e-7


def test_forward_stepwise_against_trying_every_column():
    X, y = oracles.correlated_problem(1, n=20, p=8)
    steps = Predictors(X, 19, 8).trace((y @ X)[None], 8, greedy=True)[0]
    active, rss = [], y @ y
    for step in steps:
        left = {
            j: np.linalg.lstsq(X[:, [*active, j]], y)[1][0] for j in range(8) if j not in active
        }
        best = min(left, key=left.get)
        assert (step["variable"], step["covariance_drop"]) == (
            best,
            pytest.approx(rss - left[best]),
        )
        active, rss = [*active, best], left[best]
