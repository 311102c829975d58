"""Each measure against a closed form, and each standard error against the spread over reruns."""

import numpy as np
import pytest
from scipy import special, stats

from simstudy import compare_study, load_draws, run_study

N, SHIFT = 5, 0.3
BETA = np.array([2.0, 2.0, 0, 0, 0])


def normal_sample(rng, size, rerun=0):
    return {"x": 1 + rng.normal(size=(size, N)), "truth": 1.0}


def shifted_t(x, size):
    """Student's 90% interval and test, with an estimate that is off by SHIFT."""
    mean, se = x.mean(axis=1), x.std(axis=1, ddof=1) / np.sqrt(N)
    half = se * special.stdtrit(N - 1, 0.95)
    return {
        "estimate": mean + SHIFT,
        "se": se,
        "lower": mean - half,
        "upper": mean + half,
        "p_value": 2 * special.stdtr(N - 1, -abs(mean) / se),
        "largest": x.max(axis=1),
    }


def shared_noise(rng, size, rho, rerun=0):
    common, own = rng.normal(size=(size, 1)), rng.normal(size=(size, len(BETA)))
    return {"z": BETA + np.sqrt(rho) * common + np.sqrt(1 - rho) * own, "truth": BETA}


def threshold(z, size, rng, cut=1.0):
    return {"selected": abs(z) > cut}


def everything(z, size, rng, cut=1.0):
    """Skewed errors, targets that are missing at random, and intervals that may be infinite."""
    estimate = np.where(rng.random(z.shape) < 0.2 * cut, np.nan, z + cut * z**2 / 10)
    se = np.exp(cut * (z - BETA) / 3)
    return {
        "estimate": estimate,
        "se": se,
        "lower": estimate - se,
        "upper": np.where(z - BETA > cut, np.inf, estimate + se),
        "p_value": 2 * special.ndtr(-abs(z) * cut),
        "selected": abs(z) > cut,
        "own": np.exp(z[:, 0] * cut / 4),
    }


def study(data, methods, replications=100_000, grid=None, **keys):
    grid = {"data": data} | (grid or {})
    return {"name": "s", "replications": replications, "grid": grid, "methods": methods} | keys


def assert_matches(table, expected):
    found = table.set_index("measure")
    assert set(found.index) == set(expected)
    for name, value in expected.items():
        assert abs(found.estimate[name] - value) <= 4 * found.se[name], name
        assert found.se[name] < 0.01


def test_estimates_intervals_and_tests_of_a_normal_mean():
    t = stats.t(N - 1)
    noncentral = stats.nct(N - 1, np.sqrt(N))
    expected = {
        "bias": SHIFT,
        "empirical_se": np.sqrt(1 / N),
        "rmse": np.sqrt(1 / N + SHIFT**2),
        "model_se": np.sqrt(1 / N),
        "coverage": 0.9,
        "median_length": 2 * t.ppf(0.95) * np.sqrt(stats.chi2(N - 1).median() / (N - 1) / N),
        "infinite": 0,
        "rejection_rate": noncentral.sf(t.ppf(0.975)) + noncentral.cdf(t.ppf(0.025)),
        "largest": 1 + stats.norm.expect(lambda z: N * z * stats.norm.cdf(z) ** (N - 1)),
    }
    assert_matches(run_study(study(normal_sample, [shifted_t]), jobs=1), expected)


def test_selection_among_independent_normals():
    hit, false = stats.norm.sf(-1) + stats.norm.sf(3), 2 * stats.norm.sf(1)
    found, wrong = stats.binom(2, hit), stats.binom(3, false)
    expected = {
        "fdr": sum(found.pmf(s) * wrong.pmf(v) * v / (s + v) for s in range(3) for v in (1, 2, 3)),
        "fwer": wrong.sf(0),
        "power": hit,
        "exact_model": found.pmf(2) * wrong.pmf(0),
        "model_size": 2 * hit + 3 * false,
    }
    assert_matches(run_study(study(shared_noise, [threshold], grid={"rho": 0}), jobs=1), expected)


def test_a_standard_error_alone_gives_a_normal_interval_and_infinities_are_counted():
    def known_sigma(x, size):
        return {"estimate": x[:, 0], "se": np.where(x[:, 1] > 1, np.inf, 1)}

    found = run_study(
        study(normal_sample, [known_sigma], measures=["coverage", "infinite"]), jobs=1
    )
    assert_matches(found, {"coverage": 0.975, "infinite": 0.5})
    assert list(found.used) == [100_000] * 2


def test_each_standard_error_matches_the_spread_over_reruns_paired_ones_too():
    reruns, methods = 200, [{"use": everything, "cut": [1, 1.3]}]
    grid = {"rho": 0.7, "rerun": range(reruns)}
    table = run_study(
        study(shared_noise, methods, 1000, grid, reference="everything(cut=1)"), jobs=1
    ).query("method == 'everything(cut=1.3)'")
    assert table.measure.nunique() == 14
    for measure, rows in table.groupby("measure"):
        for value, error in (("estimate", "se"), ("difference", "difference_se")):
            squares = (rows[value] - rows[value].mean()) ** 2
            claimed = (rows[error] ** 2).mean()
            assert abs(squares.mean() - claimed) < 4 * squares.sem(), (measure, value)
            assert squares.sem() < 0.15 * claimed, "the check must be able to see a factor of 2"


def test_measures_and_differences_against_the_draws():
    def some(x, size):
        found = shifted_t(x, size)
        return {key: np.where(x[:, 0] > 1, value * 1.1, np.nan) for key, value in found.items()}

    both = study(normal_sample, [shifted_t, some], 300_000, reference=shifted_t)
    table, draws = run_study(both, jobs=1), load_draws(both)
    found = table[table.method == "some"].set_index("measure")
    own, reference = (
        draws[draws.method == name].set_index("replication") for name in ("some", "shifted_t")
    )
    own = own.dropna()
    reference = reference.loc[own.index]
    assert (found.used == len(own)).all()
    lengths = (own.upper - own.lower).median(), (reference.upper - reference.lower).median()
    assert found.estimate["median_length"] == pytest.approx(lengths[0], rel=1e-14)
    assert found.difference["median_length"] == pytest.approx(lengths[0] - lengths[1], rel=1e-12)
    assert found.estimate["empirical_se"] == pytest.approx(own.estimate.std())
    paired = own.estimate - reference.estimate
    assert found.loc["bias", ["difference", "difference_se"]].tolist() == pytest.approx(
        [paired.mean(), paired.sem()]
    )


@pytest.mark.parametrize("has_truth", [True, False])
def test_a_huge_mean_costs_no_accuracy(has_truth):
    def far(rng, size):
        return {"x": 1e9 + rng.normal(size=size)} | ({"truth": 0.0} if has_truth else {})

    far_off = study(far, [lambda x, size: {"estimate": x, "own": x}], 5000)
    found = run_study(far_off, jobs=1).set_index("measure")
    x = load_draws(far_off).estimate
    assert found.estimate["empirical_se"] == pytest.approx(x.std(), rel=1e-6)
    assert found.se["empirical_se"] == pytest.approx(1 / np.sqrt(2 * 5000), rel=0.15)
    assert found.se["own"] == pytest.approx(x.sem(), rel=1e-6)


def test_compare_shows_the_true_spread_of_every_measure():
    table = compare_study(study(normal_sample, [shifted_t]), [200], jobs=1).set_index("measure")
    varying = table.drop("infinite")
    assert (abs(varying.observed_sd / varying.formula_se - 1) < 4 / np.sqrt(2 * 100)).all()
    assert table.needed["coverage"] == pytest.approx(0.09 / 0.005**2, rel=0.1)
