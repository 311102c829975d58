from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from simstudy.core.scenario import Series
from simstudy.regression.cell import Cell
from simstudy.regression.designs import DESIGNS
from simstudy.regression.experiment import Experiment
from simstudy.regression.explicit_batch import ExplicitBatch
from simstudy.regression.fixed_batch import FixedBatch
from simstudy.regression.noise import NOISES
from simstudy.regression.simulate import simulate
from simstudy.regression.tree_batch import TreeBatch
from tests.oracles import assert_rate

RARE = 1e-4  # the chance at which each goodness-of-fit test fails


def experiment_for(cell, statistic="covariance", depth=1, seed=1):
    return Experiment(cell, seed, tuple(Series(statistic, step + 1) for step in range(depth)))


def features(kind, experiment, chunks):
    """Columns that between them depend on everything a sampler supplies."""
    found = []
    for chunk in chunks:
        batch = kind(experiment, chunk)
        lasso = batch.lasso
        columns = [lasso[name] for name in ("knot", "covariance_drop", "variable", "entry_floor")]
        if experiment.paths == 2:
            columns += [
                batch.stepwise["covariance_drop"],
                batch.stepwise["covariance_drop"] - lasso["covariance_drop"],
            ]
        if experiment.cell.sigma == "full":
            columns.append(lasso["covariance_drop"] / batch.residuals.full_rss[:, None])
        total = batch.residuals.total_ss[:, None]
        found.append(np.hstack([*columns, total, lasso["knot"] ** 2 / total]))
    return np.vstack(found).T


@pytest.mark.parametrize(
    ("cell", "statistic", "depth"),
    [
        (Cell(10, 6, "exchangeable", 0.7, k0=2, signal=3), "covariance", 4),
        (Cell(10, 7, "block", 0.6, 3, k0=1, signal=4, noise="t5"), "covariance", 5),
        (Cell(10, 8, "ar1", 0.8, k0=2, signal=2), "covariance", 4),
        (Cell(10, 4, "ar1", -0.6, sigma="full"), "covariance", 3),
        (Cell(12, 5, "ar1", 0.7, k0=1, signal=2), "stepwise", 3),
        (Cell(5, 5, "exchangeable", 0), "covariance", 1),
        (Cell(10, 6, "ar1", 0.8, k0=2, beta=(0, 1, 0, -0.6), scale="variance"), "covariance", 3),
        (
            Cell(10, 7, "block", 0.7, 2, k0=3, r2=0.6, support="spread", signs="alternating"),
            "covariance",
            2,
        ),
        (Cell(10, 6, "ar1", 0.7, k0=2, r2=0.5, support="random", signs="random"), "covariance", 3),
        (
            Cell(10, 12, "exchangeable", 0.6, k0=1, signal=2, noise="lognormal", ridge=2),
            "covariance",
            4,
        ),
    ],
    ids=lambda value: value.label() if isinstance(value, Cell) else value,
)
def test_tree_agrees_with_explicit_draws(cell, statistic, depth):
    experiment = experiment_for(replace(cell, x="random"), statistic, depth)
    assert experiment.sampler == "tree"
    tree = features(TreeBatch, experiment, range(100))
    explicit = features(ExplicitBatch, experiment, range(100, 125))
    p_values = stats.ks_2samp(tree, explicit, axis=1, method="asymp").pvalue
    assert p_values.min() > RARE / len(p_values)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        (Cell(9, 3, "ar1", -0.5), [[1, -0.5, 0.25], [-0.5, 1, -0.5], [0.25, -0.5, 1]]),
        (Cell(9, 3, "exchangeable", -0.4), 1.4 * np.eye(3) - 0.4),
        (Cell(9, 3, "block", 0.6, 2), [[1, 0, 0], [0, 1, 0.6], [0, 0.6, 1]]),
    ],
)
def test_designs_have_their_correlations(cell, expected):
    root = np.eye(3)
    DESIGNS[cell.design].from_normals(root, cell)
    np.testing.assert_allclose(root.T @ root, expected, atol=1e-12)


@pytest.mark.parametrize(
    ("name", "law"),
    [
        ("t5", stats.t(5, scale=0.6**0.5)),
        ("laplace", stats.laplace(scale=0.5**0.5)),
        ("exponential", stats.expon(-1)),
        ("lognormal", stats.lognorm(1, -((np.e - 1) ** -0.5), (np.e**2 - np.e) ** -0.5)),
    ],
)
def test_noise_laws_are_standardised(name, law):
    assert (law.mean(), law.var()) == pytest.approx((0, 1))
    assert stats.kstest(NOISES[name](np.random.default_rng(0), 50_000), law.cdf).pvalue > RARE


@pytest.mark.parametrize(
    ("cell", "depth", "sampler"),
    [
        (Cell(100, 200, "ar1", -0.4, k0=3, signal=8, x="random"), 6, "tree"),
        (Cell(100, 10, "exchangeable", -0.05, x="random"), 1, "explicit"),
        (Cell(100, 10, "ar1", 0.4, sigma="cv", x="random"), 1, "explicit"),
        (Cell(10, 8, "ar1", 0.4, x="random"), 7, "explicit"),
        (Cell(12, 10, "ar1", 0.4, sigma="full", x="random"), 1, "explicit"),
        (Cell(100, 10, "ar1", 0.4, x="fixed"), 1, "fixed"),
    ],
)
def test_the_tree_is_used_wherever_it_applies(cell, depth, sampler):
    assert experiment_for(cell, depth=depth).sampler == sampler


@pytest.mark.parametrize("noise", ["normal", "laplace"])
@pytest.mark.parametrize("design", ["ar1", "orthogonal"])
def test_fixed_x_hands_out_the_data_behind_its_statistics(design, noise):
    cell = Cell(15, 4, design, 0.5, k0=2, signal=3, x="fixed", noise=noise)
    batch = FixedBatch(experiment_for(cell), 0)
    X = batch.data(0)[0]
    y = np.array([batch.data(i)[1] for i in range(batch.count)])
    np.testing.assert_allclose(y @ X, batch.products, atol=1e-10)
    np.testing.assert_allclose(np.linalg.lstsq(X, y.T)[1], batch.residuals.full_rss)
    np.testing.assert_allclose(y.sum(axis=1), 0, atol=1e-10)
    standard_error = 1 / np.sqrt(batch.count)
    np.testing.assert_allclose(y.mean(axis=0), 3 * X[:, :2].sum(axis=1), atol=4 * standard_error)


@pytest.mark.parametrize(
    "cell",
    [
        Cell(30, 10, "ar1", 0.7, x="random"),
        Cell(12, 30, "exchangeable", 0.8, x="random"),
        Cell(30, 10, "block", 0.7, 2, sigma="full", x="random"),
        Cell(14, 10, "ar1", 0.7, sigma="full", x="fixed"),
        Cell(12, 10, "ar1", 0.7, sigma="full", x="fixed"),
        Cell(12, 30, "ar1", 0.7, sigma="cv", x="random"),
    ],
    ids=Cell.label,
)
def test_exact_test_holds_its_level(cell):
    experiment = experiment_for(cell, "exact", depth=2)
    count = 4000 if cell.sigma == "cv" else 100_000
    for draws in simulate(experiment, experiment.series, 0, count).values():
        assert stats.kstest(draws.p_value, "uniform").pvalue > RARE
        assert_rate(draws.p_value <= 0.05, 0.05)
        assert_rate(draws.p_value <= 0.005, 0.005)


@given(st.integers(0, 2500), st.integers(1, 1500), st.sampled_from(["random", "fixed"]))
def test_a_replication_does_not_depend_on_the_range_asked_for(start, length, x):
    experiment = experiment_for(Cell(20, 4, "ar1", 0.3, x=x))
    (whole,) = simulate(experiment, experiment.series, 0, 4000).values()
    (part,) = simulate(experiment, experiment.series, start, start + length).values()
    assert part.value.tobytes() == whole.value[start : start + length].tobytes()


def test_cells_seeds_and_chunks_share_no_streams():
    cells = [Cell(20, 4, design, 0, x="random") for design in ("ar1", "exchangeable")]
    values = [
        draws.value
        for experiment in [experiment_for(cell, seed=seed) for cell in cells for seed in (0, 1)]
        for draws in simulate(experiment, experiment.series, 0, 3000).values()
    ]
    assert len(np.unique(values)) == 4 * 3000
