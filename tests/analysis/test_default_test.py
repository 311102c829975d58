"""The next-entry test as users meet it: the table, the stop, the page and the plot."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal
from scipy import stats
from sklearn.linear_model import ElasticNet
from statsmodels.stats.multitest import multipletests

from simstudy import InputError, covariance_test
from simstudy.analysis import noise_level
from tests import oracles

REFERENCE = pd.read_csv(oracles.EXPECTED / "next_entry.csv")


def clear_signals(seed=0, n=100, p=12, k=4):
    X, y = oracles.correlated_problem(seed, n, p, 0.2)
    signs = np.resize([1, -1], k)
    return pd.DataFrame(X).add_prefix("x"), y + X[:, :k] @ (signs * np.linspace(12, 10, k))


@pytest.mark.parametrize(("path", "ridge"), [("lasso", 0), ("stepwise", 0), ("lasso", 0.5)])
def test_the_table_against_the_reference(path, ridge, request):
    X, y = oracles.load_data("sign_change", request)
    expected = REFERENCE.query("data == 'sign_change' and path == @path and ridge == @ridge")
    table = covariance_test(X, y, path=path, ridge=ridge).table.set_index("step").loc[expected.step]
    assert list(table.variable) == list(expected.variable)
    assert_allclose(table.knot, expected.knot, rtol=1e-6)
    assert_allclose(table.p_value, np.maximum(table.p_model, table.p_flips))
    larger = np.maximum(expected.p_model, expected.p_flips).to_numpy()
    assert (np.abs(table.p_value - larger) < 4 * np.hypot(table.p_value_se, 0.012 * larger)).all()
    if ridge:
        known = covariance_test(X, y, 1, ridge=ridge).table.head(len(expected))
        assert_allclose(known.statistic, expected.covariance_drop, rtol=1e-6)


def test_the_elastic_net_against_scikit_learn_when_it_holds_more_variables_than_rows():
    X, y = oracles.correlated_problem(0, 8, 30)
    table = covariance_test(X, y, 1, steps=14, ridge=2).table
    penalty = table.knot[11:13].mean()
    fit = ElasticNet((penalty + 2) / 8, l1_ratio=penalty / (penalty + 2), tol=1e-12).fit(X, y)
    assert sorted(table.variable[:12]) == list(np.flatnonzero(fit.coef_))
    assert table.p_value[7:].isna().all() and (table.note[7:] != "").all()


def test_options_choose_which_test_is_reported():
    X, y = clear_signals()
    default, model, spacing = (
        covariance_test(X, y, **options) for options in ({}, {"robust": False}, {"test": "spacing"})
    )
    assert_allclose(model.table.p_value[:5], default.table.p_model[:5])
    assert_allclose(spacing.table.p_value, default.table.p_spacing)
    assert model.table.p_flips.isna().all() and spacing.table.p_model.isna().all()
    assert default.global_p_value == default.table.p_value[0]
    assert model.global_p_value == pytest.approx(spacing.global_p_value, rel=0.05)
    assert_frame_equal(default.table, covariance_test(X, y).table, check_exact=True)
    assert not default.table.equals(covariance_test(X, y, seed=1).table)


@pytest.mark.parametrize("test", ["next_entry", "spacing"])
def test_a_short_table_does_not_cut_the_selection_short(test):
    X, y = clear_signals(k=3)
    y += X.to_numpy()[:, :3] @ [40, -20, 5]
    whole, short = (covariance_test(X, y, steps=steps, test=test) for steps in (None, 2))
    assert len(short.table) == 2
    assert short.forward_stop(0.05) == whole.forward_stop(0.05)
    assert short.forward_stop(0.05)[:3] == ["x0", "x1", "x2"]
    assert "x2 (+)" in repr(short) and "past the steps that were asked for" in repr(short)
    many = covariance_test(X, np.column_stack([y, -y]), steps=1, test=test)
    assert many.forward_stop(0.05) == dict.fromkeys([0, 1], whole.forward_stop(0.05))


def test_predictors_of_equal_strength_are_found_where_the_spacing_test_finds_few():
    shares = []
    for seed in range(12):
        X, y = oracles.correlated_problem(seed, 100, 200, 0)
        y += 7 * X[:, :5].sum(axis=1)
        results = (covariance_test(X, y, test=test) for test in ("next_entry", "spacing"))
        shares.append([np.isin(range(5), result.forward_stop()).mean() for result in results])
    default, spacing = np.mean(shares, axis=0)
    assert default > 0.8 and spacing < 0.5


def test_a_strong_global_p_value_comes_with_a_selection(public_data):
    frame = pd.read_csv(public_data / "prostate.data", sep="\t", index_col=0).drop(columns="train")
    result = covariance_test(frame.drop(columns="lcp"), frame["lcp"])
    assert {"lcavol", "svi"} <= set(result.forward_stop())


def test_a_variable_that_drops_stays_selected_and_is_tested_once(request):
    result = covariance_test(*oracles.load_data("sign_change", request))
    table = result.table
    again = (table.action == "enter") & table.variable.duplicated()
    assert again.any() and table.p_value[again].isna().all()
    assert set(table.note[again]) == {"re-entry"}
    assert sorted(result.forward_stop(0.9)) == list("abcdef")


def test_the_page_leads_with_the_conclusion_and_stops_in_the_noise():
    result = covariance_test(*clear_signals(p=40))
    lines = result.summary(0.02).splitlines()
    assert lines[0].startswith("Selected: ")
    assert {"x0 (+)", "x1 (-)", "x2 (+)", "x3 (-)"} == set(lines[0][10:-1].split(", "))
    assert "false discovery" not in "".join(lines)
    assert f"Shown: 7 of {len(result.table)} steps." in "\n".join(lines)
    assert result.table.note.iloc[-1] in ("noise", "") and np.isnan(result.table.p_value.iloc[-1])


def test_a_slow_sigma_waits_until_it_is_asked_for(monkeypatch):
    X, y = clear_signals(n=30, p=60, k=1)
    expected = covariance_test(X, y).table
    monkeypatch.setattr(noise_level, "_QUICK_NUMBERS", 0)
    with monkeypatch.context() as patch:
        patch.delattr(noise_level, "cross_validated_variance")
        result = covariance_test(X, y)
        assert "T_k is not shown" in result.summary()
    assert_frame_equal(result.table, expected)


def test_the_plot_marks_the_stop_and_names_the_selected_lines_on_given_axes():
    figure = Figure()
    _, right = figure.subplots(1, 2)
    result = covariance_test(*clear_signals())
    assert result.plot(ax=right, alpha=0.02) is figure
    assert {text.get_text().strip() for text in right.texts} == {
        "x0",
        "x1",
        "x2",
        "x3",
        "ForwardStop",
    }
    assert list(right.lines[-1].get_xdata()) == [4.5, 4.5]


def test_the_stepwise_plot_shows_least_squares():
    X, y = clear_signals(p=3, k=3)
    axes = covariance_test(X, y, path="stepwise").plot().axes[0]
    assert_allclose([line.get_ydata()[-1] for line in axes.lines[:3]], np.linalg.lstsq(X, y)[0])


def test_clusters_are_flipped_together_however_they_are_given():
    rng, family = np.random.default_rng(0), np.arange(30).repeat(8)
    X = pd.DataFrame(rng.normal(size=(30, 4))[family]).add_prefix("x")
    y = rng.normal(size=30)[family] + 0.1 * rng.normal(size=240)
    by_family = covariance_test(X.groupby(family).mean(), np.bincount(family, y) / 8).table
    table = covariance_test(X, y, clusters=family).table
    assert table.p_model[0] < 0.01 * table.p_value[0]
    assert table.p_flips[0] == pytest.approx(by_family.p_flips[0], rel=0.3)
    named = covariance_test(X.assign(home=[f"h{k:02}" for k in family]), y, clusters="home")
    assert_frame_equal(named.table, table)
    assert "30 clusters" in repr(named)
    assert covariance_test(X, y, clusters=np.where(family, family, np.nan)).n == 232


@pytest.mark.parametrize("sigma", [None, 1.0])
def test_a_screen_of_many_outcomes_is_adjusted_and_agrees_with_single_calls(sigma):
    X, _ = oracles.correlated_problem(0, 80, 6)
    Y = np.random.default_rng(0).normal(size=(80, 400))
    Y[:, :20] += np.outer(X[:, 0], np.linspace(2, 9, 20))
    Y[:, 20] = 9 * X[:, 1]
    table = covariance_test(X, Y, sigma, steps=1).table
    for column, method in (("p_holm", "holm"), ("p_bh", "fdr_bh")):
        assert_allclose(table[column], multipletests(table.p_value, method=method)[1])
    for row in table.head(30).itertuples():
        alone = covariance_test(X, Y[:, row.outcome], sigma, steps=1).table.iloc[0]
        assert abs(row.p_value - alone.p_value) <= 4 * np.hypot(row.p_value_se, alone.p_value_se)
    assert stats.kstest(table.p_model[21:], "uniform").pvalue > 0.001


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"test": "exact"}, "next_entry or spacing"),
        ({"path": "stepwis"}, "Did you mean 'stepwise'"),
        ({"path": "stepwise", "test": "spacing"}, "spacing test is for"),
        ({"path": "stepwise", "ridge": 1}, "forward stepwise has none"),
        ({"ridge": -1}, "ridge must be"),
        ({"clusters": np.arange(100) // 2, "robust": False}, "Only the robust test"),
        ({"clusters": np.zeros(100)}, "one cluster"),
        ({"clusters": np.arange(99)}, "clusters has 99"),
        ({"clusters": "home"}, "no column 'home'"),
    ],
)
def test_options_that_contradict_each_other_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        covariance_test(*clear_signals(), **options)


def test_a_bare_categorical_keeps_its_levels():
    rng, site = np.random.default_rng(0), np.arange(90) % 3
    X, y = rng.normal(size=(90, 2)), rng.normal(size=90) + 3 * (site == 1)
    bare, wrapped = pd.Categorical(site), pd.Series(site, dtype="category")
    assert_frame_equal(*(covariance_test(X, y, covariates=c).table for c in (bare, wrapped)))
    high = covariance_test(X, pd.cut(y, 2, labels=["low", "high"]))
    assert "y = high, against low" in " ".join(high.about())


def test_the_elastic_net_keeps_copies_of_a_column():
    X, y = clear_signals(p=4, k=2)
    X = X.assign(twin=X.x0)
    table = covariance_test(X, y, ridge=1).table
    penalty = table.knot[2:4].mean()
    fit = ElasticNet((penalty + 1) / 100, l1_ratio=penalty / (penalty + 1), tol=1e-12).fit(X, y)
    assert set(table.variable[:3]) == set(X.columns[fit.coef_ != 0]) == {"x0", "twin", "x1"}


def test_the_page_says_when_one_row_ended_the_selection():
    X, y = clear_signals(p=6, k=2)
    lone = np.arange(100) == 0
    assert "evidence for lone rests on too few rows" in repr(
        covariance_test(X.assign(lone=lone), y + 30 * lone)
    )
    assert "too few rows" not in repr(covariance_test(X, y))
