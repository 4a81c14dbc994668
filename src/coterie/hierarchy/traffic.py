"""Every edge's betweenness, kept true while edges are removed."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from coterie.graph.adjacency import Adjacency
from coterie.hierarchy.blocks import (
    Blocks,
    Descent,
    Network,
    Piece,
    cut_out,
    find_blocks,
    remove_edge,
)
from coterie.hierarchy.flows import MAX_PATHS, Search, divert, send
from coterie.hierarchy.lanes import WIDTH
from coterie.hierarchy.sources import close_edge, in_batches
from coterie.runtime.arrays import Floats, Indices
from coterie.runtime.errors import InputError
from coterie.runtime.kernels import kernel
from coterie.runtime.progress import Report, silent
from coterie.runtime.threads import Team

_BOTH_WAYS = 0.5  # searching from every node meets each pair twice
_PIECE_NODES = 1024  # small blocks are searched together, about this many nodes at a time

# Flows are summed in parts that depend on the piece alone, so threads cannot change the rounding.
# A part's size is its batches times the piece's entries.
_MIN_PART = 12_000
_MAX_PART = 1_000_000
_PARTS = 16


class Component(NamedTuple):
    """The part of the network that was last explored, which the next call overwrites."""

    nodes: Indices
    n_blocks: int


class Traffic:
    """A shrinking `network`, and the `scores` of its edges in the order of the `EdgeList`."""

    def __init__(self, links: Adjacency, team: Team) -> None:
        n = links.n_nodes
        self.network = Network.of(links)
        self.scores = np.zeros(links.neighbours.size // 2)
        self._team = team
        self._descent, self._blocks = Descent.for_nodes(n), Blocks.for_nodes(n)
        self._piece = Piece.for_graph(links)
        self._detour = np.empty_like(self._piece.neighbours)
        self._sides, self._queue = np.empty((2, n + 1), np.uint32)
        self._searches: dict[int, Search] = {}
        self._capacity = (0, 0)

    def explore(self, first: int, last: int) -> Component:
        """The components that hold the nodes `first` to `last`."""
        n_reached, n_blocks = find_blocks(self.network, first, last, self._descent, self._blocks)
        return Component(self._blocks.reached[:n_reached], n_blocks)

    def score(
        self, component: Component, *, endpoints: bool = True, report: Report = silent
    ) -> None:
        """Score the edges of `component` from nothing."""
        piece, offsets = self._piece, self._blocks.offsets
        for first, last in self._pieces(component):
            size = cut_out(self.network, self._blocks, first, last, piece)
            # Leaving out each end's own paths leaves out the path between them twice.
            self.scores[piece.edges[: piece.offsets[size]]] = 0 if endpoints else 1
            task = partial(send, piece, _BOTH_WAYS, endpoints)
            for done in self._add_flows(task, in_batches(piece, size), size):
                report("betweenness", int(offsets[first]) + done, int(offsets[component.n_blocks]))

    def forget(self, component: Component, n_lost: int) -> None:
        """Take off the paths to `n_lost` nodes that were joined to `component` at its root."""
        for first, last in self._pieces(component):
            size = cut_out(self.network, self._blocks, first, last, self._piece)
            offsets = self._blocks.offsets[first : last + 1]
            heads = (offsets[1:] - (offsets[0] + 1)).astype(np.uint32)
            flows = np.zeros(self._reserve(size))
            self._piece.masses[heads] = n_lost
            send(self._piece, -1.0, True, heads, self._search(0), flows)
            self._add(flows)

    def remove(self, one: int, other: int) -> tuple[Component, bool]:
        """Remove an edge. The results are its component, and whether the edge was a bridge.

        The scores are put right, except after a bridge: then `score` or `forget` each side.
        """
        component = self.explore(one, one + 1)
        piece, offsets = self._piece, self._blocks.offsets
        place = int(self._blocks.places[other])
        block = int(offsets[: component.n_blocks].searchsorted(place, "right")) - 1
        size = cut_out(self.network, self._blocks, block, block + 1, piece)
        remove_edge(self.network, one, other)
        if size == 2:
            return component, True
        ends = size - 1, place - int(offsets[block])
        count, closed = close_edge(piece, size, *ends, self._detour, self._sides, self._queue)
        task = partial(divert, piece, self._detour, closed)
        for _ in self._add_flows(task, self._queue[:count], size):
            pass
        return component, False

    def _pieces(self, component: Component) -> list[tuple[int, int]]:
        """Runs of blocks: each is one large block, or some small ones."""
        offsets = self._blocks.offsets[: component.n_blocks + 1]
        if offsets[-1] <= _PIECE_NODES:
            return [(0, component.n_blocks)] if component.n_blocks else []
        crossing = np.flatnonzero(np.diff(offsets // _PIECE_NODES)).tolist()
        bounds = {0, *crossing, *(block + 1 for block in crossing), component.n_blocks}
        return list(pairwise(sorted(bounds)))

    def _add_flows(
        self, task: Callable[[Indices, Search, Floats], None], sources: Indices, size: int
    ) -> Iterator[int]:
        """Share `sources` among the team, and add their flows. Yields how many are done so far."""
        n_entries, n_batches = self._reserve(size), -(-sources.size // WIDTH)
        work = n_batches * n_entries
        n_parts = min(n_batches, max(1, min(_PARTS, work // _MIN_PART), work // _MAX_PART))
        bounds = [min(n_batches * i // n_parts * WIDTH, sources.size) for i in range(n_parts + 1)]

        def flows_of(worker: int, part: int) -> Floats:
            flows = np.zeros(n_entries)
            task(sources[bounds[part] : bounds[part + 1]], self._search(worker), flows)
            return flows

        wave = max(_PARTS, 2 * self._team.size)
        for first in range(0, n_parts, wave):
            parts = range(first, min(first + wave, n_parts))
            for flows in self._team.map(flows_of, parts):
                self._add(flows)
            yield bounds[parts.stop]

    def _add(self, flows: Floats) -> None:
        if not _add_by_edge(flows, self._piece.edges, self.scores):
            raise InputError(
                f"two nodes have more than {MAX_PATHS} shortest paths between them, which is too "
                "many to count; use paris or greedy_modularity, which count no paths"
            )

    def _reserve(self, size: int) -> int:
        """See that searches can hold the piece, of `size` nodes, and return its entries."""
        n_entries = int(self._piece.offsets[size])
        if size > self._capacity[0] or n_entries > self._capacity[1]:
            self._capacity = max(size, self._capacity[0]), max(n_entries, self._capacity[1])
            self._searches.clear()
        return n_entries

    def _search(self, worker: int) -> Search:
        if worker not in self._searches:
            self._searches[worker] = Search.for_size(*self._capacity)
        return self._searches[worker]


@kernel
def _add_by_edge(flows: Floats, edges: Indices, scores: Floats) -> bool:
    """The result says whether all flows were finite."""
    finite = True
    for entry in range(flows.size):
        scores[edges[entry]] += flows[entry]
        finite &= abs(flows[entry]) < np.inf
    return finite
