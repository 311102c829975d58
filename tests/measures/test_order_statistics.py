import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simstudy.measures import order_statistics
from simstudy.measures.order_statistics import quantiles

SHARES = [0, 0.3, 0.5, 0.51, 1]


@given(
    st.lists(st.floats(-1e300, 1e300) | st.sampled_from([1.0, 1 + 2**-52]), min_size=1),
    st.integers(1, 7),
    st.sampled_from([2, 10, 10**6]),
)
def test_quantiles_are_numpys_however_little_is_held(values, pieces, held):
    values = np.array(values)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(order_statistics, "HELD", held)
        found = quantiles(lambda: np.array_split(values, pieces), lambda: SHARES)
    assert found == pytest.approx(
        np.quantile(values, SHARES), rel=1e-12, abs=1e-15 * abs(values).max()
    )


@pytest.mark.parametrize("infinite", [0.2, 0.7])
def test_many_values_some_infinite(infinite):
    rng = np.random.default_rng(0)
    values = np.where(rng.random(1_000_001) < infinite, np.inf, rng.lognormal(size=1_000_001))
    assert quantiles(lambda: np.array_split(values, 30), lambda: [0.5]) == [np.median(values)]
