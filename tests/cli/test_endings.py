"""The command's output and exit where its surroundings are unkind."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

DATA = "ΔHbA1c,b,y\n1,2,3\n2,1,5\n3,7,4\n4,3,9\n5,5,8\n"
TEST = ["test", "data.csv", "--response", "y", "--steps", "1"]


def run(*arguments, prelude="pass", stdout=subprocess.PIPE, **environment):
    Path("data.csv").write_text(DATA, encoding="utf-8")
    script = f"{prelude}\nfrom simstudy.cli.main import main; main()"
    return subprocess.run(
        [sys.executable, "-c", script, *arguments],
        stdout=stdout,
        stderr=subprocess.PIPE,
        env=os.environ | environment,
    )


def test_piped_results_are_utf_8_under_a_windows_code_page():
    done = run(*TEST, "--format", "csv", PYTHONIOENCODING="cp1252")
    assert ",ΔHbA1c," in done.stdout.decode("utf-8")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_full_standard_output_gets_one_line(unbuffered):
    with Path("/dev/full").open("w") as full:
        done = run("--version", stdout=full, PYTHONUNBUFFERED=unbuffered)
    (line,) = done.stderr.decode().splitlines()
    assert (done.returncode, "cannot write the output: No space" in line) == (1, True)


def test_a_reader_that_has_left_gets_no_complaint():
    reader, writer = os.pipe()
    os.close(reader)
    done = run("--version", stdout=writer, PYTHONUNBUFFERED="")
    os.close(writer)
    assert (done.returncode, done.stderr) == (1, b"")


def test_the_advice_on_memory_fits_the_command():
    prelude = "import simstudy.analysis.columns as c; c.read_table = lambda *a, **k: bytes(2**60)"
    message = run(*TEST, prelude=prelude).stderr.decode()
    assert "out of memory" in message
    assert "--exclude" in message
    assert "--jobs" not in message


def test_the_kernels_run_as_plain_python():
    compiled, plain = (run(*TEST, NUMBA_DISABLE_JIT=flag) for flag in "01")
    assert (plain.returncode, plain.stdout, plain.stderr) == (0, compiled.stdout, b"")
