import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from simstudy import InputError, covariance_test, lasso_inference, split_inference
from simstudy.cli.main import app
from tests import oracles


@pytest.fixture
def command(capsys):
    def run(*arguments):
        app(["test", *map(str, arguments)], standalone_mode=False)
        return capsys.readouterr().out

    return run


@pytest.fixture
def frame():
    X, y = oracles.correlated_problem(0, 30, 3)
    frame = pd.DataFrame(X, columns=["dose", "größe", "age"]).assign(arm=list("abc") * 10)
    frame = frame.assign(y=y + 8 * frame.dose).round(4)
    frame.to_csv("data.csv", index=False)
    return frame


def assert_prints(text, table):
    printed = pd.read_csv(io.StringIO(text))
    columns = table.columns.drop("note", errors="ignore")
    assert_frame_equal(printed[columns], table[columns], check_dtype=False, rtol=1e-9)


@pytest.mark.parametrize("name", oracles.PUBLIC)
def test_public_files_run_unedited(name, public_data, command):
    file, _, response, unused = oracles.PUBLIC[name]
    options = ["--exclude", "train"] * ("train" in unused) + ["--test", "spacing"]
    text = command(public_data / file, "--response", response, "--format", "csv", *options)
    expected = pd.read_csv(oracles.EXPECTED / f"{name}.csv")
    table = pd.read_csv(io.StringIO(text))[: len(expected)]
    assert list(table.variable) == list(expected.variable)
    np.testing.assert_allclose(table.log10_p_value, expected.log10_p_value, atol=1e-6, rtol=5e-10)


def test_row_labels_and_a_text_column(public_data, command):
    text = command(public_data / "SAheart.data", "--response", "ldl")
    assert "famhist=Present" in text
    assert "row.names" not in text


@pytest.mark.parametrize(
    "save",
    [
        lambda frame: frame.to_csv("saved"),
        lambda frame: frame.to_csv("saved", sep=";", decimal=",", encoding="cp1252", index=False),
        lambda frame: frame.to_csv("saved", sep=" ", index_label=False),
        lambda frame: frame.to_excel("saved", startrow=2, index=False, engine="openpyxl"),
        lambda frame: frame.to_parquet("saved"),
    ],
)
def test_every_way_of_saving_prints_the_python_table(save, frame, command):
    save(frame)
    expected = covariance_test(frame.drop(columns="y"), frame.y).table
    assert {"arm=b", "arm=c"} <= set(expected.variable)
    assert_prints(command("saved", "--response", "Y", "--format", "csv"), expected)


def test_options_reach_the_functions(frame, command):
    shared = ["data.csv", "--response", "y", "--format", "csv", "--sigma", "2"]
    text = command(*shared, "--predictors", "dose,age", "--covariates", "arm", "--steps", 1)
    assert_prints(text, covariance_test(frame[["dose", "age"]], frame.y, 2, 1, frame.arm).table)
    text = command(*shared, "--exclude", "arm", "--penalty", 0.5, "--no-scale", "--plot", "a.pdf")
    assert_prints(text, lasso_inference(frame.iloc[:, :3], frame.y, 0.5, 2, scale=False).table)
    assert Path("a.pdf").read_bytes().startswith(b"%PDF")


def test_the_text_says_what_was_done(frame, command):
    text = command("data.csv", "--response", "y", "--plot", "path.png", "--plot-step", 1)
    for part in ("Predictors (5)", "on 24 df", "next-entry", "Selected: dose (+)", "Global test"):
        assert part in text
    assert Path("path.png").exists()


def test_json_holds_the_table_and_the_rest(frame, command):
    found = json.loads(command("data.csv", "--response", "y", "--format", "json"))
    result = covariance_test(frame.drop(columns="y"), frame.y)
    assert (found["df"], found["forward_stop"]) == (24, result.forward_stop())
    assert [row["p_value"] for row in found["table"]] == pytest.approx(list(result.table.p_value))


def test_responses_from_a_second_file(frame, command):
    Y = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 4)), columns=list("stuv"))
    ids = [f"P{i}" for i in range(30)]
    Y.assign(id=ids).to_csv("outcomes.csv", index=False)
    frame.assign(id=ids).to_csv("data.csv", index=False)
    text = command("data.csv", "--responses", "outcomes.csv", "--exclude", "y", "--format", "csv")
    assert_prints(text, covariance_test(frame.drop(columns="y"), Y).table)
    Y.assign(id=ids[::-1]).to_csv("outcomes.csv", index=False)
    with pytest.raises(InputError, match="differ in column 'id'"):
        command("data.csv", "--responses", "outcomes.csv")


def test_a_name_that_looks_like_a_formula_stays_text(frame, command):
    frame.rename(columns={"dose": "=A1|$x_"}).to_csv("data.csv", index=False)
    assert ",'=A1|$x_," in command("data.csv", "--response", "y", "--format", "csv")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--response"),
        (["--response", "doze"], "Did you mean 'dose'"),
        (["--response", "arm"], "3 values in words"),
        (["--response", "y", "--covariates", "y"], "in both"),
        (["--response", "y", "--plot", "a.gif"], ".png, .pdf or .svg"),
        (["--response", "y", "--penalty", "1", "--steps", "2"], "no use for --steps"),
        (["--response", "y", "--fdr", "5", "--format", "csv"], "between 0 and 1"),
    ],
)
def test_bad_options(options, message, frame, command):
    with pytest.raises(InputError, match=message):
        command("data.csv", *options)


@pytest.mark.parametrize("ids", [[f"S{i}" for i in range(30)], list(range(130, 100, -1))])
@pytest.mark.parametrize("label", [None, "ID", "sample"])
def test_ids_are_compared_whatever_they_are_called(ids, label, frame, command):
    frame.drop(columns="y").assign(id=ids).to_csv("data.csv", index=False)
    Y = pd.DataFrame({"u": frame.y.values, "v": frame.y.values**2}, index=ids)
    arguments = "data.csv", "--responses", "outcomes.csv", "--format", "csv"
    Y.to_csv("outcomes.csv", index_label=label)
    assert_prints(
        command(*arguments), covariance_test(frame.drop(columns="y"), Y.set_axis(frame.index)).table
    )
    Y.sort_index().to_csv("outcomes.csv", index_label=label)
    with pytest.raises(InputError, match="differ in column 'id'"):
        command(*arguments)


def test_a_column_of_the_responses_file_can_be_excluded(frame, command, caplog):
    pd.DataFrame({"plate": list("ab") * 15, "u": frame.y, "v": frame.y[::-1].values}).to_csv(
        "outcomes.csv"
    )
    assert "strongest case is u" in command(
        "data.csv", "--responses", "outcomes.csv", "--exclude", "plate,y"
    )
    assert "share no ID" in caplog.text


def test_numbered_categories_survive_parquet(frame, command):
    frame.assign(arm=pd.Categorical([1, 2, 3] * 10)).to_parquet("saved")
    assert "measured against arm=1." in command("saved", "--response", "y")


def test_every_analysis_prints_what_python_gives(frame, command):
    frame = frame.assign(home=np.arange(30) // 2)
    frame.to_csv("data.csv", index=False)
    X, shared = frame.iloc[:, :4], ["data.csv", "--response", "y", "--format", "csv"]
    clustered = covariance_test(X, frame.y, path="stepwise", clusters=frame.home)
    options = [*shared, "--clusters", "home", "--path", "Stepwise"]
    assert_prints(command(*options), clustered.table)
    assert_prints(command(*options, "--entries", 2), clustered.inference(2).table)
    shared += ["--exclude", "home"]
    expected = covariance_test(X, frame.y, ridge=0.5, robust=False).table
    assert_prints(command(*shared, "--ridge", 0.5, "--no-robust"), expected)
    expected = split_inference(X, frame.y, splits=5).table
    assert_prints(command(*shared, "--split", "--splits", 5), expected)


def test_censored_times_need_their_events(command):
    data = pd.read_csv(oracles.EXPECTED / "families_data.csv").drop(columns=["case", "count"])
    expected = covariance_test(data.filter(like="x"), data.time, event=data.event).table
    data.assign(event=1 - data.event).rename(columns={"event": "Censored"}).to_csv("times.csv")
    for options in ([], ["--exclude", "censored"]):
        with pytest.raises(InputError, match=r"--event Censored.*--family gaussian"):
            command("times.csv", "--response", "time", *options)
    for event in ("censored", "censored=0"):
        text = command("times.csv", "--response", "time", "--event", event, "--format", "csv")
        assert_prints(text, expected)
    assert "Model: Cox" not in command("times.csv", "--response", "time", "--family", "gaussian")


@pytest.mark.parametrize("save", ["to_csv", "to_parquet"])
def test_long_numeric_labels_stay_apart_as_clusters(frame, command, save):
    getattr(frame.assign(home=10**17 + np.arange(30) // 2), save)("homes", index=False)
    assert "in 15 clusters" in command("homes", "--response", "y", "--clusters", "Home")
