"""A study that has been read and checked: its scenarios, and the choice of some of them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from simstudy.core import values
from simstudy.core.grid_model import Cell, Grid, GridModel
from simstudy.core.method import Method
from simstudy.core.scenario import Scenario
from simstudy.core.values import Refusal
from simstudy.errors import InputError
from simstudy.measures.moments import MOMENTS
from simstudy.measures.performance import MEASURES
from simstudy.study.spec.grid import Part, expand, idle_keys
from simstudy.study.spec.schema import Precision, StudyFile, read_precision
from simstudy.text import listed

MOST_ROWS = 1_000_000

CellChoice = str | Mapping[str, object] | None


class Selection(NamedTuple):
    scenarios: list[Scenario]
    in_grid: bool


@dataclass(frozen=True)
class Study:
    name: str
    path: Path | None  # None for a dict
    file: StudyFile
    parts: list[Part]
    methods: tuple[Method, ...]  # none in a study of statistics
    row_keys: dict[str, Callable[[Any], Any]]  # what tells a cell's rows apart, with their parsers
    scenario_for: Callable[[StudyFile, GridModel, Cell], Scenario]

    @property
    def folder(self) -> Path:
        """What the paths inside it are relative to."""
        return self.path.parent if self.path else Path()

    @property
    def has_methods(self) -> bool:
        return bool(self.methods)

    @property
    def discards(self) -> bool:
        """Whether its steps count from the last true predictor, and so are null steps."""
        return not (self.methods or self.file.steps)

    @property
    def grids(self) -> list[Grid]:
        return [part.grid for part in self.parts]

    @cached_property
    def keys(self) -> list[str]:
        """The grid's columns in the results."""
        shown = [key for _, model in self.parts for key in model.always_shown]
        named = [key for grid, model in self.parts for key in model.keys if key in grid]
        return list(dict.fromkeys([*shown, *named]))

    @cached_property
    def scenarios(self) -> list[Scenario]:
        cells, file = expand(self.parts), self.file
        series = len(self.methods) or len(file.statistics) * len(file.steps or file.null_steps)
        if (rows := len(cells) * series * len(file.levels)) > MOST_ROWS:
            raise Refusal(f"the summary would have {rows:,} rows, and the limit is {MOST_ROWS:,}.")
        return [self.scenario_for(file, model, cell) for cell, model in cells.items()]

    @cached_property
    def _parsers(self) -> dict[str, Callable[[Any], Any]]:
        found = {name: key.parse for _, model in self.parts for name, key in model.keys.items()}
        return found | self.row_keys

    def parse(self, key: str, typed: object) -> Any:
        """The value of a grid key or a row key, as the results spell it."""
        try:
            return self._parsers[key](typed)
        except ValueError as error:
            raise ValueError(f"{key} {error}") from None

    def spelled(self, key: str, *others: str) -> str:
        """A key as the results spell it: a plug-in's own may have capitals."""
        known = {name.lower(): name for name in [*self.keys, *others]}
        if key.lower() not in known:
            raise ValueError(values.unknown_key(key, known.values()))
        return known[key.lower()]

    def select(self, choice: CellChoice) -> Selection:
        """The cells that match; if none does, the grid's with the chosen values put in."""
        try:
            choice = "" if choice is None else choice
            typed = values.pairs(choice) if isinstance(choice, str) else dict(choice)
            given = {  # a summary row has blanks
                self.spelled(k): v for k, v in typed.items() if v is not None and v == v
            }
            wanted = {key: self.parse(key, value) for key, value in given.items()}
            found = [item for item in self.scenarios if wanted.items() <= item.settings().items()]
            if found:
                return Selection(found, True)
            moved = [
                Part(grid | {key: [value] for key, value in wanted.items()}, model)
                for grid, model in self.parts
            ]
            found = replace(self, parts=moved).scenarios
            idle = idle_keys(wanted, [item.settings() for item in found])
            if len(idle) == len(wanted):
                raise ValueError(f"{listed(idle)} applies to no cell of this study.")
        except ValueError as error:
            raise InputError(f"--cell: {error}") from None
        return Selection(found, set(found) <= set(self.scenarios))

    def check_precision(self, precision: Precision) -> None:
        """A method's measures are known only once it has run."""
        known = self.file.measures if self.methods else MOMENTS
        for name in precision.targets:
            if known and name not in map(str.lower, known):
                problem = values.unknown_key(name, [*known, "cap"])
                if self.methods and name in MEASURES:
                    problem = f"precision names {name}, which `measures` leaves out. Add it there."
                raise Refusal(problem, "precision", name)

    def changed(self, **keys: Any) -> "Study":
        return replace(self, file=self.file.model_copy(update=keys)) if keys else self

    def overridden(self, replications: object = None, precision: object = None) -> "Study":
        """The study with the options of a command in place of its file's values."""
        changes: dict[str, Any] = {}
        try:
            option = "--replications"
            if replications is not None:
                # A count that is asked for outright is not a minimum for the file's precision.
                changes = {"replications": values.count(replications), "precision": None}
            option = "--precision:"
            if precision is not None:
                typed = values.pairs(precision) if isinstance(precision, str) else precision
                cap = {"cap": self.file.precision.cap} if self.file.precision else {}
                changes["precision"] = read_precision(
                    cap | typed if isinstance(typed, dict) else typed
                )
                self.check_precision(changes["precision"])
        except ValueError as error:
            raise InputError(f"{option} {error}") from None
        return self.changed(**changes)
