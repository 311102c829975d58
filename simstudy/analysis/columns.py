"""Pick the response, the predictors and the covariates out of data files."""

import logging
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from simstudy.analysis.events import refuse_unstated_censoring
from simstudy.analysis.family import has_two_values
from simstudy.analysis.pairing import pair_rows
from simstudy.datafiles.missing import Missing, refuse_missing_codes
from simstudy.datafiles.predictors import missing_rows, refuse_numeric_ids
from simstudy.datafiles.reading import Table, find_columns, read_table
from simstudy.errors import InputError
from simstudy.text import counted

log = logging.getLogger("simstudy")

Names = list[str] | None


class ChosenColumns(NamedTuple):
    X: pd.DataFrame
    y: pd.DataFrame | pd.Series
    others: dict[str, pd.DataFrame]  # by option, such as "--covariates", if it was given


def read_columns(
    file: Path,
    responses: Path | None,
    typed: dict[str, Names],
    reading: dict[str, Any],
    *,
    complete_rows: bool = False,
    family: str | None = None,
) -> ChosenColumns:
    """Read the columns that the options name.

    `typed` holds, by option, what followed each use of it: a name, or names between commas.
    Any option but --response, --predictors and --exclude takes its columns of `file` as they are,
    and out of the predictors.
    """
    if not (typed.get("--response") or responses):
        raise InputError("Name the column to explain with --response, or give --responses FILE.")
    table = _read(file, reading)
    outcomes = table if responses is None else _read(responses, reading | {"sheet": None})
    sources = {"--exclude": [table, outcomes], "--response": [outcomes]}
    roles = {
        option: _find(sources.get(option, [table]), texts, option)
        for option, texts in typed.items()
    }
    taken: dict[str, str] = {}
    for option, names in roles.items():
        for name in names:
            if taken.setdefault(name, option) != option:
                raise InputError(f"{name!r} is in both {taken[name]} and {option}. Choose one.")
    excluded, response, chosen = (
        roles.pop(option, []) for option in ("--exclude", "--response", "--predictors")
    )
    ids, outcome_ids = (
        pair_rows(table, outcomes, f"{file} and {responses}") if responses else ([], [])
    )
    X = table.frame[chosen] if chosen else table.frame.drop(columns=[*taken, *ids], errors="ignore")
    if X.empty:
        raise InputError(f"{file} has no column left to use as a predictor.")
    if not chosen:
        refuse_numeric_ids(X)
    if response:
        y = outcomes.frame[response[0] if len(response) == 1 else response]
    else:
        y = outcomes.frame.drop(columns=[*outcome_ids, *excluded], errors="ignore")
    others = {option: table.frame[names] for option, names in roles.items() if names}
    measured = [X, *(frame for option, frame in others.items() if option == "--covariates")]
    if not Missing(reading.get("missing") or ()).is_complete:
        refuse_missing_codes([*measured, pd.DataFrame(y)])
    y = y.set_axis(X.index)
    if not (family or "--event" in others) and y.ndim == 1 and y.dtype.kind in "iuf":
        values = y.to_numpy(float, na_value=np.nan)
        if not has_two_values(values):  # an event column counts even if it is left out
            refuse_unstated_censoring(table.frame.drop(columns=response, errors="ignore"), values)
    if complete_rows:
        kept = ~missing_rows(pd.concat(measured, axis=1))
        log.info(f"{counted((~kept).sum(), 'row')} with missing values left out.")
        X, y, others = X[kept], y[kept], {option: others[option][kept] for option in others}
    return ChosenColumns(X, y, others)


def _read(path: Path, reading: dict[str, Any]) -> Table:
    table = read_table(path, **reading)
    for note in table.notes:
        log.info(f"{path}: {note}")
    return table


def _find(tables: list[Table], typed: Names, option: str) -> list[str]:
    if not typed:
        return []
    known = dict.fromkeys(name for table in tables for name in table.frame.columns.tolist())
    labels = [label for table in tables for label in table.labels + table.empty]
    names: list[str] = []
    for text in typed:
        names += [text] if text in known else filter(str.strip, text.split(","))
    names = [name for name in names if option != "--exclude" or name not in labels]
    for name in names:
        if name not in known and any(name in table.empty for table in tables):
            raise InputError(f"{option}: column {name!r} has no values. Choose another.")
    return list(dict.fromkeys(find_columns(list(known), names, option)))
