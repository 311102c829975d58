"""The chance that null scores leave an inner box, given that they lie in an outer one.

Plain draws are counted. Where the chance is small, the space between the boxes is taken as a
union of slabs, two a column: a draw from one slab counts for one over the slabs that it is in
(Owen, Maximov and Chertkov 2019), which keeps the relative error bounded however far out they lie.
"""

import math
from typing import Any, NamedTuple, Protocol

import numpy as np

from simstudy.lasso.compiled import kernel

TARGET_ERROR = 0.06  # relative; drawing stops there, or when the budget is spent
_PLAIN_FROM = 0.15  # smaller chances are found sooner slab by slab
_FIRST_BATCH = 192
_WANTED_INSIDE, _FEWEST_INSIDE, _FEWEST_HITS = 200, 80, 10
_BUDGETS = {65536: 1e8, 3500: 4e9, 1024: math.inf}  # draws, and the multiplications they may cost
_BATCH_NUMBERS = 250_000  # a batch stays in the processor's cache
_FAR_TAIL = math.log(1e-14)  # past this, one batch is accurate enough


class Slabs(NamedTuple):
    """Slab i holds the draws with near[i] <= side[i] * score[column[i]] <= far[i]."""

    column: np.ndarray
    side: np.ndarray
    near: np.ndarray
    far: np.ndarray


class NullLaw(Protocol):
    """A law of the scores. It draws them in single precision, in units of `sd`."""

    sd: np.ndarray
    rows: int  # random numbers in a draw
    slack: float  # a draw this close to an edge is on it

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray: ...

    def aim(self, slabs: Slabs) -> np.ndarray:
        """Prepare for `draw_in`, and return about the log probability of each slab."""

    def draw_in(
        self, chosen: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        """Draw once for each chosen slab. The weights, 0 for a miss, correct what `aim` gave."""


class Chance(NamedTuple):
    log_p: float
    relative_error: float  # NaN where `log_p` is only a bound


def chance_of_leaving(
    law: NullLaw, inner: np.ndarray, outer: np.ndarray, rng: np.random.Generator, target: float
) -> Chance | None:
    """Return P(outside `inner` | inside `outer`), or None if too few draws land inside.

    A box has the upper limits of the scores, and of their negatives, as its two rows.
    """
    narrower = inner < outer
    outer = outer / law.sd + law.slack
    inner = np.where(narrower, inner / law.sd - law.slack, outer)
    sampler = _Sampler(law, inner, outer, rng, target)
    drawn, inside, left = sampler.count_plainly()
    if inside < _FEWEST_INSIDE:
        return None
    plain = Chance(math.log((1 + left) / (1 + inside)), math.sqrt(count_variance(inside, left)))
    if plain.log_p >= math.log(_PLAIN_FROM):
        return plain
    side, column = narrower.nonzero()
    slabs = Slabs(column, 1 - 2 * side, inner[narrower], outer[narrower])
    union = sampler.sample_slabs(slabs, count_variance(drawn, inside))
    log_p = min(0.0, union.log_p - math.log(inside / drawn))
    error = math.sqrt(union.relative_error**2 + count_variance(drawn, inside))
    # Where most draws in the slabs fall outside the outer box, the count can be the better.
    counted = plain.log_p < log_p if math.isnan(error) else plain.relative_error < error
    return (
        plain if counted and (left >= _FEWEST_HITS or math.isnan(error)) else Chance(log_p, error)
    )


def count_variance(tries: Any, hits: Any) -> Any:
    """The squared relative error of a plain count, with Agresti and Coull's added tries."""
    return (tries - hits + 2) / ((tries + 4) * (hits + 2))


class _Sampler:
    def __init__(
        self,
        law: NullLaw,
        inner: np.ndarray,
        outer: np.ndarray,
        rng: np.random.Generator,
        target: float,
    ) -> None:
        self._law, self._rng, self._target = law, rng, target**2
        self._edges = np.concatenate([inner, outer]).clip(-1e30, 1e30).astype(np.float32)
        columns = len(law.sd)
        cost = law.rows * (columns + 40)
        self._most = int(max(min(draws, budget / cost) for draws, budget in _BUDGETS.items()))
        self._widest = max(_FIRST_BATCH, _BATCH_NUMBERS // (columns + law.rows))

    def _slabs_hit(self, scores: np.ndarray) -> np.ndarray:
        hits = np.empty(len(scores), np.int32)
        _count_slabs(scores, self._edges, hits)
        return hits

    def _next_batch(self, drawn: int, shortfall: float) -> int:
        """How many more to draw, if `shortfall` times as many seem to be needed in all."""
        if shortfall <= 1:
            return 0
        wanted = max(64, int(drawn * min(1.03 * shortfall - 1, 3)))
        return min(wanted, self._most - drawn, self._widest)

    def count_plainly(self) -> tuple[int, int, int]:
        """Return how many were drawn, were inside the outer box, and of those left the inner."""
        drawn = inside = left = 0
        batch = _FIRST_BATCH
        while batch:
            hits = self._slabs_hit(self._law.draw(batch, self._rng))
            drawn += batch
            inside += int(np.count_nonzero(hits >= 0))
            left += int(np.count_nonzero(hits > 0))
            if (inside + 2 * math.sqrt(inside) + 2) * self._most < _FEWEST_INSIDE * drawn:
                break
            if 1 + left >= _PLAIN_FROM * (1 + inside):
                wanted = _WANTED_INSIDE * TARGET_ERROR**2 / self._target
                shortfall = max(count_variance(inside, left) / self._target, wanted / (1 + inside))
            else:  # most of the error is left for the slabs
                shortfall = 3 * count_variance(drawn, inside) / self._target
            batch = self._next_batch(drawn, max(shortfall, (_FEWEST_INSIDE + 1) / (inside + 1)))
        return drawn, inside, left

    def sample_slabs(self, slabs: Slabs, spent: float) -> Chance:
        """Return the chance of some slab and the outer box. Of the variance, `spent` is gone."""
        log_weights = self._law.aim(slabs)
        largest = log_weights.max()
        if largest == -math.inf:
            return Chance(-math.inf, math.nan)
        running = np.exp(log_weights - largest).cumsum()
        log_total = largest + math.log(running[-1])
        drawn, hit, total, squares, variance = 0, 0, 0.0, 0.0, math.inf
        allowed = max(self._target - spent, self._target / 2) * (16 if log_total < _FAR_TAIL else 1)
        batch = min(2 * _FIRST_BATCH, self._widest)
        while batch:
            places = (np.arange(batch) + self._rng.random()) * (running[-1] / batch)
            chosen = running[:-1].searchsorted(places, "right")
            scores, weights = self._law.draw_in(chosen, self._rng)
            # Its own slab is the weight's business, which rounding must not overrule.
            scores[np.arange(batch), slabs.column[chosen]] = np.nan
            others = self._slabs_hit(scores)
            shares = np.where(others >= 0, weights / (1 + np.abs(others)), 0)
            drawn, hit = drawn + batch, hit + int(np.count_nonzero(shares))
            total, squares = total + shares.sum(), squares + shares @ shares
            if hit >= _FEWEST_HITS:
                # One draw's worth more stands for overlaps that are too rare to have been seen.
                variance = squares / total**2 - 1 / drawn + 1 / drawn**2
            batch = self._next_batch(drawn, variance / allowed)
        if hit < _FEWEST_HITS:
            return Chance(log_total, math.nan)
        return Chance(log_total + math.log(total / drawn), math.sqrt(variance))


@kernel
def _count_slabs(scores: np.ndarray, edges: np.ndarray, hits: np.ndarray) -> None:
    """Count the slabs that each draw is in; -1 if it is outside the outer box."""
    inner_up, inner_down, outer_up, outer_down = edges[0], edges[1], edges[2], edges[3]
    for draw in range(len(scores)):
        row, past_inner, past_outer = scores[draw], np.int32(0), np.int32(0)
        for j in range(len(row)):
            score = row[j]
            up, down = np.int32(score >= inner_up[j]), np.int32(-score >= inner_down[j])
            past_inner = np.int32(past_inner + up + down)
            past_outer |= np.int32((score > outer_up[j]) | (-score > outer_down[j]))
        hits[draw] = -1 if past_outer else past_inner
