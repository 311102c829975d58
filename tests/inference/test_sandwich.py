import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from simstudy.inference.sandwich import robust_errors


def errors_of(X, y, clusters=None):
    basis = np.linalg.qr(X).Q
    return robust_errors(basis, np.linalg.pinv(X).T, (y - basis @ (y @ basis))[:, None], clusters)


def test_rows_give_hc3():
    rng = np.random.default_rng(0)
    X, y = rng.lognormal(size=(40, 4)), rng.normal(size=40)
    assert_allclose(errors_of(X, y)[0], sm.OLS(y, X).fit().HC3_se, rtol=1e-6)


@given(st.integers(0, 10**6), st.integers(5, 60))
def test_clusters_give_the_jackknife(seed, count):
    rng = np.random.default_rng(seed)
    X, y, clusters = rng.normal(size=(60, 3)), rng.normal(size=60), rng.integers(count, size=60)
    fits = [np.linalg.lstsq(X[clusters != at], y[clusters != at])[0] for at in range(count)]
    changes = np.array(fits) - np.linalg.lstsq(X, y)[0]
    assert_allclose(errors_of(X, y, clusters)[0], np.linalg.norm(changes, axis=0), rtol=1e-6)


def test_the_df_count_the_carriers_of_a_rare_indicator():
    rows = np.arange(1000)
    X = np.column_stack([rows < 4, rows == 4, rows > 4]).astype(float)
    errors, df = errors_of(X, np.random.default_rng(0).normal(size=1000))
    assert df == pytest.approx([4, 1, 995])
    assert np.isinf(errors).tolist() == [False, True, False]  # a lone carrier leaves no residual


def test_only_an_estimate_that_rests_on_an_exactly_fitted_cluster_has_no_finite_error():
    rng, clusters = np.random.default_rng(0), np.arange(60) // 5
    X, y = np.column_stack([clusters == 0, np.ones(60), rng.normal(size=60)]), rng.normal(size=60)
    assert np.isinf(errors_of(X, y, clusters)[0]).tolist() == [True, False, False]
    assert np.isfinite(errors_of(X, y)[0]).all()
    X = np.column_stack([X[:, 2], np.eye(12)[clusters]])
    assert np.isinf(errors_of(X, y, clusters)[0]).tolist() == [False] + 12 * [True]
