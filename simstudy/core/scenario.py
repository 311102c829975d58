"""One cell of a study's grid, with all that decides its draws."""

import hashlib
import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from simstudy.core.plugin import Plugin
from simstudy.core.records import Records
from simstudy.core.values import Setting


class Series(NamedTuple):
    """What is stored apart: a method, or a statistic at a step from the start of the path."""

    name: str
    step: int | None = None

    def label(self) -> str:
        return self.name if self.step is None else f"{self.name}, step {self.step}"

    def columns(self) -> dict[str, Any]:
        if self.step is None:
            return {"method": self.name}
        return {"statistic": self.name, "step": self.step}


class Expectations(NamedTuple):
    """A statistic's conditional expectations, given what is stored for each replication."""

    moments: Callable[[Records], tuple[np.ndarray, np.ndarray]]  # of the value and of its square
    tail: Callable[[Records, float], np.ndarray]  # the chance that p is at most the level


class Scenario(ABC):
    """All that the runner, the store and the summaries know of a cell. It is hashable."""

    seed: int
    series: tuple[Series, ...]

    @abstractmethod
    def settings(self) -> dict[str, Setting]:
        """The values of the grid's keys; None where one does not apply."""

    @abstractmethod
    def identity(self) -> dict[str, Any]:
        """Draws with equal identities are the same draws. It has a "seed" and a "cell"."""

    @abstractmethod
    def key(self, series: Series) -> str:
        """What a series' files are called. It changes with anything that changes that series."""

    @abstractmethod
    def simulate(
        self, wanted: Sequence[Series], start: int, stop: int, *, strict: bool = False
    ) -> dict[Series, Records]:
        """Draw replications start to stop - 1. Failures are recorded, or raised if `strict`."""

    @abstractmethod
    def stream(self, purpose: str, index: int = 0) -> np.random.Generator: ...

    @property
    @abstractmethod
    def code(self) -> tuple[Plugin, ...]:
        """The Python functions that it calls for each replication; none if it is all compiled."""

    @property
    def holds_gil(self) -> bool:
        """Whether it spends much of its time in Python, so that threads would take turns."""
        return bool(self.code)

    @abstractmethod
    def least_run(self, wanted: Sequence[Series]) -> int:
        """How many replications are always drawn together. Finding out may run users' code."""

    def guess_seconds(self) -> float:
        """The rough cost of one replication, until it is measured."""
        return 0.05

    def misfit(self) -> str | None:
        """What trying its generator shows to be wrong with it."""
        return None

    def label(self) -> str:
        return label(self.settings())

    def about(self) -> dict[str, Any]:
        """Columns of the summary that say how it is drawn."""
        return {"seed": self.seed}

    def provenance(self) -> dict[str, dict[str, Any]]:
        """Versions and hashes, under the headings of provenance.yaml."""
        return {}

    def discards(self, series: Series) -> bool:
        """Whether the replications flagged WRONG_FIRST are left out."""
        return False

    def expectations(self, series: Series) -> Expectations | None:
        """None, unless the series stores what `estimator: conditional` needs."""
        return None

    def from_format_1(self, series: Series, start: int, records: Records) -> Records | None:
        """Records of store format 1 as they would be drawn today; None if they cannot be mended."""
        return records


def label(settings: Mapping[str, object]) -> str:
    """A cell as `--cell` takes it."""
    return ",".join(f"{key}={value}" for key, value in settings.items() if value is not None)


def short_hash(value: object, length: int) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:length]
