"""Rows of results, and the draws behind them, as pandas tables."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from simstudy.core.records import Records
from simstudy.core.scenario import Scenario, Series
from simstudy.core.values import Vector
from simstudy.errors import InputError
from simstudy.study.columns import Row
from simstudy.study.spec.study import Study
from simstudy.study.summaries.results import Results

_YES_OR_NO = ("selected", "relevant")


def frame_of(rows: Iterable[Row], columns: Sequence[str], study: Study) -> pd.DataFrame:
    """A numeric key that can be blank has one type, whichever cells are present."""
    frame = pd.DataFrame(rows, columns=columns)
    floats = [key for _, model in study.parts for key in model.floats if key in frame]
    frame = frame.astype(dict.fromkeys([*floats, *{"level"} & set(columns)], float))
    for key in study.keys:
        if any(isinstance(value, Vector) for grid in study.grids for value in grid.get(key, ())):
            frame[key] = frame[key].map(str, na_action="ignore")
    return frame


def draws_frame(
    results: Results, scenarios: list[Scenario], count: int | None, unused: bool
) -> pd.DataFrame:
    """The first `count` replications, or those behind the saved rows."""
    study, saved = results.study, {} if count else results.rows_by_cell()
    about, parts = [], []
    for cell in map(results.cell, scenarios):
        own = count or (saved[cell][0]["replications"] if cell in saved else cell.unbroken())
        for series in cell.scenario.series if own else ():
            first = 0
            for records in results.read(cell, series, own):
                about.append(cell.scenario.settings() | series.columns())
                parts.append(_columns(cell.scenario, series, records, first, unused))
                first += len(records)
    if not parts:
        raise InputError(f"{results.store.folder} holds no draws of these cells. Run the study.")
    labels = [*study.keys, *scenarios[0].series[0].columns()]
    lengths = [len(part["replication"]) for part in parts]
    frame = frame_of(about, labels, study).take(np.repeat(np.arange(len(parts)), lengths))
    frame = frame.reset_index(drop=True)
    names = dict.fromkeys(name for part in parts for name in part if name != "used")
    for name in [*names, "used"] if unused else names:
        column = np.concatenate(
            [part.get(name, np.full(n, np.nan)) for part, n in zip(parts, lengths, strict=True)]
        )
        if name in _YES_OR_NO:
            column = pd.arrays.BooleanArray(column > 0, ~(column >= 0))
            column = column if column.isna().any() else column.to_numpy(bool)
        frame[f"{name}_returned" if name in labels else name] = column
    frame.insert(len(study.keys), "replication", frame.pop("replication"))
    return frame


def _columns(
    scenario: Scenario, series: Series, records: Records, first: int, unused: bool
) -> dict[str, np.ndarray]:
    """A row for each replication, or for each of its targets where a method gave vectors."""
    used = records.used(scenario.discards(series))
    kept = np.arange(len(records)) if unused else np.flatnonzero(used)
    arrays = records.arrays
    if series.step and not scenario.expectations(series):
        arrays = {"value": records.value, "p_value": records.p_value}
    own = ("replication", "position", "used")
    arrays = {f"{name}_returned" if name in own else name: a for name, a in arrays.items()}
    columns = {"replication": first + kept, "used": used[kept]}
    columns |= {name: array[kept] for name, array in arrays.items()}
    if all(array.ndim == 1 for array in arrays.values()):
        return columns
    width = max(1, *(array.shape[1] for array in arrays.values() if array.ndim > 1))
    found = {"position": np.tile(np.arange(width), len(kept))}
    for name, column in columns.items():
        if column.ndim == 1:
            found[name] = column.repeat(width)
        else:
            room = ((0, 0), (0, width - column.shape[1]))
            found[name] = np.pad(column.astype(float), room, constant_values=np.nan).ravel()
    return found
