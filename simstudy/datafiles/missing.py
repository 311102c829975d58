"""Which cells are missing, and codes such as -999 that would pass for measurements."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from simstudy.datafiles.spelling import PLAIN, number_text
from simstudy.errors import InputError
from simstudy.text import listed

# "None", "Na" and "-" are not here: they are real categories, and sodium.
MISSING = frozenset(
    {"", ".", "?", "NA", "N/A", "n/a", "#N/A", "<NA>", "NaN", "nan", "NAN", "NULL", "null"}
)

_NINES = [10**digits - less for digits in range(1, 10) for less in (1, 2, 3)]
_NINES_AND_FRACTIONS = [*_NINES, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
_HIGH_CODES = [code for code in _NINES_AND_FRACTIONS if code > 9]
_LOW_CODES = [-code for code in (*_NINES_AND_FRACTIONS, 1, 66, 77, 88, 666, 777, 888, 7777, 8888)]
_LOW_CODES += [-100, -200, -500, -1000, -10_000, -32_767, -32_768]


class Missing:
    """The words and numbers that mean missing: the usual words, unless `none` is among `given`."""

    def __init__(self, given: Sequence[str] = ()) -> None:
        typed = {word.strip() for text in given for word in text.split(",")}
        self.words = typed - {"none"} | ({""} if "none" in typed else MISSING)
        self.numbers = [float(word) for word in typed if re.fullmatch(PLAIN, word)]
        self.is_complete = "none" in typed  # the user vouches for every other value


def refuse_missing_codes(frames: Sequence[pd.DataFrame]) -> None:
    """Refuse numbers that are usual codes for a missing value and lie apart from their column."""
    names, codes = [], set()
    for numbers in (frame.select_dtypes("float") for frame in frames):
        matrix = numbers.to_numpy(dtype=float)
        low, high = np.fmin.reduce(matrix), np.fmax.reduce(matrix)
        suspects = (np.isin(low, _LOW_CODES) | np.isin(high, _HIGH_CODES)) & (high > low + 4)
        for at in np.flatnonzero(suspects):
            if found := _codes_in(matrix[:, at]):
                first = numbers.index[np.isin(matrix[:, at], found)][0]
                names.append(f"{numbers.columns[at]!r} ({numbers.index.name} {first})")
                codes.update(found)
    if codes:
        typed = ",".join(map(number_text, sorted(codes)))
        raise InputError(
            f"{typed} lies apart from the other values of {listed(names)}, and seems to stand for "
            f"a missing value. If it does, add --missing {typed}; if it is a measurement, add "
            "--missing none."
        )


def _codes_in(column: np.ndarray) -> list[float]:
    values, counts = np.unique(column[np.isfinite(column)], return_counts=True)
    found = []
    for usual, ordered, tally in (
        (_LOW_CODES, values, counts),
        (_HIGH_CODES, values[::-1], counts[::-1]),
    ):
        # Surveys use several codes, such as -9, -8 and -7.
        for count in range(1, min(4, len(values) - 1)):
            if ordered[count - 1] not in usual:
                break
            if _lies_apart(ordered[count - 1], tally[:count].max(), ordered[count:]):
                found += ordered[:count].tolist()
                break
    return found


def _lies_apart(code: float, times: int, others: np.ndarray) -> bool:
    """`others` are the column's distinct values, from the nearest to the farthest."""
    gap, spread = abs(others[0] - code), abs(others[-1] - others[0])
    if code < 0 <= others[0]:  # the only negative value needs less of a gap
        spacing = np.median(np.diff(others[:6]))
        repeated = times > 1 and len(others) >= 10 and gap * times > 20 * spacing
        return gap > 2 * spacing and (repeated or (code < -1 and gap > spread) or code <= -999)
    # A long tail can end on 99 by chance, but seldom twice, or ten times as far out as the rest.
    return abs(code) > 1 and gap > (3 if times > 1 else 10) * spread
