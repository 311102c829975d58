import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from simstudy.core.records import WRONG_FIRST
from simstudy.errors import InputError
from simstudy.inference.family_fit import fit_family
from tests.oracles import assert_rate
from tests.regression.studies import datasets, records, scenarios

SMALL = {"n": 30, "p": 7, "design": "ar1", "rho": 0.5}


def stacked(name, count, **grid):
    return np.array([data[name] for data in datasets(count, **grid)])


@pytest.mark.parametrize(
    ("keys", "truth"),
    [
        ({"k0": 2}, [8, 8, 0, 0, 0, 0, 0]),
        ({"k0": 3, "signal": 2, "support": "spread"}, [2, 0, 0, 2, 0, 0, 2]),
        ({"k0": 3, "signal": 2, "signs": "alternating"}, [2, -2, 2, 0, 0, 0, 0]),
        ({"beta": [3, -2, 0, 1.5], "scale": "variance"}, [3, -2, 0, 1.5, 0, 0, 0]),
        ({"beta": [1, 2, 3, 4, 5, 6, 7]}, [1, 2, 3, 4, 5, 6, 7]),
    ],
)
def test_truth_is_as_typed(keys, truth):
    assert datasets(1, **SMALL, **keys)[0]["truth"].tolist() == truth


@pytest.mark.parametrize("x", ["random", "fixed"])
def test_random_patterns_are_uniform(x):
    truth = stacked("truth", 2000, **SMALL, k0=2, support="random", signs="random", x=x)
    assert (np.count_nonzero(truth, axis=1) == 2).all()
    assert_rate(truth[truth != 0] > 0, 0.5)
    for column in truth.T:
        assert_rate(column != 0, 2 / 7)


@given(
    st.sampled_from(["ar1", "orthogonal", "binary"]),
    st.sampled_from(["length", "variance"]),
    st.sampled_from(["first", "spread", "random"]),
    st.sampled_from([0.05, 0.5, 0.95]),
)
def test_r2_is_the_share_explained(design, scale, support, r2):
    (data,) = datasets(1, n=200, p=9, design=design, k0=3, r2=r2, scale=scale, support=support)
    explained = np.var(data["X"] @ data["truth"])
    assert explained / (explained + 1) == pytest.approx(r2)
    assert data["X"].var(axis=0) == pytest.approx(1 if scale == "variance" else 1 / 200)
    assert abs(np.var(data["y"] - data["X"] @ data["truth"]) - 1) < 5 * np.sqrt(2 / 200)


def test_binary_columns_have_their_carriers():
    X = stacked("X", 500, n=32, p=5, design="binary")
    assert ((X > 0).sum(axis=1) == [1, 2, 4, 8, 16]).all()
    assert_rate((X[:, 0, 3] > 0) & (X[:, 0, 4] > 0), 1 / 8)


def test_unequal_variances_follow_the_first_column():
    grid = SMALL | {"noise": "heteroskedastic", "scale": "variance"}
    X, y = (stacked(name, 500, **grid) for name in "Xy")
    assert stats.kstest((y / np.sqrt((0.2 + X[..., 0] ** 2) / 1.2)).ravel(), "norm").pvalue > 1e-4


@pytest.mark.parametrize(
    ("keys", "name", "share"),
    [
        ({"family": "binomial", "prevalence": 0.1}, "y", 0.1),
        ({"family": "cox", "censoring": 0.7}, "event", 0.3),
        ({"family": "poisson"}, None, None),
    ],
)
def test_families_follow_their_models(keys, name, share):
    (data,) = datasets(1, **SMALL | {"n": 20_000}, beta=[0.8, 0, -0.5], scale="variance", **keys)
    fit = fit_family(data["X"], data["y"], keys["family"], event=data.get("event"))
    assert (np.abs(fit.coefficients - data["truth"]) < 4 * fit.standard_errors).all()
    if name:
        assert_rate(data[name], share)


def test_keys_that_only_methods_read_leave_the_data_alone():
    first, second = (stacked("y", 2, **SMALL, **keys) for keys in ({}, {"ridge": 2, "sigma": "cv"}))
    assert (first == second).all()


@pytest.mark.parametrize(
    "keys",
    [
        {"design": "ar1"},
        {"design": "ar1", "x": "fixed"},
        {"design": "orthogonal"},
        {"design": "ar1", "noise": "heteroskedastic"},
        {"design": "ar1", "family": "poisson", "signal": 10},
    ],
    ids=str,
)
def test_wrong_first_follows_the_true_support(keys):
    def wrong(**changes):
        grid = {"n": 200, "p": 8, "k0": 2, "signal": 30, "support": "random", "signs": "random"}
        return records(500, grid | keys | changes)[0].status & WRONG_FIRST > 0

    assert not wrong().any()
    assert_rate(~wrong(signal=0), 1 / 28)


def with_intercept(rng, n, p):
    return np.column_stack([np.ones(n), rng.normal(size=(n, p - 1))])


def test_a_constant_column_is_never_a_true_predictor():
    for data in datasets(20, n=20, p=4, design=with_intercept, k0=3, support="random"):
        assert np.count_nonzero(data["truth"] * data["X"].std(axis=0)) == 3


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"beta": [1], "k0": 1}, "beta and k0 contradict"),
        ({"beta": [1], "signal": 1}, "beta and signal contradict"),
        ({"beta": [1], "support": "spread"}, "beta and support contradict"),
        ({"k0": 1, "r2": 0.5, "signal": 2}, "r2 and signal contradict"),
        ({"r2": 0.5}, "r2 needs true predictors"),
        ({"k0": 1, "r2": 1}, "r2 must be 0 or a positive number below 1"),
        ({"beta": [1] * 8}, "beta has 8 entries, and p is 7"),
        ({"prevalence": 0.1}, "prevalence belongs to family: binomial"),
        ({"family": "binomial", "censoring": 0.1}, "censoring belongs to family: cox"),
        ({"family": "cox", "noise": "t5"}, "noise has no meaning for family: cox"),
        ({"family": "cox", "sigma": "full"}, "sigma has no meaning for family: cox"),
        ({"family": "poisson", "k0": 1, "r2": 0.2}, "r2 has no meaning for family: poisson"),
        ({"family": "poisson"}, "exact has no meaning for family: poisson"),
        ({"ridge": 1}, "exact has no meaning with a ridge"),
        ({"ridge": -1}, "ridge must be 0 or a positive number"),
    ],
)
def test_contradictions_are_refused_by_name(keys, words):
    with pytest.raises(InputError, match=words):
        scenarios(SMALL | keys, statistics="exact")


def test_a_key_is_blank_where_it_does_not_apply():
    grid = SMALL | {"family": ["binomial", "cox"], "prevalence": [0.1, 0.3], "censoring": 0.2}
    found = [(c["prevalence"], c["censoring"]) for c in (s.settings() for s in scenarios(grid))]
    assert found == [(0.1, None), (0.3, None), (None, 0.2)]


def test_a_default_that_is_typed_changes_no_draws():
    typed = {"support": "first", "signs": "positive", "family": "gaussian", "ridge": 0}
    first, second = (scenarios(SMALL | {"k0": 2} | keys)[0].identity() for keys in ({}, typed))
    assert first == second


def own_keys(X, y, *, scale, Beta):
    return scale + Beta, 0.5


def test_a_plug_ins_own_keys_win():
    (found,) = records(2, SMALL | {"k0": 1, "scale": 2, "beta": 3}, statistics=[own_keys])
    assert found.value.tolist() == [5, 5]
