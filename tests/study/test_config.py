from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from simstudy import InputError, run_study
from simstudy.study.spec.finding import bundled_names, find_study
from simstudy.study.spec.loading import load_study
from tests.projects import contents, write_study

CLEAN = "replications: 100000\ngrid:\n  n: 100\n  p: [10]\n  rho: [0, -0.5]\n  design: ar1\n"


def load(text):
    Path("study.yaml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return load_study("study")


def cells(grid, **keys):
    return [item.experiment.cell for item in load_study(write_study(grid, **keys)).scenarios]


@pytest.mark.parametrize(
    "text",
    [
        *(CLEAN.replace("100000", count) for count in ("1e5", "100_000", "100,000", "'1.0E+5'")),
        *(CLEAN.replace("ar1", name) for name in ("AR(1)", "AR1", "[ar1, AR(1)]")),
        CLEAN.replace("[10]", "10"),
        CLEAN.replace("[10]", "010"),
        CLEAN.replace("[0, -0.5]", "[0.0, -.5, -0]"),
        CLEAN.upper(),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        "replications: 1e5\ngrid:\n- &a {n: 100, p: 10, design: ar1}\n- {<<: *a, rho: -0.5}\n",
    ],
)
def test_ways_of_typing_one_study(text):
    clean, typed = load(CLEAN), load(text)
    assert typed.file.replications == 100_000
    assert [e.identity() for e in typed.scenarios] == [e.identity() for e in clean.scenarios]


ALIAS_BOMB = "a0: &a0 [1, 2, 3, 4, 5, 6, 7, 8]\n" + "".join(
    f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 8)}]\n" for i in range(1, 10)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("- 1\n", "key: value"),
        (CLEAN.replace("  n", "\tn"), "line 3.*not tabs"),
        (CLEAN.replace("replications", "replicatons"), "line 1.*Did you mean 'replications'"),
        (CLEAN.replace("rho", "roh"), "line 5.*'roh'.*allowed are n, p, rho"),
        (CLEAN + "  p: 20\n", "line 7.*'p' is duplicated"),
        (CLEAN + "k0: 1\n", "Indent k0 under"),
        (CLEAN + "  seed: 1\n", "Move seed out"),
        (CLEAN.replace("  n: 100\n", ""), "lacks the key 'n'"),
        (CLEAN.replace("[10]", "[10,000]"), "10,000 in a list"),
        (CLEAN.replace("[10]", "[]"), "p is an empty list"),
        (CLEAN.replace("[10]", "10.5"), "p must be a whole number"),
        (CLEAN.replace("-0.5", "1"), "rho must be a number above -1 and below 1"),
        (CLEAN.replace("-0.5", ".nan"), "rho must be a number"),
        (CLEAN.replace("ar1", "exchangeable"), "rho=-0.5.*above -0.111"),
        (CLEAN.replace("ar1", "exchangable"), "Did you mean 'exchangeable'"),
        (CLEAN + "  k0: 10\n", "k0 must be below p"),
        (CLEAN + "steps: 11\n", "reach step 11"),
        (CLEAN + "steps: 1\nnull_steps: 1\n", "not both"),
        (CLEAN + "levels: 5\n", "levels must be a number above 0 and below 1"),
        (CLEAN + "statistics: max_t\n", "needs a fixed X"),
        (CLEAN + "precision: {cap: 10}\n", "needs a standard error"),
        (CLEAN + "figures: {kind: summary, x: roh}\n", "Did you mean 'rho'"),
        (CLEAN + "figures: {kind: qq, name: ../up}\n", "name may hold only"),
        (CLEAN.replace("[10]", "99") + "  sigma: full\n", "no residual degrees of freedom"),
        (CLEAN.replace("[10]", "100").replace("ar1", "orthogonal"), "at most n - 1"),
        (CLEAN.replace("ar1", "absent.csv"), "no such file"),
        (CLEAN.replace("ar1", "absent:design"), "needs a file absent.py"),
        (CLEAN + "title: caf\xe9\n".replace("\xe9", "\x00"), "UTF-8"),
        (CLEAN + "#" * 300_000, "limit of 256 KB"),
        (CLEAN + "seed: " + "[" * 5000 + "]" * 5000, "limit of 12 levels"),
        (ALIAS_BOMB, "aliases expand"),
        (CLEAN + "seed: &a [*a]\n", "limit of 12 levels"),
        (CLEAN.replace("[10]", str([*range(9, 409)])) + f"  k0: {[*range(400)]}\n", "100,000"),
        (CLEAN.replace("n: 100", "n: 1e8") + "  x: fixed\n", "in memory"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_bad_file_is_refused_by_name(text, message):
    with pytest.raises(InputError, match=rf"(?s)study\.yaml.*{message}"):
        load(text)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cell": "q=1"}, "unknown key 'q'.*allowed are n, p"),
        ({"cell": "rho"}, "key=value"),
        ({"cell": "rho=2"}, "rho must be"),
        ({"cell": "k0=5"}, "k0 must be below p"),
        ({"replications": 0}, "--replications must be a whole number"),
        ({"precision": "tial=0.1"}, "Did you mean 'tail'"),
        ({"jobs": 0}, "--jobs must be"),
        ({"replications": 10**11, "results": "results"}, "MB on disk"),
    ],
)
def test_bad_options_leave_earlier_results_untouched(options, message):
    run_study(write_study({"p": [*range(2, 12)]}), replications=10)
    before = contents("results")
    with pytest.raises(InputError, match=message):
        run_study("study", **options)
    assert contents("results") == before


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(
    st.integers(0, len(CLEAN)), st.integers(0, 8), st.text("[]{}:,-&*!?<|'#\n 01ex.", max_size=6)
)
def test_any_typo_gives_a_study_or_a_message(at, removed, inserted):
    try:
        assert load(CLEAN[:at] + inserted + CLEAN[at + removed :]).scenarios
    except InputError as error:
        assert str(error).startswith("study.yaml")


def test_keys_that_do_not_apply_are_blank_and_equal_cells_count_once():
    found = cells({"design": ["orthogonal", "ar1"], "blocks": [2, 3], "signal": [4, 8]})
    assert [(c.design, c.rho, c.blocks, c.signal) for c in found] == [
        ("orthogonal", None, None, None),
        ("ar1", 0, None, None),
        ("ar1", 0.5, None, None),
    ]


def test_a_list_of_grids_is_their_union():
    grids = [{"n": 9, "p": [2, 3], "design": "ar1"}, {"n": 9, "p": [3, 4], "design": "ar1"}]
    assert [cell.p for cell in cells(grids)] == [2, 3, 4]


def test_a_name_is_looked_for_here_then_in_configs_then_in_the_package():
    assert find_study("power").is_absolute()
    Path("configs").mkdir()
    assert find_study(Path(write_study(name="configs/power")).name) == Path("configs/power.yaml")
    assert find_study(write_study(name="power")) == Path("power.yaml")
    with pytest.raises(InputError, match="Did you mean 'global_null'"):
        find_study("global-nul")


@pytest.mark.parametrize("name", bundled_names())
def test_every_bundled_study_runs_and_accounts_for_each_replication(name):
    summary = run_study(name, replications=5)
    if "method" in summary:
        assert not summary.failed.any()
        assert 0 < summary.used.max() <= 5
        return
    unused = summary[["wrong_first", "drop_step", "path_ended", "undefined", "failed"]]
    assert (summary.used + unused.sum(axis=1) == 5).all()
    assert summary.used.any()


def test_values_that_reach_no_cell_are_pointed_out(caplog):
    study = load_study(write_study({"signal": 8, "blocks": 2}))
    assert "not used" not in caplog.text
    load_study(write_study({"signal": [2, 4]}))
    assert "signal is not used, as k0 is 0" in caplog.text
    with pytest.raises(InputError, match="signal applies to no cell"):
        study.select("signal=4")


def test_a_summary_row_selects_its_cell():
    summary = run_study(write_study({"design": ["orthogonal", "ar1"]}), replications=10)
    for at, cell in summary.loc[:, "n":"noise"].iterrows():
        assert run_study("study", cell=cell, replications=10)["draws"][0] == summary["draws"][at]
