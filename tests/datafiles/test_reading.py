import csv
import subprocess
import sys
import tracemalloc

import numpy as np
import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simstudy.datafiles import delimited, reading, table
from simstudy.datafiles.predictors import encode, missing_rows, numeric_columns
from simstudy.datafiles.reading import find_columns, read_table
from simstudy.errors import InputError

CLEAN = {"age": [50.0, 61.0, 47.0], "sex": ["m", "f", "m"], "y": [1.5, -2.25, 3.0]}
ROWS = [list(CLEAN), *map(list, zip(*CLEAN.values(), strict=True))]


@pytest.fixture
def read(tmp_path):
    def read_content(content, **options):
        path = tmp_path / "data.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, **options)

    return read_content


@pytest.fixture
def workbook(tmp_path):
    def save(**sheets):
        book = openpyxl.Workbook()
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        book.save(tmp_path / "data.xlsx")
        return tmp_path / "data.xlsx"

    return save


@pytest.mark.parametrize(
    "content",
    [
        "age,sex,y\n50,m,1.5\n61,f,-2.25\n47,m,3",
        "age;sex;y\r\n50;m;1,5\r\n61;f;-2,25\r\n47;m;3\r\n",
        "sep=;\nage;sex;y\n50;m;1,5\n61;f;-2,25\n47;m;3\n",
        "age\tsex\ty\r50\tm\t1,5\r61\tf\t-2,25\r47\tm\t3\r",
        " age sex     y\n  50   m   1.5\n  61   f -2.25\n  47   m     3\n",
        "My small trial\nage sex y\n50 m 1.5\n61 f -2.25\n47 m 3\n",
        'age, "sex", y\n50, "m", 1.5\n61, "f", \u22122.25\n47, "m", +3E0\n',
        'age,sex,y\n50,m,"1,5"\n61,f,"-2,25"\n47,m,3\n',
        "Trial 7, spring 2020\n\nage,sex,y\n50,m,1.5\n\n61,f,-2.25\n,,\n47,m,3\n \n",
        "Trial,,\nYear,2020,\nBy,AB,\nage,sex,y\n50,m,1.5\n61,f,-2.25\n47,m,3\n",
        "age,sex,y\n50,m,1.5,\n61,f,-2.25,\n47,m,3,\n",
        ",,age,,sex,y,\n,,50,,m,1.5,\n,,61,,f,-2.25,\n,,47,,m,3,\n",
    ],
)
def test_a_file_as_saved_reads_as_the_clean_one(read, content):
    result = read(content)
    assert result.frame.to_dict("list") == CLEAN
    assert (result.labels, result.row_labels) == ([], None)


@pytest.mark.parametrize(
    ("content", "label"),
    [
        ('"","age","sex","y"\n"01",50,"m",1.5\n"2",61,"f",-2.25\n"c",47,"m",3\n', ""),
        ('"age" "sex" "y"\n"01" 50 "m" 1.5\n"2" 61 "f" -2.25\n"c" 47 "m" 3\n', ""),
        ("\tage\tsex\ty\n01\t 50\tm\t1.5\n2\t61\tf\t-2.25\nc\t47\tm\t3\n", ""),
        ("row.names,age,sex,y\n01,50,m,1.5\n2,61,f,-2.25\nc,47,m,3\n", "row.names"),
    ],
)
def test_row_labels_are_set_aside(read, content, label):
    result = read(content)
    assert result.frame.to_dict("list") == CLEAN
    assert result.labels == [label]
    assert result.row_labels.to_dict() == {2: "01", 3: "2", 4: "c"}
    assert "row labels" in result.notes[0]


@pytest.mark.parametrize("sep", ", ")
def test_a_first_row_without_numbers_is_not_the_header(read, sep):
    frame = read("g,y\n\na,died\nb,1\na,2\nb,3\n".replace(",", sep)).frame
    assert frame.to_dict("list") == {"g": list("abab"), "y": ["died", "1", "2", "3"]}


def test_the_index_counts_the_lines_of_the_file(read):
    result = read('Title\n\na,b,y\n1,"two\nlines",2\n\n3,x,oops\n4,x,5\n')
    assert result.frame.index.tolist() == [4, 7, 8]
    assert result.notes == ["The text above the header on line 3 is skipped."]
    with pytest.raises(InputError, match="line 7, column 'y': 'oops'"):
        numeric_columns(result.frame[["y"]])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings_are_found(read, encoding):
    frame = read("dose µg,año,€\n1,2,3\n4,5,6\n".encode(encoding)).frame
    assert list(frame) == ["dose µg", "año", "€"]


def test_options_settle_what_is_not_found(read):
    frame = read("вес:y\n1:2\n".encode("cp1251"), encoding="cp1251", sep=":").frame
    assert frame.to_dict("list") == {"вес": [1], "y": [2]}
    assert list(read("a b\ty\n1\t2\n", sep="tab").frame) == ["a b", "y"]


@pytest.mark.parametrize(
    "names", [["=SUM(A1)", "$x_1$", "a|b"], ["y", "400", "402"], ["PAR1", "NA", "y"], ["y"]]
)
def test_names_stay_as_written(read, names):
    row = ",".join(["1.5"] * len(names))
    assert list(read("\n".join([",".join(names), row, row])).frame) == names


def test_missing_values_are_blank_in_numbers_and_in_text(read):
    result = read("a,g,y,z\n1,None,NA,\n,x,2,\n3,NA,.,\n4,None,5,\n")
    assert missing_rows(result.frame[["a", "g", "y"]]).tolist() == [True, True, True, False]
    assert result.frame.dtypes[["a", "y"]].eq("float64").all()
    assert result.notes == ["Columns without values are set aside: z."]


@pytest.mark.parametrize(
    "content",
    ['a,y\n"1,234.5",1\n2.5,2\n', "a;y\n1.234,5;1\n2,5;2\n", "a;y\n1\u00a0234,5;1\n2,500;2\n"],
)
def test_marks_between_thousands_are_read_where_they_are_clear(read, content):
    assert read(content).frame["a"].tolist() == [1234.5, 2.5]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("\n,,\n", {}, "is empty"),
        ("a,y\n", {}, "no data under the header on line 1"),
        (bytes(range(256)), {}, "not a text table"),
        (b"PK\x03\x04broken", {}, "cannot be read as a workbook"),
        (b"PAR1\x15\x04broken", {}, "cannot be read as Parquet"),
        ("1,2,3\n4,5,6\n", {}, "line 1 holds data.*Add a header"),
        ("50,m,1.5\n61,f,2.5\n47,m,3\n", {}, "line 1 holds data"),
        ("a,b,y\n1,2,3\n4,5\n6,7,8\n", {}, "line 3 has 2 cells"),
        ("a,b,y\n1,2,3\n4,5,6,7\n6,7,8\n1,1,1\n", {}, "line 3 has 4 cells"),
        ("a,,y\n1,2,3\n", {}, "line 2 has '2' in column 2, which has no name"),
        ("a,y\n1.5,2,3\n2.5,5,6\n", {}, "one name short"),
        ("y\n1,5\n2,5\n", {}, "line 2 holds data.*--sep"),
        ("a,a,y\n1,2,3\n", {}, "2 columns are named 'a'"),
        ('a,y\n1,"2\n3,4\n', {}, "line 2 has a quotation mark"),
        ('a,y\n12,1\n"1,234",2\n', {}, "line 3, column 'a': '1,234' could be 1.234 or 1234"),
        ("a;y\n1.234;2,5\n12;3,5\n", {}, "line 2, column 'a': '1.234' could be.*--decimal"),
        ("a;y\n1,5;2,5\n1.5;3,5\n", {}, "line 3, column 'a': '1.5' is not a number where"),
        (",a,y\np,1,2\nq,3,4\nTotal,4,6\n", {}, "line 4 is called 'Total'"),
        (",a,y\np,1,2\nq,3,4\nMean (n=2),2,3\nSD,1,1\n", {}, "line 4 is called 'Mean"),
        ("a,y\n1,2\n3,4\n5,1\n2,2\n\n11,9\n", {}, "line 7 holds the sum"),
        ("a;y\n2.683;27\n852;7\n", {}, "line 2, column 'a': '2.683' could be 2.683 or 2683"),
        ("a,y\n1,2\n", {"sep": ";"}, "is one cell.*--sep"),
        ("a,y\n1,2\n", {"sep": "ab"}, "not a separator"),
        ("a,y\n1,2\n", {"sheet": "one"}, "Leave out --sheet"),
        ("a,y\n1,2\n", {"encoding": "klingon"}, "not a known encoding"),
        (b"\xe9,y\n1,2\n", {"encoding": "utf-8"}, "not valid utf-8"),
    ],
)
def test_bad_or_ambiguous_files_are_refused_by_name(read, content, options, message):
    with pytest.raises(InputError, match=rf"data\.csv: .*{message}"):
        read(content, **options)


def test_a_missing_file_and_a_folder_are_refused(read, tmp_path):
    read("a,y\n1,2\n")
    with pytest.raises(InputError, match=r"no such file. Did you mean 'data\.csv'"):
        read_table(tmp_path / "date.csv")
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [
        (reading, "MAX_FILE_BYTES", "the limit is 3"),
        (table, "MAX_CELLS", "more than 3 cells"),
        (delimited, "MAX_LINE_CHARACTERS", "3 characters or more"),
    ],
)
def test_input_past_a_limit_is_refused(read, monkeypatch, module, limit, message):
    monkeypatch.setattr(module, limit, 3)
    with pytest.raises(InputError, match=message):
        read("a,y\n1,2\n3,4\n")


def test_a_workbook_with_a_cover_and_a_title(workbook):
    offset = [[], [None, "Trial"], *([None, *row] for row in ROWS)]
    frame = read_table(workbook(Cover=[["Read me"]], Data=offset)).frame
    assert frame.to_dict("list") == CLEAN
    assert (frame.index.name, frame.index.tolist()) == ("row", [4, 5, 6])


def test_several_sheets_need_a_choice(workbook):
    path = workbook(Pilot=ROWS[:2], Main=ROWS)
    assert read_table(path, sheet="main").frame.to_dict("list") == CLEAN
    with pytest.raises(InputError, match=r"'Pilot', 'Main'\. Choose one with --sheet"):
        read_table(path)
    with pytest.raises(InputError, match="Did you mean 'Main'"):
        read_table(path, sheet="Mian")


def test_a_failed_formula_is_not_a_missing_value(workbook):
    frame = read_table(workbook(Data=[*ROWS, [30, "f", "#DIV/0!"]])).frame
    with pytest.raises(InputError, match="row 5, column 'y': '#DIV/0!'"):
        encode(frame)


def test_parquet_keeps_its_index_and_factors(tmp_path):
    saved = pd.DataFrame(CLEAN, index=["p", "q", "r"]).astype({"age": int})
    saved["stage"] = pd.Categorical(["2", "10", "2"], categories=["2", "10"])
    saved.to_parquet(tmp_path / "data")
    result = read_table(tmp_path / "data")
    assert result.frame[list(CLEAN)].to_dict("list") == CLEAN
    assert result.row_labels.to_dict() == {1: "p", 2: "q", 3: "r"}
    assert encode(result.frame)[1] == ["age", "sex=m", "y", "stage=10"]


@given(
    values=st.lists(
        st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * 2), min_size=2, max_size=8
    ),
    dialect=st.sampled_from([",.", ";.", ";,", "\t.", "|.", " ."]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    title=st.sampled_from(["", "Results\n", "A trial of drug B\n\n"]),
    labels=st.booleans(),
)
def test_every_bit_survives_every_dialect(
    tmp_path_factory, values, dialect, encoding, quoting, title, labels
):
    saved = pd.DataFrame(values, columns=["Größe", "y"]).assign(group="low dose")
    text = saved.to_csv(sep=dialect[0], decimal=dialect[1], quoting=quoting, index=labels)
    path = tmp_path_factory.getbasetemp() / "round_trip.txt"
    path.write_text(title + text, encoding=encoding)
    assert read_table(path).frame.to_dict("list") == saved.to_dict("list")


def test_a_wide_file_needs_little_more_than_its_numbers(tmp_path):
    rows, columns = 200, 10_000
    row = ",".join(map(str, range(columns)))
    lines = [",".join(f"x{at}" for at in range(columns)), *[row] * rows]
    (tmp_path / "wide.csv").write_text("\n".join(lines))
    tracemalloc.start()
    matrix, _ = encode(read_table(tmp_path / "wide.csv").frame)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_array_equal(matrix, np.tile(np.arange(columns), (rows, 1)))
    assert peak < 3 * matrix.nbytes


def test_a_word_far_down_a_long_file_is_found(read):
    frame = read("a,y\n" + "1.25,2.125\n" * 150_000 + "3,oops\n").frame
    with pytest.raises(InputError, match="line 150002, column 'y': 'oops'"):
        encode(frame)


def test_a_plain_csv_loads_no_library_that_it_does_not_need(tmp_path):
    (tmp_path / "a.csv").write_text("a,y\n1,2\n")
    script = (
        "import sys, pathlib; from simstudy.datafiles.reading import read_table; "
        "read_table(pathlib.Path(sys.argv[1])); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script, tmp_path / "a.csv"], text=True)
    assert not {"python_calamine", "pyarrow.parquet", "clevercsv"} & set(loaded.split())


def test_columns_are_found_as_typed_or_nearly():
    frame = pd.DataFrame(columns=["lpsa", "Age", "pH", "PH"])
    assert find_columns(list(frame), [" age", "pH"], "--predictors") == ["Age", "pH"]
    with pytest.raises(InputError, match=r"--response: .*'lspa'.*Did you mean 'lpsa'"):
        find_columns(list(frame), ["lspa"], "--response")
    with pytest.raises(InputError, match="'ph' could be 'pH' or 'PH'"):
        find_columns(list(frame), ["ph"], "--exclude")
    with pytest.raises(InputError, match="The columns are 'lpsa', 'Age'"):
        find_columns(list(frame), ["zzz"], "--exclude")


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("prostate.data", {"sep": "\t", "index_col": 0}),
        ("SAheart.data", {"index_col": 0}),
        ("diabetes.data", {"sep": "\t"}),
        ("winequality-red.csv", {"sep": ";"}),
        ("eyedata.csv", {}),
        ("hiv_3tc.csv", {}),
        ("sign_change.csv", {}),
    ],
)
def test_public_data_against_pandas(public_data, name, options):
    saved = pd.read_csv(public_data / name, **options)
    expected = pd.get_dummies(saved, prefix_sep="=", drop_first=True)
    matrix, names = encode(read_table(public_data / name).frame)
    assert sorted(names) == sorted(expected)
    np.testing.assert_allclose(matrix, expected[names].to_numpy(float), rtol=1e-14)
