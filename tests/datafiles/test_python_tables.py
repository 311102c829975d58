"""Tables as a Python caller passes them."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

from simstudy import InputError, covariance_test


@pytest.fixture
def frame():
    values = np.random.default_rng(0).normal(size=(30, 4))
    return pd.DataFrame(values, columns=["age", "dose", "weight", "y"]).assign(arm=list("cab") * 10)


@pytest.mark.parametrize("convert", [pl.from_pandas, pa.table, pa.record_batch])
def test_polars_and_arrow_tables_keep_their_names(frame, convert):
    X, y, age = frame[["dose", "arm"]], frame[["y", "weight"]], frame[["age"]]
    found = covariance_test(convert(X), convert(y), covariates=convert(age))
    assert_frame_equal(found.table, covariance_test(X, y, covariates=age).table)
    assert ": age." in found.summary()
    found = covariance_test(convert(X), convert(y)["y"], covariates="arm")
    assert_frame_equal(found.table, covariance_test(X, frame.y, covariates="arm").table)


def test_polars_series_and_levels(frame):
    assert covariance_test(pl.from_pandas(frame.age), frame.y).predictors == ["age"]
    for kind, names in [(pl.Categorical, "bc"), (pl.Enum(["b", "c", "a"]), "ca")]:
        arm = pl.from_pandas(frame.arm).cast(kind)
        assert covariance_test(arm, frame.y).predictors == [f"arm={name}" for name in names]


@pytest.mark.parametrize("covariates", [[0], (np.int64(0),), 0])
def test_covariates_by_position(frame, covariates):
    X = frame.drop(columns="y")
    expected = covariance_test(X, frame.y, covariates=["age"]).table
    assert_frame_equal(covariance_test(X, frame.y, covariates=covariates).table, expected)
    with pytest.raises(InputError, match="no column 9"):
        covariance_test(X, frame.y, covariates=[9])


@pytest.mark.parametrize("others", [["age"], ["age", "arm"]])
def test_no_column_is_refused_for_its_name(frame, others):
    assert "sample" in covariance_test(frame[others].assign(sample=range(30)), frame.y).predictors


def test_the_first_level_of_a_categorical_is_the_reference(frame):
    X = frame[["arm"]].astype(pd.CategoricalDtype(["unused", "b", "c", "a"]))
    result = covariance_test(X, frame.y)
    assert result.predictors == ["arm=c", "arm=a"]
    assert "measured against arm=b." in result.summary()
