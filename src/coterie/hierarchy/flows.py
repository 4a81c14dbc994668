"""Brandes's algorithm for a batch of sources at once, one in each lane.

A breadth-first search on bit masks lists the steps of every shortest path: an entry, and the lanes
in which it leads away from the source. Counting the paths is then one pass over that list, and
sharing out the flow one pass back, both without a branch. Sources that lie close together take
mostly the same steps, so a batch costs about as much as a few single searches.

Brandes, "A faster algorithm for betweenness centrality" (2001). Then and others, "The more the
merrier: efficient multi-source graph traversal" (2014).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coterie.hierarchy.blocks import Piece, piece_row
from coterie.hierarchy.lanes import (
    WIDTH,
    Mask,
    load,
    new_rows,
    only,
    over,
    plus,
    spread,
    store,
    times,
    total,
)
from coterie.runtime.arrays import Floats, Indices
from coterie.runtime.kernels import inlined, kernel

# Only ratios of path counts matter. Counting from the bottom of the floats doubles their range.
_ONE_PATH = 2.0**-960
MAX_PATHS = "10^590"

_STEP = np.dtype([("tail", "u4"), ("entry", "u4"), ("lanes", Mask)], align=True)
_MARK = np.dtype([("arriving", Mask), ("targets", Mask), ("needed", Mask)])


class Search(NamedTuple):
    """One worker's scratch space. Between batches, `seen` and `marks` are zero."""

    seen: NDArray[Mask]
    marks: NDArray[np.void]
    reached: Indices
    frontier: Indices
    frontier_lanes: NDArray[Mask]
    steps: NDArray[np.void]
    paths: Floats  # from each lane's source to each node
    shares: Floats  # the flow that each of those paths carries, to the node and beyond
    weights: Floats  # one row: what each lane's source sends to a target of mass 1

    @staticmethod
    def for_size(n_nodes: int, n_entries: int) -> "Search":
        return Search(
            np.zeros(n_nodes, Mask),
            np.zeros(n_nodes, _MARK),
            np.empty(n_nodes + 1, np.uint32),
            np.empty(n_nodes + 1, np.uint32),
            np.empty(n_nodes, Mask),
            np.empty(n_entries // 2 * WIDTH + 1, _STEP),  # only the start of it is ever touched
            new_rows(n_nodes),
            new_rows(n_nodes),
            np.zeros((1, WIDTH)),
        )


@kernel
def send(
    piece: Piece, rate: float, endpoints: bool, sources: Indices, search: Search, flows: Floats
) -> None:
    """Add to each entry's flow: each source sends each node `rate` times both their masses.

    Without `endpoints`, a source's own edges do not count the flow from the node itself.
    """
    for first in range(0, sources.size, WIDTH):
        batch = sources[first : first + WIDTH]
        n_reached, n_steps = _trace(piece, batch, search)
        for lane in range(batch.size):
            search.weights[0, lane] = rate * piece.masses[batch[lane]]
        for node in search.reached[:n_reached]:
            search.marks[node].targets = search.marks[node].needed = search.seen[node]
        _route(piece, batch, search, n_reached, 0, n_steps, flows)
        for lane in range(0 if endpoints else batch.size):
            for entry in piece_row(piece, batch[lane]):
                share = search.shares[piece.neighbours[entry], lane]
                flows[entry] -= share * _ONE_PATH / search.weights[0, lane]
        for node in search.reached[:n_reached]:
            search.marks[node].targets = 0


@kernel
def divert(
    piece: Piece, detour: Indices, closed: int, sources: Indices, search: Search, flows: Floats
) -> None:
    """Add the change in the flow from `sources` when the entry `closed` can no longer be used.

    `detour` is the piece's neighbours without it. Only targets that had a shortest path through it
    are affected: their flow is taken off the old paths and put on the new.
    """
    for first in range(0, sources.size, WIDTH):
        batch = sources[first : first + WIDTH]
        for sign, neighbours in ((-1.0, piece.neighbours), (1.0, detour)):
            graph = Piece(piece.offsets, neighbours, piece.edges, piece.masses)
            n_reached, n_steps = _trace(graph, batch, search)
            if sign < 0:
                _mark_beyond(graph, closed, search, n_steps)
            for lane in range(batch.size):
                search.weights[0, lane] = sign * piece.masses[batch[lane]]
            start = _prune(graph, search, n_reached, n_steps)
            _route(graph, batch, search, n_reached, start, n_steps, flows)
        for node in search.reached[:n_reached]:
            search.marks[node].targets = 0


@kernel
def _trace(piece: Piece, batch: Indices, search: Search) -> tuple[int, int]:
    """List the nodes that `batch` reaches and the steps to them, level by level, and count both."""
    seen, marks, steps, frontier = search.seen, search.marks, search.steps, search.frontier
    for lane in range(batch.size):
        frontier[lane], marks[batch[lane]].arriving = batch[lane], 1 << lane
    width, n_reached, n_steps = batch.size, 0, 0
    # Nothing here can be predicted, so each list is always written, and only sometimes advanced.
    while width:
        for place in range(width):
            node = search.reached[np.uint64(n_reached)] = frontier[place]
            n_reached += seen[node] == 0
            search.frontier_lanes[place] = marks[node].arriving
            seen[node] |= marks[node].arriving
            marks[node].arriving = 0
        level_start = n_steps
        for place in range(width):
            node, lanes = frontier[place], search.frontier_lanes[place]
            for entry in piece_row(piece, node):
                onward = lanes & ~seen[piece.neighbours[entry]]
                step = steps[np.uint64(n_steps)]
                step.tail, step.entry, step.lanes = node, entry, onward
                n_steps += onward != 0
        width = 0
        for step in steps[level_start:n_steps]:
            head = frontier[np.uint64(width)] = piece.neighbours[step.entry]
            width += marks[head].arriving == 0
            marks[head].arriving |= step.lanes
    return n_reached, n_steps


@inlined
def _mark_beyond(piece: Piece, closed: int, search: Search, n_steps: int) -> None:
    """Make targets of the nodes to which some shortest path takes the entry `closed`."""
    marks = search.marks
    for step in search.steps[:n_steps]:
        beyond = step.lanes if step.entry == closed else step.lanes & marks[step.tail].targets
        marks[piece.neighbours[step.entry]].targets |= beyond


@inlined
def _prune(piece: Piece, search: Search, n_reached: int, n_steps: int) -> int:
    """Pack the steps that lead to a target at the end of the list, and return where they start."""
    marks, steps = search.marks, search.steps
    for node in search.reached[:n_reached]:
        marks[node].needed = marks[node].targets
    start = n_steps
    for place in range(n_steps - 1, -1, -1):
        step, kept = steps[np.uint64(place)], steps[np.uint64(start - 1)]
        lanes = step.lanes & marks[piece.neighbours[step.entry]].needed
        marks[step.tail].needed |= lanes
        kept.tail, kept.entry, kept.lanes = step.tail, step.entry, lanes
        start -= lanes != 0
    return start


@kernel
def _route(
    piece: Piece,
    batch: Indices,
    search: Search,
    n_reached: int,
    start: int,
    stop: int,
    flows: Floats,
) -> None:
    """Share the flow to each target equally among its paths. Too many paths make a flow NaN."""
    paths, shares, steps, marks = search.paths, search.shares, search.steps, search.marks
    n_needed = 0
    for node in search.reached[:n_reached]:
        search.seen[node], search.frontier[np.uint64(n_needed)] = 0, node
        n_needed += marks[node].needed != 0
    for node in search.frontier[:n_needed]:
        store(paths, node, spread(0.0))
    for lane in range(batch.size):
        paths[batch[lane], lane] = _ONE_PATH

    for step in steps[start:stop]:
        head = piece.neighbours[step.entry]
        store(paths, head, plus(load(paths, head), only(step.lanes, load(paths, step.tail))))

    for node in search.frontier[:n_needed]:
        counts = load(paths, node)
        demands = times(load(search.weights, 0), spread(piece.masses[node]))
        overflow = times(counts, spread(0.0))
        store(shares, node, plus(only(marks[node].targets, over(demands, counts)), overflow))

    for place in range(stop - 1, start - 1, -1):
        step = steps[np.uint64(place)]
        onward = only(step.lanes, load(shares, piece.neighbours[step.entry]))
        store(shares, step.tail, plus(load(shares, step.tail), onward))
        flows[step.entry] += total(times(load(paths, step.tail), onward))
