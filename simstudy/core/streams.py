"""Random streams, each named by what it is for, so that none depends on what else is drawn."""

import hashlib
import json
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.random.bit_generator import ISpawnableSeedSequence

_SEEDED_TOGETHER = 1000


def stream_name(seed: int, settings: Mapping[str, object]) -> str:
    return json.dumps([seed, settings], sort_keys=True)


def seed_sequence(name: str, purpose: str, index: int = 0) -> np.random.SeedSequence:
    """A hash keeps apart what NumPy would merge, such as the seeds [7] and [7, 0]."""
    digest = hashlib.sha256(f"{name} {purpose} {index}".encode()).digest()
    return np.random.SeedSequence(np.frombuffer(digest, "<u4").astype(np.uint32))


def stream(name: str, purpose: str, index: int = 0) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64(seed_sequence(name, purpose, index)))


class ReplicationStreams(ISpawnableSeedSequence):
    """A stream for each replication, at a twentieth of the cost of seeding a new generator.

    One generator is set to a random state each time. This object stands as its seed sequence, so
    that `rng.spawn`, which SciPy calls, depends on the replication too.
    """

    def __init__(self, name: str, purpose: str) -> None:
        self._name, self._purpose = name, purpose
        self._block, self._replication = -1, 0
        self._sequence: np.random.SeedSequence | None = None
        self._bits = np.random.SFC64(self)  # type: ignore[arg-type]
        self._rng, self._state = np.random.Generator(self._bits), self._bits.state

    def at(self, replication: int) -> np.random.Generator:
        block, row = divmod(replication, _SEEDED_TOGETHER)
        if block != self._block:
            bits = stream(self._name, self._purpose, block).bit_generator
            self._block, self._states = block, list(bits.random_raw((_SEEDED_TOGETHER, 4)))
        self._replication, self._sequence = replication, None
        self._state["state"]["state"] = self._states[row]
        self._bits.state = self._state
        return self._rng

    def _own_sequence(self) -> np.random.SeedSequence:
        if self._sequence is None:
            self._sequence = seed_sequence(self._name, f"{self._purpose} spawn", self._replication)
        return self._sequence

    def generate_state(self, n_words: int, dtype: Any = np.uint32) -> np.ndarray:
        return self._own_sequence().generate_state(n_words, dtype)

    def spawn(self, n_children: int) -> list[Any]:
        return self._own_sequence().spawn(n_children)
