"""The lasso path, one knot at a time.

The path sees X only through X'y, the squared column lengths, and the Gram column of each
variable that enters. Its caller supplies that column, so one routine serves every source:

    fill `path.correlation` with X'y; start(path)
    while path.now.action != ENDED:
        if path.now.action == ENTER: fill `path.column` for `path.now.variable`
        advance(path)
"""

import math
from typing import Any, NamedTuple

import numpy as np

from simstudy.lasso.compiled import inlined, routine
from simstudy.lasso.records import DROP, ENDED, ENTER, PATH_FLOOR, SPANNED, TIE

_STATE = np.dtype(
    [
        ("n_columns", "i8"),
        ("n_candidates", "i8"),  # later columns are followed, but may not enter
        ("max_active", "i8"),
        ("n_active", "i8"),
        ("floor", "f8"),
        # The knot that comes next, and what happens there.
        ("knot", "f8"),
        ("action", "i8"),
        ("variable", "i8"),
        ("position", "i8"),
        # The penalties between which no variable enters, and between which all signs hold.
        ("entry_floor", "f8"),
        ("entry_ceiling", "f8"),
        ("sign_floor", "f8"),
        ("sign_ceiling", "f8"),
    ],
    align=True,
)


class Path(NamedTuple):
    """A segment of the path, along which

        beta = least_squares - penalty * coef_slope
        X'residual = correlation + penalty * correlation_slope

    Coordinates are on an orthonormal basis of the span of the active columns.
    """

    now: Any
    squared_lengths: np.ndarray
    correlation: np.ndarray
    correlation_slope: np.ndarray
    rest: np.ndarray  # each column's squared length outside the span
    column: np.ndarray
    coordinates: np.ndarray  # [direction, column]
    triangle: np.ndarray  # [position, direction]: the Cholesky factor of the active columns
    y_coordinates: np.ndarray
    sign_coordinates: np.ndarray
    least_squares: np.ndarray
    coef_slope: np.ndarray
    active: np.ndarray
    signs: np.ndarray


def new_path(squared_lengths: np.ndarray, dimension: int, depth: int) -> Path:
    """Allocate for `depth` steps, on columns that lie in a space of `dimension`."""
    p = len(squared_lengths)
    now = np.zeros(1, _STATE)[0]
    now["n_columns"], now["n_candidates"], now["max_active"] = p, p, min(p, dimension)
    room = min(p, dimension, depth)
    correlation, correlation_slope, rest, column = map(np.empty, [p] * 4)
    y_coordinates, sign_coordinates, least_squares, coef_slope, signs = map(np.empty, [room] * 5)
    return Path(
        now,
        squared_lengths,
        correlation,
        correlation_slope,
        rest,
        column,
        np.empty((room, p)),
        np.empty((room, room)),
        y_coordinates,
        sign_coordinates,
        least_squares,
        coef_slope,
        np.empty(room, np.int64),
        signs,
    )


@routine
def start(path: Path) -> None:
    """Empty the active set and find the first knot."""
    now = path.now
    for i in range(now.n_columns):
        path.correlation_slope[i] = 0.0
        path.rest[i] = path.squared_lengths[i]
    now.n_active, now.knot, now.floor = 0, math.inf, 0.0
    find_knot(path)
    now.floor = PATH_FLOOR * now.knot


@routine
def advance(path: Path) -> None:
    """Pass the coming knot and find the next."""
    if path.now.action == ENTER:
        enter(path)
    else:
        _drop(path)
    find_knot(path)


@routine
def find_knot(path: Path) -> None:
    """Find where this segment ends. Ties go to the lowest index, which rules out cycles."""
    now = path.now
    _solve(path)
    entering = _find_entry(path)
    leaving = _find_drop(path)
    knot = max(now.entry_floor, now.sign_floor)
    if knot <= now.floor:
        now.knot, now.action = 0.0, ENDED
        return
    tied = min(knot, now.knot) * (1 - TIE)
    if now.sign_floor >= tied and (now.entry_floor < tied or path.active[leaving] < entering):
        now.action, now.variable, now.position = DROP, path.active[leaving], leaving
    else:
        now.action, now.variable = ENTER, entering
    if knot < now.knot * (1 - TIE):
        now.knot = knot


@inlined
def _find_entry(path: Path) -> int:
    now = path.now
    found, floor, to_beat, ceiling = -1, 0.0, 0.0, math.inf
    for i in range(now.n_candidates if now.n_active < now.max_active else 0):
        a, b = path.correlation[i], path.correlation_slope[i]
        closing = 1 - math.copysign(1.0, a) * b
        # One cheap test clears most columns, without a division.
        if (abs(a) <= to_beat * closing) & (closing <= 2 + TIE):
            continue
        if path.rest[i] <= SPANNED * path.squared_lengths[i]:
            continue
        if closing > 2 + TIE:
            ceiling = min(ceiling, abs(a) / (closing - 2))
        if closing > TIE and abs(a) > to_beat * closing:
            found, floor = i, abs(a) / closing
            to_beat = floor * (1 + TIE)
    now.entry_floor, now.entry_ceiling = floor, ceiling
    return found


@inlined
def _find_drop(path: Path) -> int:
    now = path.now
    found, floor, ceiling = 0, 0.0, math.inf
    for k in range(now.n_active):
        growth = path.signs[k] * path.coef_slope[k] * path.squared_lengths[path.active[k]]
        zero_at = path.least_squares[k] / path.coef_slope[k]
        if growth > TIE:
            ceiling = min(ceiling, zero_at)
        elif growth < -TIE and zero_at > floor * (
            1 - TIE if path.active[k] < path.active[found] else 1 + TIE
        ):
            found, floor = k, zero_at
    now.sign_floor, now.sign_ceiling = floor, ceiling
    return found


@inlined
def enter(path: Path) -> None:
    """Add `now.variable`, whose Gram column is in `path.column`, to the active set."""
    now = path.now
    j, k, p = now.variable, now.n_active, now.n_columns
    column, direction = path.column, path.coordinates[k]
    for earlier in range(k):
        path.triangle[k, earlier] = path.coordinates[earlier, j]
    if k:
        add_gram_column(column[:p], path.coordinates[:k], j, -1.0)
    length = math.sqrt(path.rest[j])
    column[j] = path.rest[j]
    scale = 1 / length
    for i in range(p):
        direction[i] = column[i] * scale
    sign = math.copysign(1.0, path.correlation[j])
    path.triangle[k, k], path.active[k], path.signs[k] = length, j, sign
    path.y_coordinates[k] = path.correlation[j] * scale
    path.sign_coordinates[k] = (sign - path.correlation_slope[j]) * scale
    _project(path, k, 1.0)
    path.rest[j] = 0.0
    now.n_active = k + 1


@routine
def add_gram_column(total: np.ndarray, rows: np.ndarray, j: int, way: float) -> None:
    """Add `way` times column `j` of rows'rows. Four rows at a time spare passes over `total`."""
    odd = len(rows) % 4
    for row in range(odd):
        a, weight = rows[row], way * rows[row, j]
        for i in range(len(total)):
            total[i] += weight * a[i]
    for row in range(odd, len(rows), 4):
        a, b, c, d = rows[row], rows[row + 1], rows[row + 2], rows[row + 3]
        wa, wb, wc, wd = way * a[j], way * b[j], way * c[j], way * d[j]
        for i in range(len(total)):
            total[i] += (wa * a[i] + wb * b[i]) + (wc * c[i] + wd * d[i])


@inlined
def _project(path: Path, k: int, way: float) -> None:
    """Take direction `k` out of every column (`way` = 1), or put it back (-1)."""
    direction = path.coordinates[k]
    y_part, sign_part = way * path.y_coordinates[k], way * path.sign_coordinates[k]
    for i in range(path.now.n_columns):
        along = direction[i]
        path.correlation[i] -= y_part * along
        path.correlation_slope[i] += sign_part * along
        path.rest[i] -= way * along * along


@routine
def _drop(path: Path) -> None:
    """Rotate the basis until its last direction belongs to the leaving column alone."""
    now, triangle = path.now, path.triangle
    last = now.n_active - 1
    for k in range(now.position, last):
        path.active[k], path.signs[k] = path.active[k + 1], path.signs[k + 1]
        for i in range(k + 2):
            triangle[k, i] = triangle[k + 1, i]
    for k in range(now.position, last):
        length = math.sqrt(triangle[k, k] ** 2 + triangle[k, k + 1] ** 2)
        cos, sin = triangle[k, k] / length, triangle[k, k + 1] / length
        for later in range(k, last):
            _rotate(triangle[later], k, cos, sin)
        _rotate(path.y_coordinates, k, cos, sin)
        _rotate(path.sign_coordinates, k, cos, sin)
        first, second = path.coordinates[k], path.coordinates[k + 1]
        for i in range(now.n_columns):
            first[i], second[i] = cos * first[i] + sin * second[i], cos * second[i] - sin * first[i]
    _project(path, last, -1.0)
    now.n_active = last


@inlined
def _rotate(vector: np.ndarray, k: int, cos: float, sin: float) -> None:
    first, second = vector[k], vector[k + 1]
    vector[k], vector[k + 1] = cos * first + sin * second, cos * second - sin * first


@inlined
def _solve(path: Path) -> None:
    """Find `least_squares` and `coef_slope` by back substitution."""
    ls, d = path.least_squares, path.coef_slope
    for k in range(path.now.n_active):
        ls[k], d[k] = path.y_coordinates[k], path.sign_coordinates[k]
    for k in range(path.now.n_active - 1, -1, -1):
        row = path.triangle[k]
        ls_k = ls[k] = ls[k] / row[k]
        d_k = d[k] = d[k] / row[k]
        for i in range(k):
            ls[i] -= ls_k * row[i]
            d[i] -= d_k * row[i]


@inlined
def step_limit(path: Path) -> int:
    """Far more steps than a path takes; it turns a cycle from rounding into an error."""
    return 50 * path.now.max_active + 50
