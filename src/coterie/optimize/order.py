"""The order in which a level's nodes are visited."""

import numpy as np

from coterie.graph.adjacency import Adjacency
from coterie.graph.groups import group_by
from coterie.runtime.arrays import Indices, Offsets
from coterie.runtime.kernels import kernel
from coterie.runtime.seeds import random_below

_DEGREES = 128  # higher ones count as equal
_LOTS = 16


def visiting_order(links: Adjacency, seed: int) -> Indices:
    """The nodes by rising degree, with those of one degree dealt at random into a few lots.

    Hubs then choose once their neighbours have, which gives higher modularity than a random order,
    and runs of equal degree make the loops predictable. Each lot ascends, for the cache's sake.
    """
    ranks = np.empty(links.n_nodes, np.uint32)
    _rank(links.offsets, seed, ranks)
    return group_by(ranks, _DEGREES * _LOTS).members


@kernel
def _rank(offsets: Offsets, seed: int, ranks: Indices) -> None:
    for node in range(ranks.size):
        degree = min(offsets[node + 1] - offsets[node], _DEGREES - 1)
        ranks[node] = degree * _LOTS + random_below(seed, node, _LOTS)
