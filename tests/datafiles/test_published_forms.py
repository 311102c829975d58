"""Files in the forms that people publish, through the command. The values are invented."""

import bz2
import gzip
import json
import lzma
import shlex
import tarfile
import tracemalloc
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from simstudy import InputError
from simstudy.cli.main import app

CASES = Path(__file__).with_name("cases")
CLEAN = (40, "a", 25.54)


@pytest.fixture
def run(capsys):
    """The rows used, the first variable and its knot."""

    def run(file, *options):
        response = ["--response", "y"] * (not {"--response", "--responses"} & set(options))
        arguments = ["test", file, *response, *options, "--format", "json"]
        app(list(map(str, arguments)), standalone_mode=False)
        found = json.loads(capsys.readouterr().out)
        run.predictors = found["predictors"]
        return found["n"], found["table"][0]["variable"], float(f"{found['table'][0]['knot']:.4g}")

    return run


@pytest.fixture
def plain():
    return pd.read_csv(CASES / "plain.csv.gz")


@pytest.mark.parametrize(
    ("file", "options", "expected"),
    [
        ("sentinel.csv", ["--response", "gas", "--missing", "-200"], (37, "sensor", 7.851)),
        ("question_mark.csv", [], (38, "a", 24.95)),
        ("empty_named_column.csv", [], CLEAN),
        ("empty_named_column.csv", ["--exclude", "maker"], CLEAN),
        ("na_is_a_level.csv", ["--missing", "none"], CLEAN),
        ("r_X.csv", ["--responses", CASES / "r_y.csv"], CLEAN),
        ("padded_commas.csv", [], CLEAN),
        ("plain.csv.gz", [], CLEAN),
        ("plain.dta", [], CLEAN),
    ],
)
def test_cases_that_run(run, file, options, expected):
    assert run(CASES / file, *options) == expected


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        ("sentinel.csv", ["--response", "gas"], r"'sensor' \(line 9\).*'gas'.*--missing -200;"),
        ("empty_named_column.csv", ["--response", "maker"], "'maker' has no values"),
        ("no_header.data", [], "no header"),
        ("plain.rda", [], "an R data file"),
    ],
)
def test_cases_that_are_refused(run, file, options, message):
    with pytest.raises(InputError, match=message):
        run(CASES / file, *options)


def pasted(run, file):
    with pytest.raises(InputError) as refusal:
        run(file)
    return shlex.split(str(refusal.value).rpartition(" add ")[2])


@pytest.mark.parametrize("file", ["na_is_a_level.csv", "three_label_columns.csv", "idnum.txt"])
def test_one_refusal_gives_the_option_that_makes_the_file_run(run, file):
    assert run(CASES / file, *pasted(run, CASES / file)) == CLEAN
    assert run.predictors == ["a", "b"]


def test_that_option_survives_awkward_names_and_ids_of_both_kinds(run, plain):
    labels = {"subject no": range(40), "town, state": [f"T{at}" for at in range(40)]}
    plain.assign(**labels).to_csv("data.csv", index=False)
    assert run("data.csv", *pasted(run, "data.csv")) == CLEAN


def test_a_code_may_be_kept_as_a_number(run):
    assert run(CASES / "sentinel.csv", "--response", "gas", "--missing", "none")[0] == 40


def test_na_stays_missing_among_numbers_while_it_is_a_category(run, plain):
    frame = plain.assign(pool=["NA", "Gd"] * 20, b=plain.b.mask(plain.index < 3))
    frame.to_csv("data.csv", index=False, na_rep="NA")
    assert run("data.csv", "--missing", "none")[0] == 37
    assert run.predictors == ["a", "b", "pool=NA"]


def test_few_complete_rows_may_be_asked_for(run, plain):
    plain.assign(b=plain.b[:15]).to_csv("data.csv", index=False)
    assert pasted(run, "data.csv") == ["--exclude", "b"]
    assert run("data.csv", "--complete-rows")[0] == 15


def test_rows_without_a_response_are_not_blamed_on_the_predictors(run, plain):
    plain.assign(y=plain.y[:15]).to_csv("data.csv", index=False)
    assert run("data.csv")[0] == 15


@pytest.mark.parametrize("counter", [range(1, 41), [*range(1, 20), *range(25, 46)]])
def test_a_row_counter_with_gaps_is_not_tested(run, plain, counter):
    plain.assign(X=counter, b=plain.b.drop([5, 9])).to_csv("data.csv", index=False)
    assert pasted(run, "data.csv") == ["--exclude", "X"]
    run("data.csv", "--predictors", "a,X")
    assert run.predictors == ["a", "X"]


def test_joined_files_repeat_their_header(run, plain):
    parts = (part.to_csv(index=False).encode("utf-8-sig") for part in (plain[:25], plain[25:]))
    Path("data.csv").write_bytes(b"".join(parts))
    assert run("data.csv") == CLEAN


def test_the_decimal_option_settles_a_doubt(run):
    Path("data.csv").write_text("a;y\n1.250;4.911\n2.500;5.300\n3.125;7.001\n4.000;8.120\n")
    with pytest.raises(InputError, match=r"could be 1\.250 or 1250.*--decimal"):
        run("data.csv", "--sep", ";")
    small, large = (run("data.csv", "--decimal", mark)[2] for mark in ("point", ","))
    assert large == pytest.approx(1000 * small)


def test_skipping_rows_names_the_header(run, plain):
    above = 'site,year,"open\n3,2020,1\n'
    Path("data.csv").write_text(above + plain.to_csv(index=False))
    assert run("data.csv", "--skip-rows", 2) == CLEAN
    plain.set_axis([1, 2, 3], axis=1).to_excel("data.xlsx", index=False, startrow=2)
    assert run("data.xlsx", "--skip-rows", 2, "--response", 3) == (40, "1", 25.54)


def test_average_is_a_category_unless_its_row_holds_the_means(run, plain):
    frame = plain.assign(grade=["Good", "Poor"] * 19 + ["Average", "Good"])
    frame.to_csv("data.csv", index=False)
    assert run("data.csv") == CLEAN
    frame = plain.assign(grade=["Good", "Poor"] * 20)
    frame.loc[40] = [*plain.mean().round(1), "Average"]
    frame.to_csv("data.csv", index=False)
    with pytest.raises(InputError, match="line 42 is called 'Average'"):
        run("data.csv")


def test_a_very_long_quoted_cell(run, plain):
    plain.assign(remark=["word, " * 25_000] + [""] * 39).to_csv("data.csv", index=False)
    assert run("data.csv", "--exclude", "remark") == CLEAN


@pytest.mark.parametrize("kind", [pa.date32(), pa.timestamp("s"), pa.timestamp("ms", "UTC")])
def test_a_parquet_date_out_of_range(run, plain, kind):
    far = pa.array([2**31 - 1] * 40, pa.int32()) if kind == pa.date32() else pa.array([2**48] * 40)
    pq.write_table(pa.table(plain).append_column("day", far.cast(kind)), "data")
    assert run("data", "--exclude", "day") == CLEAN


def zipped(content):
    with zipfile.ZipFile("archive", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("folder/data.csv", content)
        archive.writestr("__MACOSX/._data.csv", "")
    return Path("archive").read_bytes()


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress, zipped])
def test_compressed_text_opens_and_says_when_it_is_cut_short(run, plain, compress):
    content = compress(plain.to_csv(index=False, sep=";", decimal=",").encode("utf-16"))
    Path("data").write_bytes(content)
    assert run("data") == CLEAN
    Path("data").write_bytes(content[:-30])
    with pytest.raises(InputError, match=r"(?i)save it again"):
        run("data")


@pytest.mark.parametrize("version", [114, 118])
def test_stata_labels_make_categories_only_if_they_cover_the_values(run, plain, version):
    frame = plain.assign(arm=[1, 2] * 20, pain=[1, 2, 3, 4, 5] * 8)
    labels = {"arm": {1: "placebo", 2: "drug"}, "pain": {1: "low", 5: "high"}}
    frame.to_stata("data", write_index=False, version=version, value_labels=labels)
    assert run("data") == CLEAN
    assert run.predictors == ["a", "b", "arm=drug", "pain"]


@pytest.mark.parametrize("save", [pd.DataFrame.to_parquet, pd.DataFrame.to_feather])
def test_typed_files_take_missing_codes_and_keep_the_order_of_levels(run, plain, save):
    dose = pd.Categorical(["low", "high"] * 20, categories=["low", "high"])
    save(plain.assign(dose=dose, b=plain.b.mask(plain.index < 2, -999)), "data")
    assert run("data", "--missing", "-999")[0] == 38
    assert run.predictors == ["a", "b", "dose=high"]


@pytest.mark.parametrize(
    ("content", "name"),
    [
        (b"$FL2@(#) SPSS DATA FILE\0\0", "an SPSS file"),
        (gzip.compress(b"X\n\0\0\0\x03\0\x04"), "an R data file"),
        (lzma.compress(b"RDX3\nX\n\0\0\0\x03"), "an R data file"),
        (gzip.compress(tarfile.TarInfo("data.csv").tobuf()), "a tar"),
    ],
    ids=["sav", "rds", "rda", "tgz"],
)
def test_other_formats_are_named(run, content, name):
    Path("data").write_bytes(content)
    with pytest.raises(InputError, match=f"it is {name}.*CSV"):
        run("data")


def test_many_levels_in_a_long_file_are_refused_before_memory_is_spent(run):
    rows = np.arange(60_000)
    frame = pd.DataFrame({"town": [f"T{at % 1000}" for at in rows], "y": np.sin(rows).round(3)})
    frame.to_csv("data.csv", index=False)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match="'town' has 1,000 categories"):
            run("data.csv")
        assert tracemalloc.get_traced_memory()[1] < len(rows) * 1000  # a byte an indicator
    finally:
        tracemalloc.stop()


def test_a_figure_never_replaces_the_data(run, plain):
    plain.to_csv("data.svg", index=False)
    Path("link.png").symlink_to("data.svg")
    for figure in ("data.svg", "link.png"):
        with pytest.raises(InputError, match="would overwrite the data"):
            run("data.svg", "--plot", figure)
    assert run("data.svg") == CLEAN
