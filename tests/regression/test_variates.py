import numpy as np
import pytest
from numba import njit
from scipy import stats

from simstudy.regression.variates import chi_squared, chi_squared_law, sphere_coordinate, sphere_law


@njit
def draw_pairs(rng, df, count):
    """Alternate the two kinds on one budget, as nothing but a valid budget would allow."""
    values, budget = np.empty((2, count)), rng.standard_exponential()
    for i in range(count):
        values[0, i], budget = chi_squared(rng, chi_squared_law(df), budget)
        values[1, i], budget = sphere_coordinate(rng, sphere_law(df), budget)
    return values


@pytest.mark.parametrize("df", [2, 3, 4, 5, 9, 97, 100_000])
def test_variates_against_their_laws(df):
    count = 400_000
    squared, coordinate = draw_pairs(np.random.Generator(np.random.SFC64(df)), df, count)
    uniform = stats.chi2.cdf(squared, df), stats.beta.cdf(coordinate**2, 0.5, (df - 1) / 2)
    for values in uniform:
        assert stats.kstest(values, "uniform").pvalue > 1e-4
    assert abs(np.corrcoef(*uniform)[0, 1]) < 4 / np.sqrt(count)
    assert abs(np.sign(coordinate).mean()) < 4 / np.sqrt(count)
