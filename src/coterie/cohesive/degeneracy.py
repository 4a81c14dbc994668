"""The degeneracy order, which gives every node few neighbours before it.

Take away a node of least degree until none is left, and number the nodes from the last one taken.
Every core is then a prefix, and any group can be sought from its last node, among that node's few
earlier neighbours and theirs (Matula and Beck 1983).
"""

from typing import NamedTuple

import numpy as np

from coterie.cohesive.views import view
from coterie.graph.adjacency import Adjacency, row
from coterie.graph.groups import UNSET, group_by
from coterie.runtime.arrays import Indices, Offsets, offsets_of
from coterie.runtime.kernels import kernel
from coterie.runtime.threads import Team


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
    nodes = np.flatnonzero(links.counts() >= min_degree).astype(np.uint32)
    inner = links if nodes.size == links.n_nodes else induced(links, nodes)
    order, n_earlier = _degeneracy_order(inner)
    size = core_size(n_earlier, min_degree)
    return Core(nodes[order[:size]], induced(inner, order[:size]), n_earlier[:size])


def core_size(n_earlier: Indices, min_degree: int) -> int:
    """The length of the longest prefix in which each node has `min_degree` neighbours."""
    ends = (n_earlier >= min_degree).nonzero()[0]
    return int(ends[-1]) + 1 if ends.size else 0


def induced(links: Adjacency, nodes: Indices) -> Adjacency:
    """The edges among `nodes`, numbered as they are listed: unweighted, and with sorted rows."""
    numbers = np.full(links.n_nodes, UNSET, np.uint32)
    numbers[nodes] = np.arange(nodes.size, dtype=np.uint32)
    work = offsets_of(links.offsets[1:][nodes] - links.offsets[nodes])
    kept, ends, team = np.empty(work[-1] + 1, np.uint32), np.zeros_like(work), Team(1)
    team.run(_keep_inner, nodes.size, work, links, nodes, numbers, ends, kept)
    neighbours = kept[: ends[-1]].copy()
    if (nodes[1:] < nodes[:-1]).any():
        team.run(_transpose, nodes.size, ends, ends, kept, ends.copy(), neighbours)
    return Adjacency.of(ends, neighbours)


@view
def earlier(core: Core, node: int) -> Indices:
    """The neighbours that come before `node`."""
    first = core.links.offsets[node]
    return core.links.neighbours[first : first + core.n_earlier[node]]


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
def _keep_inner(
    first: int,
    last: int,
    links: Adjacency,
    nodes: Indices,
    numbers: Indices,
    ends: Offsets,
    kept: Indices,
) -> None:
    end = ends[first]
    for index in range(first, last):
        for entry in row(links, nodes[index]):
            number = numbers[links.neighbours[entry]]
            kept[np.uint64(end)] = number
            end += number != UNSET
        ends[index + 1] = end


@kernel
def _transpose(
    first: int, last: int, offsets: Offsets, entries: Indices, cursors: Offsets, result: Indices
) -> None:
    """A symmetric matrix is its own transpose, so this sorts its rows."""
    for node in range(first, last):
        for neighbour in entries[offsets[node] : offsets[node + 1]]:
            result[np.uint64(cursors[neighbour])] = node
            cursors[neighbour] += 1
