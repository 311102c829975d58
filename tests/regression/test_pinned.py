"""Stored draws are reused while a version stands. If one of these changes, raise its version."""

import numpy as np
import pytest

from simstudy.regression.registry import METHODS
from tests.regression.studies import datasets, records

GRID = {"n": 40, "p": 6, "design": "ar1", "rho": 0.3, "k0": 2}
DATA = {
    "patterns": {"support": "random", "signs": "random", "r2": 0.5, "scale": "variance"},
    "binary": {"design": "binary", "rho": 0, "noise": "lognormal"},
    "unequal": {"noise": "heteroskedastic", "x": "fixed", "support": "spread"},
    "ridge": {"ridge": 1, "signs": "alternating"},
    "binomial": {"family": "binomial", "prevalence": 0.4},
    "poisson": {"family": "poisson", "signal": 3},
    "cox": {"family": "cox", "censoring": 0.3},
}
PINNED_DATA = {
    "patterns": [36.73802, 24.11855, 9.102369, 10.16619],
    "binary": [55.23678, 108.0761, 2.433247, 49.39148],
    "unequal": [64.6936, 113.4731, 35.51382, 57.73788],
    "ridge": [53.01302, 50.69439, 15.45268, 39.91476],
    "binomial": [16.0, 4.078573, 6.159088, 6.303454],
    "poisson": [62.0, 30.05147, 17.30275, 21.91249],
    "cox": [36.66583, 39.48433, 17.95263, 18.14773],
}
PINNED_METHODS = {
    "forward_stop": 18.0,
    "strong_stop": 16.0,
    "first_large": 18.0,
    "cv_lasso": 87.98887,
    "bic": 76.45112,
    "least_squares": 289.8932,
    "maximum_likelihood": 289.8932,
    "naive": 131.5329,
    "selective": 123.5125,
    "split": 236.6089,
}


def fingerprint(found):
    return sum(np.nansum(np.abs(array)) for array in found.arrays.values())


@pytest.mark.parametrize("name", DATA)
def test_the_generator_and_the_statistics(name):
    grid = GRID | DATA[name]
    found = [np.abs(datasets(1, **grid)[0]["y"]).sum()]
    for statistic in ("covariance", "next_entry", "next_entry_model"):
        found.append(fingerprint(records(3, grid, statistics=statistic, steps=[2])[0]))
    assert found == pytest.approx(PINNED_DATA[name], rel=1e-4)


@pytest.mark.parametrize("name", METHODS)
def test_the_methods(name):
    (found,) = records(5, GRID | {"signal": 3}, methods=[name])
    assert fingerprint(found) == pytest.approx(PINNED_METHODS[name], rel=1e-4)


def test_the_conditional_estimator():
    (found,) = records(3, GRID | {"k0": 0}, estimator="conditional")
    assert fingerprint(found) == pytest.approx(6.611518, rel=1e-4)
