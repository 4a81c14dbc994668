"""Summing a node's links by label, which is the inner loop of moving, refining and contracting.

A tally is a dense array of sums with a list of the labels touched, so it needs no hashing and is
cleared in the time it took to fill. Whoever reads it sets the touched sums back to 0.
"""

from typing import NamedTuple

import numpy as np

from coterie.graph.adjacency import Adjacency, row, weight_at
from coterie.runtime.arrays import Floats, Indices
from coterie.runtime.kernels import inlined, prefetch


class Tally(NamedTuple):
    sums: Floats
    touched: Indices


class Tallies(dict[int, Tally]):
    """Each worker's tally for labels below `n_labels`, made when the worker first asks for it."""

    def __init__(self, n_labels: int) -> None:
        self._slots = n_labels + 1

    def __missing__(self, worker: int) -> Tally:
        self[worker] = Tally(np.zeros(self._slots), np.empty(self._slots, np.uint32))
        return self[worker]


@inlined
def add(tally: Tally, n_touched: int, label: int, weight: float) -> int:
    """Add a positive `weight` under `label`, and return how many labels are now touched."""
    so_far = tally.sums[label]
    tally.sums[label] = so_far + weight
    # Whether the label is new cannot be predicted, so always list it and count it only if so.
    tally.touched[np.uint64(n_touched)] = label
    return n_touched + (so_far == 0)


@inlined
def add_row(tally: Tally, n_touched: int, links: Adjacency, node: int, labels: Indices) -> int:
    """Add each of `node`'s links under the neighbour's label."""
    for entry in row(links, node):
        n_touched = add(tally, n_touched, labels[links.neighbours[entry]], weight_at(links, entry))
    return n_touched


@inlined
def look_ahead(links: Adjacency, nodes: Indices, position: int, last: int) -> None:
    """Start loading the rows that a scan of `nodes[position:last]` is about to need."""
    if position + 12 < last:
        prefetch(links.offsets, nodes[np.uint64(position + 12)])
        start = links.offsets[nodes[np.uint64(position + 6)]]
        prefetch(links.neighbours, start)
        prefetch(links.neighbours, start + 16)
        if links.weights.size:
            prefetch(links.weights, start)
            prefetch(links.weights, start + 8)
