import mpmath
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from sklearn.linear_model import Lasso

from simstudy import InputError, covariance_test, lasso_inference
from tests import oracles


@pytest.mark.parametrize("name", ["prostate", "diabetes"])
def test_against_r(name, request):
    X, y = oracles.load_data(name, request)
    expected = pd.read_csv(oracles.EXPECTED / "fixed_penalty.csv").query("data == @name")
    penalty, sigma = expected.penalty.iloc[0], expected.sigma.iloc[0]
    table = lasso_inference(X, y, penalty, sigma, robust=False).table
    assert list(table.variable) == list(expected.variable)
    lengths = np.linalg.norm((X - X.mean())[table.variable], axis=0)[:, None]
    assert_allclose(
        table[["estimate", "limit_lower", "limit_upper", "lower", "upper"]] * lengths,
        expected[["estimate", "limit_lower", "limit_upper", "ci90_lower", "ci90_upper"]],
        rtol=1e-5,
    )
    one_sided = expected.p_one_sided
    assert_allclose(table.p_value, 2 * np.minimum(one_sided, 1 - one_sided), rtol=1e-5)


@pytest.mark.parametrize(("n", "p", "sigma"), [(10, 6, None), (90, 6, None), (15, 30, 1.0)])
def test_ninety_percent_intervals_cover_ninety_percent(n, p, sigma):
    X, _ = oracles.correlated_problem(3, n, p)
    rng, mean, covered = np.random.default_rng(7), 3 * X[:, 0] - 2 * X[:, 1], []
    for _ in range(2500):
        table = lasso_inference(X, mean + rng.normal(size=n), 0.8, sigma, robust=False).table
        if len(table):
            targets, at = np.linalg.lstsq(X[:, table.variable], mean)[0], rng.integers(len(table))
            covered.append(table.lower[at] <= targets[at] <= table.upper[at])
    oracles.assert_rate(covered, 0.9)


@pytest.mark.parametrize("estimate", [1 + 1e-6, 1.01, 3, 40, 400])
def test_interval_ends_against_high_precision(estimate):
    X, _ = oracles.correlated_problem(0, 10, 1)
    (row,) = lasso_inference(X, estimate * X[:, 0], 1, 1, robust=False).table.itertuples()

    def pivot(truth):
        truth = mpmath.mpf(truth)
        return mpmath.ncdf(truth - row.estimate) / mpmath.ncdf(truth - row.limit_lower)

    with mpmath.workdps(60):
        assert [float(pivot(row.lower)), float(pivot(row.upper))] == pytest.approx([0.05, 0.95])
        smaller = min(pivot(0), 1 - pivot(0))
        assert row.log10_p_value == pytest.approx(float(mpmath.log10(2 * smaller)))


def test_the_model_is_scikit_learns_and_the_scale_is_the_users():
    X, y = oracles.correlated_problem(1, 50, 12)
    units = np.geomspace(1e-3, 1e3, 12)
    table = lasso_inference(X * units + 5, y, 0.4).table
    selected = np.flatnonzero(Lasso(0.4 / 50, tol=1e-12).fit(X, y).coef_)
    assert list(table.variable) == list(selected)
    assert_allclose(table.estimate, np.linalg.lstsq((X * units)[:, selected], y)[0])


def test_the_automatic_penalty_ignores_y_and_lets_noise_in_one_time_in_twenty():
    X, y = oracles.correlated_problem(1, 50, 12)
    penalty = lasso_inference(X, y, "auto", 3).penalty
    assert penalty == lasso_inference(X, y + 50 * X[:, 0], "auto", 3).penalty
    noise = stats.norm(scale=3).rvs((2000, 50), random_state=0)
    # The penalty is itself a quantile of 2,000 draws, which doubles the variance.
    share = np.mean(np.abs(noise @ X).max(axis=1) > penalty)
    assert abs(share - 0.05) < 4 * np.sqrt(2 * 0.05 * 0.95 / 2000)


def test_an_empty_model_is_a_result():
    result = lasso_inference(*oracles.correlated_problem(0, 20, 3), penalty=100)
    assert result.table.shape == (0, 10)
    assert "selects no variable" in repr(result)
    assert result.plot()._repr_png_()


def test_the_forest_plot_has_both_intervals():
    result = lasso_inference(*oracles.correlated_problem(0, 60, 3), penalty=1e-3)
    ours, naive = (np.array(c.get_segments())[:, :, 0] for c in result.plot().axes[0].collections)
    assert_allclose(ours, result.table[["lower", "upper"]])
    assert_allclose(naive, result.table[["naive_lower", "naive_upper"]])


def test_the_forest_plot_puts_unlike_units_on_one_scale():
    X, y = oracles.correlated_problem(0, 60, 3)
    X = X * [1e-4, 1, 1e5]
    result = lasso_inference(X, y, penalty=1e-3)
    axes = result.plot().axes[0]
    drawn = np.array(axes.collections[1].get_segments())[:, :, 0]
    naive = result.table[["naive_lower", "naive_upper"]]
    assert_allclose(drawn, naive * X.std(axis=0, ddof=1)[:, None])
    assert "per standard deviation" in axes.get_xlabel()


def test_the_penalty_has_no_default():
    with pytest.raises(TypeError, match="penalty"):
        lasso_inference(*oracles.correlated_problem(0, 20, 3))


@pytest.mark.parametrize("digits", [4, 5, 7, 17])
@pytest.mark.parametrize("unit", [1e-6, 1, 1e7])
def test_a_copied_knot_is_refused(digits, unit):
    X, y = oracles.correlated_problem(4, 30, 6)
    for knot in covariance_test(X, y * unit, test="spacing").table.knot:
        with pytest.raises(InputError, match=r"is a knot.*--entries K.*inference\(entries=K\)"):
            lasso_inference(X, y * unit, f"{knot:.{digits}g}")


def test_the_knot_of_the_diabetes_table_is_refused(request):
    with pytest.raises(InputError, match="is a knot"):
        lasso_inference(*oracles.load_data("diabetes", request), 88.78)


@pytest.mark.parametrize("penalty", [1, 0.25, 100, np.sqrt(2)])
def test_a_penalty_that_is_near_a_knot_by_chance_works(penalty):
    X, y = oracles.correlated_problem(4, 30, 6)
    y *= penalty * (1 + 2e-5) / np.abs(y @ X).max()
    assert len(lasso_inference(X, y, penalty).table) == 1


@pytest.mark.parametrize("size", [1e8, 1e10])
def test_huge_coefficients_hide_neither_small_ones_nor_the_noise(size):
    rng = np.random.default_rng(0)
    X, noise = rng.normal(size=(200, 4)), rng.normal(size=200)
    usual, huge = (lasso_inference(X, X @ [b, -b, 0.25, 0] + noise, 2.5) for b in (100, size))
    assert list(huge.table.variable) == list(usual.table.variable) == [0, 1, 2]
    assert huge.sigma == pytest.approx(usual.sigma, rel=1e-4)
    numbers = ["estimate", "p_value", "lower", "upper"]
    assert_allclose(huge.table[numbers][2:], usual.table[numbers][2:], rtol=1e-2)


def test_sigma_comes_from_all_the_powers_of_a_year():
    t = np.repeat(np.arange(2005.0, 2021), 20)
    y = ((t - 2012.5) / 4) ** 3 + np.random.default_rng(0).normal(size=320)
    result = lasso_inference(t[:, None] ** [1, 2, 3], y, 5)
    rss = np.polyfit(t - 2012, y, 3, full=True)[1][0]
    assert (result.sigma, result.df) == (pytest.approx(np.sqrt(rss / 316)), 316)


@pytest.mark.parametrize("clustered", [False, True])
def test_the_default_covers_where_the_model_errors_do_not(clustered):
    rng, covered = np.random.default_rng(5), []
    family = np.arange(160) // 4
    for _ in range(500):
        X, noise = rng.normal(size=(160, 5)), rng.normal(size=160)
        if clustered:
            X[:, 0], noise = X[family, 0], noise[family] + 0.5 * noise[::-1]
        else:
            noise *= X[:, 0]
        both = {"clusters": family if clustered else None}, {"robust": False}
        tables = [lasso_inference(X, X[:, 0] + noise, 2, **options).table for options in both]
        covered.append([table.lower[0] <= 1 <= table.upper[0] for table in tables])
    robust, plain = np.mean(covered, axis=0)
    assert robust > 0.9 - 3 * np.sqrt(0.09 / 500)
    assert plain < 0.78


@pytest.mark.parametrize(
    ("p", "options", "message"),
    [
        (30, {}, "intervals need sigma.*split_inference"),
        (3, {"clusters": np.arange(20) // 2, "robust": False}, "clusters"),
        (3, {"clusters": np.zeros(20)}, "cluster"),
        (3, {"penalty": "auto"}, "needs sigma as a number"),
        (3, {"penalty": 0}, "penalty must be"),
        (3, {"sigma": "cv"}, "sigma must be"),
        (3, {"confidence": 90}, "between 0 and 1"),
    ],
)
def test_what_cannot_be_done_right_is_refused(p, options, message):
    with pytest.raises(InputError, match=message):
        lasso_inference(*oracles.correlated_problem(0, 20, p), **{"penalty": 1} | options)
