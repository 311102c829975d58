"""Turn the `grid` of a study into cells, whatever kind of data it describes."""

import logging
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

from simstudy.core import values
from simstudy.core.grid_model import Cell, Grid, GridModel
from simstudy.core.values import Refusal, Setting
from simstudy.study.spec.schema import StudyFile

MOST_CELLS = 100_000


class Part(NamedTuple):
    """One grid of a study, and what reads it."""

    grid: Grid
    model: GridModel


def read_grids(
    typed: Any, model_for: Callable[[dict[str, Any]], GridModel], columns: Sequence[str]
) -> list[Part]:
    """No key may have the name of one of the results' `columns`."""
    several = isinstance(typed, list) and len(typed) > 0
    parts = []
    for i, item in enumerate(typed if several else [typed]):
        try:
            if not isinstance(item, dict):
                raise Refusal("grid must hold indented `key: value` lines, such as `n: 100`.")
            parts.append(_read_grid(item, model_for(item), columns))
        except Refusal as refusal:
            place = ("grid", i) if several else ("grid",)
            raise Refusal(str(refusal), *place, *refusal.place) from None
    return parts


def _read_grid(typed: dict[str, Any], model: GridModel, columns: Sequence[str]) -> Part:
    spelled = {key.lower(): key for key in model.keys}
    for key in typed:
        if key in spelled and key in columns:
            raise Refusal(f"the key {key!r} is also a column of the results; rename it.", key)
        if key not in spelled:
            outside = key in StudyFile.model_fields
            hint = f" Move {key} out of the grid, to the left margin." if outside else ""
            raise Refusal(values.unknown_key(key, spelled) + hint, key)
    for key in model.required:
        if key.lower() not in typed:
            raise Refusal(f"the grid lacks the key {key!r}; add it.")
    grid = {}
    for key, value in typed.items():
        try:
            grid[spelled[key]] = model.keys[spelled[key]].read(value)
        except ValueError as error:
            raise Refusal(f"{key} {error}", key) from None
    return Part(grid, model)


def expand(parts: Sequence[Part]) -> dict[Cell, GridModel]:
    """Every combination, once, in the order of the keys and of their values in the file."""
    size = sum(math.prod(map(len, grid.values())) for grid, _ in parts)
    if size > MOST_CELLS:
        raise Refusal(f"the grid has {size:,} cells, and the limit is {MOST_CELLS:,}.", "grid")
    cells: dict[Cell, GridModel] = {}
    for grid, model in parts:
        keys = [key for key in model.keys if key in grid]
        for combination in product(*(grid[key] for key in keys)):
            cells.setdefault(model.cell(dict(zip(keys, combination, strict=True))), model)
    return cells


def idle_keys(keys: Iterable[str], cells: Sequence[Mapping[str, Setting]]) -> list[str]:
    """Those that are blank in the settings of every cell."""
    return [key for key in keys if all(cell.get(key) is None for cell in cells)]


def note_idle_values(parts: Sequence[Part], cells: Sequence[Mapping[str, Setting]]) -> None:
    """A value that reaches no cell often means that another key was forgotten."""
    idle = {}
    for grid, model in parts:
        for key, given in grid.items():
            if set(given) - {model.keys[key].default} - {cell.get(key) for cell in cells}:
                idle[key] = model.keys[key].unused_as
    for key, why in sorted(idle.items()):
        logging.getLogger("simstudy").warning(f"The grid's {key} is not used, as {why}.")
