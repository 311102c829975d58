"""The built-in generator of methods studies: X, y, and the coefficients as `truth`."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from simstudy.core.datasets import chunk_size_for
from simstudy.core.method import Generator, Layout
from simstudy.core.plugin import BuiltIn, Plugin
from simstudy.regression import feasibility
from simstudy.regression.cell import LATER_KEYS, Cell
from simstudy.regression.coefficients import is_random
from simstudy.regression.data import draw_data
from simstudy.regression.experiment import Experiment, PredictorTable


def generator_for(cell: Cell, seed: int, source: Plugin | PredictorTable | None) -> Generator:
    """Keys that only methods read, such as sigma and ridge, leave the data alone."""
    design_keys = source.keywords if isinstance(source, Plugin) else {}
    extra = tuple(pair for pair in cell.extra if pair[0] in design_keys)
    experiment = Experiment(replace(cell, sigma="known", ridge=0, extra=extra), seed, (), source)
    feasibility.check_data(replace(experiment, cell=cell))
    redrawn = cell.x == "random"
    numbers = cell.n * cell.p if redrawn else cell.n + cell.p * _truth_varies(cell)
    size = 1 if redrawn and isinstance(source, Plugin) else chunk_size_for(numbers)
    varies = {"X": redrawn, "truth": _truth_varies(cell)}
    return Generator(
        BuiltIn("regression", draw, version=1),
        arguments=(("experiment", experiment),),
        shaped_by=tuple(experiment.cell.identity().items()),
        data_hash=source.digest if source else None,
        layout=Layout(size, frozenset(key for key in varies if not varies[key])),
        gives=("X", "y", "truth", "event") if cell.family == "cox" else ("X", "y", "truth"),
        calls=(source,) if isinstance(source, Plugin) else (),
        offers=tuple((key, getattr(cell, key)) for key in LATER_KEYS),
    )


def draw(rng: np.random.Generator, size: int, experiment: Experiment) -> dict[str, Any]:
    """X has centred columns on the cell's `scale`, and any noise has variance 1."""
    warned = list[str]()
    data = draw_data(experiment, rng, size, warned)
    for text in warned[:1]:
        warnings.warn(text, stacklevel=1)
    found = {"X": data.X * data.coefficients.column_length, "y": data.y, "truth": data.truth[0]}
    if _truth_varies(experiment.cell):
        found["truth"] = np.broadcast_to(data.truth, (size, experiment.cell.p))
    return found if data.event is None else found | {"event": data.event}


def _truth_varies(cell: Cell) -> bool:
    return is_random(cell) or cell.r2 is not None
