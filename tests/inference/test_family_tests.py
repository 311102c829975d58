import math

import numpy as np
import pytest
from statsmodels.duration.survfunc import survdiff

from simstudy.inference import next_entry
from simstudy.inference.family_scores import Unexplained
from simstudy.inference.family_tests import SEPARATION, FamilyPath
from simstudy.lasso.likelihood import new_likelihood
from simstudy.lasso.newton import approach_limit, maximise
from simstudy.lasso.outcomes import FAMILIES
from simstudy.lasso.records import DROP, ENTER
from simstudy.lasso.span import standardise
from tests.families import REFERENCE_CASES, problem, reference_case

each_family = pytest.mark.parametrize("family", FAMILIES)
DEFAULTS = next_entry.Testing()


def p_values(path, y, event, testing=DEFAULTS, steps=3):
    return [entry.p_value for entry in path.tests(y, event, testing, steps)]


@pytest.mark.parametrize(("data", "family"), REFERENCE_CASES)
def test_p_values_are_the_references(data, family, request):
    X, names, y, event, expected = reference_case(data, family, request)
    entries = FamilyPath(X, family).tests(y, event, next_entry.Testing(error=0.02), len(expected))
    for entry, row in zip(entries, expected.itertuples(), strict=True):
        assert (entry.step, names[entry.variable]) == (row.step, row.variable)
        for ours, p, se in (
            (entry.model, row.p_model, row.p_model_se),
            (entry.flips, row.p_flips, row.p_flips_se),
        ):
            assert abs(ours.log_p - math.log(p)) < 4 * math.hypot(ours.relative_error, se / p)


@each_family
def test_trace_has_the_steps_the_ending_and_the_coefficients(family):
    X, y, event = problem(family, 30, 50, np.random.default_rng(1), rho=0.6)
    path = FamilyPath(X, family)
    short, whole = path.trace(y, event, 3), path.trace(y, event)
    assert (short.ending, short.note, whole.ending) == (None, "", "separated")
    assert "separate the outcome" in whole.note
    np.testing.assert_array_equal(short.steps, whole.steps[:3])
    np.testing.assert_array_equal(short.coefficients, whole.coefficients[:4])
    assert set(whole.steps["action"]) == {ENTER, DROP}
    change = np.where(whole.steps["action"] == ENTER, 1, -1)
    np.testing.assert_array_equal(whole.steps["n_active"], change.cumsum() - change)
    assert path.trace(y[::-1], event, 1).steps["knot"] != short.steps["knot"][0]


@each_family
def test_rows_that_an_entry_predicts_perfectly_take_no_part(family):
    X, y, event = problem(family, 200, 5, np.random.default_rng(0), signal=0.4)
    spared = ((event if family == "cox" else y) == 0) & (np.arange(200) < 160)
    X[:, 3] = spared
    X, kept = standardise(X), ~spared
    path = FamilyPath(X, family)
    entries = list(path.tests(y, event, DEFAULTS, 3))
    assert entries[0].variable == 3
    assert not np.isnan([entry.p_value for entry in entries]).any()

    model = path.follow(y, event).model
    limit = Unexplained(model, approach_limit(model, [*range(model.n_free), model.n_free + 3]))
    others = new_likelihood(
        X[kept], y[kept], family, None if event is None else event[kept], None, True
    )
    alone = Unexplained(others, maximise(others, np.arange(others.n_free)))
    assert list(limit.columns) == list(alone.columns) == [0, 1, 2, 4]
    np.testing.assert_allclose(limit.score, alone.score, atol=1e-7)
    covariances = [rest.factor().T @ rest.factor() for rest in (limit, alone)]
    np.testing.assert_allclose(*covariances, atol=1e-7)


@pytest.mark.parametrize("family", ["binomial", "cox"])
@pytest.mark.filterwarnings("error")
def test_complete_separation_ends_the_tests(family):
    X = standardise(np.random.default_rng(0).normal(size=(60, 4)))
    order = X[:, 0] + 0.3 * X[:, 1]
    y = np.exp(order) if family == "cox" else 1.0 * (order > 0)
    entries = list(FamilyPath(X, family).tests(y, None, DEFAULTS))
    assert (entries[0].variable, entries[-2].variable, entries[-1].note) == (0, 1, SEPARATION)
    assert np.flatnonzero(np.isnan([entry.p_value for entry in entries])) == [len(entries) - 1]


def test_under_heavy_ties_the_models_p_value_is_the_log_rank_tests():
    rng = np.random.default_rng(0)
    group = np.arange(150) % 2
    time, event = np.ceil(rng.exponential(np.exp(-0.5 * group))), 1.0 * (rng.random(150) < 0.8)
    (entry,) = FamilyPath(standardise(1.0 * group[:, None]), "cox").tests(time, event, DEFAULTS)
    assert math.exp(entry.model.log_p) == pytest.approx(survdiff(time, event, group)[1], rel=1e-3)


@each_family
def test_a_covariate_removes_what_it_explains(family):
    rng = np.random.default_rng(0)
    X, y, event = problem(family, 300, 5, rng)
    causes = X[:, :2].copy()
    X[:, :2] += 0.02 * rng.normal(size=(300, 2))
    X = standardise(X)
    assert p_values(FamilyPath(X, family), y, event)[0] < 0.001
    assert p_values(FamilyPath(X, family, causes), y, event)[0] > 0.05


def test_a_ridge_lets_in_a_copy_which_has_no_test():
    X, y, _ = problem("binomial", 100, 3, np.random.default_rng(0), signal=1)
    entries = list(FamilyPath(X[:, [0, 0, 2]], "binomial", ridge=0.5).tests(y, None, DEFAULTS))
    assert [(entry.variable, entry.note) for entry in entries] == [(0, ""), (1, "spanned"), (2, "")]
