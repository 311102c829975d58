import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from scipy.linalg import hadamard

from simstudy import InputError, covariance_test, lasso_inference
from tests import oracles


@pytest.fixture
def data():
    rng = np.random.default_rng(1)
    X = pd.DataFrame(rng.normal(size=(80, 6)) * np.geomspace(1e-2, 1e3, 6), columns=list("abcdef"))
    return X, (X / X.std()) @ [0.4, 0, -0.9, 0, 0.6, 0] + rng.normal(size=80)


@pytest.mark.parametrize("path", ["lasso", "stepwise"])
def test_estimates_are_least_squares_on_the_first_entries(data, path):
    X, y = data
    result = covariance_test(X, y, covariates=["f"], path=path)
    model = result.inference(entries=3, confidence=0.8)
    first = list(result.table.variable[:3])
    assert list(model.table.variable) == first
    assert list(model.table) == list(lasso_inference(X, y, 1).table)
    fit = sm.OLS(y, sm.add_constant(X[[*first, "f"]])).fit()
    assert_allclose(model.table.estimate, fit.params[first])
    assert f"first 3 variables to enter the {path} path" in repr(model)
    assert "80% interval" in model._repr_html_()
    assert model.plot()._repr_png_()


def test_when_all_have_entered_nothing_was_selected(data):
    X, y = data
    table = covariance_test(X, y, robust=False).inference(entries=6).table
    fit = sm.OLS(y, sm.add_constant(X)).fit()
    assert_allclose(table[["lower", "upper"]], fit.conf_int(0.1).loc[table.variable])
    assert_allclose(table[["lower", "upper"]], table[["naive_lower", "naive_upper"]])
    assert_allclose(table.p_value, fit.pvalues[table.variable])


def test_the_default_is_at_the_stop(data):
    result = covariance_test(*data)
    assert list(result.inference().table.variable) == result.forward_stop(0.1) != []


@pytest.mark.parametrize("options", [{}, {"sigma": 1.0}, {"clusters": np.arange(80) // 3}])
def test_many_outcomes_get_the_rows_that_each_would_alone(data, options):
    X, y = data
    Y = pd.DataFrame(np.random.default_rng(2).normal(size=(80, 5))).add_prefix("site")
    Y = Y.assign(site1=Y.site1.mask(Y.index < 9), flat=3.0, real=y)
    model = covariance_test(X, Y, steps=1, **options).inference(entries=1)
    assert list(model.skipped) == ["flat"]
    assert list(model.table.outcome) == list(Y.columns.drop("flat"))
    for _, row in model.table.iterrows():
        outcome = Y[row.outcome]
        alone = covariance_test(X, outcome, steps=1, **options).inference(entries=1).table.iloc[0]
        assert row.variable == alone.variable
        assert list(row[alone.index[1:]]) == pytest.approx(list(alone.iloc[1:]))
        assert row.r_squared == pytest.approx(outcome.corr(X[row.variable]) ** 2)
    assert "r_squared" in model.summary()


def test_an_outcome_that_is_fitted_exactly_is_skipped(data):
    X, y = data
    model = covariance_test(X, pd.DataFrame({"copy": X.a, "y": y}), steps=1).inference(entries=1)
    assert (list(model.table.outcome), list(model.skipped)) == (["y"], ["copy"])


def test_the_first_entry_of_an_orthogonal_design_by_hand():
    H = hadamard(16)[:, 1:] / 4
    y = H[:, :4] @ [3, -2, 1, 0.5]
    (row,) = covariance_test(H[:, :3], y, 1, robust=False).inference(entries=1).table.itertuples()
    assert (row.limit_lower, row.limit_upper) == (pytest.approx(2), np.inf)
    assert row.p_value == pytest.approx(stats.norm.sf(3) / stats.norm.sf(2))


def test_a_tie_for_the_last_place_claims_nothing():
    H = hadamard(16)
    result = covariance_test(H[:, 1:5], H[:, 1] + H[:, 2] + 0.3 * H[:, 9])
    tied = result.inference(entries=1)
    assert tied.table.loc[0, ["p_value", "lower", "upper"]].tolist() == [1, -np.inf, np.inf]
    assert "a tie" in tied.summary()
    assert tied.plot()._repr_png_()
    both = result.inference(entries=2).table
    assert ((both.lower > 0.5) & (both.upper < 1.5)).all()


@pytest.mark.parametrize(
    ("p", "options", "entries", "message"),
    [
        (4, {}, 5, "takes in 4 variables. Ask for 4 or fewer"),
        (4, {}, 10**12, "Ask for 4 or fewer"),
        (4, {}, 0, "entries must be"),
        (30, {}, 2, "need sigma.*split_inference"),
        (60, {"sigma": 1}, 20, "collinear.*Ask for 19 entries or fewer"),
        (4, {"ridge": 1}, 2, "split_inference"),
    ],
)
def test_a_refusal_names_the_way_on(p, options, entries, message):
    result = covariance_test(*oracles.correlated_problem(0, 20, p), steps=1, **options)
    with pytest.raises(InputError, match=message):
        result.inference(entries=entries)


def test_other_families_and_many_outcomes_are_told_what_to_use(data):
    X, y = data
    with pytest.raises(InputError, match=r"binomial.*split_inference"):
        lasso_inference(X, y > 0, 1)
    with pytest.raises(InputError, match="ask for 1"):
        covariance_test(X, np.column_stack([y, y**2]), steps=1).inference(entries=2)


@pytest.mark.parametrize("clusters", [None, np.arange(100) // 5])
@pytest.mark.filterwarnings("error")
def test_an_estimate_that_rests_on_one_row_or_cluster_has_an_endless_interval(clusters):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 4))
    X[:, 0] = np.arange(100) < (1 if clusters is None else 5)
    y = 30 * X[:, 0] + X[:, 1] + rng.normal(size=100)
    result = covariance_test(X, y, steps=2, clusters=clusters).inference(2)
    lone, other = result.table.itertuples()
    assert (lone.p_value, lone.lower, lone.upper) == (1, -np.inf, np.inf)
    assert 0.5 < other.lower < other.upper < 1.5
    assert "rests on one row or cluster" in " ".join(result.summary().split())
    assert result.plot().axes
    many = covariance_test(X, np.column_stack([y, -y]), steps=1, clusters=clusters).inference(1)
    assert np.isinf(many.table.upper).all()
    assert covariance_test(X, y, steps=2, robust=False).inference(2).table.p_value[0] < 1e-9
