"""Summarise exactly the first N stored replications of a cell, in constant memory."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from simstudy.core import records as outcome
from simstudy.core.measure import Measure, Median
from simstudy.core.records import Message, Records, first_of_each_kind, side_by_side
from simstudy.core.scenario import Series, short_hash
from simstudy.measures.medians import tally_for
from simstudy.measures.moments import statistic_tallies
from simstudy.measures.performance import MEASURES, applicable, own_mean
from simstudy.measures.tally import Estimate, Sides, Tally, whole_estimates
from simstudy.study.columns import Row
from simstudy.study.spec.schema import StudyFile
from simstudy.study.store.cell_store import CellStore

_STATUSES = np.arange(2 * outcome.WARNED)

Wanted = tuple[Measure | Median, float | None]  # a measure, and its level if it has one


class Trouble:
    """What went wrong in one series: how often, and the first message of each kind."""

    def __init__(self, count: int, discards: bool) -> None:
        self.count, self._discards = count, discards
        self._by_status = np.zeros(len(_STATUSES), int)
        self.messages: list[Message] = []

    def noting(self, pieces: Iterable[Records]) -> Iterator[Sides]:
        for piece in pieces:
            if piece.status.any():
                self._by_status += np.bincount(piece.status, minlength=len(_STATUSES))
                own = [item for item in piece.messages if item.replication < self.count]
                self.messages = first_of_each_kind(self.messages + own)
            yield (piece,)

    def counts(self) -> dict[str, int]:
        """Each unused replication has one reason, so these and `used` add up, `warned` aside."""
        reason = _STATUSES & outcome.REASON
        flagged = _STATUSES & outcome.WRONG_FIRST > 0
        wrong_first = flagged & (reason != outcome.FAILED) & self._discards
        groups = {
            "wrong_first": wrong_first,
            "drop_step": (reason == outcome.DROP_STEP) & ~wrong_first,
            "path_ended": (reason == outcome.PATH_ENDED) & ~wrong_first,
            "undefined": (reason == outcome.UNDEFINED) & ~wrong_first,
            "failed": reason == outcome.FAILED,
            "warned": _STATUSES & outcome.WARNED > 0,
        }
        return {name: int(self._by_status[group].sum()) for name, group in groups.items()}


class CellSummary(NamedTuple):
    rows: list[Row]
    trouble: dict[Series, Trouble]


def summarise(cell: CellStore, count: int, file: StudyFile) -> CellSummary:
    scenario, summary = cell.scenario, CellSummary([], {})
    wanted = measures_of(cell, count, file) if file.methods else {}
    for series in scenario.series:
        trouble = summary.trouble[series] = Trouble(count, scenario.discards(series))
        if file.methods:
            rows = _performance_rows(cell, series, count, wanted, file.reference, trouble)
        else:
            rows = _statistic_rows(cell, series, count, file.levels, trouble)
        about = scenario.settings() | series.columns() | {"replications": count}
        summary.rows.extend(about | row | {"draws": draws_id(cell, series, file)} for row in rows)
    return summary


def draws_id(cell: CellStore, series: Series, file: StudyFile) -> str:
    """Equal ids mean that rows summarise the same draws in the same way."""
    scenario = cell.scenario
    parts = [cell.identity, scenario.key(series), scenario.discards(series)]
    if file.methods:
        parts += [series.name, file.reference and scenario.key(Series(file.reference))]
    # The letter keeps a spreadsheet from reading 123e45 as a number.
    return "d" + short_hash(parts, 15)


def _statistic_rows(
    cell: CellStore, series: Series, count: int, levels: list[float], trouble: Trouble
) -> list[Row]:
    """One for each level, with the mean, the variance and the tail side by side."""
    tallies = statistic_tallies(cell.scenario, series, levels)
    mean, variance, *tails = whole_estimates(tallies, trouble.noting(cell.read(series, count)))
    shared = {"used": int(mean.used[0])} | _pair("mean", mean) | _pair("variance", variance)
    shared |= cell.scenario.about() | trouble.counts()
    return [
        shared | {"level": level} | _pair("tail", tail)
        for level, tail in zip(levels, tails, strict=True)
    ]


def _pair(name: str, found: Estimate | None, error: str = "") -> Row:
    value, se = (float(found.value[0]), float(found.se[0])) if found else (math.nan, math.nan)
    return {name: value, error or f"{name}_se": se}


def measures_of(cell: CellStore, count: int, file: StudyFile) -> dict[Series, list[Wanted]]:
    """What each method supplies of what the study wants."""
    found = {series: applicable(cell.array_names(series, count)) for series in cell.scenario.series}
    # A method that supplies none of them has blank rows, so that it and its failures are seen.
    anyones = {name: item for own in found.values() for name, item in own.items()}
    anyones |= {name: MEASURES.get(name) or own_mean(name) for name in file.measures or ()}
    return {series: _chosen(own, file) or _chosen(anyones, file) for series, own in found.items()}


def _chosen(available: dict[str, Measure | Median], file: StudyFile) -> list[Wanted]:
    by_lower = {name.lower(): item for name, item in available.items()}
    asked = (
        available.get(name) or by_lower.get(name.lower()) for name in file.measures or available
    )
    return [
        (item, level)
        for item in asked
        if item
        for level in (file.levels if item.by_level else [None])
    ]


def method_tallies(
    cell: CellStore, sides: Sequence[Series], count: int, wanted: list[Wanted]
) -> list[Tally]:
    """For one method, or for its differences from a second."""

    def read(only: Collection[str] | None) -> Iterator[Sides]:
        return side_by_side(*(cell.read(series, count, only) for series in sides))

    return [tally_for(measure, level, read, len(sides)) for measure, level in wanted]


def _performance_rows(
    cell: CellStore,
    series: Series,
    count: int,
    wanted: dict[Series, list[Wanted]],
    reference: str | None,
    trouble: Trouble,
) -> list[Row]:
    """One for each measure and level."""
    tallies = method_tallies(cell, [series], count, wanted[series])
    estimates = whole_estimates(tallies, trouble.noting(cell.read(series, count)))
    failed = trouble.counts()["failed"]
    differences = {}
    if reference and reference != series.name:
        differences = _differences(cell, [series, Series(reference)], count, wanted)
    rows = [
        {"measure": tally.name, "level": tally.level, "used": int(found.used[0]), "failed": failed}
        | _pair("estimate", found, "se")
        | _pair("difference", differences.get((tally.name, tally.level)))
        for tally, found in zip(tallies, estimates, strict=True)
    ]
    if rows or not failed:
        return rows
    blank = _pair("estimate", None, "se") | _pair("difference", None)
    return [{"measure": None, "level": None, "used": 0, "failed": failed} | blank]


def _differences(
    cell: CellStore, sides: list[Series], count: int, wanted: dict[Series, list[Wanted]]
) -> dict[tuple[str, float | None], Estimate]:
    theirs = {(measure.name, measure.needs) for measure, _ in wanted[sides[1]]}
    shared = [item for item in wanted[sides[0]] if (item[0].name, item[0].needs) in theirs]
    if not shared:
        return {}
    tallies = method_tallies(cell, sides, count, shared)
    found = whole_estimates(tallies, side_by_side(*(cell.read(item, count) for item in sides)))
    return {(tally.name, tally.level): item for tally, item in zip(tallies, found, strict=True)}
