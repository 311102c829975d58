import os
import pty
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from simstudy.study.spec.finding import bundled_names
from tests.projects import ROOT, SIMSTUDY, simstudy, write_study


def test_results_go_to_standard_output_and_notes_to_standard_error():
    done = simstudy("run", write_study())
    assert "Tail pr" in done.stdout
    assert "Reading study.yaml" in done.stderr
    assert "Reading" not in done.stdout


def test_every_study_is_checked_before_the_first_runs():
    done = simstudy("run", write_study(), write_study({"k0": 9}, "bad"), status=2)
    assert done.stderr.splitlines()[-1].startswith("Error: bad.yaml, line 2: in the cell")
    assert (done.stdout, Path("results").exists()) == ("", False)


def test_init_copies_a_bundled_study_and_overwrites_nothing():
    simstudy("init", "far_tail")
    assert Path("far_tail_published.csv").exists()
    Path("far_tail.yaml").write_text("mine")
    assert "already exists" in simstudy("init", "far_tail", status=2).stderr
    assert Path("far_tail.yaml").read_text() == "mine"


def test_a_terminal_gets_a_progress_bar():
    study = write_study({"p": 200}, replications=150_000)
    ours, theirs = pty.openpty()
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        [*SIMSTUDY, "run", study, "--jobs", "1"],
        stdout=subprocess.DEVNULL,
        stderr=theirs,
        env=environment,
    ):
        shown = b""
        while b"Wrote" not in shown and b"Error" not in shown:
            shown += os.read(ours, 10_000)
    assert b"100%" in shown


def test_help_loads_no_numerical_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "simstudy", "--help"],
        capture_output=True,
        text=True,
    )
    assert "typer" in done.stderr
    assert "numpy" not in done.stderr


def test_a_wheel_holds_the_studies_and_the_examples():
    hatchling = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", Path.cwd()]
    subprocess.run(hatchling, cwd=ROOT, check=True, capture_output=True)
    with zipfile.ZipFile(next(Path().glob("*.whl"))) as wheel:
        wheel.extractall()
    assert sorted(path.stem for path in Path("simstudy/configs").glob("*.yaml")) == bundled_names()
    assert Path("simstudy/examples/clinic.csv").exists()
    done = simstudy("status", "global_null")
    assert f"Reading {Path.cwd()}/simstudy/configs/global_null.yaml" in done.stderr


@pytest.mark.parametrize(
    ("variables", "expected"),
    [
        ([], "run configs/global_null.yaml configs/"),
        (["CELL=p=50,rho=0.4"], 'run configs/global_null.yaml --cell "p=50,rho=0.4" --force'),
    ],
)
def test_make_figures_runs_the_main_table_first(variables, expected):
    make = ["make", "--dry-run", "figures", *variables]
    words = subprocess.run(make, cwd=ROOT, capture_output=True, text=True).stdout.split()
    text = " ".join(words)
    assert text.index(expected) < text.index("simstudy plot")
