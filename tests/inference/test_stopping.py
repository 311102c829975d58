import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from simstudy.inference.stopping import RULES, first_large, forward_stop, strong_stop
from tests import oracles


def test_each_rule_by_hand():
    p_values = [1e-9, 0.2, 1e-9, 0.15, 0.9]
    assert forward_stop(p_values, 0.1) == 4
    assert first_large(p_values, 0.1) == 1
    assert strong_stop(p_values, 0.1) == 3


@pytest.mark.parametrize("rule", RULES.values())
def test_an_entry_with_no_test_is_passed_over(rule):
    assert rule([1e-9, np.nan, 1e-9, 1, np.nan], 0.1, 5) == 3
    assert rule([], 0.1, 5) == rule([np.nan], 0.1, 5) == 0


@given(st.lists(st.floats(0, 0.999), max_size=12), st.floats(0.01, 0.9))
def test_reading_less_changes_no_stop(p_values, rate):
    means = np.cumsum(-np.log1p(-np.array(p_values))) / np.arange(1, len(p_values) + 1)
    expected = max(np.flatnonzero(means <= rate) + 1, default=0)
    assert forward_stop(p_values, rate, len(p_values)) == expected


@pytest.mark.parametrize("rule", [strong_stop, first_large])
def test_the_chance_of_any_false_step_when_testing_ends_in_the_noise(rule):
    """Testing ends once the product of 1 - p is small, so the number of tests is random."""
    null = np.random.default_rng(0).random((4000, 30))
    tested = 1 + np.sum(np.cumprod(1 - null, axis=1) > 0.02, axis=1)
    false = [rule([1e-9, *p[:k]], 0.1, 31) > 1 for p, k in zip(null, tested, strict=True)]
    if rule is first_large:
        oracles.assert_rate(false, 0.1)
    assert np.mean(false) < 0.1 + 3 * np.sqrt(0.09 / 4000)
