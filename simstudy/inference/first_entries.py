"""The sign-flip test of the first entry, for many outcomes that share X and the random signs."""

import numpy as np

from simstudy.inference.linear_tests import LinearPath
from simstudy.inference.next_entry import Testing, chance_by_flips
from simstudy.inference.sign_flips import SignFlips, flip_groups, random_signs, sum_by_group
from simstudy.inference.slabs import count_variance

_BATCHES = (32, 32, 64, 128, 256, 256, 512, *[1024] * 9)
_TILTED_UNDER = 0.012  # smaller p-values are found sooner one outcome at a time
_PLAINLY_LARGE = 0.05
_STACK_NUMBERS = 2_000_000


def flip_first_entries(
    path: LinearPath, Y: np.ndarray, knots: np.ndarray, p_model: np.ndarray, testing: Testing
) -> np.ndarray:
    """Return log `p_flips` and its relative error as two rows, with a column for each of Y's.

    X has unit columns, and `knots` are the outcomes' largest products with them. `p_model` only
    guides the choice between counting and tilting.
    """
    rng = np.random.Generator(np.random.SFC64(testing.seed))
    groups = flip_groups(len(Y), testing.clusters, rng)
    Y = path.flipped_residuals(path.nuisance, Y, testing.clusters)
    residuals = (Y / knots).astype(np.float32).T  # so that each box ends at 1
    columns = np.ascontiguousarray(path.X.T, np.float32)
    left, drawn = np.zeros((2, len(knots)))
    settled = np.zeros(len(knots), bool)
    counting = np.flatnonzero(p_model >= _TILTED_UNDER)
    for batch in _BATCHES:
        if not len(counting):
            break
        signs = random_signs(batch, len(Y) if groups is None else groups.max() + 1, rng)
        signs = signs if groups is None else signs[:, groups]
        largest = _largest_scores(columns, signs, residuals[counting])
        left[counting] += np.count_nonzero(largest >= 1 - SignFlips.slack, axis=0)
        drawn[counting] += batch
        p, error = _counted(left[counting], drawn[counting])
        settled[counting] = (error <= testing.error) | (p * (1 - 2.5 * error) > _PLAINLY_LARGE)
        counting = counting[~settled[counting] & (p * (1 + 2 * error) > _TILTED_UNDER)]
    p, error = _counted(left, drawn)
    found = np.array([np.log(p), error])
    box = np.ones((2, len(columns)))
    for at in np.flatnonzero(~settled):
        contributions = sum_by_group(path.X * Y[:, at, None], groups)
        found[:, at] = chance_by_flips(
            contributions, knots[at] * box, np.inf * box, rng, testing.error
        )
    return found


def _counted(left: np.ndarray, drawn: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (1 + left) / (1 + drawn), np.sqrt(count_variance(drawn, left))


def _largest_scores(columns: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """[a, b]: the largest over j of |sum(columns[j] * first[a] * second[b])|."""
    if len(first) > len(second):
        return _largest_scores(columns, second, first).T
    largest = np.zeros((len(first), len(second)), np.float32)
    width = max(1, _STACK_NUMBERS // (len(first) * max(second.shape)))
    for start in range(0, len(columns), width):
        stack = (columns[start : start + width, None] * first).reshape(-1, first.shape[1])
        scores = np.abs(stack @ second.T).reshape(-1, *largest.shape)
        np.maximum(largest, scores.max(axis=0), out=largest)
    return largest
