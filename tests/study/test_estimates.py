import numpy as np
import pandas as pd
import pytest
from scipy import stats

from simstudy import load_draws, run_study
from simstudy.measures.proportions import wilson
from tests.oracles import EXPECTED
from tests.projects import write_study

MEASURES = ("mean", "variance", "tail")


def test_the_main_table_against_a_million_explicit_replications():
    ours = run_study("global_null", replications=40_000)
    expected = pd.read_csv(EXPECTED / "global_null.csv")
    both = ours.merge(expected, on=["n", "p", "design", "rho"], suffixes=("", "_ref"))
    assert len(both) == 45
    for name in MEASURES:
        error = np.hypot(both[f"{name}_se"], both[f"{name}_se_ref"])
        z = (both[name] - both[f"{name}_ref"]) / error
        assert z.abs().max() < 4.5
        assert abs(z.mean()) < 4 / np.sqrt(45)


def test_each_standard_error_matches_the_spread_over_reruns():
    # n plays no part in an orthogonal design with sigma known, so these cells are reruns.
    reruns = 400
    grid = {"n": [*range(20, 20 + reruns)], "design": "orthogonal"}
    summary = run_study(write_study(grid, replications=4000))
    for name in MEASURES:
        squares = (summary[name] - summary[name].mean()) ** 2
        claimed = (summary[f"{name}_se"] ** 2).mean()
        assert abs(squares.mean() - claimed) < 4 * squares.sem()
        assert squares.sem() < 0.1 * claimed, "the check must be able to see a factor of 2"


def test_the_summary_against_the_draws():
    grid = {"k0": 1, "signal": 2, "sigma": "full"}
    study = write_study(grid, replications=40_000, null_steps=[1, 2], levels=[0.05, 0.2])
    summary, draws = run_study(study), load_draws(study)
    assert len(summary) == 8
    for row in summary.itertuples():
        own = draws[(draws.rho == row.rho) & (draws.step == row.step)]
        used, variance, tail = len(own), own.value.var(), (own.p_value <= row.level).mean()
        spread = stats.moment(own.value, 4) - variance**2 * (used - 3) / (used - 1)
        assert 0 < row.wrong_first == row.replications - used - row.drop_step
        assert (row.used, row.mean, row.variance, row.tail) == pytest.approx(
            (used, own.value.mean(), variance, tail)
        )
        assert (row.mean_se, row.variance_se, row.tail_se) == pytest.approx(
            (own.value.sem(), np.sqrt(spread / used), np.sqrt(tail * (1 - tail) / used))
        )
        np.testing.assert_allclose(own.p_value, stats.f.sf(own.value, 2, 20 - 1 - 5))


def test_steps_discard_nothing_and_null_steps_flag_a_thin_cell(caplog):
    grid = {"k0": 2, "signal": 0.5, "rho": 0}
    (row,) = run_study(write_study(grid, steps=[1])).itertuples()
    assert (row.step, row.used) == (1, 1500)
    assert "Under half" not in caplog.text
    (row,) = run_study(write_study(grid)).itertuples()
    assert (row.step, row.used + row.wrong_first + row.drop_step) == (3, 1500)
    assert "Under half" in caplog.text
    everything = load_draws("study", unused=True)
    assert (len(everything), everything.used.sum()) == (1500, row.used)


def test_a_cell_with_no_usable_replication_has_blanks():
    (row,) = run_study(write_study({"p": 300, "k0": 4, "signal": 0, "rho": 0})).itertuples()
    assert row.used == 0
    assert np.isnan([row.mean, row.variance, row.tail]).all()


@pytest.mark.parametrize("hits", [0, 3, 50])
def test_wilson_against_scipy(hits):
    expected = stats.binomtest(hits, 50).proportion_ci(method="wilson")
    assert wilson(np.array(hits / 50), np.array(50)) == pytest.approx(expected, abs=1e-12)
