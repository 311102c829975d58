"""Never regenerate these fixtures: they stand for what users have on their disks."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from simstudy import load_draws, run_study
from tests.projects import STORE, SUMMARY, stored_files


def unpack(fixture):
    """A plug-in is kept as text, so that no formatter changes what its draws are filed under."""
    shutil.copytree(Path(__file__).parent / fixture, Path.cwd(), dirs_exist_ok=True)
    for path in Path().glob("*.py.txt"):
        path.rename(path.stem)


def stamps():
    return {path: path.stat().st_mtime_ns for path in Path("results").rglob("*.npz")}


def assert_draws(found, path, rtol):
    numbers = list(pd.read_csv(path).select_dtypes("number"))
    expected = pd.read_csv(path, dtype=str)[numbers].map(float)  # pandas 2 would drop digits
    np.testing.assert_allclose(found[numbers].astype(float), expected, rtol=rtol)


def test_format_1_opens_whole_and_can_be_added_to():
    unpack("store_format_1")
    files, saved = stored_files(), pd.read_csv(SUMMARY)
    assert_draws(load_draws("study", unused=True), "draws.csv", 1e-14)
    assert_frame_equal(run_study("study"), saved, check_dtype=False, rtol=1e-12)
    assert stored_files() == files
    assert json.loads((STORE / "store.json").read_text()) == {"format": 1}
    assert_frame_equal(
        run_study("study", replications=50), run_study("study", "new", replications=50)
    )
    assert files.items() < stored_files().items()


def test_format_1_plug_ins_are_reused_and_give_todays_answers():
    unpack("store_format_1_plug_ins")
    files, saved = stamps(), pd.read_csv(SUMMARY)
    found = run_study("study", jobs=1)
    assert stamps() == files
    assert_frame_equal(found, run_study("study", "new", jobs=1))
    assert found["tail"][0] == pytest.approx(found["mean"][0])
    assert saved["tail"][0] == pytest.approx(1 - saved["mean"][0]), "True was read as p = 1"
    assert (found.used > saved.used).all()


def test_format_1_draws_with_a_constant_true_predictor_are_replaced(caplog):
    unpack("store_format_1_plug_ins")
    assert run_study("intercept", jobs=1).used.item() == 3
    assert "drawn wrongly by an earlier simstudy" in caplog.text


@pytest.mark.parametrize("study", ["methods", "regression", "statistics"])
def test_format_2_opens_whole(study):
    unpack("store_format_2")
    (table,) = Path("results", study).glob("*[ey].csv")
    files, saved = stamps(), pd.read_csv(table)
    assert_draws(load_draws(study, unused=True), f"{study}_draws.csv", 1e-13)
    run_study(study, jobs=1)
    assert_frame_equal(pd.read_csv(table), saved, rtol=1e-12)
    assert stamps() == files


@pytest.mark.parametrize("study", ["methods", "regression", "statistics"])
def test_fresh_draws_are_pinned(study):
    """If this fails, users' stored draws would be mixed with different ones.

    Undo the change, or raise the version of what changed and pin its draws in a new fixture.
    """
    unpack("store_format_2")
    run_study(study, "new", jobs=1)
    assert_draws(load_draws(study, "new", unused=True), f"{study}_draws.csv", 1e-8)
