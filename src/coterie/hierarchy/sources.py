"""Which nodes of a piece to search from, and in what order."""

import numpy as np

from coterie.hierarchy.blocks import Piece, piece_row
from coterie.hierarchy.lanes import WIDTH
from coterie.runtime.arrays import Indices
from coterie.runtime.kernels import inlined, kernel

_WAITING, _SWEPT, _TAKEN = 0, 1, 2
_NEAR_ONE, _NEAR_OTHER, _SETTLED = 1, 2, 4


def in_batches(piece: Piece, n_nodes: int) -> Indices:
    """All the nodes, so ordered that each batch lies close together."""
    sweep, order, states = np.zeros((3, n_nodes), np.uint32)
    _gather(piece, sweep, order, states)
    return order


@kernel
def _gather(piece: Piece, sweep: Indices, order: Indices, states: Indices) -> None:
    """Sweep the piece breadth first, and fill a batch around each node that is still free."""
    n_swept = n_taken = 0
    for node in range(states.size):
        if states[node] == _WAITING:
            n_swept = _spread_from(piece, node, states, _SWEPT, sweep, n_swept, states.size)
    for node in sweep:
        if states[node] == _SWEPT:
            batch_end = (n_taken // WIDTH + 1) * WIDTH
            n_taken = _spread_from(piece, node, states, _TAKEN, order, n_taken, batch_end)


@inlined
def _spread_from(
    piece: Piece, root: int, states: Indices, state: int, queue: Indices, tail: int, limit: int
) -> int:
    """Queue `root` and the nodes around it that are not yet in `state`, up to `limit`."""
    queue[tail], states[root] = root, state
    head, tail = tail, tail + 1
    while head < tail < limit:
        for entry in piece_row(piece, queue[head]):
            neighbour = piece.neighbours[entry]
            if states[neighbour] != state and tail < limit:
                queue[tail], states[neighbour] = neighbour, state
                tail += 1
        head += 1
    return tail


@kernel
def close_edge(
    piece: Piece,
    n_nodes: int,
    one: int,
    other: int,
    detour: Indices,
    sides: Indices,
    queue: Indices,
) -> tuple[int, int]:
    """Prepare the arguments of `divert` for the edge between two nodes of a block.

    A shortest path through the edge joins a node that is nearer one end to a node that is nearer
    the other, so the smaller of those two sets will do as sources. They are put at the start of
    `queue`. The results are their number, and the entry that leads away from them.
    """
    for node in range(n_nodes):
        sides[node] = 0
    queue[0], queue[1], sides[one], sides[other] = one, other, _NEAR_ONE, _NEAR_OTHER
    level, tail = queue[:2], 2
    while level.size:
        level_start = tail
        for node in level:
            sides[node] |= _SETTLED
        for node in level:
            side = sides[node] - _SETTLED
            for entry in piece_row(piece, node):
                neighbour = queue[np.uint64(tail)] = piece.neighbours[entry]
                known = sides[neighbour]
                sides[neighbour] = known | side * (known < _SETTLED)
                tail += known == 0
        level = queue[level_start:tail]

    lead = 0
    for side in sides[:n_nodes]:
        lead += (side & _NEAR_ONE != 0) - (side & _NEAR_OTHER != 0)
    near, far = (one, other) if lead <= 0 else (other, one)
    n_sources = 0
    for node in queue[:n_nodes]:
        queue[n_sources] = node
        n_sources += sides[node] == sides[near]

    for entry in range(piece.offsets[n_nodes]):
        detour[entry] = piece.neighbours[entry]
    closed = piece.offsets[near]
    while detour[closed] != far:
        closed += 1
    detour[closed] = near  # a search never takes a loop
    return n_sources, closed
