import numpy as np
import pandas as pd
import pytest

from simstudy import InputError
from simstudy.datafiles.missing import refuse_missing_codes
from simstudy.datafiles.reading import read_table


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([0, 1], [-9]),
        (range(1, 6), [-9, -8]),
        (range(1, 6), [99, 99]),
        (range(1, 6), [98, 99]),
        (range(18, 80), [-1, -1]),
        (range(18, 80), [999]),
        (range(0, 40), [-99]),
        (np.linspace(-20, 35, 50), [-999.9]),
        (np.linspace(600, 2000, 50), [-200, -200]),
        (np.geomspace(1, 1e6, 50), [-999]),
    ],
)
def test_codes_are_found(values, codes):
    frame = pd.DataFrame({"x": [*values, *values, *codes]}, dtype=float)
    typed = ",".join(map(str, sorted(set(codes))))
    with pytest.raises(InputError, match=f"--missing {typed};"):
        refuse_missing_codes([frame])


@pytest.mark.parametrize(
    "values",
    [[-1, 0, 1], [-100, 0, 100], [-9, -3, 3, 9], range(-1, 30), range(-100, 2000, 100), range(100)],
)
def test_the_levels_of_a_design_are_not_codes(values):
    refuse_missing_codes([pd.DataFrame({"x": [*values] * 3}, dtype=float)])


@pytest.mark.parametrize("rows", [30, 500])
def test_whole_numbers_that_end_on_a_code_by_chance_pass(rows):
    rng, shape = np.random.default_rng(0), (rows, 1000)
    scale = np.geomspace(1, 100, shape[1])
    draws = rng.normal(size=shape), rng.lognormal(size=shape), rng.normal(2.5, size=shape)
    refuse_missing_codes([pd.DataFrame(np.rint(scale * values)) for values in draws])


def test_the_public_data_have_no_codes(public_data):
    frames = [read_table(path).frame for path in public_data.iterdir()]
    assert len(frames) >= 7
    refuse_missing_codes(frames)
