"""Randomness from outside `rng`: NumPy's global state, and generators that code keeps."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

from simstudy.core.function_hash import FunctionHasher, global_random_state
from simstudy.core.streams import seed_sequence


class GlobalSeeder:
    """Seeds `np.random` for each call of a method that draws from it, as libraries often do."""

    def __init__(self, name: str, purpose: str) -> None:
        self._stream = name, f"{purpose} global"
        self.is_needed = True  # until a call leaves the state alone: seeding is slow
        self._has_drawn = False

    def call(self, index: int, function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
        state = global_random_state()
        state.seed(seed_sequence(*self._stream, index).generate_state(4))
        before = None if self._has_drawn else state_of(state)
        found = function(**arguments)
        self._has_drawn = self.is_needed = self._has_drawn or state_of(state) != before
        return found


@contextmanager
def global_state_kept() -> Iterator[None]:
    saved = global_random_state().get_state(legacy=False)
    try:
        yield
    finally:
        global_random_state().set_state(saved)


def state_of(source: Any) -> bytes:
    return pickle.dumps(source)


def kept_generators(function: Callable[..., Any]) -> list[Any]:
    """Those that a function can reach. Each worker has a copy, so all would draw the same."""
    hasher = FunctionHasher()
    with suppress(Exception):  # a module may hold anything; those found so far still count
        hasher.dump(function)
    return hasher.generators
