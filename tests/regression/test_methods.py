import numpy as np
import pytest
from scipy import stats
from sklearn.linear_model import LassoLarsIC, LogisticRegression

from simstudy import covariance_test
from simstudy.core.records import FAILED, GIVEN
from simstudy.errors import InputError
from simstudy.regression.registry import METHODS
from tests.oracles import assert_rate, load_data, optimality_gap, unit_columns
from tests.regression.studies import datasets, records, scenarios

SMALL = {"n": 60, "p": 8, "design": "ar1", "rho": 0.4}


def apply(name, data, **options):
    plugin = METHODS[name].plugin
    given = {"rng": np.random.default_rng(0), **data, **options}
    return plugin.function(**{key: given[key] for key in plugin.parameters if key in given})


def untidy(data):
    """Other units and origins, then a constant column and a copy of a true predictor."""
    units = 10.0 ** np.arange(-3, 5)
    X = data["X"] * units + 7 * units
    X = np.column_stack([X, np.full(len(X), 0.1), X[:, 0]])
    return data | {"X": X, "y": data["y"] + 5, "truth": np.append(data["truth"] / units, [0, 0])}


@pytest.mark.parametrize("name", METHODS)
def test_units_constants_and_copies_do_not_matter(name):
    (data,) = datasets(1, **SMALL, beta=[20, 0, -15])
    plain, found = apply(name, data), apply(name, untidy(data))
    if "selected" in plain:
        assert found["selected"].tolist() == [*plain["selected"], False, False]
        assert found["selected"][0]
    for key in {"estimate", "target"} & plain.keys():
        assert found[key][2] == pytest.approx(plain[key][2] * 10, rel=1e-6)


@pytest.mark.parametrize("name", ["forward_stop", "cv_lasso"])
def test_a_ridge_selects_copies_together(name):
    (data,) = datasets(1, **SMALL, beta=[20, 0, -15])
    assert apply(name, untidy(data), ridge=1)["selected"][[0, 9]].all()


@pytest.mark.parametrize("options", [{}, {"test": "spacing"}, {"path": "stepwise"}, {"ridge": 1}])
@pytest.mark.parametrize("name", ["sign_change", "prostate"])
def test_forward_stop_selects_as_on_users_data(name, options, request):
    X, y = load_data(name, request)
    found = apply("forward_stop", {"X": X, "y": y}, **options)["selected"]
    assert set(X.columns[found]) == set(covariance_test(X, y, **options).forward_stop(0.1))


def test_false_steps_are_those_after_the_last_true_predictor():
    (data,) = datasets(1, n=60, p=4, design="orthogonal", beta=[40, 30, 20, 10])
    found = apply("first_large", data, truth=[0, 1, 0, 0])
    assert (found["false_steps"], found["nothing_selected"]) == (2 / 4, False)
    assert not apply("first_large", data, truth=[0, 0, 0, 1])["any_false_step"]


def test_stopping_rules_keep_their_promises():
    methods = [
        {"use": "first_large", "robust": False},
        {"use": "first_large", "test": "spacing", "name": "spacing"},
    ]
    for found in records(500, SMALL, methods=methods):
        assert_rate(found.arrays["any_false_step"], 0.1)
        assert_rate(found.arrays["nothing_selected"], 0.9)


def test_bic_agrees_with_scikit_learn():
    for data in datasets(30, **SMALL | {"rho": 0.8}, beta=[4, -3, 0, 2]):
        peer = LassoLarsIC("bic").fit(data["X"], data["y"])
        np.testing.assert_allclose(apply("bic", data)["estimate"], peer.coef_, atol=1e-8)


def test_logistic_bic_beats_every_penalty_on_a_grid():
    (data,) = datasets(1, **SMALL | {"n": 200}, beta=[12, 0, -8], family="binomial")
    X, y = data["X"], data["y"]

    def criterion(coefficients):
        eta = (X @ coefficients)[:, None] + np.linspace(-1, 1, 2001)
        deviance = 2 * np.sum(np.logaddexp(0, eta) - y[:, None] * eta, axis=0).min()
        return deviance + np.log(200) * np.count_nonzero(coefficients)

    lasso = LogisticRegression(l1_ratio=1, solver="liblinear", intercept_scaling=1e3, tol=1e-8)
    peers = [lasso.set_params(C=C).fit(X, y).coef_[0] for C in np.geomspace(0.3, 30, 60)]
    assert -0.01 < min(map(criterion, peers)) - criterion(apply("bic", data)["estimate"]) < 1


def test_cv_lasso_is_a_lasso_in_the_units_of_x():
    (data,) = datasets(1, **SMALL, beta=[1, 0, -1], scale="variance")
    X, y = unit_columns(data["X"]), data["y"] - data["y"].mean()
    beta = apply("cv_lasso", data)["estimate"] * 60**0.5
    assert beta[0] > 0 > beta[2]
    assert optimality_gap(X, y, beta, np.abs((y - X @ beta) @ X).max()) < 1e-9


def test_least_squares_reports_only_what_the_data_determine():
    (data,) = datasets(1, **SMALL, k0=2)
    found = apply("least_squares", untidy(data))
    assert np.isnan(found["estimate"]).nonzero()[0].tolist() == [0, 8, 9]
    simple = apply("least_squares", data | {"X": data["X"][:, :1]})
    peer = stats.linregress(data["X"][:, 0], data["y"])
    assert [simple[key][0] for key in ("estimate", "se", "p_value")] == pytest.approx(
        [peer.slope, peer.stderr, peer.pvalue]
    )


@pytest.mark.parametrize("family", ["binomial", "poisson", "cox"])
@pytest.mark.parametrize("name", ["forward_stop", "cv_lasso", "bic"])
def test_selection_serves_every_family(name, family):
    grid = SMALL | {"n": 400, "beta": [0, 0.8, 0, 0, -0.8], "scale": "variance", "family": family}
    (found,) = records(3, grid, methods=[name])
    assert found.arrays["selected"][:, [1, 4]].all()
    assert found.arrays["selected"].mean() < 0.8


def test_too_few_events_and_separation_count_as_failures():
    grid = SMALL | {"family": "binomial"}
    (found,) = records(20, grid | {"prevalence": 0.07}, methods=["cv_lasso"])
    assert set(found.status) == {GIVEN, FAILED}
    assert "too few" in found.messages[0].text
    (found,) = records(2, grid | {"beta": [1e4]}, methods=["maximum_likelihood"])
    assert "separate the outcome" in found.messages[0].text


def covered(found):
    """For the first variable reported in each replication, which makes them independent."""
    lower, upper, target = found.by_target("lower", "upper", "target")
    rows = np.flatnonzero(~np.isnan(target).all(axis=1))
    at = rows, np.isnan(target[rows]).argmin(axis=1)
    return (lower[at] <= target[at]) & (target[at] <= upper[at])


def test_intervals_cover_their_projection_targets():
    methods = [
        {"use": "naive", "entries": 1},
        {"use": "selective", "entries": 2, "robust": False},
        {"use": "split", "robust": False},
    ]
    grid = SMALL | {"rho": 0.7, "k0": 4, "signal": 1, "signs": "alternating", "scale": "length"}
    naive, selective, split = records(600, grid, methods=methods)
    assert covered(naive).mean() < 0.8
    assert_rate(covered(selective), 0.9)
    assert_rate(covered(split), 0.9)


def test_intervals_are_those_of_users_data():
    data = untidy(datasets(1, **SMALL, beta=[6, 0, -5])[0])
    table = covariance_test(data["X"], data["y"]).inference(entries=3).table
    for name, prefix in (("selective", ""), ("naive", "naive_")):
        found = apply(name, data, entries=3)
        for end in ("lower", "upper"):
            reported = np.sort(found[end][~np.isnan(found[end])])
            np.testing.assert_allclose(reported, np.sort(table[prefix + end]), rtol=1e-6)


@pytest.mark.parametrize(
    ("keys", "method", "words"),
    [
        ({}, {"use": "forward_stop", "test": "spacing", "path": "stepwise"}, "path: stepwise"),
        ({"family": "cox"}, {"use": "strong_stop", "test": "spacing"}, "family: cox"),
        ({"ridge": 1}, {"use": "first_large", "path": "stepwise"}, "with a ridge"),
        ({"ridge": 1}, "bic", "with a ridge"),
        ({"family": "cox"}, "least_squares", "Use maximum_likelihood"),
        ({"family": "poisson"}, "selective", "Use split"),
        ({"p": 80}, "naive", "needs sigma"),
        ({}, {"use": "selective", "entries": 9}, "at most 8"),
        ({}, {"use": "selective", "entries": 0}, "whole number from 1"),
    ],
)
def test_what_has_no_meaning_is_refused(keys, method, words):
    with pytest.raises(InputError, match=words):
        scenarios(SMALL | keys, methods=[method])


def own_data(rng, *, sigma):
    X = rng.uniform(size=(80, 5))
    return {"X": X, "y": 1.0 * (sigma * rng.normal(size=80) < 9 * X[:, 1] - 4.5)}


def test_a_users_generator_needs_no_family_and_no_truth():
    (found,) = records(3, {"data": own_data, "sigma": 2}, methods=["first_large"])
    assert found.arrays["selected"][:, 1].all()
