from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from simstudy.datafiles.predictors import encode, missing_rows, numeric_columns
from simstudy.errors import InputError


def test_categories_become_indicators_in_place_against_the_first_level():
    frame = pd.DataFrame({0: [1.5, 2, 3, 4], "arm": ["c", "a", " B", "a"], "z": [5, 6, 7, 8]})
    matrix, names = encode(frame)
    assert names == [0, "arm=B", "arm=c", "z"]
    assert matrix.tolist() == [[1.5, 0, 1, 5], [2, 0, 0, 6], [3, 1, 0, 7], [4, 0, 0, 8]]


@pytest.mark.parametrize(
    ("column", "name"),
    [
        ([True, False, True], "x"),
        (pd.array([True, False, True], dtype="boolean"), "x"),
        (pd.array([1, 0, 1], dtype="Int64"), "x"),
        (np.array([Decimal(1), 0, "1.0"], dtype=object), "x"),
        (pd.array(["b", "a", "b"], dtype="string"), "x=b"),
        (pd.Categorical([9, 10, 9], categories=[11, 10, 9, 8]), "x=9"),
        (pd.Categorical(["high", "low", "high"], categories=["low", "high"]), "x=high"),
        (["aa", "Aa", "aa"], "x=aa"),
        (["20 mg", "10 mg", "20 mg"], "x=20 mg"),
    ],
)
def test_every_dtype_is_encoded(column, name):
    matrix, names = encode(pd.DataFrame({"x": column}))
    assert (matrix.dtype, matrix.tolist(), names) == (np.float64, [[1], [0], [1]], [name])


def test_a_lone_level_is_a_constant_column():
    matrix, names = encode(pd.DataFrame({"site": ["A", "A", "A"]}))
    assert (matrix.tolist(), names) == ([[1], [1], [1]], ["site=A"])


def test_a_numeric_frame_is_not_copied():
    values = np.arange(12.0).reshape(4, 3)
    matrix, names = encode(pd.DataFrame(values, columns=["lipid", "ACID", "age"], copy=False))
    assert np.shares_memory(matrix, values)
    assert names == ["lipid", "ACID", "age"]


@pytest.mark.parametrize(
    ("name", "column", "message"),
    [
        ("x", [1, 0, "n.d.", 1], r"row 2, column 'x': 'n\.d\.' is not a number"),
        ("x", ["<5"] * 4 + ["6", "7.5"], "row 0, column 'x': '<5' is not a number"),
        ("x", ["1,5", "2,5", "1,5"], "'1,5' is not a number"),
        ("x", [f"{at % 12}.5 kg" for at in range(50)], r"'0\.5 kg' is not a number"),
        ("x", [1, np.inf, 2], "row 1, column 'x': the value is infinite"),
        ("x", ["a", None, "b", "a"], "row 1, column 'x': the value is missing"),
        ("x", pd.array([1, None], dtype="Int64"), "row 1, column 'x': the value is missing"),
        ("x", ["male", "female", "male", "Male"], "row 3.*'Male' is nearly the same as 'male'"),
        ("x", ["P1", "P2", "P3"], "looks like an ID.*\nLeave it out"),
        ("patient_id", [104, 101, 107], "looks like an ID.*\nLeave it out"),
        ("x", pd.to_datetime(["2020-01-01", "2020-01-01"]), "dates.*\nLeave it out"),
        ("x", ["01.02.2020", "01.02.2020", "03.02.2020"], "dates.*\nLeave it out"),
        ("x", ["3 Mar 2020", "3 Mar 2020", "4 Mar 2020"], "dates.*\nLeave it out"),
        ("x", ["02MAR2020", "02MAR2020", "04MAR2020"], "dates.*\nLeave it out"),
        ("x", ["2020-02", "2020-02", "2020-03"], "dates.*\nLeave it out"),
        ("USUBJID", [*range(12), 3], "looks like an ID"),
        ("x", ["no", "yes", "?", "no"], "row 2, column 'x': '\\?' seems to stand for a missing"),
        ("x", ["no", "yes"] * 10 + ["-"], "row 20.*missing"),
        ("x", ["$1", "$3", "$1"], "row 0, column 'x': '.1' is not a number"),
        ("x", [[1], [2]], "holds lists"),
        ("x", [f"c{at % 1001}" for at in range(3003)], "limit is 1,000"),
    ],
)
def test_what_cannot_be_a_predictor_is_refused(name, column, message):
    with pytest.raises(InputError, match=message):
        encode(pd.DataFrame({name: column}))


@pytest.mark.parametrize("names", [["g", "g"], ["g", "g=b"]])
def test_names_must_stay_distinct(names):
    with pytest.raises(InputError, match="2 columns are named"):
        encode(pd.DataFrame([["a", 1], ["b", 2]], columns=names))


def test_missing_rows_of_any_dtype():
    frame = pd.DataFrame(
        {"a": pd.array([None, 1, 2, 3], dtype="Int64"), "g": ["x", None, " ", "y"], "b": True}
    )
    assert missing_rows(frame).tolist() == [True, True, True, False]


def test_responses_keep_their_missing_values():
    frame = pd.DataFrame({"a": pd.array([1, None], dtype="Int64"), "b": [None, "2.5"]})
    np.testing.assert_array_equal(numeric_columns(frame), [[1, np.nan], [np.nan, 2.5]])
    np.testing.assert_array_equal(numeric_columns(frame[["a"]]), [[1], [np.nan]])


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (["yes", "no", None], "must be numbers"),
        ([True, False], "must be numbers"),
        (pd.to_datetime(["2020-01-01", "2020-01-02"]), "must be numbers"),
        ([1.5, None, "died", 2], "row 2, column 'y': 'died'"),
        ([1.5, -np.inf], "row 1, column 'y': the value is infinite"),
    ],
)
def test_what_cannot_be_a_response_is_refused(column, message):
    with pytest.raises(InputError, match=message):
        numeric_columns(pd.DataFrame({"y": column}))


def test_a_count_of_the_rows_is_refused_by_its_name_alone():
    frame = pd.DataFrame({"day": range(1, 21), "dose": np.arange(20) % 3})
    assert encode(frame)[1] == ["day", "dose"]
    with pytest.raises(InputError, match="'No' looks like an ID"):
        encode(frame.rename(columns={"day": "No"}))
