"""The degeneracy order, which gives every node few neighbours before it.

Take away a node of least degree until none is left, and number the nodes from the last one taken.
Every core is then a prefix, and any group can be sought from its last node, among that node's few
earlier neighbours and theirs (Matula and Beck 1983).
"""

from typing import NamedTuple

import numpy as np

from coterie.graph.adjacency import Adjacency, row
from coterie.graph.groups import group_by
from coterie.graph.induced import induced
from coterie.runtime.arrays import Indices, Offsets, offsets_of
from coterie.runtime.kernels import kernel
from coterie.runtime.threads import Team
from coterie.runtime.views import view


class Core(NamedTuple):
    """A subgraph, renumbered in degeneracy order.

    Attributes:
        nodes: Each node's number in the whole graph.
        links: The edges, unweighted and with sorted rows.
        n_earlier: How many neighbours come before each node. That is also the least degree in the
            prefix that ends with it.
    """

    nodes: Indices
    links: Adjacency
    n_earlier: Indices


def ordered_core(links: Adjacency, min_degree: int = 0) -> Core:
    """The largest subgraph in which each node has `min_degree` neighbours.

    >>> import coterie as ct
    >>> core = ordered_core(ct.as_graph([(0, 1), (1, 2), (2, 3), (3, 1)]).links, 2)
    >>> sorted(core.nodes.tolist()), core.n_earlier.tolist()
    ([1, 2, 3], [0, 1, 2])
    """
    nodes = (links.counts() >= min_degree).nonzero()[0].astype(np.uint32)
    inner = links if nodes.size == links.n_nodes else _rows_among(links, nodes)
    order, n_earlier = _degeneracy_order(inner)
    size = core_size(n_earlier, min_degree)
    return Core(nodes[order[:size]], _sorted(_rows_among(inner, order[:size])), n_earlier[:size])


def core_among(links: Adjacency, nodes: Indices, min_degree: int = 0) -> Core:
    """The `ordered_core` of the subgraph on `nodes`."""
    core = ordered_core(_rows_among(links, nodes), min_degree)
    return core._replace(nodes=nodes[core.nodes])


def core_size(n_earlier: Indices, min_degree: int) -> int:
    """The length of the longest prefix in which each node has `min_degree` neighbours."""
    ends = (n_earlier >= min_degree).nonzero()[0]
    return int(ends[-1]) + 1 if ends.size else 0


@view
def earlier(core: Core, node: int) -> Indices:
    """The neighbours that come before `node`."""
    first = core.links.offsets[node]
    return core.links.neighbours[first : first + core.n_earlier[node]]


@view
def later(core: Core, node: int) -> Indices:
    """The neighbours that come after `node`."""
    first = core.links.offsets[node] + core.n_earlier[node]
    return core.links.neighbours[first : core.links.offsets[node + 1]]


def _rows_among(links: Adjacency, nodes: Indices) -> Adjacency:
    return induced(links.unweighted(), nodes, np.array([nodes.size]), Team(1))


def _sorted(links: Adjacency) -> Adjacency:
    """A symmetric matrix is its own transpose, and transposing sorts its rows."""
    neighbours = np.empty(links.neighbours.size, np.uint32)
    Team(1).run(_transpose, links.n_nodes, links.offsets, links, links.offsets.copy(), neighbours)
    return Adjacency.of(links.offsets, neighbours)


def _degeneracy_order(links: Adjacency) -> tuple[Indices, Indices]:
    """The nodes from the last one taken, and each one's degree when it was taken."""
    degrees = links.counts().astype(np.uint32)
    starts, queue, _ = group_by(degrees, int(degrees.max(initial=0)) + 1)
    places = np.empty_like(queue)
    places[queue] = np.arange(queue.size, dtype=np.uint32)
    work = offsets_of(degrees[queue])
    Team(1).run(_peel, queue.size, work, links, degrees, starts, queue, places)
    order = queue[::-1].copy()
    return order, degrees[order]


@kernel
def _peel(
    first: int,
    last: int,
    links: Adjacency,
    degrees: Indices,
    starts: Offsets,
    queue: Indices,
    places: Indices,
) -> None:
    """Take nodes from a queue that stays sorted by degree. Each degree's run begins at `starts`."""
    for taken in range(first, last):
        for entry in row(links, queue[taken]):
            node = links.neighbours[entry]
            if places[node] > taken:
                front = np.uint32(max(starts[degrees[node]], taken + 1))
                displaced = queue[front]
                queue[places[node]], places[displaced] = displaced, places[node]
                queue[front], places[node] = node, front
                starts[degrees[node]] = front + 1
                degrees[node] -= 1


@kernel
def _transpose(first: int, last: int, links: Adjacency, cursors: Offsets, result: Indices) -> None:
    for node in range(first, last):
        for entry in row(links, node):
            neighbour = links.neighbours[entry]
            result[np.uint64(cursors[neighbour])] = node
            cursors[neighbour] += 1
