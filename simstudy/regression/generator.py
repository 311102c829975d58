"""The built-in generator of methods studies: X, y, and the coefficients as `truth`."""

import warnings
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from simstudy.core.datasets import chunk_size_for
from simstudy.core.method import Generator, Layout
from simstudy.core.plugin import BuiltIn, Plugin
from simstudy.regression import feasibility
from simstudy.regression.cell import LATER_KEYS, Cell
from simstudy.regression.experiment import Experiment, PredictorTable
from simstudy.regression.explicit_batch import draw_predictors
from simstudy.regression.fixed_batch import FixedDesign
from simstudy.regression.noise import NOISES


def generator_for(cell: Cell, seed: int, source: Plugin | PredictorTable | None) -> Generator:
    """Keys that only methods read, sigma among them, leave the data alone."""
    design_keys = source.keywords if isinstance(source, Plugin) else {}
    extra = tuple(pair for pair in cell.extra if pair[0] in design_keys)
    experiment = Experiment(replace(cell, sigma="known", extra=extra), seed, (), source)
    feasibility.check_data(replace(experiment, cell=cell))
    is_random = cell.x == "random"
    one_by_one = is_random and isinstance(source, Plugin)
    size = 1 if one_by_one else chunk_size_for(cell.n * (cell.p if is_random else 1))
    return Generator(
        BuiltIn("regression", draw, version=1),
        arguments=(("experiment", experiment),),
        shaped_by=tuple(experiment.cell.identity().items()),
        data_hash=source.digest if source else None,
        layout=Layout(size, frozenset(["truth"] if is_random else ["truth", "X"])),
        gives=("X", "y", "truth"),
        calls=(source,) if isinstance(source, Plugin) else (),
        offers=tuple((key, getattr(cell, key)) for key in LATER_KEYS),
    )


@lru_cache(maxsize=2)
def _fixed_design(experiment: Experiment) -> FixedDesign:
    return FixedDesign(experiment)


def draw(rng: np.random.Generator, size: int, experiment: Experiment) -> dict[str, Any]:
    """X has centred columns of unit length, and the noise has variance 1."""
    cell, warned = experiment.cell, list[str]()
    if cell.x == "random":
        X = draw_predictors(experiment, rng, size, warned)
    else:
        X, warned = _fixed_design(experiment).X, _fixed_design(experiment).warnings
    for text in warned[:1]:
        warnings.warn(text, stacklevel=1)
    truth = np.where(np.arange(cell.p) < cell.k0, cell.signal or 0, 0.0)
    return {"X": X, "y": X @ truth + NOISES[cell.noise](rng, (size, cell.n)), "truth": truth}
