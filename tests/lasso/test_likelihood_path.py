from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import root
from sklearn.linear_model import LogisticRegression

from simstudy.errors import InputError
from simstudy.lasso.likelihood_path import LikelihoodPath
from simstudy.lasso.outcomes import FAMILIES, check_outcome
from simstudy.lasso.records import DROP, ENTER
from simstudy.lasso.span import standardise
from tests.families import REFERENCE_CASES, draw_outcome, plain_score, problem, reference_case

each_family = pytest.mark.parametrize("family", FAMILIES)


def assert_optimal(X, y, event, family, free, ridge, penalty, b):
    """The conditions that define the solution, with the free coefficients found afresh."""

    def score(a):
        return plain_score(family, free @ a + X @ b, y, event)

    a = np.zeros(free.shape[1])
    if len(a):
        a = root(lambda a: score(a) @ free, a, method="lm", tol=1e-14).x
    correlation = score(a) @ X - ridge * b
    active = np.abs(b) > 1e-7
    assert np.abs(correlation).max() <= penalty + 1e-6
    np.testing.assert_allclose(correlation[active], penalty * np.sign(b[active]), atol=1e-6)
    return correlation


@pytest.mark.parametrize(("data", "family"), REFERENCE_CASES)
def test_knots_and_covariance_drops_are_glmnets(data, family, request):
    X, names, y, event, expected = reference_case(data, family, request)
    path = LikelihoodPath(X, y, family, event=event)
    knots = path.follow(len(expected))
    assert [names[knot.variable] for knot in knots] == list(expected.variable)
    np.testing.assert_allclose([knot.penalty for knot in knots], expected.knot, rtol=1e-6)
    drops = expected.covariance_drop.dropna()
    np.testing.assert_allclose(list(map(path.covariance_drop, range(len(drops)))), drops, rtol=1e-5)


@given(
    family=st.sampled_from(FAMILIES),
    seed=st.integers(0, 10**6),
    p=st.sampled_from([4, 12, 45]),
    rho=st.sampled_from([0, 0.6, 0.9]),
    ridge=st.sampled_from([0, 0, 0.05]),
    n_covariates=st.integers(0, 2),
    intercept=st.booleans(),
    discrete=st.booleans(),
)
def test_optimality_conditions_hold_at_and_between_knots(
    family, seed, p, rho, ridge, n_covariates, intercept, discrete
):
    rng = np.random.default_rng(seed)
    X, y, event = problem(family, 35, p, rng, rho)
    if discrete:  # with ties, a copy, a sum of two columns and a constant
        X = 1.0 * (X > 0.1)
        X = standardise(np.column_stack([X, X[:, 0], X[:, 1] + X[:, 2], np.ones(35)]))
    covariates = rng.normal(size=(35, n_covariates)) + X[:, :n_covariates]
    free = np.hstack([np.ones((35, int(intercept and family != "cox"))), covariates])
    path = LikelihoodPath(
        X, y, family, event=event, covariates=covariates, intercept=intercept, ridge=ridge
    )
    penalties, coefficients = path.knot_coefficients(30)
    assert path.ending in (None, "complete", "separated")
    assert np.all(np.diff(penalties) <= 0)
    for knot, b in zip(path.follow(30), coefficients, strict=False):
        if knot.penalty > 1e-3 * penalties[0]:
            correlation = assert_optimal(X, y, event, family, free, ridge, knot.penalty, b)
            assert b[knot.variable] == 0
            assert correlation[knot.variable] == pytest.approx(knot.sign * knot.penalty, abs=1e-6)
    between = ((penalties[1:] + penalties[:-1]) / 2)[penalties[1:] > 1e-3 * penalties[0]]
    for penalty, b in zip(between, path.coefficients(between), strict=True):
        assert_optimal(X, y, event, family, free, ridge, penalty, b)


@each_family
@pytest.mark.parametrize("ridge", [0, 0.01])
def test_covariance_drops_use_the_lasso_on_the_earlier_variables(family, ridge):
    """Also where that smaller lasso has a knot of its own, and at re-entries."""
    drops = re_entries = own_knots = 0
    for seed in range(25):
        X, y, event = problem(family, 40, 14, np.random.default_rng(seed), rho=0.9)
        path = LikelihoodPath(X, y, family, event=event, ridge=ridge)
        penalties, coefficients = path.knot_coefficients()
        null = plain_score(family, np.zeros(40), y, event) @ X
        for k, knot in enumerate(path.knots[1:-1], start=1):
            if knot.action == DROP:
                drops += 1
                assert np.isnan(path.covariance_drop(k))
                continue
            before = np.flatnonzero(coefficients[k])
            smaller = LikelihoodPath(X[:, before], y, family, event=event, ridge=ridge)
            reduced = smaller.coefficients(penalties[k + 1 : k + 2])[0]
            drop = (1 + ridge) * (null @ coefficients[k + 1] - null[before] @ reduced)
            assert path.covariance_drop(k) == pytest.approx(drop, abs=1e-5)
            re_entries += knot.down is None
            own_knots += not reduced.all()
    assert drops
    assert ridge or (re_entries and own_knots)


@pytest.mark.parametrize("ridge", [0, 0.3])
def test_logistic_coefficients_are_scikit_learns(ridge):
    X, y, _ = problem("binomial", 80, 8, np.random.default_rng(1), rho=0.5)
    total = 0.3 + ridge
    peer = LogisticRegression(
        C=1 / total, l1_ratio=0.3 / total, solver="saga", tol=1e-10, max_iter=10**5, random_state=0
    )
    ours = LikelihoodPath(X, y, "binomial", ridge=ridge).coefficients([0.3, 100])
    np.testing.assert_allclose(ours, [peer.fit(X, y).coef_[0], np.zeros(8)], atol=1e-6)


def test_box_is_the_least_slack_along_the_curve():
    X, y, _ = problem("poisson", 60, 8, np.random.default_rng(3), rho=0.5, signal=1.5)
    path = LikelihoodPath(X, y, "poisson")
    knots = path.follow(5)
    grid = np.concatenate([np.linspace(a.penalty, b.penalty, 100) for a, b in pairwise(knots)])
    means = np.exp(path.coefficients(grid) @ X.T)
    correlation = (y - means * y.sum() / means.sum(axis=1, keepdims=True)) @ X
    outside = np.setdiff1d(range(8), [knot.variable for knot in knots[:-1]])
    for found, sign in ((knots[-1].up, -1), (knots[-1].down, 1)):
        least = (grid[:, None] + sign * correlation).min(axis=0)
        np.testing.assert_allclose(found[outside], least[outside], atol=0.002 * np.sqrt(y.mean()))


@each_family
def test_separation_ends_the_path_and_says_so(family):
    rng = np.random.default_rng(0)
    X, y, event = problem(family, 60, 4, rng)
    spared = (event if family == "cox" else y) == 0
    X[:, 3] = spared & (rng.random(60) < 0.5)
    X = standardise(X)
    path = LikelihoodPath(X, y, family, event=event)
    assert 3 in [knot.variable for knot in path]
    assert path.ending == "separated"
    assert np.isnan(path.covariance_drop(len(path.knots) - 1))
    assert np.isnan(path.coefficients([0.0])).all()
    shrunk = LikelihoodPath(X, y, family, event=event, ridge=0.1)
    assert np.isfinite(shrunk.coefficients([0.0])).all()
    assert shrunk.ending == "complete"
    adjusted = LikelihoodPath(X[:, :3], y, family, event=event, covariates=X[:, 3:])
    assert (adjusted.follow(), adjusted.ending) == ([], "no_null_fit")


@each_family
def test_a_wide_path_runs_until_it_separates(family):
    X, y, event = problem(family, 30, 80, np.random.default_rng(0))
    path = LikelihoodPath(X, y, family, event=event)
    assert path.follow()[-1].penalty < 0.01 * path.knots[0].penalty
    assert path.ending == "separated"


def test_only_the_knots_asked_for_are_found():
    X, y, _ = problem("binomial", 50, 8, np.random.default_rng(0))
    path = LikelihoodPath(X, y, "binomial")
    assert [knot.action for knot in path.follow(2)] == [ENTER, ENTER]
    assert (len(path.knots), path.ending) == (2, None)


def test_huge_counts_and_an_outlying_row_are_followed_to_the_end():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 5))
    y, _ = draw_outcome("poisson", 16 + X[:, 0], rng)
    counts = LikelihoodPath(standardise(X), y, "poisson")
    X[0, 0] = 1e4
    cases = LikelihoodPath(standardise(X), 1.0 * (y * rng.lognormal(size=200) > 1e7), "binomial")
    for path in (counts, cases):
        assert {knot.variable for knot in path} == set(range(5))
        assert path.ending == "complete"


@each_family
def test_an_outcome_with_no_information_has_no_knots(family):
    X = standardise(np.random.default_rng(0).normal(size=(20, 3)))
    assert not LikelihoodPath(X, np.zeros(20), family, event=np.zeros(20)).follow()


@pytest.mark.parametrize(
    ("family", "y", "event", "message"),
    [
        ("binomial", [0] * 20, None, "no rows with the event"),
        ("binomial", [0, 0] + [1] * 20, None, "too few rows without the event: 2"),
        ("binomial", [1, 2] * 10, None, "must be 0 or 1, but there is a value of 2"),
        ("poisson", [-9] + [1, 2] * 10, None, "cannot be negative.*-9"),
        ("poisson", [0.5] + [1, 2] * 10, None, "whole numbers.*0.5"),
        ("poisson", [0] * 20, None, "no rows with a count"),
        ("poisson", [3] * 20, None, "Every count is 3"),
        ("poisson", [1e15] + [3] * 20, None, "at most 1e"),
        ("poisson", [np.inf] + [3] * 20, None, "finite"),
        ("poisson", range(20), [1] * 20, "belongs to the cox family"),
        ("cox", range(-1, 19), None, "Times cannot be negative"),
        ("cox", range(20), [0] * 20, "no events"),
        ("cox", range(20), [1] * 4 + [0] * 16, "too few events"),
        ("cox", range(20), [1, 2] * 10, "must be 0 or 1"),
        ("cox", range(20), [1] * 19, "20 times but 19"),
        ("cox", [5] * 20, None, "same time"),
        ("poison", range(20), None, "Did you mean 'poisson'"),
    ],
)
def test_bad_outcomes_are_refused_by_cause(family, y, event, message):
    with pytest.raises(InputError, match=message):
        check_outcome(family, np.array(y, float), event and np.array(event, float))


@each_family
def test_ordinary_outcomes_pass(family):
    _, y, event = problem(family, 40, 2, np.random.default_rng(0))
    assert check_outcome(family, y, event) is None
