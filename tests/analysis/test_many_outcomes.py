import tracemalloc

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from simstudy import covariance_test
from tests import oracles


@pytest.mark.parametrize("test", ["next_entry", "spacing"])
@pytest.mark.parametrize(("p", "sigma"), [(5, None), (5, 2.0), (30, None)])
def test_each_outcome_equals_a_single_call(p, sigma, test):
    X, _ = oracles.correlated_problem(0, 20, p)
    Y = pd.DataFrame(np.random.default_rng(1).normal(size=(20, 6)), columns=list("uvwxyz"))
    Y.loc[3, ["v", "y"]] = Y.loc[7, "w"] = np.nan
    many = covariance_test(X, Y, sigma, test=test)
    assert list(many.table.outcome.unique()) == list(Y)
    for name, rows in many.table.groupby("outcome"):
        one = covariance_test(X, Y[name], sigma, test=test)
        assert_frame_equal(rows[one.table.columns].reset_index(drop=True), one.table)
        assert many.sigma[name] == pytest.approx(one.sigma)
        assert many.global_p_value[name] == pytest.approx(one.global_p_value)
        assert many.forward_stop(0.5)[name] == one.forward_stop(0.5)


def test_an_outcome_that_cannot_be_tested_is_named_and_stops_no_other():
    X, y = oracles.correlated_problem(0, 20, 3)
    result = covariance_test(
        X, pd.DataFrame({"flat": 1.0, "y": y, "sign": y > 0, "none": np.nan}).astype(float)
    )
    assert set(result.table.outcome) == {"y"}
    assert list(result.skipped) == ["flat", "sign", "none"]
    assert "Skipped 3 outcomes: flat is constant" in result.summary()


@pytest.mark.parametrize("options", [{"robust": False}, {"test": "spacing"}])
def test_memory_stays_near_the_size_of_the_result(options):
    X, _ = oracles.correlated_problem(0, 300, 10)
    Y = np.random.default_rng(0).standard_normal((300, 100_000), np.float32)
    covariance_test(X, Y[:, :200], steps=1, **options).summary()
    tracemalloc.start()
    result = covariance_test(X, Y, steps=1, **options)
    assert len(result.table) == 100_000
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < Y.nbytes / 3
    oracles.assert_rate(result.table.p_value <= 0.01, 0.01)
    oracles.assert_rate(result.global_p_value <= 0.01, 0.01)
