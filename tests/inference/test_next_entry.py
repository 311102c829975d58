import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from simstudy.inference import next_entry
from simstudy.inference.first_entries import flip_first_entries
from simstudy.inference.linear_tests import LinearPath
from simstudy.lasso.records import ENTER
from simstudy.lasso.trace import Predictors
from tests import oracles

REFERENCE = pd.read_csv(oracles.EXPECTED / "next_entry.csv").query("family == 'gaussian'")
CASES = REFERENCE.groupby(["data", "path", "ridge"])


def entries(X, y, sigma=None, steps=np.inf, stepwise=False, ridge=0.0, **testing):
    path = LinearPath(X, stepwise=stepwise, ridge=ridge)
    return list(path.tests(y - y.mean(), sigma, next_entry.Testing(**testing), steps))


def assert_close(chance, p, se=0.0):
    """Within four standard errors, and the reference's five digits."""
    error = np.hypot(chance.relative_error, se / p)
    assert abs(chance.log_p - np.log(p)) < 4 * error + 1e-4, (np.exp(chance.log_p), p, error)


@pytest.mark.parametrize(("name", "path", "ridge"), list(CASES.groups))
def test_both_p_values_against_the_reference(name, path, ridge, request):
    expected = CASES.get_group((name, path, ridge))
    X, y = oracles.load_data(name, request)
    found = entries(
        oracles.unit_columns(X), y.to_numpy(), None, expected.step.max(), path == "stepwise", ridge
    )
    assert [(e.step, X.columns[e.variable]) for e in found] == list(
        zip(expected.step, expected.variable, strict=True)
    )
    for entry, row in zip(found, expected.itertuples(), strict=True):
        assert_close(entry.model, row.p_model, row.p_model_se)
        assert_close(entry.flips, row.p_flips, row.p_flips_se)
        if row.p_flips > 1e-12 and name != "sign_change":
            assert entry.reported.relative_error < 0.1


@pytest.mark.parametrize("stepwise", [False, True])
@pytest.mark.parametrize("sigma", [None, 1.2])
def test_the_model_against_redrawing_y_and_following_its_path(stepwise, sigma, request):
    X, y = oracles.load_data("sign_change", request)
    X, y, rng = oracles.unit_columns(X), (y - y.mean()).to_numpy(), np.random.default_rng(1)
    found = entries(X, y, sigma, stepwise=stepwise, robust=False)
    predictors = Predictors(X, 11, np.inf)
    own = predictors.trace((y @ X)[None], 9, greedy=stepwise)[0]
    for k, entry in enumerate(found[:5]):
        entered = [earlier.variable for earlier in found[:k]]
        basis = np.linalg.qr(np.column_stack([np.ones(12), X[:, entered]])).Q
        fit, noise = basis @ (y @ basis), rng.normal(size=(60_000, 12))
        noise -= noise @ basis @ basis.T
        noise *= sigma or np.linalg.norm(y - fit) / np.linalg.norm(noise, axis=1, keepdims=True)
        steps = predictors.trace((fit + noise) @ X, 9, greedy=stepwise)
        last = found[k - 1].step if k else 0
        steps = steps[(steps["variable"][:, :last] == own["variable"][:last]).all(axis=1)]
        new = (steps["action"] == ENTER) & ~np.isin(steps["variable"], entered)
        knots = np.take_along_axis(steps["knot"], new.argmax(axis=1)[:, None], 1)
        sooner = np.mean(knots >= own["knot"][entry.step - 1])
        assert_close(entry.model, sooner, np.sqrt(sooner * (1 - sooner) / len(knots)))


def by_enumeration(X, y, found, k):
    """p_flips of entry k on a path without drops, from all 2^20 patterns of signs."""
    entered = [entry.variable for entry in found[:k]]
    basis = np.linalg.qr(np.column_stack([np.ones(20), X[:, entered]])).Q
    V = np.delete(X - basis @ (basis.T @ X), entered, axis=1)
    r = y - basis @ (y @ basis)
    W = V * (r / np.sqrt(1 - np.sum(basis**2, axis=1)))[:, None]
    halves = 1 - 2 * (np.arange(1024)[:, None] >> np.arange(10) & 1)
    moves = ((halves @ W[:10])[:, None] + halves @ W[10:]).reshape(-1, V.shape[1]) - r @ V
    inside = [np.ones(len(moves), bool)]
    for knot in Predictors(X, 19, 9).trace((y @ X)[None], k + 1)[0]["knot"]:
        c = np.delete((y - X @ oracles.lasso_by_enumeration(X, y, knot)) @ X, entered)
        inside.append(inside[-1] & (np.abs(c + moves) < knot).all(axis=1))
    return 1 - inside[-1].sum() / inside[-2].sum()


@pytest.mark.parametrize("signal", [0, 5, 12, 200])
def test_the_flips_against_every_pattern_of_signs(signal):
    X, y = oracles.correlated_problem(signal, 20, 4, 0.3)
    y = y + signal * X[:, 0]
    found = entries(X, y, steps=3)
    exact = [by_enumeration(X, y, found, k) for k in range(3)]
    for entry, p in zip(found, exact, strict=True):
        assert_close(entry.flips, p)
    assert signal < 200 or exact[0] < 2e-3


def test_the_flips_far_out_against_a_binomial_tail():
    """With equal contributions the score is a count of signs, and its ties must count."""
    n, agreeing = 400, 270
    box = np.full((2, 1), 2.0 * agreeing - n)
    chance = next_entry.chance_by_flips(
        np.ones((n, 1)), box, box * np.inf, np.random.default_rng(0), 0.05
    )
    exact = 2 * stats.binom.sf(agreeing - 1, n, 0.5)
    assert 1e-12 < exact < 1e-11
    assert chance.relative_error < 0.06
    assert_close(chance, exact)


def test_a_narrow_slab_is_found_as_precisely_as_a_wide_one():
    rng = np.random.default_rng(0)
    W = rng.uniform(0.5, 1.5, (1000, 1))
    near = np.full((2, 1), 2 * np.linalg.norm(W))
    chance = next_entry.chance_by_flips(W, near, near * 1.001, rng, 0.05)
    assert chance.relative_error < 0.1
    inside = 1 - 2 * stats.norm.sf(2.002)
    assert_close(chance, 2 * (stats.norm.sf(2 - 2e-5) - stats.norm.sf(2.002 + 2e-5)) / inside)


@pytest.mark.parametrize(
    ("n", "p", "rho", "sigma", "stepwise", "ridge"),
    [
        (12, 30, 0.8, None, False, 0),
        (12, 30, 0.8, 1.0, False, 0),
        (40, 8, 0.5, None, True, 0),
        (15, 20, 0.5, None, False, 0.5),
    ],
)
def test_null_steps_are_uniform_and_uncorrelated(n, p, rho, sigma, stepwise, ridge):
    X, _ = oracles.correlated_problem(0, n, p, rho)
    rng, rows = np.random.default_rng(5), []
    for seed in range(400):
        y = 40 * X[:, 0] + rng.normal(size=n)
        found = entries(X, y, sigma, 6, stepwise, ridge, seed=seed, robust=False, error=0.08)
        if found[0].variable == 0:
            rows.append([*(entry.p_value for entry in found[1:4]), np.nan, np.nan][:3])
    p_values = pd.DataFrame(rows)
    assert p_values.count().min() > 360
    for step in p_values:
        assert stats.kstest(p_values[step].dropna(), "uniform").pvalue > 0.001
    assert np.abs(p_values.corr().to_numpy() - np.eye(3)).max() < 4 / np.sqrt(len(rows))


def first_p_values(X, Y, **testing):
    path, Y = LinearPath(X), Y - Y.mean(axis=0)
    found = [
        next(path.tests(y, None, next_entry.Testing(seed, error=0.15, **testing)))
        for seed, y in enumerate(Y.T)
    ]
    return np.exp([[entry.model.log_p, entry.reported.log_p] for entry in found]).T


def assert_only_the_default_holds(p_model, p_value):
    assert np.mean(p_model <= 0.05) > 0.15
    assert np.mean(p_value <= 0.05) < 0.05 + 3 * np.sqrt(0.05 * 0.95 / len(p_value))


def test_the_level_holds_on_rare_columns_with_skewed_noise():
    rng = np.random.default_rng(0)
    X = rng.permuted(np.arange(150)[:, None] < np.geomspace(1, 75, 30).round(), axis=0)
    Y = rng.lognormal(size=(150, 400))
    assert_only_the_default_holds(*first_p_values(oracles.unit_columns(X), Y))


def test_the_level_holds_on_the_hiv_columns_with_their_own_residuals(request):
    X, y = oracles.load_data("hiv", request)
    X, y = oracles.unit_columns(X), (y - y.mean()).to_numpy()
    residual = y - X @ np.linalg.lstsq(X, y)[0]
    Y = residual[:, None] * np.random.default_rng(0).choice([-1, 1], (len(y), 100))
    assert_only_the_default_holds(*first_p_values(X, Y))


@pytest.mark.parametrize(("families", "size"), [(40, 5), (15, 20)])
def test_the_level_holds_with_clusters(families, size):
    rng, clusters = np.random.default_rng(0), np.arange(families).repeat(size)

    def shared(columns):
        own = rng.normal(size=(len(clusters), columns))
        return rng.normal(size=(families, columns))[clusters] + own

    found = first_p_values(oracles.unit_columns(shared(8)), shared(600), clusters=clusters)
    assert_only_the_default_holds(*found)


def test_the_level_holds_with_unequal_clusters_and_covariates_that_they_share():
    """The fit leans towards each cluster, which its rows' own leverages do not undo."""
    rng, p_values = np.random.default_rng(0), []
    for seed in range(500):
        clusters = np.arange(20).repeat(2 + rng.lognormal(1.6, 0.8, 20).astype(int))
        data = rng.normal(size=(20, 13))[clusters] + 0.4 * rng.normal(size=(len(clusters), 13))
        nuisance = np.linalg.qr(np.column_stack([np.ones(len(data)), data[:, :4]])).Q
        data -= nuisance @ (nuisance.T @ data)
        path = LinearPath(oracles.unit_columns(data[:, 5:]), nuisance)
        testing = next_entry.Testing(seed, clusters=clusters, error=0.15)
        entry = next(path.tests(data[:, 4].copy(), None, testing))
        p_values.append([np.exp(entry.model.log_p), entry.p_value])
    assert_only_the_default_holds(*np.transpose(p_values))


def test_an_exact_fit_gets_a_bound_and_not_zero():
    X, _ = oracles.correlated_problem(0, 4, 2)
    assert -np.inf < entries(X, X[:, 0], robust=False)[0].model.log_p < -15


def test_tall_data_flipped_in_groups_agree_with_unequal_variances():
    rng = np.random.default_rng(0)
    X = oracles.unit_columns(rng.normal(size=(9000, 1)))
    noise = rng.normal(size=9000) * np.abs(X[:, 0]) * 95
    y = noise + X[:, 0] * (5 - noise @ X[:, 0])
    (entry,) = entries(X, y)
    sandwich = np.linalg.norm(X[:, 0] * (y - y.mean()))
    # The variance from 2,000 groups is itself uncertain by about sqrt(4 / 2000).
    assert stats.norm.isf(entry.p_value / 2) == pytest.approx(5 / sandwich, rel=0.1)
    assert entry.model.log_p < entry.flips.log_p - 3


@pytest.mark.parametrize("clusters", [None, np.arange(60) // 2])
def test_many_outcomes_at_once_agree_with_one_at_a_time(clusters):
    X, _ = oracles.correlated_problem(0, 60, 5)
    Y = np.random.default_rng(1).standard_t(4, (60, 60)) + np.outer(X[:, 0], np.arange(60) / 7)
    Y -= Y.mean(axis=0)
    alone = [entries(X, y, steps=1, clusters=clusters)[0] for y in Y.T]
    p_model = np.exp([entry.model.log_p for entry in alone])
    testing = next_entry.Testing(clusters=clusters, error=0.1)
    together = flip_first_entries(LinearPath(X), Y, np.abs(X.T @ Y).max(axis=0), p_model, testing)
    for entry, (log_p, error) in zip(alone, together.T, strict=True):
        assert_close(entry.flips, np.exp(log_p), np.exp(log_p) * error)
        assert error < 0.12 or np.exp(log_p) * (1 - 2.5 * error) > 0.05


def test_a_tie_is_not_taken_for_evidence():
    X = oracles.unit_columns(np.kron(np.eye(4), [[1], [-1], [0], [0]]))
    y = X @ [1, 1, 0.3, 0.1] + np.tile([1, 1, -1, -1], 4)
    first, second = entries(X, y, steps=2)
    assert (first.note, second.note) == ("", "tie")
    assert second.model.log_p > np.log(0.3)


@given(st.integers(0, 10**6), st.integers(4, 25), st.integers(1, 12), st.booleans())
def test_p_values_do_not_depend_on_units_depth_or_the_other_law(seed, n, p, stepwise):
    X, y = oracles.correlated_problem(seed, n, p)
    found = entries(X, y, steps=3, stepwise=stepwise, error=0.3)
    rescaled = entries(X, y * 2.0**200, steps=2, stepwise=stepwise, error=0.3, robust=False)
    for entry, other in zip(found, rescaled, strict=False):
        if not np.isnan(entry.p_value):
            assert entry.model == other.model
            assert 2.0 ** (1 - n) <= entry.p_value * (1 + 1e-12) and entry.p_value <= 1


@pytest.mark.parametrize("carriers", [2, 3])
def test_the_level_holds_where_a_rare_columns_carriers_are_far_noisier(carriers):
    rng = np.random.default_rng(0)
    counts = np.r_[carriers, np.geomspace(4, 50, 12)]
    X = oracles.unit_columns(rng.random((100, 13)).argsort(axis=0) < counts)
    Y = rng.normal(size=(100, 400)) * np.sqrt(0.2 + 100 * X[:, :1] ** 2)
    assert_only_the_default_holds(*first_p_values(X, Y))
