import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import lars_path

from simstudy import covariance_test, run_study
from simstudy.core.records import GIVEN, UNDEFINED
from simstudy.errors import InputError
from simstudy.inference.theory import orthogonal_size
from simstudy.regression.simulate import SAMPLERS
from tests.oracles import EXPECTED, assert_rate
from tests.regression.studies import records, scenarios

SMALL = {"n": 40, "p": 6, "design": "ar1", "rho": 0.5}


def first_batch(grid, **keys):
    experiment = scenarios(grid, **keys)[0].experiment
    return SAMPLERS[experiment.sampler](experiment, 0)


@pytest.mark.parametrize(
    "keys",
    [
        {"sigma": "full"},
        {"sigma": "full", "x": "fixed", "noise": "lognormal", "ridge": 2},
        {"family": "binomial"},
        {"family": "cox", "censoring": 0.3, "ridge": 0.5},
    ],
    ids=str,
)
def test_statistics_are_those_of_users_data(keys):
    grid = SMALL | {"k0": 1, "signal": 3} | keys
    study = {"statistics": ["covariance", "next_entry", "next_entry_model"], "steps": [2]}
    batch, (paper, default, model) = first_batch(grid, **study), records(4, grid, **study)
    options = {"family": keys.get("family"), "ridge": keys.get("ridge", 0), "steps": 2}
    for i in range(4):
        row = covariance_test(*batch.data(i), event=batch.event(i), **options).table.iloc[1]
        assert paper.value[i] == pytest.approx(row.statistic, rel=1e-5)
        # Each has a relative error of 6%.
        assert default.p_value[i] == pytest.approx(row.p_value, rel=4 * 0.06 * 2**0.5)
        assert model.p_value[i] == pytest.approx(row.p_model, rel=4 * 0.06 * 2**0.5)


def test_the_elastic_nets_statistic_is_the_lassos_on_augmented_data():
    grid = SMALL | {"ridge": 3, "noise": "heteroskedastic"}
    X, y = first_batch(grid).data(0)
    path = lars_path(np.vstack([X, 3**0.5 * np.eye(6)]), np.append(y, np.zeros(6)), method="lasso")
    assert records(1, grid)[0].value[0] == pytest.approx(4 * y @ X @ path[2][:, 1])


@pytest.mark.parametrize("keys", [{}, {"design": "orthogonal", "rho": 0, "sigma": "full"}], ids=str)
def test_the_model_p_value_is_uniform(keys):
    (found,) = records(500, SMALL | keys, statistics="next_entry_model")
    assert stats.kstest(found.p_value, "uniform").pvalue > 1e-4


def test_the_default_holds_where_the_paper_fails():
    grid = {"n": 100, "p": 20, "design": "binary", "noise": "lognormal", "sigma": "full"}
    paper, default = records(400, grid, statistics=["covariance", "next_entry"])
    assert np.mean(paper.p_value <= 0.05) > 0.15
    assert np.mean(default.p_value <= 0.05) < 0.07


@pytest.mark.parametrize("keys", [{}, {"x": "fixed"}, {"family": "poisson"}], ids=str)
def test_a_p_value_depends_on_its_replication_alone(keys):
    (scenario,) = scenarios(SMALL | keys, statistics=["covariance", "next_entry"])
    wanted = scenario.series[1]
    whole = scenario.simulate(scenario.series, 95, 105)[wanted].value
    assert (scenario.simulate([wanted], 101, 104)[wanted].value == whole[6:9]).all()


def test_too_few_events_are_counted():
    (found,) = records(1000, SMALL | {"family": "binomial", "prevalence": 0.1})
    assert set(found.status) == {GIVEN, UNDEFINED}
    assert_rate(found.status == UNDEFINED, stats.binom.cdf(4, 40, 0.1))
    assert "too few" in found.messages[0].text


def test_separation_is_counted():
    grid = SMALL | {"family": "binomial", "beta": [1e4]}
    (found,) = records(10, grid, statistics="next_entry", steps=[2])
    assert len(found) == 10
    assert not found.used(discards=False).any()


def share_of_events(X, y, *, event):
    return event.mean(), 0.5


def test_a_plug_in_gets_the_events():
    grid = SMALL | {"family": "cox", "censoring": 0.25}
    (found,) = records(200, grid, statistics=[share_of_events])
    assert abs(found.value.mean() - 0.75) < 4 * np.sqrt(0.75 * 0.25 / 8000)


def conditional(grid, replications=10_000, **keys):
    study = {"name": "precise", "grid": grid, "replications": replications}
    return run_study(study | {"estimator": "conditional"} | keys, jobs=1, progress=False)


def test_conditional_estimates_match_the_expected_table():
    expected = pd.read_csv(EXPECTED / "global_null_conditional.csv")
    grid = {key: expected[key].unique().tolist() for key in ("n", "p", "design", "rho")}
    found = conditional(grid, 4000, levels=expected.level.unique().tolist())
    both = found.merge(expected, on=[*grid, "level"], suffixes=("", "_expected"))
    assert len(both) == 135
    assert (both["mean"] == 1).all()
    for name in ("variance", "tail"):
        error = np.hypot(both[f"{name}_se"], both[f"{name}_se_expected"])
        assert (abs(both[name] - both[f"{name}_expected"]) < 4 * error).all()


def test_conditional_estimates_match_the_closed_form():
    found = conditional({"n": 300, "p": [10, 200], "design": "orthogonal"}, levels=[0.05, 1e-7])
    exact = [orthogonal_size(row.p, row.level) for row in found.itertuples()]
    assert (abs(found["tail"] - exact) < 4 * found.tail_se).all()
    assert (found.tail_se < 0.02 * found["tail"]).all()


@pytest.mark.parametrize(
    "keys",
    [{}, {"x": "fixed"}, {"design": "exchangeable", "rho": -0.1}, {"design": "x.csv", "rho": 0}],
    ids=str,
)
def test_conditional_estimates_with_sigma_unknown_match_plain_ones(keys):
    X = np.random.default_rng(0).exponential(size=(24, 5))
    pd.DataFrame(X[:, [0, 0, 1, 2, 3, 4]], columns=list("abcdef")).to_csv("x.csv", index=False)
    grid = SMALL | {"n": 24, "sigma": "full"} | keys
    precise, plain = (conditional(grid, estimator=e).iloc[0] for e in ("conditional", "plain"))
    for name in ("mean", "variance", "tail"):
        error = np.hypot(precise[f"{name}_se"], plain[f"{name}_se"])
        assert abs(precise[name] - plain[name]) < 4 * error


def with_intercept(rng, n, p):
    return np.column_stack([np.ones(n), rng.lognormal(size=(n, p - 1))])


@pytest.mark.parametrize(
    "keys",
    [{}, {"design": "binary", "rho": 0}, {"design": with_intercept, "rho": 0, "x": "fixed"}],
    ids=["tree", "explicit", "fixed"],
)
def test_the_control_has_mean_zero_and_explains_the_second_knot(keys):
    (found,) = records(20_000, SMALL | keys, estimator="conditional")
    control, knot = found.arrays["control"], found.arrays["second_knot"]
    assert abs(control.mean()) < 4 * stats.sem(control)
    assert np.var(knot - control) < knot.var() / 2


def test_conditional_errors_match_the_spread_over_reruns():
    # With sigma known, n plays no part in an orthogonal design: these are 200 reruns.
    found = conditional({"n": list(range(50, 250)), "p": 20, "design": "orthogonal"}, 2000)
    for name in ("variance", "tail"):
        assert found[name].std() == pytest.approx(found[f"{name}_se"].mean(), rel=4 / 400**0.5)


@pytest.mark.parametrize(
    ("keys", "study", "words"),
    [
        ({"k0": 1}, {"steps": [1]}, "the global null"),
        ({}, {"steps": [1, 2]}, "step 1 alone"),
        ({"noise": "t5"}, {}, "noise: normal"),
        ({"sigma": "cv"}, {}, "sigma: known or full"),
        ({"family": "cox"}, {}, "family: gaussian"),
        ({"ridge": 1}, {}, "ridge: 0"),
        ({}, {"statistics": "exact"}, "exact has no conditional estimator"),
    ],
)
def test_the_conditional_estimator_is_refused_elsewhere(keys, study, words):
    with pytest.raises(InputError, match=words):
        scenarios(SMALL | keys, estimator="conditional", **study)
