"""Move y along a coefficient's direction, and find where the same variables enter first.

Only the chosen variables may enter the path that is followed. The line falls into pieces on which
that path takes the same steps, so that every knot is linear in the position (Le Duy and Takeuchi
2021). On each piece, "no other variable would have entered sooner" is then one interval.

The pieces number about k^2 a line, and most differ only in an order that does not matter. So a
large model's search strides over them, wherever the pieces at both ends of a stride agree on it.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from simstudy.inference.pivot import ABOVE, BELOW
from simstudy.lasso.compiled import inlined, kernel, routine
from simstudy.lasso.path import Path, advance, enter, new_path, start, step_limit
from simstudy.lasso.records import DROP, ENDED, ENTER, SPANNED, TIE
from simstudy.lasso.steps import choose_greedily

_NUDGE = 1e-8  # how far past a piece the next is looked for, as a share of the last knot
_FAR = 1e7  # times the largest product: the line is followed no farther
_FINEST = 1e-3  # of a stride: pieces that differ by less agree
_STEPWISE_CARE = 1 / 16  # of a stride: there the order decides who else competes

# Distances from the position at which the path was followed.
_PIECE = np.dtype([("end", "f8"), ("first", "f8"), ("last", "f8")], align=True)


class _Line(NamedTuple):
    """The chosen columns come first. Slopes are by position on the line."""

    gram: np.ndarray  # the chosen columns' rows of X'X
    product: np.ndarray
    direction: np.ndarray  # the slope of X'y
    greedy: bool
    least_knot: float
    piece: Any  # where the steps change, and the first and last point with the same set
    entered: np.ndarray
    correlation: np.ndarray  # the slope of the path's field of this name, as are the next two
    y_coordinates: np.ndarray
    least_squares: np.ndarray


def same_set_stretches(
    X: np.ndarray,
    y: np.ndarray,
    chosen: np.ndarray,
    covariance: np.ndarray,
    knot: float,
    *,
    greedy: bool,
    least_knot: float = 0.0,
    stride: float = 0.0,
) -> np.ndarray:
    """Return the stretches, as `pivot.invert` takes them, on which `chosen` enter first.

    `covariance` is the inverse of their Gram matrix. `knot` is the smallest knot so far. With
    `least_knot`, no knot so far may be smaller than that. `stride` is in the units of y; with 0,
    every piece is visited.
    """
    k, p = len(chosen), X.shape[1]
    order = np.concatenate([chosen, np.delete(np.arange(p), chosen)])
    gram, product = (X[:, chosen].T @ X).take(order, axis=1), (y @ X)[order]
    directions = covariance @ gram
    directions[:, :k] = np.eye(k)
    squared = np.einsum("ij,ij->j", X, X)[order]
    path = new_path(squared, k, k)
    path.now["n_candidates"] = k
    workspace = np.zeros(1, _PIECE)[0], np.empty(k, bool), np.empty(p), np.empty(k), np.empty(k)
    line = _Line(gram, product, np.empty(p), greedy, float(least_knot), *workspace)
    nudges = _NUDGE * knot * (np.sqrt(squared[:k]) if greedy else np.ones(k))
    strides, found = stride / np.sqrt(covariance.diagonal()), np.zeros((k, 2, 8, 2))
    while not _search(path, line, directions, nudges, strides, found):
        found = np.zeros((k, 2, 4 * found.shape[2], 2))
    return found * covariance.diagonal()[:, None, None, None]


def first_entry_stretches(
    gram_rows: np.ndarray, products: np.ndarray, first: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """`same_set_stretches` at one entry, in closed form, for a row of each array an outcome.

    `first` is the column with the largest product over `sizes`, and `gram_rows` its row of X'X.
    It stays first until its product comes so near zero that another's overtakes it.
    """
    at = np.arange(len(first)), first
    own, squared = products[at], gram_rows[at]
    slopes, units = gram_rows / squared[:, None], sizes[first, None] / sizes
    left = (products - slopes * own[:, None]) * units  # the others', where its own is zero
    lean = slopes * units * np.sign(left * own[:, None])
    left[at] = 0
    with np.errstate(divide="ignore", invalid="ignore"):
        near, far = (
            np.where(closing > TIE, np.abs(left) / closing, 0).max(axis=1)
            for closing in (1 - lean, 1 + lean)
        )
        # A longer column can outrun it, and then it is never first with the other sign.
        ceiling = np.where(lean < -1 - TIE, np.abs(left) / (-1 - lean), np.inf).min(axis=1)
    gap, mirrored = np.abs(own) - near, np.isinf(ceiling)
    found = np.zeros((len(first), 2, 2, 2))
    found[:, ABOVE, 0, 1] = np.maximum(ceiling - np.abs(own), 0)
    found[:, BELOW, 0, 1] = np.where(gap > TIE * near, gap, 0)
    found[mirrored, BELOW, 1] = (np.abs(own) + far)[mirrored, None] + [0, np.inf]
    found[own < 0] = found[own < 0, ::-1]
    return found / squared[:, None, None, None]


@kernel
def _search(
    path: Path,
    line: _Line,
    directions: np.ndarray,
    nudges: np.ndarray,
    strides: np.ndarray,
    found: np.ndarray,
) -> bool:
    """Fill `found`, in units of each variable's own product with y; False if it is too small."""
    far = 0.0
    for j in range(len(line.product)):
        far = max(far, _FAR * abs(line.product[j]))
    for i in range(len(directions)):
        for side in range(2):
            for j in range(len(line.direction)):
                line.direction[j] = directions[i, j] if side == ABOVE else -directions[i, j]
            if not _walk(path, line, nudges[i], strides[i], far, found[i, side]):
                return False
    return True


@routine
def _walk(
    path: Path, line: _Line, least_nudge: float, stride: float, far: float, stretches: np.ndarray
) -> bool:
    """Go outward from piece to piece, joining the stretches that touch."""
    piece, count, edge, nudge, jump = line.piece, 0, 0.0, least_nudge, 0.0
    care = _STEPWISE_CARE if line.greedy else 1.0
    first = last = 0.0  # where the set is the same, by the latest piece's conditions
    while edge + nudge < far:
        position = edge + jump + nudge
        if not _follow(path, line, position) or piece.end <= 0:
            nudge *= 4  # still within rounding of a tie
            continue
        new_first, new_last = position + piece.first, position + piece.last
        disputed = (
            _overlap(first, last, edge, position)
            + _overlap(new_first, new_last, edge, position)
            - 2 * _overlap(max(first, new_first), min(last, new_last), edge, position)
        )
        if jump > 0 and disputed > _FINEST * stride + 2 * nudge:
            jump /= 2
            continue
        first, last = new_first, new_last
        begin, end = max(edge, first), min(last, position + piece.end)
        if end > begin + TIE * position:
            if begin > stretches[count, 1]:
                count += 1
                if count == len(stretches):
                    return False
                stretches[count, 0] = begin
            stretches[count, 1] = end
        edge = position + piece.end
        nudge = least_nudge + 1e-14 * edge
        if stride > 0:
            jump = min(2 * jump if jump else stride, care * max(stride, edge / 2))
    return True


@inlined
def _overlap(first: float, last: float, low: float, high: float) -> float:
    return max(0.0, min(last, high) - max(first, low))


@routine
def _follow(path: Path, line: _Line, position: float) -> bool:
    """Follow the path until every chosen variable has entered, and fill `line.piece`."""
    now, piece, k = path.now, line.piece, len(line.gram)
    piece.end, piece.first, piece.last = math.inf, -math.inf, math.inf
    for j in range(now.n_columns):
        path.correlation[j] = line.product[j] + position * line.direction[j]
    for j in range(k):
        line.entered[j] = False
    start(path)
    now.floor, waiting, known = 0.0, k, 0
    for _ in range(step_limit(path)):
        if line.greedy:
            choose_greedily(path)
        if now.action == ENDED:
            break
        _update_slopes(path, line, known)
        known = now.n_active if now.action == ENTER else 0
        if line.greedy:
            _bound_stepwise(path, line)
        else:
            _bound_lasso(path, line)
        if now.action == ENTER:
            waiting -= not line.entered[now.variable]
            if not waiting:
                return True
            line.entered[now.variable] = True
            for j in range(now.n_columns):
                path.column[j] = line.gram[now.variable, j]
        if line.greedy:
            enter(path)
        else:
            advance(path)
    return False


@inlined
def _update_slopes(path: Path, line: _Line, known: int) -> None:
    """Bring the slopes up to date, given that they allow for the first `known` directions."""
    active, slopes = path.now.n_active, line.correlation
    if not known:
        for j in range(len(slopes)):
            slopes[j] = line.direction[j]
    for m in range(known, active):
        along = line.y_coordinates[m] = slopes[path.active[m]] / path.triangle[m, m]
        direction = path.coordinates[m]
        for j in range(len(slopes)):
            slopes[j] -= along * direction[j]
    for m in range(active):
        line.least_squares[m] = line.y_coordinates[m]
    for m in range(active - 1, -1, -1):
        own = line.least_squares[m] = line.least_squares[m] / path.triangle[m, m]
        for earlier in range(m):
            line.least_squares[earlier] -= own * path.triangle[m, earlier]


@routine
def _bound_lasso(path: Path, line: _Line) -> None:
    """The optimality conditions at the coming knot."""
    now, a, b = path.now, path.correlation, path.correlation_slope
    if now.action == DROP:
        rate = path.coef_slope[now.position]
        knot, slope = (
            path.least_squares[now.position] / rate,
            line.least_squares[now.position] / rate,
        )
    else:
        rate = math.copysign(1.0, a[now.variable]) - b[now.variable]
        knot, slope = a[now.variable] / rate, line.correlation[now.variable] / rate
    _bound_knot(line, knot, slope)
    for m in range(now.n_active):
        if path.active[m] != now.variable:
            scale = path.signs[m] * path.squared_lengths[path.active[m]]
            coefficient = path.least_squares[m] - knot * path.coef_slope[m]
            change = line.least_squares[m] - slope * path.coef_slope[m]
            _keep_steps(line.piece, scale * coefficient, scale * change)
    for j in range(now.n_columns):
        if _competes(path, j):
            score, change = a[j] + knot * b[j], line.correlation[j] + slope * b[j]
            _bound_score(line, j, knot, slope, score, change)


@routine
def _bound_stepwise(path: Path, line: _Line) -> None:
    """The winner's score, over what is left of its length, is the largest."""
    winner = path.now.variable
    rate = math.copysign(math.sqrt(path.rest[winner]), path.correlation[winner])
    knot, slope = path.correlation[winner] / rate, line.correlation[winner] / rate
    _bound_knot(line, knot, slope)
    for j in range(path.now.n_columns):
        if _competes(path, j):
            length, score = math.sqrt(path.rest[j]), path.correlation[j]
            _bound_score(line, j, knot * length, slope * length, score, line.correlation[j])


@inlined
def _competes(path: Path, j: int) -> bool:
    return j != path.now.variable and path.rest[j] > SPANNED * path.squared_lengths[j]


@inlined
def _bound_knot(line: _Line, knot: float, slope: float) -> None:
    _keep_steps(line.piece, knot, slope)
    _keep_set(line.piece, knot - line.least_knot, slope)


@inlined
def _bound_score(
    line: _Line, j: int, limit: float, slope: float, score: float, change: float
) -> None:
    """Column j's score stays within the limit. Slope and change are theirs along the line."""
    for sign in (1.0, -1.0):
        room, growth = limit - sign * score, slope - sign * change
        if j < len(line.gram):
            _keep_steps(line.piece, room, growth)
        else:
            _keep_set(line.piece, room + TIE * limit * (abs(growth) <= TIE), growth)


@inlined
def _keep_steps(piece: Any, room: float, growth: float) -> None:
    if growth < -TIE:
        piece.end = min(piece.end, -room / growth)


@inlined
def _keep_set(piece: Any, room: float, growth: float) -> None:
    # Tests that seldom pass spare most columns a division and a branch that cannot be predicted.
    if (growth < -TIE) & (room < -growth * piece.last):
        piece.last = -room / growth
    elif (growth > TIE) & (room < -growth * piece.first):
        piece.first = -room / growth
    elif (abs(growth) <= TIE) & (room < 0):
        piece.first = math.inf
