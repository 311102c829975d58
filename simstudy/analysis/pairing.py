"""Check that a file of predictors and a file of responses list their rows in the same order."""

import logging
from itertools import product

import pandas as pd

from simstudy.datafiles.predictors import has_id_name
from simstudy.datafiles.spelling import number_text
from simstudy.datafiles.table import Table, folded
from simstudy.errors import InputError
from simstudy.text import counted, listed

_LEADING = 5  # a numeric ID stands among the first columns, of what may be half a million


def pair_rows(first: Table, second: Table, files: str) -> tuple[list[str], list[str]]:
    """Return each file's columns that only identify rows, once these are seen to agree."""
    if len(first.frame) != len(second.frame):
        raise InputError(
            f"{files} have {len(first.frame):,} and {counted(len(second.frame), 'row')}. They need "
            "the same observations, in the same order, with a column for each outcome."
        )
    by_name = {folded(name): name for name in first.frame}
    pairs = [
        (_texts(first.frame[by_name[folded(name)]]), _texts(second.frame[name]))
        for name in second.frame
        if folded(name) in by_name
    ]
    if _has_own_labels(first) and _has_own_labels(second):
        pairs.append((_texts(first.row_labels), _texts(second.row_labels)))
    for ours, theirs in product(_possible_ids(first), _possible_ids(second)):
        if 2 * ours.isin(theirs).sum() > len(ours):
            pairs.append((ours, theirs))
    for ours, theirs in pairs:
        for place, a, b in zip(ours.index, ours, theirs, strict=True):
            if a != b:
                what = f"column {ours.name!r}" if ours.name in first.frame else "their row labels"
                raise InputError(
                    f"{files} differ in {what}, first at {ours.index.name} {place}: {a!r} against "
                    f"{b!r}. Sort them alike or, if these are different things, rename one."
                )
    names = list(dict.fromkeys(ours.name or "row labels" for ours, _ in pairs))
    checked = f"checked against {listed(names)}" if names else "as the files share no ID to check"
    logging.getLogger("simstudy").info(f"Rows are paired by position, {checked}.")
    return (
        [ours.name for ours, _ in pairs if ours.name in first.frame],
        [theirs.name for _, theirs in pairs if theirs.name in second.frame],
    )


def _texts(column: pd.Series) -> pd.Series:
    return column.map(number_text) if column.dtype.kind == "f" else column.astype(object).fillna("")


def _has_own_labels(table: Table) -> bool:
    """The labels that R and pandas give by default only count the rows, so they say nothing."""
    if table.row_labels is None:
        return False
    counters = [[str(start + i) for i in range(len(table.frame))] for start in (0, 1)]
    return table.row_labels.tolist() not in counters


def _possible_ids(table: Table) -> list[pd.Series]:
    frame = table.frame
    names = [*filter(has_id_name, frame.columns[:_LEADING]), *frame.select_dtypes(exclude="number")]
    found = [frame[name] for name in names]
    if _has_own_labels(table):
        found.append(table.row_labels)
    return [_texts(column) for column in found if column.is_unique]
