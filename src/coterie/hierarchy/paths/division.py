"""Removing the busiest edge, again and again."""

from typing import NamedTuple

import numpy as np

from coterie.graph.adjacency import Adjacency
from coterie.graph.groups import UNSET
from coterie.hierarchy.edges import EdgeList
from coterie.hierarchy.paths.blocks import Blocks, find_blocks, live_row
from coterie.hierarchy.paths.traffic import Crew, Traffic, explore, remove, settle
from coterie.runtime.arrays import Flags, Floats, Indices, Records
from coterie.runtime.kernels import inlined, int64, kernel
from coterie.runtime.progress import Report, silent
from coterie.runtime.ranking import new_ranking, set_score, top_item
from coterie.runtime.threads import Team

_IGNORED_BITS = 22  # of a score's 52, so that rounding errors do not decide ties

_TALLY = np.dtype(
    [
        ("n_removed", "i8"),
        ("n_parts", "i8"),
        ("n_split", "i8"),  # the nodes of the component that has just split, until both are settled
    ]
)


class _Log(NamedTuple):
    edges: EdgeList
    ranking: Floats  # of the edges, in which each component's busiest competes
    scored_sizes: Indices  # at least those of the nodes' components, when last scored from nothing
    removed: Indices
    is_bridge: Flags  # beside `removed`
    tally: Records  # one record


class Division:
    """A graph that falls apart as it loses its edges of highest betweenness over weight."""

    def __init__(self, links: Adjacency, team: Team) -> None:
        self.edges, self._traffic = EdgeList.of(links), Traffic.of(links)
        self._crew = Crew(self._traffic, team)
        n, m = links.n_nodes, self.edges.weights.size
        tally = np.array([(0, np.count_nonzero(self._traffic.blocks.places == UNSET), 0)], _TALLY)
        history = np.empty(m, np.uint32), np.empty(m, bool), tally
        self._log = _Log(self.edges, new_ranking(m), np.full(n, n, np.uint32), *history)

    @property
    def n_parts(self) -> int:
        return int(self._log.tally["n_parts"][0])

    def removals(self) -> tuple[Indices, Flags]:
        """The edges that are gone, in order, and whether each split a component."""
        count = self._log.tally["n_removed"][0]
        return self._log.removed[:count], self._log.is_bridge[:count]

    def parts(self) -> tuple[Indices, Flags]:
        """The nodes, a component after another, and whether each is the first of its component."""
        n = self._log.scored_sizes.size
        blocks = Blocks.for_nodes(n)
        find_blocks(self._traffic.network, 0, n, self._traffic.descent, blocks)
        return blocks.reached, blocks.places[blocks.reached] == UNSET

    def labels(self) -> Indices:
        """Each node's component, numbered in order of first node."""
        nodes, is_first = self.parts()
        labels = np.empty_like(nodes)
        labels[nodes] = is_first.cumsum() - 1
        return labels

    def divide(self, n_parts: int, report: Report = silent) -> None:
        """Remove edges until there are `n_parts` components, which is at most one a node."""
        while not _divide(self._traffic, self._log, n_parts):
            has_begun = self._log.tally["n_removed"][0] > 0
            self._crew.run_errand(silent if has_begun else report)
            if has_begun:
                self._report(n_parts, report)
        self._report(n_parts, report)

    def _report(self, n_parts: int, report: Report) -> None:
        if n_parts < self._log.scored_sizes.size:
            report("splitting", min(self.n_parts, n_parts), n_parts)
        else:
            report("removing edges", int(self._log.tally["n_removed"][0]), self._log.removed.size)


@kernel
def _divide(traffic: Traffic, log: _Log, n_parts: int) -> bool:
    """Until this returns true, call `Crew.run_errand` and try again."""
    tally = log.tally[0]
    while tally.n_parts < n_parts and settle(traffic):
        _nominate(traffic, log)
        n_split = tally.n_split
        if n_split:
            root, tally.n_split = log.edges.targets[log.removed[tally.n_removed - 1]], 0
        else:
            edge = top_item(log.ranking)
            set_score(log.ranking, edge, -np.inf)
            root = log.edges.sources[edge]
            is_bridge = remove(traffic, int64(root), int64(log.edges.targets[edge]))
            log.removed[tally.n_removed], log.is_bridge[tally.n_removed] = edge, is_bridge
            tally.n_removed += 1
            if is_bridge:
                tally.n_parts += 1
                tally.n_split = n_split = traffic.agenda[0].n_nodes
        if n_split:
            _open_side(traffic, log, int64(root), n_split)
    return tally.n_parts >= n_parts


@inlined
def _open_side(traffic: Traffic, log: _Log, root: int, n_split: int) -> None:
    """Put on the agenda what `root` has kept of a component of `n_split` nodes."""
    size = explore(traffic, root)
    # Scores shrink with their component, and must not inherit the errors of large ones.
    if 2 * size > log.scored_sizes[root]:
        traffic.agenda[0].n_lost = n_split - size
    else:
        for node in traffic.blocks.reached[:size]:
            log.scored_sizes[node] = size


@inlined
def _nominate(traffic: Traffic, log: _Log) -> None:
    """Enter in the ranking the first of the least calm edges, of each component just settled.

    Calm is weight over betweenness, which cannot overflow, as a float's leading bits.
    """
    network, least, first = traffic.network, np.inf, int64(0)
    for rank in range(traffic.agenda[0].n_nodes - 1, -1, -1):
        node = traffic.blocks.reached[rank]
        for entry in live_row(network, node):
            edge = network.edges[entry]
            bits = np.float64(log.edges.weights[edge] / traffic.scores[edge]).view(np.int64)
            calm = float((bits + (1 << (_IGNORED_BITS - 1))) >> _IGNORED_BITS)
            if calm < least or (calm == least and edge < first):
                least, first = calm, edge
        if traffic.blocks.places[node] == UNSET and least < np.inf:
            set_score(log.ranking, first, -least)
            least = np.inf
