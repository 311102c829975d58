"""Take one step of the lasso or of forward stepwise, and record what the tests need."""

import math
from typing import Any

import numpy as np

from simstudy.lasso.compiled import inlined, routine
from simstudy.lasso.path import Path, advance, enter, find_knot, new_path, start, step_limit
from simstudy.lasso.records import ENDED, ENTER, SPANNED


def new_paths(squared_lengths: np.ndarray, dimension: int, depth: int) -> tuple[Path, Path]:
    """Allocate a path, and the reduced path that its covariance statistics may have to follow."""
    path = new_path(squared_lengths, dimension, depth)
    room = len(path.active)
    return path, new_path(np.empty(room), room, room)


@inlined
def begin(path: Path, greedy: bool) -> None:
    start(path)
    if greedy:
        choose_greedily(path)


@inlined
def take_step(path: Path, reduced: Path, greedy: bool, step: Any) -> None:
    """Take the coming step and fill `step`. An entry needs `path.column`."""
    now = path.now
    k = now.n_active
    step.action, step.variable, step.n_active, step.knot = now.action, now.variable, k, now.knot
    step.sign_floor, step.sign_ceiling = now.sign_floor, now.sign_ceiling
    leaning = path.correlation[now.variable] if now.action == ENTER else path.signs[now.position]
    step.sign = math.copysign(1.0, leaning)
    if greedy:
        enter(path)
        step.knot, step.covariance_drop = abs(path.y_coordinates[k]), path.y_coordinates[k] ** 2
        choose_greedily(path)
        return
    advance(path)
    if step.action != ENTER:
        return
    step.entry_floor, step.entry_ceiling = now.entry_floor, now.entry_ceiling
    step.weight = abs(path.sign_coordinates[k])
    step.explained = 0.0
    for i in range(k):
        step.explained += path.y_coordinates[i] ** 2
    step.covariance_drop = step.weight**2 * step.knot * (step.knot - now.knot)
    if step.sign_floor > now.knot:
        step.covariance_drop += _reduced_shortfall(path, reduced, step.knot)


@routine
def _reduced_shortfall(path: Path, reduced: Path, knot: float) -> float:
    """How far <y, fit> of the reduced lasso falls short of a straight line, by the next knot.

    The reduced lasso has the columns active before the latest entry. It bends when one of its
    coefficients reaches zero. Summing differences of slopes avoids cancellation.
    """
    k = path.now.n_active - 1
    _restrict(path, reduced, k, knot)
    now, end = reduced.now, path.now.knot
    first_slope = _slope(reduced)
    shortfall = 0.0
    for _ in range(step_limit(reduced)):
        if now.knot <= end:
            return shortfall
        if now.action == ENTER:
            for i in range(k):
                reduced.column[i] = 0.0
                for direction in range(min(i, now.variable) + 1):
                    reduced.column[i] += (
                        path.triangle[i, direction] * path.triangle[now.variable, direction]
                    )
        knot = now.knot
        advance(reduced)
        shortfall += (first_slope - _slope(reduced)) * (knot - max(now.knot, end))
    return np.nan


@inlined
def _restrict(path: Path, reduced: Path, k: int, knot: float) -> None:
    """Put `reduced` at `knot` on the path of the first `k` active columns, all active."""
    now = reduced.now
    now.n_columns = now.n_candidates = now.max_active = now.n_active = k
    now.knot, now.floor = knot, path.now.floor
    for i in range(k):
        reduced.squared_lengths[i] = path.squared_lengths[path.active[i]]
        reduced.active[i], reduced.signs[i] = i, path.signs[i]
        reduced.correlation[i], reduced.correlation_slope[i], reduced.rest[i] = (
            0.0,
            path.signs[i],
            0.0,
        )
        reduced.y_coordinates[i] = path.y_coordinates[i]
        reduced.sign_coordinates[i] = path.sign_coordinates[i]
        for direction in range(k):
            value = path.triangle[i, direction] if direction <= i else 0.0
            reduced.triangle[i, direction] = reduced.coordinates[direction, i] = value
    find_knot(reduced)


@inlined
def _slope(path: Path) -> float:
    """The rate at which <y, fit> grows as the penalty falls."""
    total = 0.0
    for k in range(path.now.n_active):
        total += path.y_coordinates[k] * path.sign_coordinates[k]
    return total


@routine
def choose_greedily(path: Path) -> None:
    """Make the next step the entry that lowers the RSS most."""
    now = path.now
    now.action, best = ENDED, 0.0
    for i in range(now.n_candidates if now.n_active < now.max_active else 0):
        rest = path.rest[i]
        if path.correlation[i] ** 2 > best * rest and rest > SPANNED * path.squared_lengths[i]:
            now.action, now.variable, best = ENTER, i, path.correlation[i] ** 2 / rest
