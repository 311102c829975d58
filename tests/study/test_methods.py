"""Studies of methods from files: what is drawn, what is reused, and what is refused."""

import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from pandas.testing import assert_frame_equal

from simstudy import InputError, load_draws, run_study
from tests.projects import peak_memory, simstudy, stored_files

PLUGINS = """
import warnings
import numpy as np

TRIM = 1

def sample(rng, n, centre=0.0):
    return {"x": centre + rng.normal(size=n), "truth": centre}

def samples(rng, size, n):
    return {"x": rng.normal(size=(size, n)), "truth": 0.0}

def unlucky_sample(rng, n):
    if rng.random() < 0.2:
        raise ValueError("no data")
    return sample(rng, n)

def global_sample(n):
    return {"x": np.random.normal(size=n)}

def vectors(rng, size, n):
    return {"x": rng.normal(size=(size, n)), "truth": np.arange(n) % 2}

def mean(x, shrink=1):
    return {"estimate": shrink * x.mean(), "se": x.std(ddof=1) / np.sqrt(len(x))}

def means(x, size):
    return {"estimate": x.mean(axis=1), "se": x.std(axis=1, ddof=1) / np.sqrt(x.shape[1])}

def trimmed(x):
    x.sort()
    x[:] = x[TRIM:-TRIM].mean()
    return {"estimate": x[0]}

def noisy(x, rng):
    return {"estimate": x[0] + rng.normal() + rng.spawn(1)[0].normal()}

def shaky(x):
    if x[0] > 1:
        raise ZeroDivisionError("unlucky")
    if x[0] < -1:
        warnings.warn("careful")
        return {"estimate": np.nan}
    return {"estimate": x[1], "status": 2}

def positive(x, form):
    where = np.flatnonzero(x > 0)
    forms = {"mask": x > 0, "list": list(where), "set": set(where), "ones": (x > 0) * 1.0}
    return {"selected": forms[form]}

def all_in(x, size):
    return {"lower": x, "upper": x + x**2, "selected": x > 0}

def chosen(x, truth):
    return {"estimate": x[x > 0], "target": np.ones((x > 0).sum())}

def short(x):
    return {"estimate": x[1:]}

def short_mask(x):
    return {"selected": x[1:] > 0}

def far(x):
    return {"selected": [len(x)]}

def bare(x):
    return x.mean()

def decides(x):
    return {"p_value": x[0] > 2}

def needy(x, sigma):
    return {"estimate": 0}

def regress(X, y, truth, weight):
    return {"estimate": weight * np.linalg.lstsq(X, y)[0]}
"""
TABLE = Path("results/study/performance.csv")


@pytest.fixture(autouse=True)
def plugins(empty_folder):
    Path("mine.py").write_text(PLUGINS)


def write(*methods, data="sample", grid=None, name="study", **keys):
    methods = [f"mine:{item}" if isinstance(item, str) else item for item in methods]
    grid = {"data": f"mine:{data}", "n": [4, 6]} | (grid or {}) if data else grid
    content = {"replications": 300, "grid": grid, "methods": methods} | keys
    Path(f"{name}.yaml").write_text(yaml.safe_dump(content, sort_keys=False))
    return name


def edit(old, new):
    Path("mine.py").write_text(Path("mine.py").read_text().replace(old, new))


def test_the_table_has_its_columns_and_a_method_for_each_value_of_an_option():
    study = write(
        {"use": "mine:mean", "shrink": [0.5, 1]},
        {"use": "mine:trimmed", "name": "cut"},
        reference="cut",
    )
    table = run_study(study, jobs=1)
    assert " ".join(table) == (
        "data n method measure level estimate se replications used failed difference difference_se"
    )
    assert list(table.method.unique()) == ["mine:mean(shrink=0.5)", "mine:mean(shrink=1)", "cut"]
    assert_frame_equal(pd.read_csv(TABLE), table)
    half, whole, _ = table.query("n == 4 and measure == 'rmse'").estimate
    assert half == pytest.approx(whole / 2, rel=1e-12), "both saw the same data"


@pytest.mark.parametrize("data", ["sample", "samples", "unlucky_sample"])
def test_draws_depend_on_neither_jobs_nor_the_count_nor_the_other_methods(data):
    crowd = write("trimmed", "means", "mean", "noisy", data=data, name="crowd")
    for count in (7, 130, 1100):
        run_study(crowd, replications=count, jobs=2)
    draws = load_draws(crowd, unused=True)
    for method in ("mean", "noisy"):
        alone = run_study(write(method, data=data), replications=1100, jobs=1)
        own = load_draws("study", unused=True)
        same = draws[draws.method == f"mine:{method}"].reset_index(drop=True)
        assert_frame_equal(same[own.columns], own, check_exact=True)
        found = run_study(crowd, replications=1100).query(f"method == 'mine:{method}'")
        assert_frame_equal(found.reset_index(drop=True), alone, check_exact=True)
    singly, at_once = (draws[draws.method == f"mine:{name}"] for name in ("mean", "means"))
    np.testing.assert_allclose(at_once.estimate, singly.estimate, rtol=1e-12)
    assert singly.estimate.nunique() == singly.used.sum()
    assert singly.used.all() == (data != "unlucky_sample")


@pytest.mark.parametrize(
    ("old", "new", "redrawn"),
    [
        ("TRIM = 1", "TRIM = 1  # a remark\nimport math\ndef other(x): return math.pi", set()),
        ("TRIM = 1", "TRIM = 2", {"mine:trimmed"}),
        ("shrink * x.mean()", "2 * x.mean()", {"mine:mean"}),
        ("centre + rng", "1 + centre + rng", {"mine:mean", "mine:trimmed"}),
    ],
)
def test_an_edit_redraws_only_what_it_touches(old, new, redrawn):
    study = write("mean", "trimmed", grid={"n": 6}, measures="rmse", replications=20)
    before, files = run_study(study, jobs=1), stored_files()
    edit(old, new)
    after = run_study(study, jobs=1)
    assert set(after.method[after.estimate != before.estimate]) == redrawn
    assert files.items() <= stored_files().items()
    assert len(stored_files()) == len(files) + len(redrawn)


def test_a_key_that_only_a_method_reads_leaves_the_data_alone():
    table = run_study(write("mean", grid={"n": 4, "shrink": [1, 3]}, measures="rmse"), jobs=1)
    assert table.estimate[1] == pytest.approx(3 * table.estimate[0], rel=1e-12)


def test_trouble_is_counted_and_can_be_replayed(caplog):
    study = write("shaky", "mean", grid={"n": 4}, replications=1000)
    table = run_study(study, jobs=1).set_index(["method", "measure"])
    row, spread = table.loc["mine:shaky", "bias"], 4 * np.sqrt(1000 * 0.159 * 0.841)
    assert abs(row.failed - 159) < spread
    assert abs(1000 - row.failed - row.used - 159) < spread
    assert table.estimate["mine:shaky", "status"] == 2
    assert table.failed["mine:mean", "bias"] == 0
    assert f"warned in {1000 - row.failed - row.used} of 1,000" in caplog.text
    replay = re.search(r"ZeroDivisionError: unlucky\n\s+simstudy (.*)", caplog.text)[1]
    shown = simstudy(*shlex.split(replay), status=1).stderr
    assert re.search(r'(?s)mine.py", line \d+.*unlucky', shown)


def test_a_selection_may_be_a_mask_or_positions():
    forms = {"use": "mine:positive", "form": ["mask", "list", "set", "ones"]}
    table = run_study(write(forms, data="vectors", grid={"n": 6}), jobs=1)
    assert (table.groupby("measure").estimate.nunique() == 1).all()
    draws = load_draws("study").query("method == 'mine:positive(form=list)'")
    power = table.query("measure == 'power'").estimate.iloc[0]
    assert power == pytest.approx(draws.selected[draws.position % 2 == 1].mean())


def test_a_methods_own_targets_replace_the_truth_and_may_vary_in_number():
    study = write("chosen", data="vectors", grid={"n": 3}, measures="bias", replications=3000)
    (row,) = run_study(study, jobs=1).itertuples()
    assert abs(row.estimate - (np.sqrt(2 / np.pi) - 1)) < 4 * row.se
    assert abs(row.used - 3000 * 7 / 8) < 4 * np.sqrt(3000 * 7 / 64)


def test_the_built_in_data_serve_built_in_methods_and_plug_ins_alike():
    grid = {
        "n": 30,
        "p": 3,
        "design": "ar1",
        "rho": 0.5,
        "k0": 1,
        "x": ["random", "fixed"],
        "weight": 1,
    }
    table = run_study(write({"use": "least_squares"}, "regress", data=None, grid=grid), jobs=1)
    rmse = table.query("measure == 'rmse'").pivot(index="x", columns="method", values="estimate")
    np.testing.assert_allclose(rmse["least_squares"], rmse["mine:regress"])
    coverage = table.query("measure == 'coverage'")
    assert (abs(coverage.estimate - 0.95) < 4 * coverage.se).all()


REGRESSION = {"data": None, "grid": {"n": 9, "p": 8, "design": "ar1"}}


@pytest.mark.parametrize(
    ("method", "keys", "message"),
    [
        ("needy", {}, "mine:needy.*asks for 'sigma', which nobody gives.*data hold x, truth"),
        ("mean", REGRESSION, "mine:mean.*the predictors are 'X'"),
        ("regress", REGRESSION, "mine:regress.*asks for 'weight'"),
        ({"use": "least_squares"}, REGRESSION, "least_squares.*p below n - 1"),
        ({"use": "least_squares"}, {}, "least_squares.*asks for 'X'"),
        ({"use": "least_sqares"}, {}, "Did you mean 'least_squares'"),
        ("short", {"data": "vectors"}, "mine:short.*length 3, and the truth has length 4"),
        ("short_mask", {"data": "vectors"}, "mine:short_mask.*'selected' has length 3"),
        ("far", {"data": "vectors"}, "mine:far.*positions from 0 to 3"),
        ("bare", {}, "mine:bare.*Return a dict"),
        ("decides", {}, "mine:decides.*True or False"),
        ("mean", {"measures": "fdr"}, "no method supplies the measure 'fdr'.*'selected'"),
        ("mean", {"measures": "covrage"}, "Did you mean 'coverage'"),
        ("mean", {"precision": {"power": 0.1}}, "no method supplies the measure 'power'"),
        (
            "mean",
            {"measures": "bias", "precision": {"rmse": 0.1}},
            "rmse, which `measures` leaves out",
        ),
        ({"use": "mine:mean", "shrnk": 1}, {}, "no option 'shrnk'. Did you mean 'shrink'"),
        ("mean", {"reference": "mine:mode"}, "reference must be one of the study's methods"),
        ("mean", {"statistics": "exact"}, "`statistics` belongs to a study of statistics"),
        ("mean", {"grid": {"p": 3}}, "unknown key 'p'"),
        ("mean", {"grid": {"size": 3}}, "size is given by the study itself"),
        ("mean", {"data": "global_sample"}, "global_sample gave different data.*rng"),
        ("mean", {"data": "bare"}, "unknown key 'n'"),
    ],
)
def test_what_does_not_fit_is_refused_before_any_work(method, keys, message):
    with pytest.raises(InputError, match=message):
        run_study(write(method, **keys), jobs=1)
    assert not Path("results").exists()


def test_two_methods_of_one_name_are_refused():
    with pytest.raises(InputError, match=r"line 9: in methods, two are called 'mine:mean'"):
        run_study(write("mean", {"use": "mine:mean", "shrink": 2}))


@pytest.mark.parametrize("measure", ["coverage", "median_length", "rmse"])
def test_precision_on_any_measure(measure):
    table = run_study(write("means", data="samples"), precision={measure: 0.003}, jobs=1)
    errors = table[table.measure == measure].se
    assert errors.between(0.002, 0.003).all()


def test_cell_keeps_the_other_rows_while_they_match_the_file():
    whole = run_study(write("mean", "trimmed"), jobs=1)
    run_study("study", cell="n=4", replications=100)
    saved = pd.read_csv(TABLE)
    assert_frame_equal(saved[saved.n == 6], whole[whole.n == 6])
    assert set(saved.replications[saved.n == 4]) == {100}
    edit("TRIM = 1", "TRIM = 2 - 1")
    run_study("study", cell="n=4", jobs=1)
    assert set(pd.read_csv(TABLE).query("n == 6").method) == {"mine:mean"}


def test_published_values_are_placed_among_studies_of_their_size():
    Path("theirs.csv").write_text(
        "n,method,bias,coverage,median_length\n4,mine:means,0.05,0.5,1.74\n4,other,0,1,1\n"
    )
    published = {"file": "theirs.csv", "replications": 100}
    run_study(write("means", data="samples", published=published, replications=100_000), jobs=1)
    found = pd.read_csv("results/study/audit.csv").set_index("measure")
    assert found.percentile["bias"] == pytest.approx(84.1, abs=4 * 100 * np.sqrt(0.134 / 900))
    assert found.chance["coverage"] < 0.001 < 0.5 < found.chance["median_length"]


def test_memory_is_flat_with_medians_and_selections():
    peaks = peak_memory(write("all_in", data="vectors", grid={"n": 5}), (1000, 100_000, 600_000))
    assert peaks[2] < 1.5 * peaks[1]


def test_init_writes_a_methods_study_that_runs():
    simstudy("init", "--methods", "t-tests")
    table = run_study("t-tests", cell="n=10,ratio=0.25", replications=2000, jobs=1)
    student, welch = table.query("measure == 'rejection_rate'").itertuples()
    assert student.difference > 10 * student.difference_se
    assert abs(welch.estimate - 0.05) < 4 * welch.se
