"""Walk the outcomes in blocks that share their rows, and say why one cannot be tested."""

from collections.abc import Hashable, Iterator
from typing import NamedTuple

import numpy as np

from simstudy.analysis.data import Data
from simstudy.analysis.design import ROUNDING, SQUARES, Design
from simstudy.analysis.family import has_two_values
from simstudy.errors import InputError
from simstudy.lasso.outcomes import check_outcome
from simstudy.lasso.records import NO_RESIDUAL
from simstudy.text import counted, listed

_BLOCK_NUMBERS = 800_000  # a block of responses stays in the processor's cache
_HEAD_ROWS = 8


class Block(NamedTuple):
    design: Design
    rows: np.ndarray
    outcomes: np.ndarray  # positions among the columns of y
    Y: np.ndarray  # residualised
    total_ss: np.ndarray


def blocks(data: Data, skipped: dict[int, str], *, one_by_one: bool = False) -> Iterator[Block]:
    """Outcomes that cannot be tested go into `skipped`, with the reason."""
    size = max(data.design.n, 20 * len(data.design.names))
    width = 1 if one_by_one else max(1, _BLOCK_NUMBERS // size)
    patterns: dict[bytes, list[int]] = {}
    chosen = slice(None) if data.design.n == len(data.rows) else data.rows
    for start in range(0, data.Y.shape[1], width):
        raw = data.Y[chosen, start : start + width]
        outcomes = np.arange(start, start + raw.shape[1])
        block, incomplete = _screen(data, data.design, data.rows, outcomes, raw, skipped)
        for outcome in incomplete:
            rows = data.rows & ~np.isnan(data.Y[:, outcome])
            patterns.setdefault(np.packbits(rows).tobytes(), []).append(outcome)
        yield block
    for packed, members in patterns.items():
        rows = np.unpackbits(np.frombuffer(packed, np.uint8), count=len(data.rows)).astype(bool)
        try:
            design = data.design_for(rows)
        except InputError as error:
            skipped |= dict.fromkeys(members, untestable(error))
            continue
        for start in range(0, len(members), width):
            outcomes = np.array(members[start : start + width])
            yield _screen(data, design, rows, outcomes, data.Y[:, outcomes][rows], skipped)[0]


def untestable(error: InputError) -> str:
    """The reason to skip an outcome, worded to follow its name."""
    return f"cannot be tested: {error}".rstrip(".")


def skipped_note(skipped: dict[Hashable, str]) -> str:
    reasons = [f"{name} {why}" for name, why in skipped.items()]
    return f"Skipped {counted(len(reasons), 'outcome')}: {listed(reasons, 3)}."


def only_block(data: Data) -> Block:
    """The block of a single response, which must be fit to test."""
    skipped: dict[int, str] = {}
    (block,) = blocks(data, skipped)
    if skipped:
        raise InputError(f"The response {skipped[0]}.")
    return block


def _screen(
    data: Data,
    design: Design,
    rows: np.ndarray,
    outcomes: np.ndarray,
    raw: np.ndarray,
    skipped: dict[int, str],
) -> tuple[Block, list[int]]:
    """Return the block of sound outcomes, and those with missing values."""
    raw = raw.astype(float, copy=False)
    with np.errstate(invalid="ignore", over="ignore"):
        Y = design.residualise(raw)
        total_ss = np.einsum("ij,ij->j", Y, Y)
        # Cheap signs of trouble; only outcomes that show one are looked at whole.
        head = np.sort(raw[:_HEAD_ROWS], axis=0)
        few_values = (head[1:] != head[:-1]).sum(axis=0) < 2
        floor = np.maximum(design.n * NO_RESIDUAL * (head[0] ** 2 + head[-1] ** 2), SQUARES[0])
        suspect = few_values | ~((total_ss > floor) & (total_ss < SQUARES[1]))
    suspect |= data.family != "gaussian"
    incomplete = []
    for at in suspect.nonzero()[0]:
        if np.isnan(raw[:, at]).any():
            incomplete.append(int(outcomes[at]))
        elif problem := _problem(raw[:, at], total_ss[at], design) or _misfit(
            data, raw[:, at], rows
        ):
            skipped[int(outcomes[at])] = problem
        else:
            suspect[at] = False
    if np.count_nonzero(suspect):
        outcomes, Y, total_ss = outcomes[~suspect], Y[:, ~suspect], total_ss[~suspect]
    return Block(design, rows, outcomes, Y, total_ss), incomplete


def _problem(y: np.ndarray, total_ss: float, design: Design) -> str | None:
    low, high = float(y.min()), float(y.max())
    size = max(-low, high)
    if size == np.inf:
        return "has an infinite value; correct it, or leave the row out"
    if high - low <= ROUNDING * size:
        return "is constant, so there is nothing to explain"
    if not SQUARES[0] < size * size < SQUARES[1] or not total_ss < SQUARES[1]:
        return "has values beyond 1e100 or 1e-100; change its units"
    if design.covariate_rank and total_ss <= NO_RESIDUAL * len(y) * size**2:
        return "is fitted exactly by the covariates, so there is nothing left to explain"
    return None


def _misfit(data: Data, y: np.ndarray, rows: np.ndarray) -> str | None:
    """Why the family cannot describe this outcome."""
    if data.family != "gaussian":
        try:
            check_outcome(data.family, y, None if data.event is None else data.event[rows])
        except InputError as error:
            return f"cannot be tested. {error}".rstrip(".")
    elif data.many and not data.response.family_given and has_two_values(y):
        return "has two values: test such outcomes apart, as binomial, or give family gaussian"
    return None
