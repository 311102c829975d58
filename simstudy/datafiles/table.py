"""What every file format is read into, and the rules that the formats share."""

import unicodedata
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from simstudy.errors import InputError
from simstudy.text import listed

MAX_CELLS = 10**9

# What R, pandas, readr and the tidyverse call a column of row names.
LABEL_NAMES = frozenset({"row.names", "Row.names", "rownames", "rowname", "Unnamed: 0", "...1"})

Row: TypeAlias = tuple[int, list[str]]  # its number in the file, and its cells


@dataclass(frozen=True)
class Table:
    """A file's data. The frame's index holds the line or row numbers in the file."""

    frame: pd.DataFrame
    labels: list[str]  # columns of row labels, which are not in the frame
    empty: list[str]  # nor are these, which have no values
    notes: list[str]
    row_labels: pd.Series | None


def make_table(
    numbers: pd.DataFrame, texts: dict[str, Any], labels: dict[str, Any], notes: list[str]
) -> Table:
    """Build a table from `numbers`, with `texts` in place of the columns of the same names."""
    frame, index, row_labels = numbers, numbers.index, None
    blank_at_top = numbers.loc[:, np.isnan(numbers.to_numpy()[0])]
    empty = [name for name in blank_at_top.columns[blank_at_top.isna().all()] if name not in texts]
    if texts:
        words = pd.DataFrame(texts, index=index)
        frame = pd.concat([frame.drop(columns=words.columns), words], axis=1)[frame.columns]
    if empty:
        frame = frame.drop(columns=empty)
        notes = [*notes, f"Columns without values are set aside: {listed(empty)}."]
    for name, values in labels.items():
        # Each save adds its labels in front, so the last ones are the original.
        row_labels = pd.Series(values, index=index, name=name)
        column = f"Column {name!r}" if name else "The unnamed first column"
        notes = [*notes, f"{column} holds row labels and is set aside."]
    return Table(frame, list(labels), empty, notes, row_labels)


def require_distinct(names: Sequence[Hashable]) -> None:
    if len(set(names)) < len(names):
        name, count = Counter(names).most_common(1)[0]
        raise InputError(f"{count} columns are named {name!r}. Give each column its own name.")


def require_within_limit(cells: int) -> None:
    if cells > MAX_CELLS:
        raise InputError(
            f"the table has more than {MAX_CELLS:,} cells. Split its columns among several files."
        )


def quoted(value: object) -> str:
    """A cell's text for a message, cut short if it is long."""
    text = str(value)
    return repr(text if len(text) <= 50 else text[:47] + "...")


def folded(text: str) -> str:
    """`text` without the differences that a reader does not see or mean."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
