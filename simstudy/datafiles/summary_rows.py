"""Rows of totals or means under the data, which would pass for more subjects."""

import re
from typing import Any

import numpy as np
import pandas as pd

from simstudy.errors import InputError

# Not "SD" or "ALL", which are also a state and a leukaemia; a row of SDs comes with one of means.
_NAME = re.compile(
    r"(All|(?i:(grand )?totals?|sum|summe|gesamt|mean|median|average|mittelwert))( ?\(.*\))?:?"
)
_LAST_ROWS = 8
_COLUMNS_SUMMED = 50


def refuse_summary_rows(text_columns: list[Any], numbers: np.ndarray, index: pd.Index) -> None:
    numbers = numbers[:, :_COLUMNS_SUMMED]
    for cells in map(list, text_columns[:2]):
        for at in range(max(0, len(cells) - _LAST_ROWS), len(cells)):
            is_named = cells[at] and _NAME.fullmatch(cells[at]) and cells.count(cells[at]) == 1
            # Among labels the name is enough. Among categories, "Average" may be one more.
            if is_named and (len(set(cells)) == len(cells) or _sums_up(numbers[at], numbers[:at])):
                raise InputError(
                    f"{index.name} {index[at]} is called {cells[at]!r} and seems to sum up the "
                    "others. Delete such rows or, if it is an observation, reword that cell."
                )
    filled = np.flatnonzero(np.isfinite(numbers[-1]))
    last, others = numbers[-1, filled], numbers[:-1, filled]
    enough = len(others) > 3 and np.count_nonzero(last) > 1
    with np.errstate(all="ignore"):
        sums = np.nansum(others, axis=0)
    if enough and np.allclose(sums, last, rtol=1e-9, atol=0):
        raise InputError(f"{index.name} {index[-1]} holds the sum of each column. Delete it.")


def _sums_up(row: np.ndarray, above: np.ndarray) -> bool:
    """Whether most of a row's numbers are the sum, mean or median of those above, as rounded."""
    filled = np.isfinite(row) & np.isfinite(above).any(axis=0)
    if not filled.any():
        return False
    row, above = row[filled], above[:, filled]
    found = pd.DataFrame(above).agg(["sum", "mean", "median", "std"]).to_numpy()
    near = np.abs(found[:3] - row) <= 0.05 * found[3] + 0.005 * np.abs(found[:3]) * [[1], [0], [0]]
    return 2 * near.any(axis=0).sum() > len(row)
