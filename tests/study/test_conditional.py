"""What a study does with `estimator: conditional`."""

import numpy as np
import pytest
from pandas.testing import assert_frame_equal

from simstudy import InputError, compare_study, run_study
from tests.projects import stored_files, write_study


def test_a_new_level_needs_no_new_draws_and_plain_draws_stay_apart():
    plain = run_study(write_study())
    precise, files = run_study(write_study(estimator="conditional")), stored_files()
    assert (abs(precise["tail"] - plain["tail"]) < 4 * plain.tail_se).all()
    assert (precise.tail_se < plain.tail_se / 10).all()
    far = run_study(write_study(estimator="conditional", levels=5e-8))
    assert (far.tail_se < far["tail"] / 10).all()
    assert_frame_equal(run_study(write_study()), plain)
    assert stored_files() == files


def test_precision_goes_by_its_own_standard_error():
    summary = run_study(write_study(estimator="conditional"), precision="tail=2e-5,mean=1e-9")
    assert summary.tail_se.between(1.5e-5, 2e-5).all()


def test_compare_shows_it_beside_the_plain_estimator():
    table = compare_study(write_study({"rho": 0}, estimator="conditional"), [200])
    tails = table[table.measure == "tail"].set_index("estimator")
    np.testing.assert_allclose(tails.observed_sd, tails.formula_se, rtol=4 / np.sqrt(200))
    assert tails.needed["conditional"] < tails.needed["plain"] / 100


def test_it_does_not_go_with_methods():
    with pytest.raises(InputError, match="`estimator` belongs to a study of statistics"):
        run_study(write_study(estimator="conditional", methods="least_squares"))
