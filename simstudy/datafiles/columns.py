"""What a column that is not stored as numbers holds: numbers, categories, IDs or dates."""

import re
import shlex
import unicodedata
from collections.abc import Hashable, Iterable

import numpy as np
import pandas as pd

from simstudy.datafiles.spelling import PLAIN, is_number
from simstudy.datafiles.table import folded, quoted
from simstudy.errors import InputError

MAX_LEVELS = 1000
# Hundreds of levels are for short tables: each level takes 8 bytes a row, in several copies.
_MANY_LEVELS, MAX_INDICATOR_CELLS = 100, 5 * 10**7

# Up to so many levels, "10 mg" is a dose group and a rare level is not an ID.
_FEW_LEVELS = 10
_PLAIN = re.compile(PLAIN)
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d|\d{4})"
    rf"|\d\d?[-/. ]*{_MONTH}[-/., ]*\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})([T:, ].*)?"
    rf"|(19|20)\d\d-(0[1-9]|1[0-2])|{_MONTH}-\d\d(\d\d)?|\d\d:[0-5]\d|\d\d?:\d\d:\d\d.*",
    re.IGNORECASE,
)
# 12.5 kg, <5, $20, 7%, (3.2)
_MEASUREMENT = re.compile(r"[<>≤≥=~$€£¥(\s+-]*\d[\d.,]*(?:[^\d.,]\D{0,10}\d?)?")
_MONEY = re.compile(r"-?[$€£¥] ?[\d.,]+|-?[\d.,]+ ?[$€£¥]")
_PLACEHOLDER = re.compile(r"\?+|#[A-Z/0]+[!?]")
_GENOTYPE = re.compile(r"(([a-z])\2)+")


def cell_place(index: pd.Index, row: int, name: object) -> str:
    unit = index.name if index.name in ("line", "row") else "row"
    return f"{unit} {index[row]}, column {name!r}"


def leave_out(names: Iterable[Hashable]) -> str:
    """The advice to leave columns out, with the option to paste."""
    texts = list(map(str, names))
    groups = [",".join(text for text in texts if "," not in text), *(t for t in texts if "," in t)]
    options = " ".join(f"--exclude {shlex.quote(group)}" for group in groups if group)
    them = "them" if len(texts) > 1 else "it"
    return f"Leave {them} out of the predictors; on the command line, add {options}"


def level_key(level: object) -> tuple[float, str, str]:
    """Sorts numbers by value and then words, letter case aside."""
    text = str(level)
    return float(text) if _PLAIN.fullmatch(text) else np.inf, text.casefold(), text


class TextColumn:
    """A column as its distinct values, and each row's code (-1: blank)."""

    def __init__(self, column: pd.Series) -> None:
        self.name = column.name
        self._index = column.index
        self._is_time = column.dtype.kind in "mM" or isinstance(column.dtype, pd.PeriodDtype)
        self._is_declared = isinstance(column.dtype, pd.CategoricalDtype)
        try:
            codes, values = pd.factorize(column, sort=self._is_declared)
        except (TypeError, NotImplementedError):
            raise InputError(
                f"Column {self.name!r} holds lists or other objects. Give it one value a cell."
            ) from None
        texts = [unicodedata.normalize("NFC", str(value).strip()) or None for value in values]
        merged, levels = pd.factorize(np.array(texts, dtype=object))
        self.codes = np.append(merged, -1)[codes]
        self.levels: list[str] = levels.tolist()
        self._counts = np.bincount(self.codes + 1, minlength=len(levels) + 1)[1:]

    def numbers(self, *, as_predictor: bool) -> np.ndarray | None:
        """The values if they are numbers, None if they are words; a mixture is an error."""
        if self._is_declared and as_predictor:
            return None
        plain = self._matching(_PLAIN)
        if plain.all():
            return np.array([*map(float, self.levels), np.nan])[self.codes]
        numeric = np.array([bool(is_number(level)) for level in self.levels])
        measured = self._matching(_MEASUREMENT)
        if (
            self._is_most(numeric)
            or numeric.sum() > (~numeric).sum()
            or self._is_most(self._matching(_MONEY))
            or (self._is_most(measured) and (len(self.levels) > _FEW_LEVELS or not as_predictor))
        ):
            stray = int(np.argmin(plain if numeric.all() else numeric))
            remedy = "Write a plain number there or, if it means missing, name it with --missing."
            if as_predictor and len(self.levels) <= _FEW_LEVELS:
                remedy += " If the column holds categories, write them all as words."
            raise InputError(
                f"{self._place(stray)}: {quoted(self.levels[stray])} is not a number. {remedy}"
            )
        return None

    def order(self) -> list[int]:
        """The levels in a categorical's own order, or else sorted. The first is the reference."""
        positions = list(range(len(self.levels)))
        if self._is_declared:
            return positions
        return sorted(positions, key=lambda at: (self.levels[at].casefold(), self.levels[at]))

    def indicators(self) -> tuple[np.ndarray, list[str]]:
        """A 0/1 column and its name for each level but the first."""
        order = self.order()
        # A lone level stays, so that it is reported as constant and does not just vanish.
        kept = order[1:] or order
        return self.codes[:, None] == kept, [f"{self.name}={self.levels[at]}" for at in kept]

    def require_categories(self) -> None:
        count, rows = len(self.levels), len(self.codes)
        example = f"such as {quoted(self.levels[0])}"
        if self._is_time or (not self._is_declared and self._is_most(self._matching(_DATE))):
            raise InputError(
                f"Column {self.name!r} holds dates or times, {example}. To use them, turn them "
                "into numbers, such as days since the start."
            )
        if count == rows > 2 or count > max(_FEW_LEVELS, rows / 2):
            raise InputError(
                f"Column {self.name!r} looks like an ID: it has {count} different values, "
                f"{example}, in {rows} rows."
            )
        if count > (limit := min(MAX_LEVELS, max(_MANY_LEVELS, MAX_INDICATOR_CELLS // rows))):
            raise InputError(
                f"Column {self.name!r} has {count:,} categories, and with {rows:,} rows the limit "
                f"is {limit:,}. To use it, merge categories."
            )
        if not self._is_declared:
            self._require_one_spelling()
            self._refuse_placeholders()

    def _refuse_placeholders(self) -> None:
        # A dash is a real level beside a plus, or where it is common.
        rare = 20 * self._counts <= len(self.codes)
        dashes = np.isin(self.levels, ["-", "--"]) & rare & ("+" not in self.levels)
        for at in np.flatnonzero(self._matching(_PLACEHOLDER) | dashes)[:1].tolist():
            raise InputError(
                f"{self._place(at)}: {quoted(self.levels[at])} seems to stand for a missing value. "
                "Name it with --missing or, if it is a category, write it as a word."
            )

    def _require_one_spelling(self) -> None:
        commonest: dict[str, int] = {}
        for at in np.argsort(-self._counts, kind="stable").tolist():
            key = folded(self.levels[at]).rstrip(".")
            usual = commonest.setdefault(key, at)
            if usual != at and not _GENOTYPE.fullmatch(key):  # AA, Aa and aa do differ
                raise InputError(
                    f"{self._place(at)}: {quoted(self.levels[at])} is nearly the same as "
                    f"{quoted(self.levels[usual])}. Spell each category in one way."
                )

    def _matching(self, pattern: re.Pattern[str]) -> np.ndarray:
        return np.array([bool(pattern.fullmatch(level)) for level in self.levels], dtype=bool)

    def _is_most(self, levels: np.ndarray) -> bool:
        return bool(2 * self._counts[levels].sum() >= self._counts.sum())

    def _place(self, level: int) -> str:
        return cell_place(self._index, int(np.argmax(self.codes == level)), self.name)
