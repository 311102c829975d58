import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numba import njit
from scipy import stats

from simstudy.inference.tails import log_survival, log_truncated_tail


@njit
def truncated(x, below, above, df):
    return log_truncated_tail(x, below, above, df)


def survival(x, df):
    x = mpmath.mpf(x)
    if x < 0:
        return 1 - survival(-x, df)
    if df == np.inf:
        return mpmath.erfc(x / mpmath.sqrt(2)) / 2
    return mpmath.betainc(df / 2, 0.5, 0, df / (df + x * x), regularized=True) / 2


@pytest.mark.parametrize("df", [1, 2, 3, 7, 30, 79, 81, 846, np.inf])
def test_survival_against_high_precision(df):
    x = [0, 1e-8, 0.3, 1, 1.7, 2.99, 3.01, 6, 24.9, 25.1, 140, 1e6]
    with mpmath.workdps(50):
        expected = [float(mpmath.log(survival(value, df))) for value in x]
    assert log_survival(x, df) == pytest.approx(expected, rel=1e-11)


@pytest.mark.parametrize("df", [1e4, 1e6])
def test_survival_at_large_df_against_scipy(df):
    x = np.linspace(0, 30, 121)
    assert log_survival(x, df) == pytest.approx(stats.t.logsf(x, df), rel=1e-9)


gaps = st.one_of(st.floats(1e-4, 20), st.just(np.inf))


@given(st.floats(-45, 45), gaps, gaps, st.sampled_from([1.0, 4.0, 90.0, np.inf]))
def test_truncated_tail_against_high_precision(x, below, above, df):
    with mpmath.workdps(520 if x < -5 else 50):
        at_high = survival(mpmath.mpf(x) + above, df)
        share = (survival(x, df) - at_high) / (survival(mpmath.mpf(x) - below, df) - at_high)
        expected = float(mpmath.log(share))
    assert truncated(x, below, above, df) == pytest.approx(expected, rel=1e-7, abs=1e-7)


def test_a_narrow_gap_far_out_is_exponential():
    assert truncated(1e9, 3e-9, np.inf, np.inf) == pytest.approx(-3)
