"""Easy mistakes in a generator or a method give the right numbers, or a refusal."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal
from scipy import stats

from simstudy import InputError, load_draws, run_study
from simstudy.core.reachable import reachable_source
from tests.projects import write_study

KEPT, LAW = np.random.default_rng(1), stats.t(5)
REGRESSION = {"n": 20, "p": 3, "design": "ar1"}


def pair(rng):
    return {"z": rng.normal(size=2), "truth": np.array([0.0, 1.0])}


def first(z):
    return {"own": z[0]}


def study(*methods, data=pair, grid=None, **keys):
    grid = ({"data": data} if data else {}) | (grid or {})
    return {"name": "s", "replications": 20, "grid": grid, "methods": list(methods)} | keys


def estimates(*methods, **keys):
    return run_study(study(*methods, **keys), jobs=1).estimate.tolist()


def test_a_default_gives_way_only_to_a_key_that_the_grid_names():
    def method(X, p, ridge=5.0, rho=1.0):
        return {"a": p, "b": ridge, "c": rho}

    assert estimates(method, data=None, grid=REGRESSION) == [3, 5, 1]
    assert estimates(method, data=None, grid=REGRESSION | {"rho": 0}) == [3, 5, 0]


def test_a_generators_key_is_no_option_of_a_built_in_method():
    def regression(rng, confidence):
        return {"X": rng.normal(size=(9, 2)), "y": rng.normal(size=9), "confidence": 0.1}

    methods = ["least_squares", {"use": "least_squares", "name": "usual", "confidence": 0.95}]
    keys = {"data": regression, "grid": {"confidence": 0.5}, "measures": "median_length"}
    assert len(set(estimates(*methods, **keys))) == 1


@pytest.mark.parametrize("draw", [np.random.normal, LAW.rvs])
def test_numpys_global_state_is_seeded_for_each_replication(draw):
    noisy = study(lambda z: {"own": draw()})
    for count in (3, 9, 20):
        run_study(noisy, "pieces", replications=count, jobs=2)
    run_study(noisy, jobs=1)
    assert_frame_equal(load_draws(noisy), load_draws(noisy, "pieces"), check_exact=True)
    assert load_draws(noisy).own.nunique() == 20


def test_floats_stay_floats_and_name_the_same_draws():
    def filled(rng, mu):
        z = np.full(2, mu)
        z[0] = 0.5
        return {"z": z}

    table = run_study(study(first, data=filled, grid={"mu": [1.0, 1.5]}), jobs=1)
    assert list(table.estimate) == [0.5, 0.5]
    assert Path("results/s/performance.csv").read_text().splitlines()[1].startswith("filled,1,")


def test_series_go_by_their_labels_and_np_where_is_understood():
    def labelled(rng):
        return {"truth": pd.Series({"a": 0.0, "b": 1.0, "c": 2.0})}

    def method(truth):
        return {"estimate": truth[["c", "b"]], "selected": np.where(truth > 0)}

    assert estimates(method, data=labelled, measures=["rmse", "exact_model"]) == [0, 1]


def test_a_method_with_none_of_the_measures_has_blank_rows(caplog):
    table = run_study(study(first, lambda z: {"selected": z > 0}, measures="fdr"), jobs=1)
    assert table[["method", "used"]].values.tolist() == [["first", 0], ["lambda", 20]]
    assert "first gave none of the study's measures" in caplog.text


def test_an_unknown_column_is_pointed_out_once(caplog):
    estimates(first, columns=["own", "other"])
    assert caplog.text.count("No method gives 'other'") == 1


def test_a_local_variable_is_not_the_function_of_its_name():
    source = "def data(rng):\n    mean = 1\n    return {'x': mean}\n"
    before, after = (
        reachable_source({"m": source + more}, "m", "data") for more in ("", "def mean(x): pass")
    )
    assert before == after


def test_one_designs_own_key_is_blank_for_the_others():
    Path("mine.py").write_text("def wide(rng, n, p, *, scale):\n    return rng.random((n, p))")
    grids = [REGRESSION, REGRESSION | {"design": "mine:wide", "scale": 2}]
    assert list(run_study(write_study(grids, replications=3), jobs=1).scale.isna()) == [True, False]


def legacy_table(rng):
    return {"z": [pd.DataFrame({"g": ["a", "b"], "y": np.random.rand(2)})]}  # noqa: NPY002


@pytest.mark.parametrize(
    ("method", "keys", "message"),
    [
        (lambda z: {"own": KEPT.random()}, {}, "generator that it keeps.*Take the parameter rng"),
        (lambda z, size: {"estimate": z.mean()}, {}, "Is an `axis` missing"),
        (lambda z, size=200: {"own": 1}, {}, "default for size"),
        (first, {"data": lambda rng, size=20: {}}, "default for size"),
        (first, {"data": lambda rng: {"z": rng.random(2), "size": 3}}, "returns 'size'"),
        (first, {"data": legacy_table}, "different data from the same random stream"),
        (first, {"data": lambda rng: pair(np.random.default_rng(42))}, "never draws from rng"),
        (
            first,
            {"data": lambda rng, N=9, n=5: {}, "grid": {"N": 3}},
            "two parameters that read as 'n'",
        ),
        (lambda z: {"selected": [1, 0]}, {}, "a mask or positions"),
        (lambda z: {"lower": z + 1, "upper": z}, {}, "swapped"),
        (lambda z: {"se": -abs(z)}, {}, "negative"),
        (lambda z: {"lower": z}, {}, "Give both"),
        (lambda z: {"pvalue": 0.5}, {}, "Measures read 'p_value'"),
        (lambda X, sigma: {"own": 1}, {"data": None, "grid": REGRESSION}, "asks for 'sigma'"),
    ],
)
def test_refusals(method, keys, message):
    with pytest.raises(InputError, match=message):
        estimates(method, **keys)
    assert not Path("results").exists()
