"""An undirected graph's edges, each once, in the order of their ends."""

from typing import NamedTuple

import numpy as np

from coterie.graph.adjacency import Adjacency
from coterie.runtime.arrays import Floats, Indices
from coterie.runtime.errors import InputError

_MAX_EDGES = 2**31 - 1


class EdgeList(NamedTuple):
    """Edge i joins `sources[i]` to the later node `targets[i]`."""

    sources: Indices
    targets: Indices
    weights: Floats

    @staticmethod
    def of(links: Adjacency) -> "EdgeList":
        if links.neighbours.size > 2 * _MAX_EDGES:
            raise InputError(f"a tree can be built on at most {_MAX_EDGES:,} edges; use leiden")
        owners = links.owners()
        upper = np.flatnonzero(owners < links.neighbours)
        return EdgeList(owners[upper], links.neighbours[upper], links.explicit_weights()[upper])


def edge_numbers(links: Adjacency) -> Indices:
    """The place in the `EdgeList` of each entry's edge."""
    upper = links.owners() < links.neighbours
    numbers = np.empty(upper.size, np.uint32)
    numbers[upper] = np.arange(upper.size // 2)
    numbers[~upper] = links.neighbours[upper].argsort(kind="stable")
    return numbers
