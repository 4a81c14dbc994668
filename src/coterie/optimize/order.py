"""The order in which a level's nodes are visited."""

import numpy as np

from coterie.graph.adjacency import Adjacency
from coterie.graph.groups import group_by
from coterie.runtime.arrays import Indices, Offsets
from coterie.runtime.kernels import kernel
from coterie.runtime.seeds import random_below

N_BATCHES = 16

_BATCHED_ENTRIES = 2**23  # below this, two lanes are quicker
_WINDOW_BITS = 14  # so many nodes' rows stay in the cache
_DEGREES = 128  # higher ones count as equal
_LOTS = 4


def is_batched(links: Adjacency) -> bool:
    """Whether the nodes move in `N_BATCHES` batches, rather than one at a time."""
    return links.neighbours.size >= _BATCHED_ENTRIES


def visiting_order(links: Adjacency, seed: int) -> Indices:
    """The nodes, a window of consecutive ones at a time, by rising degree.

    Hubs then choose after their neighbours, which gives higher modularity than a random order, and
    runs of equal degree make the loops predictable. The seed deals the nodes into lots. These
    break the ties, or else are the batches, so that few neighbours share one.
    """
    n_classes = ((links.n_nodes >> _WINDOW_BITS) + 1) * _DEGREES
    batched = is_batched(links)
    n_lots, lot_stride, class_stride = (N_BATCHES, n_classes, 1) if batched else (_LOTS, 1, _LOTS)
    ranks = np.empty(links.n_nodes, np.uint32)
    _rank(links.offsets, seed, n_lots, lot_stride, class_stride, ranks)
    return group_by(ranks, n_classes * n_lots).members


def random_order(links: Adjacency, seed: int) -> Indices:
    """The nodes shuffled. One search does worse by this order, but several differ far more."""
    order = np.empty(links.n_nodes, np.uint32)
    _shuffle(seed, order)
    return order


@kernel
def _shuffle(seed: int, order: Indices) -> None:
    for node in range(order.size):
        place = random_below(seed, node, node + 1)
        order[node] = order[place]
        order[place] = node


@kernel
def _rank(
    offsets: Offsets, seed: int, n_lots: int, lot_stride: int, class_stride: int, ranks: Indices
) -> None:
    for node in range(ranks.size):
        degree = min(offsets[node + 1] - offsets[node], _DEGREES - 1)
        node_class = (node >> _WINDOW_BITS) * _DEGREES + degree
        ranks[node] = node_class * class_stride + random_below(seed, node, n_lots) * lot_stride
