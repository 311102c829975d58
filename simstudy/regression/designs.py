"""The built-in random designs, each made from independent normals."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from simstudy.regression.cell import Cell

ORTHOGONAL, BINARY = "orthogonal", "binary"


class Tree(NamedTuple):
    """Each node is `r` times its parent plus noise. Parents come first, the predictors last."""

    parents: np.ndarray  # -1 for a root
    r: float


@dataclass(frozen=True)
class RandomDesign:
    label: str
    keys: tuple[str, ...]  # those of `rho` and `blocks` that it reads
    from_normals: Callable[[np.ndarray, Cell], None]  # in place, with the predictors last
    least_rho: Callable[[Cell], float] = lambda cell: -1.0  # excluded, as is 1
    tree: Callable[[Cell], Tree | None] = lambda cell: None


def _block_edges(cell: Cell) -> list[int]:
    """Consecutive blocks whose sizes differ by at most one, the larger last."""
    blocks = cell.blocks or 1
    size, larger = divmod(cell.p, blocks)
    return [block * size + max(0, block - (blocks - larger)) for block in range(blocks + 1)]


def _correlate_blocks(X: np.ndarray, cell: Cell) -> None:
    rho = cell.rho or 0
    for first, end in pairwise(_block_edges(cell)):
        block = X[..., first:end]
        mean = block.mean(axis=-1, keepdims=True)
        block *= math.sqrt(1 - rho)
        block += mean * (math.sqrt(1 + (end - first - 1) * rho) - math.sqrt(1 - rho))


def _least_block_rho(cell: Cell) -> float:
    return -1 / max(1, math.ceil(cell.p / (cell.blocks or 1)) - 1)


def _stars(cell: Cell) -> Tree | None:
    if not cell.rho:
        return _unrelated(cell)
    if cell.rho < 0:
        return None
    sizes = np.diff(_block_edges(cell))
    centres = np.arange(len(sizes))
    return Tree(np.append(np.full(len(sizes), -1), centres.repeat(sizes)), math.sqrt(cell.rho))


def _correlate_chain(X: np.ndarray, cell: Cell) -> None:
    rho = cell.rho or 0
    X[..., 1:] *= math.sqrt(1 - rho**2)
    for j in range(1, cell.p):
        X[..., j] += rho * X[..., j - 1]


def _chain(cell: Cell) -> Tree:
    return Tree(np.arange(cell.p) - 1, float(cell.rho)) if cell.rho else _unrelated(cell)


def _unrelated(cell: Cell) -> Tree:
    return Tree(np.full(cell.p, -1), 0.0)


def _mark_carriers(X: np.ndarray, cell: Cell) -> None:
    """Column by column, from one carrier to half of the rows, evenly in logs."""
    carriers = np.geomspace(1, cell.n // 2, cell.p).round().astype(int)
    X[...] = np.sort(X, axis=-2)[..., carriers - 1, np.arange(cell.p)][..., None, :] >= X


DESIGNS = {
    "exchangeable": RandomDesign(
        "Exchangeable", ("rho",), _correlate_blocks, _least_block_rho, _stars
    ),
    "ar1": RandomDesign("AR(1)", ("rho",), _correlate_chain, tree=_chain),
    "block": RandomDesign(
        "Block diagonal", ("rho", "blocks"), _correlate_blocks, _least_block_rho, _stars
    ),
    BINARY: RandomDesign("Binary", (), _mark_carriers),
}
