"""summary.csv and performance.csv: writing them, and reading back the rows that still hold."""

import csv
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from simstudy.core.scenario import Series
from simstudy.errors import InputError
from simstudy.files import write_whole
from simstudy.study.columns import (
    DIFFERENCES,
    ESTIMATES,
    PERFORMANCE_COLUMNS,
    SUMMARY_COLUMNS,
    UNUSED,
    Row,
)
from simstudy.study.spec.study import Study
from simstudy.study.store.cell_store import CellStore
from simstudy.text import as_csv

Sources = Mapping[str, tuple[CellStore, Series]]  # what each value of `draws` stands for

_TIES = "performance_draws.csv"  # ties each cell and method of performance.csv to its draws
_UNREADABLE = (OSError, KeyError, TypeError, ValueError, csv.Error)


def table_path(folder: Path, study: Study) -> Path:
    return folder / ("performance.csv" if study.has_methods else "summary.csv")


def table_columns(study: Study) -> list[str]:
    if not study.has_methods:
        return [*study.keys, *SUMMARY_COLUMNS]
    own = [name for name in PERFORMANCE_COLUMNS if study.file.reference or name not in DIFFERENCES]
    return [*study.keys, *own]


def write_rows(path: Path, columns: Sequence[str], rows: Iterable[Row]) -> None:
    write_whole(path, as_csv([columns, *(map(row.get, columns) for row in rows)]))


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def write_table(folder: Path, study: Study, rows: list[Row]) -> None:
    """It replaces the other kind of table too, if the study has changed its kind."""
    for stale in (_TIES, "summary.csv" if study.has_methods else "performance.csv"):
        (folder / stale).unlink(missing_ok=True)
    write_rows(table_path(folder, study), table_columns(study), rows)
    if study.has_methods:
        ties = {row["draws"]: row for row in rows}.values()
        write_rows(folder / _TIES, [*study.keys, "method", "draws"], ties)


def saved_ids(path: Path) -> set[str]:
    """The values of `draws` in a table, if it can be read and has them."""
    try:
        return {row["draws"] for row in read_rows(path)}
    except _UNREADABLE:
        return set()


def read_table(folder: Path, study: Study, sources: Sources) -> list[Row]:
    """Return the saved rows that the study would still give, in the study's order."""
    path = table_path(folder, study)
    if not path.exists():
        return []
    saved, rows = defaultdict(list), []
    try:
        for row in _with_ties(path) if study.has_methods else read_rows(path):
            saved[row["draws"]].append(row)
        for draws, (cell, series) in sources.items():
            about = cell.scenario.settings() | series.columns() | {"draws": draws}
            if study.has_methods:
                rows += [about | row for row in _performance(saved[draws], study)]
            else:
                rows += [
                    about | cell.scenario.about() | row for row in _summary(saved[draws], study)
                ]
    except _UNREADABLE:
        raise InputError(
            f"{path} is not as simstudy wrote it. Run the whole study, without --cell, to write "
            "it again; stored draws are reused."
        ) from None
    return rows


def _with_ties(path: Path) -> list[dict[str, str]]:
    ties = read_rows(path.with_name(_TIES))
    keys = [key for key in ties[0] if key != "draws"] if ties else []
    ids = {tuple(row[key] for key in keys): row["draws"] for row in ties}
    return [row | {"draws": ids[tuple(row[key] for key in keys)]} for row in read_rows(path)]


def _numbers(saved: dict[str, str], counts: Iterable[str], floats: Iterable[str]) -> Row:
    found: Row = {key: int(saved[key]) for key in counts}
    return found | {key: float(saved[key] or math.nan) for key in floats}


def _summary(saved: list[dict[str, str]], study: Study) -> list[Row]:
    by_level = {float(row["level"]): row for row in saved}
    counts = ("replications", "used", *UNUSED, "warned")
    return [
        {"level": level} | _numbers(by_level[level], counts, ESTIMATES)
        for level in study.file.levels
        if level in by_level
    ]


def _performance(saved: list[dict[str, str]], study: Study) -> list[Row]:
    wanted, rows = {name.lower() for name in study.file.measures or ()}, []
    for row in saved:
        level, measure = float(row["level"]) if row["level"] else None, row["measure"] or None
        if level in (None, *study.file.levels) and (not wanted or str(measure).lower() in wanted):
            row = dict.fromkeys(DIFFERENCES, "") | row
            floats = ("estimate", "se", *DIFFERENCES)
            found = _numbers(row, ("replications", "used", "failed"), floats)
            rows.append({"measure": measure, "level": level} | found)
    return rows
