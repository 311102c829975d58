"""No result is mixed with, or described as, what it is not."""

import errno
import fcntl
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from pandas.testing import assert_frame_equal

from simstudy import InputError, compare_study, plot_study, run_study
from simstudy.study.spec.loading import load_study
from simstudy.study.store.cell_store import CellStore
from simstudy.study.summaries.results import Results
from tests.projects import STORE, SUMMARY, contents, simstudy, write_study

READS_A_FILE = """
import pathlib, yaml
VALUE = float(pathlib.Path("value.txt").read_text())
def test(X, y):
    return VALUE, 0.5
"""


def study_of_a_file(value, **keys):
    Path("mine.py").write_text(READS_A_FILE)
    Path("value.txt").write_text(str(value))
    return write_study(statistics="mine:test", replications=300, **keys)


def provenance():
    return yaml.safe_load(Path("results/study/provenance.yaml").read_text())


def test_a_short_forced_run_leaves_no_old_draws_in_use():
    run_study(study_of_a_file(1), jobs=1)
    run_study(study_of_a_file(2), jobs=1, force=True, replications=100)
    assert "replaced by --force" in simstudy("status", "study").stdout
    assert list(run_study("study", jobs=1)["mean"]) == [2, 2]
    assert not (STORE / "replaced").exists()


def test_an_interrupted_forced_run_leaves_no_old_draws_in_use(monkeypatch):
    Path("theirs.csv").write_text("rho,mean\n0,1\n0.5,1\n")
    published = {"file": "theirs.csv", "replications": 20}
    run_study(study_of_a_file(1, published=published), jobs=1)
    write = CellStore.write

    def write_once(*arguments):
        write(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(CellStore, "write", write_once)
        run_study(study_of_a_file(2, published=published), jobs=1, force=True)
    run_study("study", jobs=1, cell="rho=0")
    assert list(pd.read_csv(SUMMARY)["mean"]) == [2]
    assert list(run_study("study", jobs=1)["mean"]) == [2, 2]
    assert list(pd.read_csv("results/study/audit.csv").simulated) == [2, 2]


def test_a_namesake_cannot_take_over_a_studys_results():
    for folder, p in (("a", 3), ("b", 4)):
        Path(folder).mkdir()
        write_study({"p": p}, name=f"{folder}/s")
    summary, before = run_study("a/s.yaml"), contents("results")
    with pytest.raises(
        InputError, match=r"another study of that name: \S+a/s.yaml. Rename b/s.yaml"
    ):
        run_study("b/s.yaml")
    assert "another study" in simstudy("status", "b/s.yaml", status=2).stderr
    with pytest.raises(InputError, match="another study"):
        run_study({"name": "s", "replications": 5, "grid": {"n": 9, "p": 2, "design": "ar1"}})
    assert contents("results") == before
    shutil.move("a", "moved")
    assert_frame_equal(run_study(write_study({"p": [3, 5]}, name="moved/s"))[:2], summary)


def test_provenance_describes_the_rows_that_are_there():
    run_study(write_study())
    whole = provenance()
    run_study("study", cell="rho=0", force=True)
    assert provenance() == whole
    run_study("study", cell="rho=0", precision="tail=0.002")
    assert "precision" not in provenance()
    assert list(provenance()["cells"].values()) == list(pd.read_csv(SUMMARY).replications)
    run_study(write_study(seed=7), cell="rho=0.5")
    (cell,) = provenance()["cells"]
    assert "rho=0.5" in cell
    assert "grid" not in provenance()


def test_provenance_has_the_packages_that_plug_ins_import():
    run_study(study_of_a_file(1), jobs=1, replications=2)
    assert provenance()["drawn_with"]["yaml"] == [yaml.__version__]
    assert "pathlib" not in provenance()["drawn_with"]


def test_a_comparison_stays_only_while_it_is_of_the_studys_draws():
    compare_study(write_study(), [5])
    run_study("study", cell="rho=0")
    assert Path("results/study/compare.md").exists()
    run_study(write_study(seed=7), cell="rho=0")
    assert not list(Path("results/study").glob("compare.*"))


def test_a_figure_named_compare_leaves_that_commands_figure_alone():
    study = write_study({"rho": 0}, figures={"kind": "summary", "name": "compare"})
    run_study(study)
    Path("figures/study").mkdir(parents=True)
    Path("figures/study/compare.png").write_text("the command's")
    assert len(plot_study(study, figures="figures")) == 1
    assert Path("figures/study/compare.png").read_bytes() == b"the command's"


def test_results_that_cannot_be_searched(monkeypatch):
    stat = Path.stat

    def denied(path, **options):
        if "closed" in path.parts[:-1]:
            raise PermissionError(errno.EACCES, "Permission denied")
        return stat(path, **options)

    Path("closed").mkdir()
    monkeypatch.setattr(Path, "stat", denied)  # the tests may run as root, whom nothing stops
    with pytest.raises(InputError, match=r"Permission denied\. Choose another --results"):
        run_study(write_study(), "closed")


@pytest.mark.parametrize("number", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_flock(number, monkeypatch):
    def flock(*arguments):
        raise OSError(number, "no locks here")

    monkeypatch.setattr(fcntl, "flock", flock)
    monkeypatch.setattr("warnings.warn", lambda *arguments, **options: None)
    for _ in range(2):
        assert list(run_study(write_study()).used) == [1500, 1500]
    with Results(load_study("study"), Path("results")).locked():
        assert list(STORE.glob("lock*"))
