"""A cell of a study of statistics, as the runner and the store see it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from simstudy.core.plugin import Plugin
from simstudy.core.records import Records
from simstudy.core.scenario import Expectations, Scenario, Series
from simstudy.core.values import Setting
from simstudy.regression.experiment import CROSS_VALIDATED, SAMPLER_VERSIONS, Experiment
from simstudy.regression.format_1 import mended
from simstudy.regression.simulate import simulate
from simstudy.regression.statistics import STATISTICS


@dataclass(frozen=True)
class StatisticsScenario(Scenario):
    experiment: Experiment
    discarding: tuple[str, ...] = ()  # statistics that count only after the true predictors

    @property
    def seed(self) -> int:  # type: ignore[override]
        return self.experiment.seed

    @property
    def series(self) -> tuple[Series, ...]:  # type: ignore[override]
        return self.experiment.series

    @property
    def code(self) -> tuple[Plugin, ...]:
        source, plugins = self.experiment.source, self.experiment.plugins
        return (source, *plugins) if isinstance(source, Plugin) else plugins

    @property
    def holds_gil(self) -> bool:
        experiment = self.experiment
        one_by_one = experiment.cell.sigma != "known" and experiment.sampler == "explicit"
        return bool(self.code) or experiment.needs_rows or one_by_one

    def settings(self) -> dict[str, Setting]:
        return self.experiment.cell.settings()

    def identity(self) -> dict[str, Any]:
        return self.experiment.identity()

    def key(self, series: Series) -> str:
        if plugin := self.experiment.plugin(series.name):
            return f"plugin-{plugin.module_digest[:16]}.step{series.step}"
        name, version = series.name, STATISTICS[series.name].version
        if self.experiment.estimator != "plain":
            name += f"-{self.experiment.estimator}"
        if version > 1:
            name += f"-v{version}"
        return f"{name}.step{series.step}"

    def simulate(
        self, wanted: Sequence[Series], start: int, stop: int, *, strict: bool = False
    ) -> dict[Series, Records]:
        return simulate(self.experiment, wanted, start, stop, strict=strict)

    def stream(self, purpose: str, index: int = 0) -> np.random.Generator:
        return self.experiment.stream(purpose, index)

    def least_run(self, wanted: Sequence[Series]) -> int:
        experiment = self.experiment
        return 1 if experiment.plugins or experiment.tests_entries else experiment.chunk_size

    def guess_seconds(self) -> float:
        experiment, cell = self.experiment, self.experiment.cell
        if self.code:
            return super().guess_seconds()
        fit = cell.n * cell.p * min(cell.n, cell.p)
        if experiment.tests_entries:
            return experiment.depth * (1e-3 + 2e-7 * cell.n * cell.p)
        if experiment.sampler == "family":
            return experiment.depth * (2e-4 + 2e-8 * cell.n * cell.p)
        if cell.sigma in CROSS_VALIDATED:
            return 1e-3 + 4e-9 * fit
        if cell.sigma == "full" and experiment.sampler == "explicit":
            return 6e-5 + 3e-10 * fit
        return 3e-7 + (1.5e-8 if experiment.sampler == "tree" else 5e-9) * experiment.numbers

    def about(self) -> dict[str, Any]:
        return {"seed": self.seed, "sampler": self.experiment.sampler}

    def provenance(self) -> dict[str, dict[str, Any]]:
        experiment = self.experiment
        design = {experiment.cell.design: experiment.design_hash} if experiment.source else {}
        return {
            "sampler_versions": {experiment.sampler: SAMPLER_VERSIONS[experiment.sampler]},
            "sha256": design | {item.name: item.module_digest for item in experiment.plugins},
        }

    def discards(self, series: Series) -> bool:
        return series.name in self.discarding

    def expectations(self, series: Series) -> Expectations | None:
        if self.experiment.estimator == "plain":
            return None
        conditional = STATISTICS[series.name].conditional
        return conditional.expectations(self.experiment.cell) if conditional else None

    def from_format_1(self, series: Series, start: int, records: Records) -> Records | None:
        return mended(self.experiment, series, start, records)
