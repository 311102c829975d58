import json
import os
import resource
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal

from simstudy import InputError, load_draws, run_study
from simstudy.study.spec.loading import load_study
from simstudy.study.summaries.results import Results
from tests.projects import (
    STORE,
    SUMMARY,
    contents,
    peak_memory,
    simstudy,
    start,
    stored_files,
    write_study,
)

DAMAGE = {
    "truncated": lambda own, other: own[: len(own) // 2],
    "emptied": lambda own, other: b"",
    "one bit": lambda own, other: own[:5000] + bytes([own[5000] ^ 1]) + own[5001:],
    "another cell's": lambda own, other: other,
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_named_and_redrawn(damage, caplog):
    summary = run_study(write_study())
    (path, _), (other, stamp) = stored_files().items()
    path.write_bytes(DAMAGE[damage](path.read_bytes(), other.read_bytes()))
    with pytest.raises(InputError, match="is damaged"):
        load_draws("study")
    assert_frame_equal(run_study("study"), summary, check_exact=True)
    assert f"{path} is damaged" in caplog.text
    assert stored_files()[other] == stamp


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=80)
@given(st.integers(0, 10**6), st.integers(1, 255))
def test_no_changed_byte_changes_a_result(place, flip):
    study = write_study({"rho": 0}, replications=8)
    summary = run_study(study, jobs=1)
    (path,) = stored_files()
    whole = path.read_bytes()
    changed = bytearray(whole)
    changed[place % len(whole)] ^= flip
    path.write_bytes(changed)
    assert_frame_equal(run_study(study, jobs=1), summary, check_exact=True)
    path.write_bytes(whole)


def test_a_disk_that_fills_up_leaves_earlier_work_whole():
    run_study(write_study())
    before = contents("results")

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (50_000, 50_000))

    done = simstudy("run", "study", "--replications", 50_000, status=1, preexec_fn=limit_file_size)
    assert "Cannot write" in done.stderr
    assert "Traceback" not in done.stderr
    assert contents("results") == before


def test_a_second_run_says_who_holds_the_folder_and_waits():
    with Results(load_study(write_study()), Path("results")).store.locked():
        second = start("run", "study")
        assert any(f"Waiting for process {os.getpid()}" in line for line in second.stderr)
        assert not stored_files()
    second.communicate(timeout=120)
    assert second.returncode == 0
    assert list(pd.read_csv(SUMMARY).used) == [1500, 1500]


def test_a_newer_format_is_refused_and_left_alone():
    run_study(write_study())
    (STORE / "store.json").write_text(json.dumps({"format": 99}))
    before = contents("results")
    for call in (run_study, load_draws):
        with pytest.raises(InputError, match=r"store format 99.*Upgrade"):
            call("study")
    assert contents("results") == before


def test_memory_does_not_grow_with_the_replications():
    peaks = peak_memory(write_study({"p": 1, "design": "orthogonal"}), (1000, 600_000, 4_000_000))
    assert peaks[2] < 1.5 * peaks[1]
