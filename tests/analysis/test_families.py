"""Logistic, Poisson and Cox models through `covariance_test`."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pandas.testing import assert_frame_equal

from simstudy import InputError, covariance_test
from tests import oracles

DATA = pd.read_csv(oracles.EXPECTED / "families_data.csv")
X = DATA.filter(like="x")
REFERENCE = pd.read_csv(oracles.EXPECTED / "next_entry.csv")


def result_of(name, family, request):
    if name == "SAheart":
        frame = pd.read_csv(request.getfixturevalue("public_data") / "SAheart.data", index_col=0)
        return covariance_test(frame.drop(columns="chd"), frame["chd"])
    if name == "lung":
        frame = pd.read_csv(request.getfixturevalue("public_data") / "lung.csv")
        return covariance_test(frame.drop(columns=["inst", "time"]), frame["time"], event="status")
    response = {"binomial": "case", "poisson": "count", "cox": "time"}[family]
    event = DATA["event"] if family == "cox" else None
    return covariance_test(X, DATA[response], family=family, event=event)


@pytest.mark.parametrize(
    ("name", "family"),
    list(REFERENCE.query("family != 'gaussian'").groupby(["data", "family"]).groups),
)
def test_the_table_against_the_reference(name, family, request):
    result = result_of(name, family, request)
    expected = REFERENCE.query("data == @name and family == @family").reset_index()
    table = result.table.head(len(expected))
    assert (result.family, result.sigma, result.df) == (family, None, None)
    assert list(table.variable) == list(expected.variable)
    assert_allclose(table.knot, expected.knot, rtol=1e-5)
    known = expected.covariance_drop.notna()
    assert_allclose(table.statistic[known], expected.covariance_drop[known], rtol=1e-5, atol=1e-5)
    assert_allclose(table.p_covariance, np.exp(-table.statistic))
    larger = np.maximum(expected.p_model, expected.p_flips)
    error = np.hypot(table.p_value_se, np.maximum(expected.p_model_se, expected.p_flips_se))
    assert (np.abs(table.p_value - larger) < 4 * error).all()
    assert result.plot().axes[0].lines


@pytest.mark.parametrize(
    ("no", "yes"),
    [(1, 2), (False, True), ("No", "Yes"), ("control", "case"), ("a", "b"), (-1.0, 1.0)],
)
def test_any_two_values_are_binomial_and_the_event_is_named(no, yes):
    result = covariance_test(X, DATA["case"].map({0: no, 1: yes}))
    assert_frame_equal(result.table, covariance_test(X, DATA["case"], family="binomial").table)
    assert f"case = {str(yes).removesuffix('.0')}, against" in " ".join(result.about())


def test_a_categorical_orders_its_own_values_and_spelling_does_not_matter():
    words = DATA["case"].map({0: "z", 1: "a"})
    signs = covariance_test(X, DATA["case"].to_numpy()).table.sign
    assert list(covariance_test(X, words.to_numpy()).table.sign) == list(-signs)
    ordered = words.astype(pd.CategoricalDtype(["z", "a"]))
    assert list(covariance_test(X, ordered).table.sign) == list(signs)
    untidy = (
        DATA["case"].map({0: "no", 1: "yes"}).mask(DATA.index % 2 == 0, lambda y: y.str.upper())
    )
    assert list(covariance_test(X, untidy).table.sign) == list(signs)
    assert covariance_test(X, untidy.mask(DATA.index < 3)).n == len(X) - 3


@pytest.mark.parametrize(
    ("name", "censored", "event", "typed"),
    [
        ("status", 1, 2, "status"),
        ("status", "censored", "dead", "status"),
        ("outcome", "alive", "relapsed", "outcome"),
        ("died", False, True, "died"),
        ("censored", 1, 0, "censored"),
        ("censored", "yes", "no", "censored"),
        ("OS_censored", 1, 0, "OS_censored"),
        ("uncensored", 0, 1, "uncensored"),
        ("cens", 1, 0, "cens=0"),
        ("group", "b", "a", "group=A"),
    ],
)
def test_events_are_read_as_they_are_coded(name, censored, event, typed):
    frame = X.assign(**{name: DATA["event"].map({0: censored, 1: event})})
    result = covariance_test(frame, DATA["time"], event=typed)
    assert_frame_equal(result.table, covariance_test(X, DATA["time"], event=DATA["event"]).table)
    assert f"The event is {name} = {event}" in " ".join(result.about())


def test_times_beside_an_event_column_are_not_taken_for_measurements():
    frame = X.assign(Status=DATA["event"] + 1)
    with pytest.raises(InputError, match=r"--event Status.*--family gaussian"):
        covariance_test(frame, DATA["time"])
    assert "Status" in covariance_test(frame, DATA["time"], family="gaussian").predictors
    assert covariance_test(frame, DATA["time"] - DATA["time"].median()).family == "gaussian"
    assert covariance_test(X.assign(smoking_status=DATA["event"]), DATA["time"]).n == len(X)


def test_a_linear_model_of_two_values_can_be_asked_for():
    result = covariance_test(X, DATA["case"], family="gaussian")
    assert result.sigma > 0 and result.table.knot[0] == pytest.approx(1.5041347)


def test_covariates_are_free_in_the_likelihood():
    from statsmodels.api import Poisson, add_constant

    table = covariance_test(X, DATA["count"], covariates=["x1"], family="poisson").table
    score = Poisson(DATA["count"], add_constant(X["x1"])).fit(disp=False).resid_response
    assert table.knot[0] == pytest.approx(np.abs(score @ oracles.unit_columns(X)).max())


def test_separation_ends_the_tests_with_a_note():
    result = covariance_test(X, X["x1"] + 0.01 * X["x2"] > 0)
    assert result.forward_stop() == ["x1"]
    assert result.table.p_value[1:].isna().all()
    assert "separate the outcome" in repr(result)


def test_many_outcomes_of_one_family_equal_single_calls():
    Y = pd.DataFrame({"case": DATA["case"], "event": DATA["event"], "rare": DATA.index < 2})
    many = covariance_test(X, Y)
    assert (many.family, list(many.skipped)) == ("binomial", ["rare"])
    for name, rows in many.table.groupby("outcome"):
        assert_allclose(rows.p_value, covariance_test(X, Y[name]).table.p_value)


@pytest.mark.parametrize(
    ("y", "options", "message"),
    [
        (DATA["count"], {"family": "binomial"}, "two values"),
        (DATA["count"] - 1, {"family": "poisson"}, "cannot be negative"),
        (DATA["time"] - DATA["time"].median(), {"event": DATA["event"]}, "cannot be negative"),
        (DATA["time"], {"event": np.zeros(80)}, "no events"),
        (DATA["time"], {"event": DATA["count"]}, "must have two values"),
        (DATA["time"], {"event": DATA["event"].map({0: "a", 1: "b"})}, "Say which value"),
        (DATA["time"], {"event": DATA["event"], "family": "poisson"}, "belongs to the cox"),
        (DATA["time"], {"family": "cox"}, "needs event"),
        (DATA.index < 2, {}, "too few"),
        (DATA["case"], {"sigma": 1}, "has no sigma"),
        (DATA["case"], {"path": "stepwise"}, "for the gaussian family"),
        (DATA["case"], {"family": "gamma"}, "gaussian, binomial, poisson or cox"),
        (np.resize(list("abc"), 80), {}, "3 values"),
    ],
)
def test_what_cannot_be_tested_is_refused_by_its_cause(y, options, message):
    with pytest.raises(InputError, match=message):
        covariance_test(X, y, **options)


@pytest.mark.parametrize("name", ["cens", "alive", "survived", "relapse_free"])
def test_a_name_that_may_mean_either_must_say_its_event(name):
    with pytest.raises(InputError, match=f"--event {name}="):
        covariance_test(X.assign(**{name: DATA["event"]}), DATA["time"], event=name)


def test_events_and_clusters_passed_as_values_leave_the_predictors():
    frame = X.assign(status=DATA["event"], home=DATA.index // 2)
    result = covariance_test(frame, DATA["time"], event=frame.status, clusters=frame.home)
    assert result.predictors == list(X)


def test_an_outcome_that_its_covariates_separate_is_skipped_by_name():
    Y = pd.DataFrame({"case": DATA["case"], "split": X["x1"] > 0})
    result = covariance_test(X, Y, covariates=["x1"])
    assert list(result.skipped) == ["split"] and np.isnan(result.global_p_value["split"])
