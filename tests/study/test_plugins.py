import re
import shlex
from pathlib import Path

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from simstudy import InputError, RunError, load_draws, run_study
from tests.projects import simstudy, write_study

PLUGINS = """
import os, warnings
print("loading")
import numpy as np
from helper import SCALE

def heavy(rng, n, p, *, df):
    return rng.standard_t(df, (n, p)) * SCALE

def first_knot(X, y):
    return np.abs(y @ X).max(), 0.5

def corner(X, y):
    return X[0, 0], 0.5

def shaky(X, y, *, rng):
    u = rng.random()
    if u < 0.1:
        raise ZeroDivisionError("unlucky")
    if u < 0.2:
        return float("nan")
    if u < 0.3:
        warnings.warn("careful")
    return u

def crash(X, y):
    os._exit(0)

def segfault(X, y):
    os.kill(os.getpid(), 11)

def chatty(X, y):
    print("thinking")
    os.write(1, b"aloud")
    raise ValueError("no")

def wrong_first(X, y):
    return float(np.abs(y @ X).argmax() > 0), 0.5

def wrong_first_by_step(X, y, *, step):
    return wrong_first(X, y)

def rejects(X, y):
    return abs(y @ X[:, 0]) > 2

def with_intercept(rng, n, p):
    return np.column_stack([np.ones(n), rng.normal(size=(n, p - 1))])

def too_narrow(rng, n, p):
    return np.ones((n, p - 1))
"""


@pytest.fixture(autouse=True)
def plugins(empty_folder):
    Path("mine.py").write_text(PLUGINS)
    Path("helper.py").write_text("SCALE = 1\n")


def test_plugins_have_grid_keys_and_give_the_same_bits_with_several_jobs():
    grid = {"design": "mine:heavy", "df": [3, 30], "rho": None}
    study = write_study(grid, statistics=["exact", "mine:first_knot"], replications=300)
    alone = run_study(study, "alone", jobs=1)
    assert list(alone.df) == [3, 3, 30, 30]
    assert_frame_equal(run_study(study, jobs=2), alone, check_exact=True)


@pytest.mark.parametrize("x", ["random", "fixed"])
def test_a_statistic_sees_the_data_of_the_built_in_ones(x):
    study = write_study({"x": x}, statistics=["stepwise", "mine:first_knot"], replications=50)
    run_study(study, jobs=1)
    values = load_draws(study).groupby("statistic").value
    np.testing.assert_allclose(
        values.get_group("mine:first_knot") ** 2, values.get_group("stepwise")
    )


def test_a_fixed_x_is_shared_by_the_cells_of_one_design():
    grid = {"x": "fixed", "k0": 1, "signal": [1, 2], "noise": ["normal", "t5"]}
    run_study(write_study(grid, statistics="mine:corner", steps=1, replications=5), jobs=1)
    draws = load_draws("study")
    assert (list(draws.groupby("rho").value.nunique()), draws.value.nunique()) == ([1, 1], 2)


def test_trouble_is_counted_and_can_be_replayed(caplog):
    study = write_study({"rho": 0}, statistics="mine:shaky", replications=1000)
    (row,) = run_study(study, jobs=1).itertuples()
    assert row.used + row.failed + row.undefined == 1000
    for count in (row.failed, row.undefined, row.warned):
        assert abs(count - 100) < 4 * np.sqrt(90)
    assert "UserWarning: careful" in caplog.text
    caplog.clear()
    run_study(study, jobs=1)
    replay = re.search(r"ZeroDivisionError: unlucky\n\s+simstudy (.*)", caplog.text)[1]
    assert re.search(
        r'(?s)mine.py", line \d+.*unlucky', simstudy(*shlex.split(replay), status=1).stderr
    )


@pytest.mark.parametrize("edited", ["mine.py", "helper.py"])
def test_edited_source_draws_afresh(edited, caplog):
    grid = {"design": "mine:heavy", "df": 5, "rho": None}
    before = run_study(write_study(grid, replications=20), jobs=1)
    with Path(edited).open("a") as file:
        file.write("\nimport numpy\nSCALE = numpy.arange(20)[:, None]\n")
    assert run_study("study", jobs=1)["mean"].item() != before["mean"].item()
    assert "afresh" in caplog.text


@pytest.mark.parametrize("x", ["random", "fixed"])
def test_a_design_of_the_wrong_shape_fails_by_name(x, caplog):
    study = write_study({"design": "mine:too_narrow", "x": x}, replications=4)
    assert list(run_study(study, jobs=1).failed) == [4]
    assert "shape (20, 4), not 20 x 5" in caplog.text


@pytest.mark.parametrize(
    ("name", "jobs", "how"),
    [("crash", 1, "status 0"), ("segfault", 1, "SIGSEGV"), ("crash", 2, "")],
)
def test_a_plugin_that_kills_its_worker_is_an_error_that_names_the_cell(name, jobs, how):
    with pytest.raises(RunError, match=f"worker process died.*{how}.* of n=20,p=5,rho="):
        run_study(write_study(statistics=f"mine:{name}"), jobs=jobs)


def test_prints_stay_out_of_the_results_and_a_run_with_no_value_fails():
    study = write_study(statistics="mine:chatty", replications=2)
    done = simstudy("run", study, "--jobs", 1, status=1)
    for word in ("loading", "thinking", "aloud"):
        assert word in done.stderr
        assert word not in done.stdout
    assert "Every replication of study failed" in done.stderr


def test_only_a_statistic_or_a_file_that_asks_for_steps_discards():
    grid, names = {"rho": 0, "k0": 1, "signal": 2}, ["mine:wrong_first", "mine:wrong_first_by_step"]
    whole, by_step = run_study(write_study(grid, statistics=names), jobs=1).itertuples()
    assert (whole.used, whole.wrong_first, by_step.mean) == (1500, 0, 0)
    assert whole.mean == pytest.approx(by_step.wrong_first / 1500)
    assert whole.mean > 0.2
    assert len(load_draws("study")) == whole.used + by_step.used
    asked = run_study(write_study(grid, statistics=names, null_steps=1))
    assert list(asked.used) == [by_step.used] * 2


def test_true_means_reject():
    study = write_study(
        {"rho": 0}, statistics="mine:rejects", levels=[0.01, 0.05], replications=4000
    )
    for row in run_study(study, jobs=1).itertuples():
        assert row.tail == pytest.approx(row.mean)
        assert abs(row.tail - 0.0455) < 4 * row.tail_se


@pytest.mark.parametrize("x", ["random", "fixed"])
def test_a_designs_constant_column_is_no_true_predictor(x):
    grid = {"design": "mine:with_intercept", "rho": None, "k0": 1, "signal": 20, "x": x}
    (row,) = run_study(write_study(grid, replications=50), jobs=1).itertuples()
    assert row.used == 50


@pytest.mark.parametrize(
    ("grid", "statistic", "message"),
    [
        ({}, "mine:shakey", "Did you mean 'shaky'"),
        ({}, "mine:heavy", r"signature heavy\(X, y"),
        ({"design": "mine:heavy"}, "exact", "lacks the key 'df'"),
        ({"design": "mine:heavy", "df": 3, "fd": 1}, "exact", "unknown key 'fd'"),
    ],
)
def test_a_plugin_is_checked_before_any_work(grid, statistic, message):
    with pytest.raises(InputError, match=message):
        run_study(write_study(grid, statistics=statistic))
    assert not Path("results").exists()


def test_a_folder_of_code_is_refused_as_its_edits_would_go_unseen():
    Path("helpers").mkdir()
    Path("helpers/util.py").write_text("C = 0.5")
    Path("other.py").write_text("def f(X, y):\n    from helpers.util import C\n    return C")
    with pytest.raises(InputError, match="imports the folder helpers"):
        run_study(write_study(statistics="other:f"))
