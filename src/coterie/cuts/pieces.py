"""The subgraphs that a labelling induces, each numbered from 0."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from coterie.graph.adjacency import Adjacency, row
from coterie.graph.groups import group_by
from coterie.runtime.arrays import Floats, Indices, Offsets
from coterie.runtime.kernels import kernel


class Piece(NamedTuple):
    nodes: Indices  # ascending, in the numbering of the graph that the piece is from
    links: Adjacency


def pieces(links: Adjacency, labels: Indices, count: int, wanted: Iterable[int]) -> Iterator[Piece]:
    """The nodes of each `wanted` label, out of `count`, and the links among them."""
    groups = group_by(labels, count, links)
    places = np.empty_like(labels)
    for label in wanted:
        nodes = groups.members[groups.offsets[label] : groups.offsets[label + 1]]
        if nodes.size == labels.size:
            yield Piece(nodes, links)
            continue
        room = groups.work[label + 1] - groups.work[label]
        offsets, neighbours = np.zeros(nodes.size + 1, np.int64), np.empty(room, np.uint32)
        weights = np.empty(room if links.weights.size else 0)
        used = _copy_rows(links, labels, nodes, places, offsets, neighbours, weights)
        yield Piece(nodes, Adjacency.of(offsets, neighbours[:used], weights[:used]))


@kernel
def _copy_rows(
    links: Adjacency,
    labels: Indices,
    nodes: Indices,
    places: Indices,
    offsets: Offsets,
    neighbours: Indices,
    weights: Floats,
) -> int:
    for place in range(nodes.size):
        places[nodes[place]] = place
    used = 0
    for place in range(nodes.size):
        for entry in row(links, nodes[place]):
            neighbour = links.neighbours[entry]
            neighbours[used] = places[neighbour]
            if weights.size:
                weights[used] = links.weights[entry]
            used += labels[neighbour] == labels[nodes[place]]
        offsets[place + 1] = used
    return used
