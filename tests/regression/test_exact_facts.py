import numpy as np
import pytest

from simstudy.core.scenario import Series
from simstudy.inference.theory import orthogonal_size
from simstudy.regression.cell import Cell
from simstudy.regression.experiment import Experiment
from simstudy.regression.simulate import simulate
from tests.oracles import assert_rate

LEVELS = [0.05, 0.005, 0.0005, 0.00005, 1e-7]
SIZES = {
    10: [0.063725, 0.011845, 0.0024763, 0.0005542, 1.1846e-5],
    200: [0.056827, 0.0085503, 0.001456, 0.00026836, 3.5688e-6],
}


def first_step(cell, count, statistic="covariance"):
    series = (Series(statistic, 1),)
    return simulate(Experiment(cell, 2, series), series, 0, count)[series[0]]


@pytest.mark.parametrize(
    "cell",
    [
        Cell(6, 40, "exchangeable", 0.95, x="random"),
        Cell(50, 2, "ar1", -0.9, x="random"),
        Cell(8, 5, "block", -0.3, 2, x="random"),
        Cell(20, 60, "ar1", 0.9, x="fixed"),
        Cell(20, 1, "orthogonal"),
    ],
    ids=Cell.label,
)
def test_the_mean_of_t1_is_exactly_one(cell):
    values = first_step(cell, 200_000).value
    assert abs(values.mean() - 1) < 4 * values.std() / np.sqrt(len(values))


@pytest.mark.parametrize("p", SIZES)
def test_orthogonal_sizes_against_theory(p):
    assert [orthogonal_size(p, level) for level in LEVELS] == pytest.approx(SIZES[p], rel=1e-4)
    p_values = first_step(Cell(300, p, "orthogonal"), 500_000).p_value
    for level, size in zip(LEVELS[:4], SIZES[p], strict=False):
        assert_rate(p_values <= level, size)


def test_naive_stepwise_rejects_when_any_of_ten_tests_does():
    assert_rate(first_step(Cell(100, 10, "orthogonal"), 50_000, "stepwise").p_value <= 0.05, 0.4013)


@pytest.mark.parametrize("sigma", ["known", "full"])
def test_max_t_holds_its_level(sigma):
    cell = Cell(25, 12, "ar1", 0.9, sigma=sigma, x="fixed")
    assert_rate(first_step(cell, 40_000, "max_t").p_value <= 0.05, 0.05)
