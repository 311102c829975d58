from functools import partial

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import stats
from sklearn.linear_model import lars_path

import simstudy
from simstudy.analysis.selection import Entry, StopSelection
from simstudy.inference.stopping import forward_stop
from tests import oracles

# These hold exactly for the spacing test; the default has tests of its own, within its error.
covariance_test = partial(simstudy.covariance_test, test="spacing")
NUMBERS = ["statistic", "p_covariance", "p_value"]


def problem(seed=0, n=40, p=6):
    X, y = oracles.correlated_problem(seed, n, p)
    return pd.DataFrame(X).add_prefix("x"), y + 9 * X[:, 0] - 6 * X[:, 1]


@pytest.mark.parametrize("name", ["sign_change", *oracles.PUBLIC])
def test_the_table_against_r(name, request):
    X, y = oracles.load_data(name, request)
    expected = pd.read_csv(oracles.EXPECTED / f"{name}.csv")
    unknown, known = (covariance_test(X, y, sigma, len(expected)).table for sigma in (None, 1))
    assert (
        known[["variable", "action"]].values.tolist()
        == expected[["variable", "action"]].values.tolist()
    )
    assert_allclose(known.knot, expected.knot, rtol=1e-6)
    assert_allclose(known.statistic, expected.covariance_drop, rtol=1e-6)
    assert_allclose(known.log10_p_value, expected.log10_p_value_sigma_1, atol=1e-6, rtol=5e-10)
    assert_allclose(unknown.log10_p_value, expected.log10_p_value, atol=1e-6, rtol=5e-10)


def test_sigma_is_given_else_full_else_cross_validated():
    X, y = problem()
    given, full = covariance_test(X, y, 2), covariance_test(X, y)
    assert (given.sigma, given.df) == (2, None)
    assert_allclose(given.table.p_covariance, stats.expon.sf(given.table.statistic))
    assert (full.sigma**2, full.df) == (pytest.approx(np.linalg.lstsq(X, y)[1][0] / 33), 33)
    assert_allclose(full.table.p_covariance, stats.f.sf(full.table.statistic, 2, 33))

    X, y = problem(n=30, p=50)
    first, again, refit = (covariance_test(X, y, sigma) for sigma in (None, "cv", "cv_refit"))
    assert_frame_equal(first.table, again.table, check_exact=True)
    assert refit.sigma < first.sigma
    assert_allclose(first.table.p_value, refit.table.p_value)


def test_a_repeated_row_does_not_cost_wide_data_their_sigma():
    X, y = problem(n=30, p=50)
    X, y = X.values[[*range(30), 0]], y[[*range(30), 0]]
    result = covariance_test(X, y)
    assert (result.sigma_source, result.sigma) == ("cv", covariance_test(X, y, "cv").sigma)
    many = covariance_test(X, np.column_stack([y, y + np.arange(31)]))
    assert list(many.df) == [result.df, 1]


def test_covariates_are_regressed_out_and_counted():
    X, y = problem()
    outside = np.linalg.svd(np.column_stack([np.ones(40), X[["x4", "x5"]]]))[0][:, 3:]
    by_hand = covariance_test(outside.T @ X.values[:, :4], outside.T @ y, intercept=False)
    for result in (
        covariance_test(X, y, covariates=["x4", "x5"]),
        covariance_test(X.values, pd.Series(y, index=range(5, 45)), covariates=[4, 5]),
        covariance_test(X.iloc[:, :4], y, covariates=X[["x4", "x5"]].assign(both=X.x4 + X.x5)),
    ):
        assert result.df == by_hand.df == 33
        assert_allclose(result.table[NUMBERS], by_hand.table[NUMBERS], rtol=1e-7)


def test_no_intercept_and_no_scaling_against_scikit_learn():
    X, y = problem()
    X = X.values * [1, 5, 0.2, 3, 1, 9] + 0.3
    table = covariance_test(X, y + 1, intercept=False, scale=False).table
    assert_allclose(table.knot, 40 * lars_path(X, y + 1, method="lasso")[0][:-1])


CHANGES = {
    "y + 100": lambda X, y: (X, y + 100),
    "-y": lambda X, y: (X, -y),
    "y * 1e9": lambda X, y: (X, y * 1e9),
    "y * 1e-9": lambda X, y: (X, y * 1e-9),
    "a column rescaled": lambda X, y: (X.assign(x1=X.x1 * 1e6, x2=X.x2 / 1e6), y),
    "a column shifted": lambda X, y: (X.assign(x1=X.x1 + 1e6), y),
    "rows reordered": lambda X, y: (X[::-1], y[::-1]),
    "columns reordered": lambda X, y: (X.iloc[:, ::-1], y),
}


@given(st.integers(0, 10**6), st.sampled_from(list(CHANGES)), st.sampled_from([6, 30]))
def test_p_values_do_not_depend_on_units_or_order(seed, change, p):
    X, y = problem(seed, 20, p)
    before, after = (
        covariance_test(*data, steps=6).table for data in ((X, y), CHANGES[change](X, y))
    )
    columns = NUMBERS if p == 6 else ["p_value"]
    assert list(before.variable) == list(after.variable)
    assert_allclose(before[columns], after[columns], rtol=1e-5, atol=1e-6)


def test_a_tiny_p_value_is_never_shown_as_zero():
    X, y = problem()
    result = covariance_test(X, y + 200 * X.x0, 1)
    first = result.table.iloc[0]
    assert first.p_value == 0
    assert f"e{int(np.floor(first.log10_p_value))}" in repr(result)


def test_rows_with_missing_values_are_left_out_and_counted():
    X, y = problem()
    holed, y[5] = X.copy(), np.nan
    holed.loc[2, "x3"] = None
    result = covariance_test(holed, y)
    assert_frame_equal(result.table, covariance_test(X.drop([2, 5]), np.delete(y, [2, 5])).table)
    assert "38 used; 2 left out" in repr(result)


def test_the_users_data_are_not_changed_and_later_edits_change_no_result():
    X, y = problem()
    X, copies = X.to_numpy().copy(), (X.to_numpy().copy(), y.copy())
    result = covariance_test(X, y, scale=False, intercept=False)
    assert (copies[0] == X).all() and (y == copies[1]).all()
    X[:], y[:] = 0, 0
    assert (
        result.global_p_value
        == covariance_test(*copies, scale=False, intercept=False).global_p_value
    )


@pytest.mark.parametrize(
    ("steps", "selected"),
    [
        ([("a", 0.01), ("b", 0.25), ("c", 0.001), ("d", 0.9)], ["a", "b", "c"]),
        ([("a", 0.01), ("b", 0.01), ("a", None), ("c", 0.01), ("a", 0.9)], ["b", "c"]),
        ([("a", 0.01), ("b", np.nan), ("c", np.nan)], ["a"]),
        ([("a", 0.2), ("b", 1.0)], []),
    ],
)
def test_forward_stop_on_worked_examples(steps, selected):
    entries = [Entry(0, name, int(p is not None), p or np.nan) for name, p in steps]
    stop = forward_stop([entry.p_value for entry in entries], 0.1)
    assert list(StopSelection(entries[:stop]).signs) == selected


def test_forward_stop_finds_strong_predictors():
    X, y = problem(n=200)
    assert covariance_test(X, y + 20 * X.x0 - 10 * X.x1).forward_stop(0.01) == ["x0", "x1"]


def test_the_global_test_keeps_its_power_when_predictors_compete():
    X, y = oracles.correlated_problem(0, 100, 5, rho=0)
    y -= X @ np.linalg.lstsq(X, y)[0]
    result = covariance_test(X, y + 8 * X[:, 0] + 8.001 * X[:, 1])
    single = 2 * stats.t.sf(result.global_test.statistic, 98)
    assert result.table.p_value[0] > 0.9
    assert single <= result.global_p_value <= 5.000001 * single < 1e-6
    assert result.global_test.p_value_se < 0.1 * result.global_p_value


def test_the_plot_shows_the_gap_that_the_statistic_measures(request):
    result = covariance_test(*oracles.load_data("sign_change", request), sigma=1)
    *_, gap = result.plot(step=7).axes[2].lines
    assert np.ptp(gap.get_ydata()) == pytest.approx(result.table.statistic[6])
    with pytest.raises(ValueError, match="not an entry"):
        result.plot(step=99)


def test_names_stay_text_in_a_notebook_and_a_figure():
    X, y = problem()
    result = covariance_test(X.rename(columns={"x0": "<b>$\\bad{$", "x1": "_a"}), y)
    assert "&lt;b&gt;" in result._repr_html_()
    assert "<b>" not in result._repr_html_()
    assert result.plot(1)._repr_png_().startswith(b"\x89PNG")
