"""The parts of the k-th power of a graph that matter, without building the whole of it.

The power joins nodes that are within k hops. A k-clique is one of its cliques, and so is a k-club.
"""

from collections.abc import Callable, Iterator

import numpy as np

from coterie.cohesive.degeneracy import induced
from coterie.cohesive.hunt import MAX_MATRIX_NODES, check_matrix
from coterie.cohesive.reach import Reach
from coterie.graph.adjacency import Adjacency
from coterie.runtime.arrays import Indices, Offsets
from coterie.runtime.bits import WORD
from coterie.runtime.threads import Team

_SETTLED = 0.98  # peeling ends with a round that keeps this share of the nodes
_MAX_WALK = 16  # hops


def ball_ceilings(links: Adjacency, hops: int) -> Offsets:
    """For each node, a quick count that the number of nodes within `hops` cannot exceed."""
    n, others = links.n_nodes, links.counts() * (hops > 0)
    if hops > _MAX_WALK:
        return np.where(others > 0, n, 1)
    for _ in range(1, hops):
        # A neighbour adds itself and those around it, of which this node is one.
        totals = np.append(0, others[links.neighbours].cumsum())
        others = np.minimum(totals[links.offsets[1:]] - totals[links.offsets[:-1]], n - 1)
    return others + 1


def ball_sizes(
    links: Adjacency, nodes: Indices, hops: int, team: Team, tick: Callable[[], None]
) -> Offsets:
    """How many of `nodes` are within `hops` of each of them, itself included."""
    scratch: dict[int, tuple[Reach, Offsets]] = {}

    def count_from(worker: int, first: int) -> None:
        if worker == 0:
            tick()
        if worker not in scratch:
            scratch[worker] = Reach(links), np.zeros(links.n_nodes, np.int64)
        reach, sizes = scratch[worker]
        reached, sources = reach.spread(nodes[first : first + WORD], hops)
        sizes[reached] += np.bitwise_count(sources)

    team.map(count_from, range(0, nodes.size, WORD))
    return sum((sizes[nodes] for _, sizes in scratch.values()), np.zeros(nodes.size, np.int64))


def peeled(
    links: Adjacency,
    nodes: Indices,
    hops: int,
    size: int,
    team: Team,
    tick: Callable[[], None],
    *,
    confined: bool,
) -> tuple[Indices, Offsets]:
    """Those of `nodes` with `size` of the rest within `hops`, and how many, the most first.

    If paths are `confined`, a node that is dropped no longer carries any.
    """
    while True:
        if confined:
            inner = np.arange(nodes.size, dtype=np.uint32)
            sizes = ball_sizes(induced(links, nodes), inner, hops, team, tick)
        else:
            sizes = ball_sizes(links, nodes, hops, team, tick)
        kept = np.flatnonzero(sizes >= size)
        if kept.size >= _SETTLED * nodes.size:
            kept = kept[(-sizes[kept]).argsort(kind="stable")]
            return nodes[kept], sizes[kept]
        nodes = nodes[kept]


def is_one_region(sizes: Offsets) -> bool:
    """Whether nodes with balls of these sizes overlap so much that one matrix serves them best."""
    return bool(sizes.size <= 8 * WORD or sizes.size <= min(MAX_MATRIX_NODES, WORD * sizes.mean()))


class Regions:
    """Runs of seeds, each with those of `nodes` that are within `hops` of it, in their order."""

    def __init__(self, n_nodes: int, nodes: Indices, sizes: Offsets, hops: int) -> None:
        self._nodes, self._hops, self._whole = nodes, hops, is_one_region(sizes)
        self._ranks = np.full(n_nodes, nodes.size)
        self._ranks[nodes] = np.arange(nodes.size)

    def cover(
        self, reach: Reach, first: int, last: int, *, later_too: bool
    ) -> Iterator[tuple[int, range, Indices]]:
        """For each run: its first seed, its seeds' places in the region, and the region's nodes."""
        if self._whole and first < last:
            yield first, range(first, last), self._nodes
            return
        length = WORD
        while first < last:
            end = min(first + length, last)
            ranks = np.sort(self._ranks[reach.spread(self._nodes[first:end], self._hops)[0]])
            ranks = ranks[: ranks.searchsorted(self._nodes.size if later_too else end)]
            if ranks.size > MAX_MATRIX_NODES and length > 1:
                length //= 4
                continue
            check_matrix(ranks.size, "lower k")
            place = int(ranks.searchsorted(first))
            yield first, range(place, place + end - first), self._nodes[ranks]
            first = end
