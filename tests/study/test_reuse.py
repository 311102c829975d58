"""What is drawn, what is reused, and that the bits never depend on which."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from simstudy import InputError, load_draws, run_study
from simstudy.regression.experiment import SAMPLER_VERSIONS
from tests.projects import SUMMARY, simstudy, stored_files, write_study

SAMPLERS = {
    "tree": {},
    "explicit": {"design": "exchangeable", "rho": -0.1},
    "fixed": {"x": "fixed", "noise": "t5"},
    "orthogonal": {"design": "orthogonal"},
}


@pytest.mark.parametrize("sampler", SAMPLERS)
def test_draws_do_not_depend_on_jobs_other_cells_or_the_count(sampler):
    alone = {"rho": 0.0} | SAMPLERS[sampler]
    summary = run_study(write_study(alone), "alone", jobs=1, replications=2345)
    assert list(summary.sampler) == [sampler]
    crowd = write_study({"rho": [0.3, 0]} | SAMPLERS[sampler] | {"p": [7, 5]}, name="crowd")
    for count in (10, 1200, 30_000):
        run_study(crowd, jobs=2, replications=count)
    cell = {"p": 5} | ({} if sampler == "orthogonal" else {"rho": alone["rho"]})
    assert_frame_equal(
        load_draws(crowd, cell=cell, replications=2345),
        load_draws("study", "alone"),
        check_exact=True,
    )
    assert_frame_equal(run_study(crowd, cell=cell, replications=2345), summary, check_exact=True)


BLAS_SCRIPT = """
import scipy.linalg, threadpoolctl
from simstudy import run_study
before = threadpoolctl.threadpool_info()
one, two = (run_study("study", f"jobs{jobs}", jobs=jobs) for jobs in (1, 2))
assert one.equals(two)
assert threadpoolctl.threadpool_info()[: len(before)] == before
"""


def test_blas_threads_change_no_bit_and_are_given_back():
    grid = {"n": 1500, "p": 300, "x": "fixed", "sigma": "full", "noise": "t5"}
    write_study(grid, replications=2000)
    free = {key: value for key, value in os.environ.items() if "NUM_THREADS" not in key}
    done = subprocess.run(
        [sys.executable, "-c", BLAS_SCRIPT], capture_output=True, text=True, env=free
    )
    assert done.returncode == 0, done.stderr


def test_a_forced_cell_is_redrawn_with_the_same_bits():
    run_study(write_study())
    summary, files = SUMMARY.read_bytes(), stored_files()
    simstudy("run", "study", "--cell", "rho=0.50,design=AR(1)", "--force")
    assert SUMMARY.read_bytes() == summary
    assert sorted(files[path] != stamp for path, stamp in stored_files().items()) == [False, True]


def test_a_thousand_then_a_hundred_then_five_thousand(caplog):
    study = write_study({"rho": 0})
    run_study(study, replications=1000)
    first, files = load_draws(study), stored_files()
    summary = run_study(study, replications=100)
    assert summary["mean"].item() == pytest.approx(first.value[:100].mean())
    assert_frame_equal(load_draws(study), first[:100])
    assert stored_files() == files
    run_study(study, replications=5000)
    assert "drew 4,000 replications" in caplog.text
    assert files.items() <= stored_files().items()
    assert_frame_equal(load_draws(study)[:1000], first)


@pytest.mark.parametrize(
    ("grid", "keys", "new_files", "note"),
    [
        ({"rho": [0.5, 0.0]}, {}, 0, "already stored"),
        ({}, {"levels": [0.01, 0.05]}, 0, "already stored"),
        ({"rho": [0, 0.2, 0.5]}, {}, 1, "drew 1,500"),
        ({}, {"statistics": ["stepwise", "exact", "covariance"]}, 4, "drew 3,000"),
        ({}, {"seed": 1}, 2, "afresh, because of a change of seed"),
        ({}, {"null_steps": [1, 2]}, 4, "afresh, because of a change of deepest step"),
    ],
)
def test_an_edited_study_reuses_what_still_applies(grid, keys, new_files, note, caplog):
    run_study(write_study())
    files = stored_files()
    caplog.clear()
    edited = run_study(write_study(grid, **keys))
    assert note in caplog.text
    assert files.items() <= stored_files().items()
    assert len(stored_files()) == len(files) + new_files
    assert_frame_equal(edited, run_study("study", "fresh"), check_exact=True)


def test_sampler_versions_are_never_mixed(monkeypatch, caplog):
    run_study(write_study())
    monkeypatch.setitem(SAMPLER_VERSIONS, "tree", 99)
    run_study("study")
    assert "change of sampler version" in caplog.text
    assert len(stored_files()) == 4


def test_a_table_of_predictors_supplies_x_and_is_part_of_the_identity(caplog):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 4)).round(3), columns=list("abcd"))
    X.to_csv("x.csv", index=False)
    study = write_study([{"design": "x.csv"}], statistics=["exact", "max_t"], replications=20_000)
    summary = run_study(study)
    assert summary[["n", "p", "sampler"]].values.tolist() == [[30, 4, "fixed"]] * 2
    assert (abs(summary["tail"] - 0.05) < 4 * summary.tail_se).all()
    X.to_csv("x.csv", sep=";", decimal=",")
    assert_frame_equal(run_study(study), summary)
    X.assign(d=X.a + X.d / 9).to_csv("x.csv", index=False)
    assert (run_study(study)["mean"] != summary["mean"]).all()
    assert "change of design source or data" in caplog.text


def test_cell_keeps_the_other_rows_while_they_match_the_file():
    whole = run_study(write_study())
    run_study("study", cell="rho=0", replications=100)
    saved = pd.read_csv(SUMMARY)
    assert list(saved.replications) == [100, 1500]
    assert saved["mean"][1] == pytest.approx(whole["mean"][1], rel=1e-14)
    run_study(write_study(seed=7), cell="rho=0")
    assert list(pd.read_csv(SUMMARY).rho) == [0]


def test_a_cell_outside_the_grid_runs_and_leaves_the_summary_alone(caplog):
    run_study(write_study())
    before = SUMMARY.read_bytes()
    assert list(run_study("study", cell={"rho": 0.9}).rho) == [0.9]
    assert "outside the grid" in caplog.text
    assert SUMMARY.read_bytes() == before


def test_status_shows_progress_and_names_what_is_no_longer_used():
    run_study(write_study({"rho": [0, 0.5, 0.7]}))
    run_study("study", cell="rho=0", replications=3000)
    files = stored_files()
    lines = simstudy("status", write_study({"rho": [0, 0.5, 0.9]}, replications=3000)).stdout
    states = [line.split()[1:4] for line in lines.splitlines()[1:4]]
    assert states == [
        ["3,000", "3,000", "complete"],
        ["1,500", "3,000", "partial"],
        ["0", "3,000", "not"],
    ]
    assert "rho=0.7" in lines.partition("No longer used")[2]
    assert stored_files() == files


def test_draws_that_are_not_there_are_not_invented():
    with pytest.raises(InputError, match="holds no draws"):
        load_draws(write_study())
    run_study("study")
    with pytest.raises(InputError, match="Only 1,500 of 2,000"):
        load_draws("study", replications=2000)


def test_provenance_has_the_settings_seed_and_versions():
    run_study(write_study(seed=12))
    text = Path("results/study/provenance.yaml").read_text()
    assert all(part in text for part in ("seed: 12", "rho: [0, 0.5]", f"[{np.__version__}]"))
