"""Cells of text into numbers and words.

Arrow converts a batch of rows as one flat array. Its own CSV reader works a column at a time,
and takes nine times as long on a table of 100,000 columns.
"""

from collections.abc import Callable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from simstudy.datafiles import spelling
from simstudy.datafiles.missing import MISSING, Missing
from simstudy.errors import InputError


class Cells:
    """Collects rows of `width` cells, as a matrix of numbers and a list of the other cells."""

    def __init__(self, width: int, missing: Missing, decimal: str | None, usual: str) -> None:
        self.mark, self._is_told, self._usual = decimal, decimal is not None, usual
        self._missing, self._has_words = missing, np.zeros(width, dtype=bool)
        self._is_bare = True  # every cell so far was a number and nothing else
        # A bytearray grows in place, where joining batches would need the memory twice.
        self._numbers = bytearray()
        self._words: list[pa.Array] = []
        self._positions: list[np.ndarray] = []

    def add(self, cells: pa.Array) -> None:
        """Add whole rows of cells, one row after another."""
        if self.mark is None:
            self.mark = _decimal_mark(pc.utf8_trim_whitespace(cells), self._usual)
        # Each step is slower than the last, so it sees only the cells that need it.
        values = _floats(cells, self.mark) if self._is_bare else None
        if values is None:
            self._is_bare, values = False, np.full(len(cells), np.nan)
            cells = pc.utf8_trim_whitespace(cells)
            rest = ~_mask(pc.is_in(cells, pa.array(self._missing.words)))
            plain = rest & ~np.tile(self._has_words, len(cells) // len(self._has_words))
            if (found := _floats(cells.filter(plain), self.mark)) is not None:
                values[plain], rest = found, rest & ~plain
            if rest.any():
                self._add_by_pattern(cells.filter(rest), np.flatnonzero(rest), values, self.mark)
        self._numbers += np.where(np.isin(values, self._missing.numbers), np.nan, values).data

    def _add_by_pattern(self, cells: pa.Array, at: np.ndarray, out: np.ndarray, mark: str) -> None:
        number = _matches(cells, spelling.number_pattern(mark))
        other = spelling.OTHER_MARK[mark]
        if not self._is_told:
            number &= ~_matches(cells, spelling.AMBIGUOUS.replace("[.,]", f"[{other}]"))
        digits = pc.replace_substring_regex(cells.filter(number), f"[{other}{spelling.GAPS}]", "")
        out[at[number]] = _floats(pc.replace_substring(digits, spelling.MINUS_SIGN, "-"), mark)
        self._words.append(cells.filter(~number))
        self._positions.append(at[~number] + len(self._numbers) // 8)
        self._has_words[at[~number] % len(self._has_words)] = True

    def numbers(self) -> np.ndarray:
        return np.frombuffer(self._numbers).reshape(-1, len(self._has_words))

    def texts(self, place: Callable[[int, int], str]) -> dict[int, np.ndarray]:
        """Every column that holds a word, as text, by position."""
        if not self._has_words.any():
            return {}
        numbers, words = self.numbers(), pa.chunked_array(self._words)
        rows, columns = np.divmod(np.concatenate(self._positions), numbers.shape[1])
        foreign = _matches(words, spelling.ANY_NUMBER)
        # Where NA is kept as a category, it is still missing among numbers.
        real = ~foreign & ~_mask(pc.is_in(words, pa.array(MISSING)))
        counts = np.bincount(columns[real], minlength=numbers.shape[1])
        for at in np.flatnonzero(foreign & (2 * counts[columns] < len(numbers)))[:1]:
            raise InputError(f"{place(rows[at], columns[at])}: {self._doubt(words[at].as_py())}")
        wordy, kept = np.flatnonzero(counts), counts[columns] > 0
        texts = np.full((len(numbers), len(wordy)), None, dtype=object)
        is_number = ~np.isnan(numbers[:, wordy])
        texts[is_number] = list(map(spelling.number_text, numbers[:, wordy][is_number].tolist()))
        texts[rows[kept], np.searchsorted(wordy, columns[kept])] = words.filter(kept).to_numpy()
        return dict(zip(wordy.tolist(), texts.T, strict=True))

    def _doubt(self, cell: str) -> str:
        if _matches(pa.array([cell]), spelling.AMBIGUOUS)[0]:
            value = cell.replace(",", ".")
            return (
                f"{cell!r} could be {value} or {value.replace('.', '')}. "
                "Name the file's decimal mark, with --decimal point or --decimal comma."
            )
        return (
            f"{cell!r} is not a number where the decimal mark is {self.mark!r}. "
            "Use one mark throughout, and name it with --decimal point or --decimal comma."
        )


def _decimal_mark(cells: pa.Array, usual: str) -> str:
    """The mark of most numbers that can be read in one way only."""
    other = spelling.OTHER_MARK[usual]
    if not pc.any(pc.match_substring(cells, other)).as_py():
        return usual
    fitting = {mark: _matches(cells, spelling.number_pattern(mark)).sum() for mark in ".,"}
    return other if fitting[other] > fitting[usual] else usual


def _floats(cells: pa.Array, mark: str) -> np.ndarray | None:
    if mark == ",":  # the semicolon keeps a point from being read as the decimal mark
        cells = pc.replace_substring(pc.replace_substring(cells, ".", ";"), ",", ".")
    try:
        return cells.cast(pa.float64()).to_numpy()
    except pa.ArrowInvalid:
        return None


def _matches(cells: pa.Array, pattern: str) -> np.ndarray:
    return _mask(pc.match_substring_regex(cells, f"^(?:{pattern})$"))


def _mask(flags: pa.Array) -> np.ndarray:
    return flags.to_numpy(zero_copy_only=False)
