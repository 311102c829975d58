"""The null law of the scores when each row's contribution gets a random sign."""

import numpy as np

from simstudy.inference.slabs import Slabs
from simstudy.lasso.compiled import inlined, kernel
from simstudy.lasso.likelihood import dot
from simstudy.lasso.span import column_lengths

_GROUPS = 2000  # taller data are flipped in this many random groups, once twice as tall
_NEWTON_STEPS = 30
_CACHED_NUMBERS = 100_000
_NARROW = 0.3  # of the range in which a slab's draws would otherwise fall


def flip_groups(n: int, clusters: np.ndarray | None, rng: np.random.Generator) -> np.ndarray | None:
    """Number the groups of rows that share a sign; None if each row has its own."""
    groups = None if clusters is None else np.unique(clusters, return_inverse=True)[1]
    count = n if groups is None else groups.max() + 1
    if count <= 2 * _GROUPS:
        return groups
    merged = rng.permutation(count) % _GROUPS
    return merged if groups is None else merged[groups]


def sum_by_group(contributions: np.ndarray, groups: np.ndarray | None) -> np.ndarray:
    if groups is None:
        return contributions
    sums = np.zeros((groups.max() + 1, contributions.shape[1]))
    _add_rows(np.ascontiguousarray(contributions), groups, sums)
    return sums


@kernel
def _add_rows(rows: np.ndarray, groups: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(rows)):
        row, total = rows[i], sums[groups[i]]
        for j in range(len(row)):
            total[j] += row[j]


def random_signs(count: int, rows: int, rng: np.random.Generator) -> np.ndarray:
    words = rng.bit_generator.random_raw(-(-count * rows // 64))
    signs = np.unpackbits(words.view(np.uint8), count=count * rows).view(np.int8)
    signs += signs - 1
    return signs.astype(np.float32).reshape(count, rows)


class SignFlips:
    """Scores `contributions.T @ signs`. Small chances come from tilting the signs."""

    slack = 2e-5  # discrete data put draws exactly on an edge, where rounding must not decide

    def __init__(self, contributions: np.ndarray) -> None:
        sd = column_lengths(contributions)
        self.sd, self.rows = np.where(sd > 0, sd, sd.max() or 1), len(contributions)
        self._columns = np.empty(contributions.shape[::-1], np.float32)
        np.divide(contributions.T, self.sd[:, None], out=self._columns)

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        return random_signs(count, self.rows, rng) @ self._columns.T

    def aim(self, slabs: Slabs) -> np.ndarray:
        """Tilt each slab's signs until its score's mean is the near edge."""
        count, width = len(slabs.near), 1 + _CACHED_NUMBERS // self.rows
        self._slabs, self._means = slabs, np.empty((count, self.rows), np.float32)
        self._tilt, log_bound = np.empty((2, count))
        for part in (slice(start, start + width) for start in range(0, count, width)):
            columns, near = self._columns[slabs.column[part]], slabs.near[part]
            sizes = np.abs(columns).sum(axis=1)
            goal = np.where(near < sizes, np.maximum(near, 0), 0).astype(np.float32)
            self._tilt[part], self._means[part] = _tilts(columns, goal)
            # cosh(x) = exp(|x|) / (1 + |tanh x|), which cannot overflow.
            shrinkage = np.log1p(np.abs(self._means[part])).sum(axis=1)
            bound = self._tilt[part] * (sizes - near) - shrinkage
            log_bound[part] = np.where(near < sizes, bound, -np.inf)
        self._span = np.maximum(self._tilt, 1) * (slabs.far - slabs.near)
        self._share = -np.expm1(-self._span)
        return log_bound + np.log(self._share)

    def draw_in(
        self, chosen: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        column, side, near, far = (part[chosen] for part in self._slabs)
        signs, weights = np.empty((len(chosen), self.rows), np.float32), 1 / self._share[chosen]
        _fill_signs(self._means, chosen, self._uniform(len(chosen), rng), signs)
        if len(narrow := np.flatnonzero(self._span[chosen] < _NARROW)):
            uniform, shares = self._uniform(len(narrow), rng), rng.random(len(narrow))
            workspace = np.empty(self.rows, np.float32), np.empty(self.rows, np.uint32)
            aims = chosen, self._slabs, self._columns, self._means
            _walk(signs, narrow, *aims, uniform, shares, *workspace)
            weights[narrow] *= shares
        scores = signs @ self._columns.T
        own = scores[np.arange(len(chosen)), column]
        weights *= (own >= near) & (own <= far)
        weights *= np.exp(-self._tilt[chosen] * np.maximum(own - near, 0))
        scores *= side.astype(np.float32)[:, None]
        return scores, weights

    def _uniform(self, count: int, rng: np.random.Generator) -> np.ndarray:
        words = rng.bit_generator.random_raw(-(-count * self.rows // 4))
        return words.view(np.int16)[: count * self.rows].reshape(count, self.rows)


def _tilts(columns: np.ndarray, goal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each tilt and its signs' means. Any tilt is unbiased, so a rough root will do."""
    tilt = goal.copy()  # the root for normal scores, from which Newton's steps only rise
    means, open_, part = np.tanh(tilt[:, None] * columns), np.arange(len(goal)), columns
    for _ in range(_NEWTON_STEPS):
        pulls = part * means[open_]
        gap = goal[open_] - pulls.sum(axis=1)
        variance = np.maximum(1 - np.einsum("ij,ij->i", pulls, pulls), 1e-6)
        if not (far := gap * gap > 0.05 * variance).any():
            break
        open_, part = open_[far], part[far]
        tilt[open_] += gap[far] / variance[far]
        means[open_] = np.tanh(tilt[open_, None] * part)
    return tilt, means


@kernel
def _fill_signs(
    means: np.ndarray, chosen: np.ndarray, uniform: np.ndarray, signs: np.ndarray
) -> None:
    for draw in range(len(signs)):
        _tilt_row(means[chosen[draw]], uniform[draw], signs[draw])


@inlined
def _tilt_row(means: np.ndarray, uniform: np.ndarray, signs: np.ndarray) -> None:
    for i in range(len(signs)):
        below = np.float32(uniform[i]) + np.float32(0.5) < np.float32(32768) * means[i]
        signs[i] = np.float32(2) * np.float32(below) - np.float32(1)


@kernel
def _walk(
    signs: np.ndarray,
    narrow: np.ndarray,
    chosen: np.ndarray,
    slabs: Slabs,
    columns: np.ndarray,
    means: np.ndarray,
    uniform: np.ndarray,
    shares: np.ndarray,
    end: np.ndarray,
    hits: np.ndarray,
) -> None:
    """Turn each `narrow` draw into a fresh one, a row at a time, halting somewhere in its slab.

    Every place on the way is a draw from the same law, so a narrow slab gets many tries for the
    price of two. `shares` come in uniform, and go out as the share of places in the slab.
    """
    for k in range(len(narrow)):
        start, slab = signs[narrow[k]], chosen[narrow[k]]
        column, half = columns[slabs.column[slab]], (slabs.far[slab] - slabs.near[slab]) / 2
        _tilt_row(means[slab], uniform[k], end)
        offset, count = dot(start, column) - slabs.near[slab] - half, np.uint64(0)
        for i in range(len(start)):
            hits[count] = i
            count += np.uint64(abs(offset) <= half)
            offset += (end[i] - start[i]) * column[i]
        for i in range(hits[int(shares[k] * count)] if count else 0):
            start[i] = end[i]
        shares[k] = count / len(start)
