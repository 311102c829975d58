"""Everything that decides one cell's draws: its sampler, its random streams and its identity."""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from simstudy.core import streams
from simstudy.core.plugin import Plugin
from simstudy.core.scenario import Series
from simstudy.regression.cell import Cell
from simstudy.regression.designs import BINARY, DESIGNS, ORTHOGONAL, Tree
from simstudy.regression.noise import HETEROSKEDASTIC

# Raise a sampler's version with any change to the numbers that it gives.
SAMPLER_VERSIONS = {"tree": 1, "explicit": 1, "fixed": 1, "orthogonal": 1, "family": 1}

CROSS_VALIDATED = ("cv", "cv_refit")
ENTRY_TESTS = ("next_entry", "next_entry_model")  # the statistics that need the rows of X
_CHUNK_NUMBERS = 4_000_000  # bounds a chunk's memory, and the time that it cannot be stopped


@dataclass(frozen=True)
class PredictorTable:
    """A user's X, centred and at unit length."""

    digest: str
    rank: int
    matrix: np.ndarray = field(compare=False)


@dataclass(frozen=True)
class Experiment:
    cell: Cell
    seed: int
    series: tuple[Series, ...]
    source: Plugin | PredictorTable | None = None  # of a design that is not built in
    plugins: tuple[Plugin, ...] = ()  # the statistics that are not built in
    estimator: str = "plain"

    @cached_property
    def depth(self) -> int:
        return max((step or 0 for _, step in self.series), default=0)

    @cached_property
    def paths(self) -> int:
        """Forward stepwise is a second path on the same data."""
        return 1 + any(statistic == "stepwise" for statistic, _ in self.series)

    @property
    def runs_user_code(self) -> bool:
        return bool(self.plugins) or isinstance(self.source, Plugin)

    @cached_property
    def tests_entries(self) -> bool:
        return any(statistic in ENTRY_TESTS for statistic, _ in self.series)

    @property
    def needs_rows(self) -> bool:
        """Whether X itself must be drawn, as its Gram matrix will not do."""
        cell = self.cell
        return (
            self.runs_user_code
            or self.tests_entries
            or cell.sigma in CROSS_VALIDATED
            or cell.noise == HETEROSKEDASTIC
            or cell.family != "gaussian"
        )

    def plugin(self, statistic: str) -> Plugin | None:
        return next((plugin for plugin in self.plugins if plugin.name == statistic), None)

    def tree(self) -> Tree | None:
        """The design as a tree, where that yields all that the statistics need."""
        cell = self.cell
        if self.needs_rows:
            return None
        if cell.k0 + self.paths * self.depth > cell.dimension - 3:
            return None
        # The full RSS is drawn apart: right for Gaussian noise, and not jointly with |y|^2.
        if cell.sigma == "full" and (cell.noise != "normal" or cell.dimension - cell.p < 3):
            return None
        return DESIGNS[cell.design].tree(cell)

    @cached_property
    def sampler(self) -> str:
        if self.cell.family != "gaussian":
            return "family"
        if self.cell.design == ORTHOGONAL:
            return "orthogonal"
        if self.cell.x != "random":
            return "fixed"
        return "explicit" if self.tree() is None else "tree"

    @cached_property
    def numbers(self) -> int:
        """About how many numbers one replication handles."""
        cell = self.cell
        on_path = cell.p * (cell.k0 + self.depth) * math.ceil(self.depth / 20)
        if self.sampler in ("explicit", "family"):
            return on_path + cell.n * cell.p
        return on_path + (cell.noise != "normal") * cell.n

    @cached_property
    def chunk_size(self) -> int:
        """Replications that share a stream. They are always drawn together."""
        cell = self.cell
        # A batch has one rank, and binary columns may happen to be copies.
        alone = isinstance(self.source, Plugin) or (cell.design == BINARY and cell.sigma == "full")
        if (alone and cell.x == "random") or cell.sigma in CROSS_VALIDATED:
            return 1
        sizes = (100, 10) if self.sampler == "family" else (1000, 100, 10)
        return next((size for size in sizes if size * self.numbers <= _CHUNK_NUMBERS), 1)

    def identity(self) -> dict[str, Any]:
        return {
            "seed": self.seed,
            "cell": self.cell.identity(),
            "deepest_step": self.depth,
            "sampler": self.sampler,
            "sampler_version": SAMPLER_VERSIONS[self.sampler],
            "design_hash": self.design_hash,
        }

    @property
    def design_hash(self) -> str | None:
        if isinstance(self.source, Plugin):
            return self.source.module_digest
        return self.source.digest if self.source else None

    def seed_sequence(self, purpose: str, index: int = 0) -> np.random.SeedSequence:
        return streams.seed_sequence(self._name(purpose), purpose, index)

    def stream(self, purpose: str, index: int = 0) -> np.random.Generator:
        return streams.stream(self._name(purpose), purpose, index)

    def _name(self, purpose: str) -> str:
        return self._design_name if purpose == "design" else self._stream_name

    @cached_property
    def _stream_name(self) -> str:
        return streams.stream_name(self.seed, self.cell.identity())

    @cached_property
    def _design_name(self) -> str:
        """A fixed X depends on the design's keys alone, so a power curve is drawn on one X."""
        own = self.source.keywords if isinstance(self.source, Plugin) else ()
        settings = self.cell.identity()
        keys = {"n", "p", "rho", "design", "blocks", *own} & settings.keys()
        return streams.stream_name(self.seed, {key: settings[key] for key in keys})
