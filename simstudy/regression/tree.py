"""Draw the Gram columns of a Gaussian tree design one at a time, without drawing X.

Each node is known by its coordinates on the directions revealed so far, the length of the rest
of it, and the cosine between that rest and its parent's. The first direction is the noise's.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from simstudy.lasso.compiled import inlined, routine
from simstudy.regression.designs import Tree
from simstudy.regression.variates import chi_squared, chi_squared_law, sphere_coordinate, sphere_law

_STATE = np.dtype([("directions", "i8"), ("latest", "i8")])


class Nodes(NamedTuple):
    """Coordinates and lengths are those of columns scaled to unit length."""

    now: Any
    r: float
    dimension: int
    hidden: int
    parents: np.ndarray
    links: np.ndarray  # the parents, but for the edges that revealed nodes have cut
    coordinates: np.ndarray  # [direction, node]
    lengths: np.ndarray
    cosines: np.ndarray
    shares: np.ndarray  # cosine between each rest and the latest direction
    walked: np.ndarray


def new_nodes(tree: Tree, p: int, dimension: int, reveals: int) -> Nodes:
    size = len(tree.parents)
    lengths, cosines, shares = np.zeros((3, size))
    return Nodes(
        np.zeros(1, _STATE)[0],
        tree.r,
        dimension,
        size - p,
        tree.parents,
        tree.parents.copy(),
        np.empty((reveals + 1, size)),
        lengths,
        cosines,
        shares,
        np.zeros(size, bool),
    )


@routine
def plant(nodes: Nodes, rng: np.random.Generator) -> None:
    """Start a new X, of which only the coordinates along the noise are known."""
    first, lengths, cosines = nodes.coordinates[0], nodes.lengths, nodes.cosines
    r, tau = nodes.r, math.sqrt(1 - nodes.r**2)
    root_law, child_law = chi_squared_law(nodes.dimension - 1), chi_squared_law(nodes.dimension - 2)
    budget = rng.standard_exponential()
    for node in range(len(first)):
        parent = nodes.links[node] = nodes.parents[node]
        z = rng.standard_normal()
        if parent < 0:
            squared, budget = chi_squared(rng, root_law, budget)
            first[node], lengths[node], cosines[node] = z, math.sqrt(squared), 0.0
        else:
            along = r * lengths[parent] + tau * rng.standard_normal()
            squared, budget = chi_squared(rng, child_law, budget)
            first[node] = r * first[parent] + tau * z
            lengths[node], cosines[node] = math.sqrt(along * along + tau * tau * squared), along
    for node in range(len(first)):
        length = lengths[node]
        scale = 1 / math.sqrt(first[node] ** 2 + length**2)
        cosines[node] /= length
        first[node] *= scale
        lengths[node] = length * scale
    nodes.now.directions = 1


@routine
def fill_column(nodes: Nodes, rng: np.random.Generator, j: int, column: np.ndarray) -> None:
    """Write predictor j's Gram column, revealing the predictor if this is its first time."""
    node = nodes.hidden + j
    if nodes.lengths[node] > 0:
        _reveal(nodes, rng, node)
    for i in range(len(column)):
        column[i] = 0.0
    for direction in range(nodes.now.directions):
        along = nodes.coordinates[direction, node]
        predictors = nodes.coordinates[direction, nodes.hidden :]
        for i in range(len(column)):
            column[i] += along * predictors[i]


@inlined
def _reveal(nodes: Nodes, rng: np.random.Generator, revealed: int) -> None:
    """Take the rest of one node as the next direction, and walk outward from it."""
    now, shares, links, cosines = nodes.now, nodes.shares, nodes.links, nodes.cosines
    if now.directions > 1:
        _remove_latest_direction(nodes)
    left = nodes.dimension - now.directions
    free_law, edge_law = sphere_law(left), sphere_law(left - 1)
    budget = rng.standard_exponential()

    node, share = revealed, 1.0
    shares[node], nodes.walked[node] = share, True
    while links[node] >= 0:
        turn, budget = sphere_coordinate(rng, edge_law, budget)
        share = _across(cosines[node], share, turn)
        node = links[node]
        shares[node], nodes.walked[node] = share, True
    for node in range(len(shares)):
        if nodes.walked[node]:
            nodes.walked[node] = False
        elif links[node] < 0:
            shares[node], budget = sphere_coordinate(rng, free_law, budget)
        else:
            turn, budget = sphere_coordinate(rng, edge_law, budget)
            shares[node] = _across(cosines[node], shares[links[node]], turn)

    newest = nodes.coordinates[now.directions]
    for node in range(len(shares)):
        newest[node] = nodes.lengths[node] * shares[node]
    nodes.lengths[revealed], now.latest = 0.0, revealed
    now.directions += 1


@inlined
def _across(cosine: float, share: float, turn: float) -> float:
    return cosine * share + math.sqrt(abs((1 - cosine * cosine) * (1 - share * share))) * turn


@routine
def _remove_latest_direction(nodes: Nodes) -> None:
    """Put off until the next reveal, because most replications stop before one."""
    shares, latest = nodes.shares, nodes.now.latest
    for node in range(len(shares)):
        nodes.lengths[node] *= math.sqrt(abs(1 - shares[node] ** 2))
    for node in range(len(shares)):
        parent = nodes.links[node]
        if latest in (node, parent):
            nodes.links[node] = -1
        elif parent >= 0:
            own, parents = shares[node], shares[parent]
            sines = math.sqrt(abs((1 - own * own) * (1 - parents * parents)))
            nodes.cosines[node] = (nodes.cosines[node] - own * parents) / sines
