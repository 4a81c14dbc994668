"""Brandes's algorithm for a batch of sources at once, one in each lane.

A breadth-first search on bit masks lists the steps of every shortest path: an entry, and the lanes
in which it leads away from the source. Counting the paths is then one pass over that list, and
sharing out the flow one pass back. Sources that lie close together take mostly the same steps, so
a batch costs about as much as a few single searches.

When an entry closes, only the targets that had a shortest path through it are affected. A batch
then runs twice: to take their flow off the old paths, and on a detour to put it on the new.

Brandes (2001), "A faster algorithm for betweenness centrality". Then and others (2014), "The more
the merrier: efficient multi-source graph traversal".
"""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coterie.graph.adjacency import Adjacency, row
from coterie.graph.groups import UNSET
from coterie.hierarchy.paths import lanes
from coterie.hierarchy.paths.errands import Errand
from coterie.hierarchy.paths.lanes import WIDTH, Mask, load, only, over, plus, spread, store, times
from coterie.runtime.arrays import Floats, Indices, Records
from coterie.runtime.kernels import inlined, kernel

# Only ratios of path counts matter. Counting from the bottom of the floats doubles their range.
_ONE_PATH = 2.0**-960
MAX_PATHS = "10^590"

_LONG = 8  # a block is long if it is this many times as deep as it is wide
_STEPS_PER_CALL = 1_000_000
_STARTING, _TRACING, _COUNTING, _SHARING = range(4)

_STEP = np.dtype([("tail", "u4"), ("head", "u4"), ("entry", "u4"), ("lanes", Mask)])
_MARK = np.dtype([("waiting", Mask), ("arriving", Mask), ("targets", Mask), ("needed", Mask)])
_CURSOR = np.dtype(
    [
        ("n_sent", "i8"),  # the sources before the present batch
        ("is_detour", "i8"),
        ("stage", "i8"),
        ("width", "i8"),  # of the frontier
        ("first", "i8"),  # the steps that lead to a target run from here…
        ("last", "i8"),  # …to here
        ("step", "i8"),  # how far counting or sharing has come
    ]
)


class Search(NamedTuple):
    """One worker's scratch space."""

    cursor: Records  # one record
    seen: NDArray[Mask]
    marks: Records
    frontier: Indices
    frontier_lanes: NDArray[Mask]
    steps: Records
    paths: Floats  # from each lane's source to each node
    shares: Floats  # the flow that each of those paths carries, to the node and beyond
    weights: Floats  # one row: what each lane's source sends to a target of mass 1

    @staticmethod
    def for_size(n_nodes: int, n_entries: int) -> "Search":
        rows = lanes.new_rows(2 * n_nodes + 1)
        return Search(
            np.zeros(1, _CURSOR),
            np.empty(n_nodes, Mask),
            np.zeros(n_nodes, _MARK),
            np.empty(n_nodes + 1, np.uint32),
            np.empty(n_nodes, Mask),
            np.empty(n_entries // 2 * WIDTH + 1, _STEP),  # mostly, only its start is touched
            rows[:n_nodes],
            rows[n_nodes:-1],
            rows[-1:],
        )

    def holds(self, n_nodes: int, n_entries: int) -> bool:
        return n_nodes <= self.seen.size and n_entries // 2 * WIDTH < self.steps.size


@kernel
def send(errand: Errand, endpoints: bool, sources: Indices, search: Search, flows: Floats) -> bool:
    """Add the flow from `sources` to each entry. Call it until it returns true.

    Without `endpoints`, a source's own edges do not count the flow from the node itself. Too many
    paths make a flow NaN.
    """
    at, terms, work = search.cursor[0], errand.terms[0], 0
    while at.n_sent < sources.size:
        if work >= _STEPS_PER_CALL:
            return False
        batch = sources[at.n_sent : at.n_sent + WIDTH]
        if at.stage == _STARTING:
            _start(errand, batch, search)
        elif at.stage == _TRACING:
            work += _trace_level(errand.links, terms.closed if at.is_detour else UNSET, search)
            if not at.width:
                _find_targets(terms, batch, search)
        elif at.stage == _COUNTING:
            work += _count_paths(search)
            if at.step == at.last:
                _place_demands(errand, search)
        else:
            work += _share_out(search, flows)
            if at.step == at.first:
                if not endpoints:
                    _leave_out_sources(errand.links, batch, search, flows)
                at.stage, at.is_detour = _STARTING, terms.closed != UNSET and not at.is_detour
                at.n_sent += 0 if at.is_detour else WIDTH
    at.n_sent = 0
    return True


@inlined
def _start(errand: Errand, batch: Indices, search: Search) -> None:
    at, terms = search.cursor[0], errand.terms[0]
    for node in range(terms.n_nodes):
        search.seen[node] = 0
    for lane, source in enumerate(batch):
        search.frontier[lane], search.marks[source].waiting = source, 1 << lane
        search.weights[0, lane] = (1.0 if at.is_detour else terms.rate) * errand.masses[source]
    # In a long block no two sources reach a node at once, unless each waits to be passed by the
    # first and then keeps pace with it.
    is_long = terms.n_levels**2 > _LONG * terms.n_nodes
    at.stage, at.width, at.first, at.last = _TRACING, 1 if is_long else batch.size, 0, 0


@inlined
def _trace_level(links: Adjacency, closed: int, search: Search) -> int:
    """List and count the steps out of the frontier, but for `closed`, and move it on."""
    at, seen, marks, steps = search.cursor[0], search.seen, search.marks, search.steps
    frontier, n_before = search.frontier[: at.width], at.last
    for place, node in enumerate(frontier):
        search.frontier_lanes[place] = arrived = marks[node].arriving | marks[node].waiting
        seen[node] |= arrived
        marks[node].arriving = marks[node].waiting = 0
    # Nothing here can be predicted, so each list is always written, and only sometimes advanced.
    n_steps, width = n_before, 0
    for place, node in enumerate(frontier):
        arrived = search.frontier_lanes[place]
        for entry in row(links, node):
            step, head = steps[np.uint64(n_steps)], links.neighbours[entry]
            onward = arrived & ~seen[head]
            step.tail, step.head, step.entry, step.lanes = node, head, entry, onward
            n_steps += (onward != 0) & (entry != np.uint64(closed))
    for step in steps[n_before:n_steps]:
        head = search.frontier[np.uint64(width)] = step.head
        width += marks[head].arriving == 0
        marks[head].arriving |= step.lanes
    at.width, at.last = width, n_steps
    return n_steps - n_before


@inlined
def _find_targets(terms: Any, batch: Indices, search: Search) -> None:
    """Mark each lane's targets, put the nodes on the way to them in the frontier, and start the
    count of paths."""
    at, marks, width = search.cursor[0], search.marks[: terms.n_nodes], 0
    if not at.is_detour:
        for node, mark in enumerate(marks):
            mark.targets = mark.needed = search.seen[node] if terms.closed == UNSET else 0
    if terms.closed != UNSET:
        if not at.is_detour:
            _mark_beyond(terms.closed, search.steps[: at.last], marks)
        at.first = _prune(search.steps[: at.last], marks)
    for node, mark in enumerate(marks):
        search.frontier[np.uint64(width)] = node
        width += mark.needed != 0
    for node in search.frontier[:width]:
        store(search.paths, node, spread(0.0))
    for lane, source in enumerate(batch):
        search.paths[source, lane] = _ONE_PATH
    at.stage, at.width, at.step = _COUNTING, width, at.first


@inlined
def _mark_beyond(closed: int, steps: Records, marks: Records) -> None:
    """Make targets of the nodes to which some shortest path takes the entry `closed`."""
    for step in steps:
        beyond = step.lanes if step.entry == closed else step.lanes & marks[step.tail].targets
        marks[step.head].targets |= beyond


@inlined
def _prune(steps: Records, marks: Records) -> int:
    """Pack the steps that lead to a target at the end of the list, and return where they start."""
    for mark in marks:
        mark.needed = mark.targets
    start = steps.size
    for place in range(steps.size - 1, -1, -1):
        step, kept = steps[np.uint64(place)], steps[np.uint64(start - 1)]
        needed = step.lanes & marks[step.head].needed
        marks[step.tail].needed |= needed
        kept.tail, kept.head, kept.entry, kept.lanes = step.tail, step.head, step.entry, needed
        start -= needed != 0
    return start


@inlined
def _count_paths(search: Search) -> int:
    """Take some steps forward, and return how many."""
    at, paths = search.cursor[0], search.paths
    steps = search.steps[at.step : min(at.step + _STEPS_PER_CALL, at.last)]
    for step in steps:
        arriving = only(step.lanes, load(paths, step.tail))
        store(paths, step.head, plus(load(paths, step.head), arriving))
    at.step += steps.size
    return steps.size


@inlined
def _place_demands(errand: Errand, search: Search) -> None:
    """Divide the flow to each target equally among its paths."""
    for node in search.frontier[: search.cursor[0].width]:
        counts = load(search.paths, node)
        demands = times(load(search.weights, 0), spread(errand.masses[node]))
        shares = only(search.marks[node].targets, over(demands, counts))
        store(search.shares, node, plus(shares, times(counts, spread(0.0))))  # NaN if infinite
    search.cursor[0].stage = _SHARING


@inlined
def _share_out(search: Search, flows: Floats) -> int:
    """Take some steps back, and return how many."""
    at, shares = search.cursor[0], search.shares
    steps = search.steps[max(at.step - _STEPS_PER_CALL, at.first) : at.step]
    for place in range(steps.size - 1, -1, -1):
        step = steps[np.uint64(place)]
        onward = only(step.lanes, load(shares, step.head))
        store(shares, step.tail, plus(load(shares, step.tail), onward))
        flows[step.entry] += lanes.total(times(load(search.paths, step.tail), onward))
    at.step -= steps.size
    return steps.size


@inlined
def _leave_out_sources(links: Adjacency, batch: Indices, search: Search, flows: Floats) -> None:
    for lane, source in enumerate(batch):
        for entry in row(links, source):
            share = search.shares[links.neighbours[entry], lane]
            flows[entry] -= share * _ONE_PATH / search.weights[0, lane]
