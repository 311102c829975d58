"""A study's published values, each tied to one row of its results."""

import logging
from collections import defaultdict
from typing import NamedTuple

from simstudy.core.scenario import Scenario, Series
from simstudy.core.values import between
from simstudy.errors import InputError, nearest
from simstudy.measures.moments import MOMENTS
from simstudy.measures.performance import MEASURES
from simstudy.study.spec.grid import idle_keys
from simstudy.study.spec.study import Study
from simstudy.text import listed

log = logging.getLogger("simstudy")

_PROPORTIONS = {"tail", "familywise", *(name for name in MEASURES if MEASURES[name].proportion)}
_POSITIVE = {"variance", "empirical_se", "rmse", "model_se", "median_length", "model_size"}


class Published(NamedTuple):
    scenario: Scenario
    series: Series
    level: float | None  # None for a method's measure that has no level
    measure: str
    value: float
    printed_se: float | None


def read_published(study: Study, *, quiet: bool = False) -> list[Published]:
    """Rows about a cell, method, statistic, step or level that the study lacks are passed over."""
    if not study.file.published:
        return []
    from simstudy.datafiles.reading import read_table

    path = study.folder / study.file.published.file
    frame = read_table(path).frame
    line, matcher = None, _Matcher(study)
    try:
        others = [*matcher.row_keys, *matcher.measures, *map(_printed, matcher.measures)]
        # A column of remarks is passed over; one that looks like a misspelt key is refused.
        remarks = [name for name in frame.columns if not nearest(name, [*study.keys, *others])]
        frame = frame.drop(columns=remarks)
        names = [study.spelled(name, *others) for name in frame.columns]
        if not set(names) & set(matcher.measures):
            raise ValueError(f"it needs a column of values: {', '.join(matcher.measures)}.")
        found, unmatched = [], []
        for line, *cells in frame.itertuples(name=None):
            row = {name: cell for name, cell in zip(names, cells, strict=True) if cell == cell}
            values = matcher.match({k: v for k, v in row.items() if v is not None})
            found += values
            if not values:
                unmatched.append(line)
    except ValueError as error:
        raise InputError(f"{path}{f', line {line}' if line else ''}: {error}") from None
    if remarks and not quiet:
        log.info(f"{path}: these columns are not read: {listed(remarks)}.")
    if unmatched and not quiet:
        log.warning(
            f"{path}: {len(unmatched):,} of {len(frame):,} rows match no result of this study and "
            f"are left out (line {listed(unmatched, 5)})."
        )
    return found


def _printed(measure: str) -> str:
    return f"printed_{measure}_se"


class _Matcher:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._indexes: dict[tuple[str, ...], dict[tuple, list[Scenario]]] = {}
        self.row_keys = [key for key in study.row_keys if key != "measure"]
        self.measures = [*MOMENTS, "familywise"]
        if study.has_methods:
            own = [name for name in study.file.measures or () if name not in study.keys]
            self.measures = list(dict.fromkeys([*MEASURES, *own]))

    def match(self, row: dict[str, object]) -> list[Published]:
        study = self._study
        if "method" in row and study.has_methods:
            try:
                study.parse("method", row["method"])
            except ValueError:  # the paper may have had more methods than the study
                return []
        elif len(study.methods) > 1:
            raise ValueError(f"this row fits {len(study.methods)} methods. Give its 'method' too.")
        keys = {k: study.parse(k, row[k]) for k in [*study.keys, *self.row_keys] if k in row}
        numbers = {name: _number(name, row[name]) for name in row.keys() - keys.keys()}
        # A row may fill in a key that another leaves blank, as rho = 0 in an orthogonal design.
        for ruling in study.keys:
            ruled = [key for _, model in study.parts for key in model.overruled(ruling)]
            for peer in self._cells({ruling: keys.get(ruling)})[:1] if ruled else ():
                for key in idle_keys(ruled, [peer.settings()]):
                    keys.pop(key, None)
        scenarios = self._cells({key: keys[key] for key in study.keys if key in keys})
        if len(scenarios) > 1:
            first, second = (item.settings() for item in scenarios[:2])
            key = next(key for key in study.keys if first.get(key) != second.get(key))
            raise ValueError(f"this row fits {len(scenarios)} cells. Give its {key!r} too.")
        level = keys.get("level", study.file.levels[0])
        for scenario in scenarios if level in study.file.levels else []:
            for series in scenario.series:
                if all(keys.get(key, own) == own for key, own in series.columns().items()):
                    return [
                        Published(
                            scenario,
                            series,
                            self._level(m, level),
                            m,
                            numbers[m],
                            numbers.get(_printed(m)),
                        )
                        for m in self.measures
                        if m in numbers
                    ]
        return []

    def _level(self, measure: str, level: float) -> float | None:
        by_level = measure in MEASURES and MEASURES[measure].by_level
        return level if by_level or not self._study.has_methods else None

    def _cells(self, wanted: dict[str, object]) -> list[Scenario]:
        keys = tuple(wanted)
        if keys not in self._indexes:
            self._indexes[keys] = defaultdict(list)
            for scenario in self._study.scenarios:
                self._indexes[keys][tuple(map(scenario.settings().get, keys))].append(scenario)
        return self._indexes[keys].get(tuple(wanted.values()), [])


def _number(name: str, typed: object) -> float:
    signed = not (name in _PROPORTIONS | _POSITIVE or name.startswith("printed_"))
    low, high = -1e300 if signed else -1e-300, 1 + 1e-12 if name in _PROPORTIONS else 1e300
    try:
        return between(low, high)(typed)
    except ValueError:
        kind = "a proportion from 0 to 1" if high < 2 else "a number that it can take"
        raise ValueError(f"{name} must be {kind}, not {typed!r}.") from None
