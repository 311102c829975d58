"""The scenario of a methods study: one generator's data, given to each of the methods."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from simstudy.core import streams
from simstudy.core.applying import apply_methods
from simstudy.core.datasets import datasets_of
from simstudy.core.method import Generator, Method, Settings
from simstudy.core.plugin import ONE_AT_A_TIME, BuiltIn, Misfit, Plugin, PluginFailure
from simstudy.core.random_sources import kept_generators, state_of
from simstudy.core.records import Records
from simstudy.core.scenario import Scenario, Series
from simstudy.core.values import Setting

# Raise it with any change to the streams, the chunks or the arrays of a methods study.
VERSION = 1


@dataclass(frozen=True)
class Trial(Scenario):
    seed: int
    shown: Settings  # as results show them
    cell: Settings  # as they enter the identity
    generator: Generator
    methods: tuple[Method, ...]

    @property
    def series(self) -> tuple[Series, ...]:  # type: ignore[override]
        return tuple(Series(method.name) for method in self.methods)

    @property
    def code(self) -> tuple[Plugin, ...]:
        generator = self.generator
        return (generator.plugin, *generator.calls, *(method.plugin for method in self.methods))

    def settings(self) -> dict[str, Setting]:
        return dict(self.shown)

    def identity(self) -> dict[str, Any]:
        return {
            "seed": self.seed,
            "cell": dict(self.cell),
            "generator_hash": [self.generator.plugin.digest, self.generator.data_hash],
            "engine_version": VERSION,
        }

    def provenance(self) -> dict[str, dict[str, Any]]:
        hashes = {item.name: item.digest for item in self.code if not isinstance(item, BuiltIn)}
        if self.generator.data_hash and not self.generator.calls:
            hashes[str(dict(self.cell).get("design", "data"))] = self.generator.data_hash
        versions = {item.name: item.version for item in self.code if isinstance(item, BuiltIn)}
        return {"versions": {"engine": VERSION} | versions, "sha256": hashes}

    def _method(self, series: Series) -> Method:
        return next(method for method in self.methods if method.name == series.name)

    def key(self, series: Series) -> str:
        return self._method(series).key

    def stream(self, purpose: str, index: int = 0) -> np.random.Generator:
        return streams.stream(streams.stream_name(self.seed, dict(self.cell)), purpose, index)

    def least_run(self, wanted: Sequence[Series]) -> int:
        if any("size" in self._method(series).plugin.parameters for series in wanted):
            with ONE_AT_A_TIME:
                return datasets_of(self.generator, self.seed).layout.chunk_size
        return 1

    def misfit(self) -> str | None:
        if not self.generator.gives or self.generator.calls:
            expects_noise = not any("rng" in method.plugin.parameters for method in self.methods)
            try:
                with ONE_AT_A_TIME:
                    datasets_of(self.generator, self.seed).check(expects_noise)
            except Misfit as failure:
                return str(failure)
            except PluginFailure:  # it is counted as the study runs
                pass
        return next(filter(None, map(self._keeps_a_generator, self.methods)), None)

    def _keeps_a_generator(self, method: Method) -> str | None:
        kept = [] if method.reads else kept_generators(method.plugin.function)
        if before := list(map(state_of, kept)):
            self.simulate([Series(method.name)], 0, 1)
        if list(map(state_of, kept)) == before:
            return None
        return (
            f"the method {method.name} draws from a random generator that it keeps, so its "
            "replications would repeat each other. Take the parameter rng, and draw from that."
        )

    def simulate(
        self, wanted: Sequence[Series], start: int, stop: int, *, strict: bool = False
    ) -> dict[Series, Records]:
        methods = [self._method(series) for series in wanted]
        with ONE_AT_A_TIME:
            datasets = datasets_of(self.generator, self.seed)
            found = apply_methods(methods, datasets, start, stop, strict)
        return dict(zip(wanted, found, strict=True))
