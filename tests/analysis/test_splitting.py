import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.stats import binom

from simstudy import InputError, covariance_test, split_inference
from simstudy.inference.splitting import Sample, combine, split_once
from tests import oracles
from tests.families import draw_outcome


def test_a_proxy_for_two_true_predictors_enters_first_but_is_not_reported():
    rng, first, false, found = np.random.default_rng(0), [], [], []
    for seed in range(100):
        X = rng.normal(size=(120, 10))
        X[:, 2] = X[:, 0] + X[:, 1] + 0.7 * X[:, 2]
        y = X[:, 0] + X[:, 1] + rng.normal(size=120)
        first.append(covariance_test(X, y, steps=1, test="spacing").table.variable[0] == 2)
        selected = set(split_inference(X, y, splits=12, seed=seed).selected(0.05))
        false.append(bool(selected - {0, 1}))
        found.append(len(selected & {0, 1}) / 2)
    assert np.mean(first) > 0.9
    assert np.mean(false) <= 0.05
    assert np.mean(found) > 0.5


@given(st.integers(0, 10**6), st.integers(1, 60))
def test_the_combination_is_the_least_quantile_over_its_level(seed, splits):
    p_values = np.minimum(1, np.random.default_rng(seed).lognormal(-4, 3, (splits, 3)))
    levels = np.linspace(0.05, 1, 4000)
    ratios = np.quantile(p_values, levels, axis=0, method="inverted_cdf") / levels[:, None]
    expected = np.minimum(1, ratios.min(axis=0) * (1 - np.log(0.05)))
    assert_allclose(combine(p_values), expected, rtol=5e-3)


def outcome(family, eta, rng):
    if family == "gaussian":
        return eta + rng.normal(size=len(eta)), None
    if family == "binomial":
        return (eta > rng.logistic(size=len(eta))) * 1, None
    if family == "poisson":
        return rng.poisson(np.exp(eta)), None
    return rng.exponential(np.exp(-eta)), (rng.random(len(eta)) < 0.7) * 1


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "cox"])
def test_the_held_out_fit_is_statsmodels(family):
    rng = np.random.default_rng(1)
    X = pd.DataFrame(rng.normal(size=(400, 6)) * [10, 1, 1, 1, 0.1, 1], columns=[*"abcde", "age"])
    y, event = outcome(family, (0.1 * X.a + 0.5 * X.age).to_numpy(), rng)
    X.loc[3, "b"] = np.nan
    result = split_inference(X, y, family, event, ["age"], splits=5, robust=False)
    table, rows = result.table.dropna().set_index("variable"), result.held_out
    columns = X.loc[rows, [*table.index, "age"]]
    if family == "cox":
        fit = sm.PHReg(y[rows], columns, event[rows]).fit()
    else:
        model = {"gaussian": sm.OLS, "binomial": sm.Logit, "poisson": sm.Poisson}[family]
        fit = model(y[rows], columns.assign(one=1)).fit(disp=0)
    expected = np.column_stack([fit.params, fit.conf_int(0.1)])[: len(table)]
    assert_allclose(table[["estimate", "lower", "upper"]], expected, rtol=1e-5)
    assert result.selected() == ["a"]
    if family != "gaussian":
        ratio = {"binomial": "odds_ratio", "poisson": "rate_ratio", "cox": "hazard_ratio"}[family]
        assert_allclose(table[[ratio, "ratio_lower", "ratio_upper"]], np.exp(expected), rtol=1e-5)
        assert ratio in repr(result)
    assert result.plot()._repr_png_()


@pytest.mark.parametrize("trouble", ["variance", "clusters", "overdispersion"])
def test_held_out_intervals_cover_under_real_noise(trouble):
    rng, covered = np.random.default_rng(2), []
    clusters = np.arange(240) // 4 if trouble == "clusters" else None
    for _ in range(300):
        X, noise = rng.normal(size=(240, 3)), rng.normal(size=240)
        if trouble == "clusters":
            X[:, 0], noise = X[clusters, 0], noise[clusters] + 0.3 * noise[::-1]
        sample = Sample(X, X[:, 0] + 0.5 * noise * (X[:, 0] if trouble == "variance" else 1))
        if trouble == "overdispersion":
            counts = rng.poisson(np.exp(1 + X[:, 0]) * rng.gamma(3, 1 / 3, 240))
            sample = Sample(X, counts.astype(float), "poisson")
        both = sample._replace(clusters=clusters), sample._replace(robust=False)
        covered.append([s.lower[0] <= 1 <= s.upper[0] for s in (split_once(b, rng) for b in both)])
    robust, plain = np.mean(covered, axis=0)
    assert robust > 0.9 - 3 * np.sqrt(0.09 / 300)
    assert plain < 0.78


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson", "cox"])
def test_noise_is_not_reported_but_every_split_has_an_estimate(family):
    rng, reported = np.random.default_rng(3), []
    for seed in range(20):
        y, event = outcome(family, np.zeros(100), rng)
        result = split_inference(rng.normal(size=(100, 5)), y, family, event, splits=2, seed=seed)
        assert result.table.estimate.notna().any()
        reported += result.selected()
    assert len(reported) <= 2


def test_a_cluster_stays_in_one_half():
    X, y = oracles.correlated_problem(0, 90, 4)
    labels = pd.Series(np.random.default_rng(0).choice(list("abcdefghijkl"), 90))
    held_out = pd.Series(split_inference(X, y, clusters=labels, splits=1).held_out)
    assert sorted(held_out.groupby(labels).mean()) == [0] * 6 + [1] * 6


def test_wide_data_need_no_sigma_and_the_seed_decides_the_splits():
    X, noise = oracles.correlated_problem(0, 100, 300, rho=0.2)
    y = X[:, :2] @ [15, -15] + noise
    result = split_inference(X, y, splits=10)
    assert result.selected() == [0, 1]
    assert result.table.share_selected[:2].tolist() == [1, 1]
    assert "others have p_value 1" in result.summary()
    assert result.table.equals(split_inference(X, y, splits=10).table)
    assert result.table.estimate.equals(split_inference(X, y, splits=1).table.estimate)
    assert not result.table.estimate.equals(split_inference(X, y, splits=1, seed=1).table.estimate)


def test_columns_that_are_equal_on_the_held_out_rows_get_no_estimate():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(80, 3))
    held_out = split_inference(X, X[:, 0] + rng.normal(size=80), splits=1).held_out
    X[held_out, 1] = X[held_out, 0]
    result = split_inference(X, X @ [3, 3, 3] + rng.normal(size=80), splits=1)
    assert result.table.estimate.isna().tolist() == [True, True, False]
    assert result.selected() == [2]


@pytest.mark.filterwarnings("error")
def test_an_exact_fit_claims_nothing_and_complete_separation_only_its_cause():
    X = np.random.default_rng(0).normal(size=(60, 3))
    result = split_inference(X, X[:, 0], splits=4)
    assert result.selected() == []
    assert "In 4 splits the held-out half could test no" in " ".join(repr(result).split())
    result = split_inference(X, X[:, 0] > 0, splits=4)
    assert result.selected() == [0]
    assert result.table.estimate.isna().all()


def with_spared_rows(family, count):
    """Two true predictors of four; the first `count` rows have no events."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(500, 4))
    y, event = draw_outcome(family, 0.8 * (X[:, 0] - X[:, 1]), rng)
    (y if event is None else event)[:count] = 0
    return X, y, event, np.arange(500) < count


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("family", ["binomial", "poisson", "cox"])
def test_a_separating_column_is_tested_and_spoils_no_other(family):
    X, y, event, spared = with_spared_rows(family, 100)
    result = split_inference(np.column_stack([X, spared]), y, family, event, splits=4)
    assert result.selected() == [0, 1, 4]
    assert result.table.estimate[[0, 1, 4]].notna().tolist() == [True, True, False]


@pytest.mark.parametrize("family", ["binomial", "poisson", "cox"])
def test_covariates_may_separate_a_half_but_not_the_whole(family):
    X, y, event, spared = with_spared_rows(family, 3)
    with pytest.raises(InputError, match="covariates separate the outcome"):
        split_inference(X, y, family, event, covariates=1.0 * spared)
    spared[np.argmax(y if event is None else event)] = True  # one half will lack this event
    result = split_inference(X, y, family, event, covariates=1.0 * spared, splits=6)
    assert result.selected() == [0, 1]
    assert result.table.share_selected[:2].tolist() == [1, 1]


def test_null_columns_that_separate_by_chance_are_not_significant():
    rng, p_values = np.random.default_rng(0), []
    for _ in range(150):
        X, y = 1.0 * (rng.random((200, 6)) < 0.02), 1.0 * (rng.random(200) < 0.15)
        split = split_once(Sample(X, y, "binomial"), rng)
        p_values += list(split.p_value[np.isnan(split.estimate)])
    tested = np.sum(~np.isnan(p_values))
    assert tested > 50
    assert np.sum(np.array(p_values) <= 0.05) <= binom.ppf(0.99, tested, 0.05)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_a_held_out_estimate_from_one_row_has_an_endless_interval(family):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 2))
    y = 1.0 * rng.poisson(np.exp(1 + X[:, 0] / 2))
    held_out = split_inference(X, y, family, splits=1).held_out
    X[:, 1] = np.isin(np.arange(100), [held_out.argmax(), *np.flatnonzero(~held_out)[:5]])
    result = split_inference(X, y + 30 * X[:, 1], family, splits=1)
    assert np.isinf(result.table[["lower", "upper"]]).sum(axis=1).tolist() == [0, 2]
    assert result.selected() == [0]
    assert "rests on one row" in " ".join(result.summary().split())
    assert result.plot().axes


def test_a_mutation_that_all_but_decides_resistance_is_found(public_data):
    frame = pd.read_csv(public_data / "hiv_3tc.csv")
    resistant = frame.pop("log10_fold_3tc") > np.log10(3)
    assert "p184" in split_inference(frame, resistant, splits=2).selected()
    assert {"p184", "p215", "p67", "p65"} <= set(covariance_test(frame, resistant).forward_stop())


@pytest.mark.parametrize(
    ("n", "options", "message"),
    [
        (5, {}, "at least 6 complete rows"),
        (20, {"clusters": np.arange(20) // 5}, "clusters"),
        (20, {"covariates": np.random.default_rng(0).normal(size=(20, 9))}, "fewer covariates"),
        (20, {"splits": 0}, "splits must be"),
        (20, {"splits": 10**9}, "at most 10,000"),
        (20, {"family": "poisson"}, "Counts"),
    ],
)
def test_what_cannot_be_split_is_refused(n, options, message):
    with pytest.raises(InputError, match=message):
        split_inference(*oracles.correlated_problem(0, n, 2), **options)
