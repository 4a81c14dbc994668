"""The five measures of how alike two nodes are, for any set of pairs."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coterie.graph.adjacency import Adjacency, row, weight_at
from coterie.graph.graph import Graph
from coterie.graph.groups import UNSET
from coterie.runtime.arrays import Floats, Indices, Offsets, frozen, offsets_of
from coterie.runtime.kernels import inlined, kernel
from coterie.runtime.threads import Team

SIMILARITIES = ("jaccard", "cosine")  # the other measures are distances
MEASURES = (*SIMILARITIES, "structural", "hops", "euclidean")

_JACCARD, _COSINE, _STRUCTURAL = range(3)
_CANCELLED = 1e-4  # a difference of sums that is less than this share of them has lost digits
_UNDERFLOWED = 1e-280


class Pairs(NamedTuple):
    """Node i is paired with a run of `partners` from `starts[i]`, one for each of its `slots`."""

    slots: Offsets  # where each node's results start, and the last one's end
    starts: Offsets
    partners: Indices

    @staticmethod
    def among(n: int) -> "Pairs":
        """Every pair of n nodes, in the order of SciPy's condensed matrices."""
        later = np.arange(1, n + 1)
        return Pairs(offsets_of(n - later), later, np.arange(n, dtype=np.uint32))


def measure_all(graph: Graph, measure: str, features: Floats | None, team: Team) -> Floats:
    """`measure` for every pair of nodes, as a condensed matrix."""
    pairs = Pairs.among(graph.n_nodes)
    entries_after = graph.links.offsets[-1] - graph.links.offsets[1:]
    return _measure(graph, measure, features, pairs, offsets_of(entries_after), team)


def measure_pairs(
    graph: Graph, measure: str, features: Floats | None, ones: Indices, others: Indices, team: Team
) -> Floats:
    """`measure` between each of `ones` and the matching one of `others`."""
    n, counts = graph.n_nodes, graph.links.counts()
    # A pair's first node is prepared once for all its pairs, so that should be the costly one.
    costs = np.bincount(np.append(ones, others), minlength=n) if measure == "hops" else counts
    swap = costs[ones] < costs[others]
    ones, others = np.where(swap, others, ones), np.where(swap, ones, others)
    order = ones.argsort(kind="stable")
    slots = offsets_of(np.bincount(ones, minlength=n))
    pairs = Pairs(slots, slots[:-1], others[order])
    entries = offsets_of(counts[pairs.partners])[slots]
    values = np.empty(order.size)
    values[order] = _measure(graph, measure, features, pairs, entries, team)
    return values


def _measure(
    graph: Graph, measure: str, features: Floats | None, pairs: Pairs, entries: Offsets, team: Team
) -> Floats:
    """`entries` is the running total of the lengths of each node's partners' rows."""
    n, links = graph.n_nodes, graph.links
    values = np.empty(pairs.slots[-1])
    if features is not None:
        work = pairs.slots * (features.shape[1] + 1)
        team.run(_euclidean, n, work, frozen(features), pairs, values)
    elif measure == "hops":
        work = offsets_of((np.diff(pairs.slots) > 0) * (n + links.neighbours.size))
        _run(team, _hops, work, lambda: np.full((2, n), UNSET, np.uint32), links, pairs, values)
    else:
        rows = _Rows.of(graph, MEASURES.index(measure))
        _run(team, _compare_rows, entries + pairs.slots, lambda: np.zeros(n), rows, pairs, values)
    return values


def _run(
    team: Team, task: Any, work: Offsets, new_scratch: Callable[[], NDArray[Any]], *arguments: Any
) -> None:
    scratch: dict[int, NDArray[Any]] = {}

    def run_slice(worker: int, first: int, last: int) -> None:
        if worker not in scratch:
            scratch[worker] = new_scratch()
        task(first, last, *arguments, scratch[worker])

    team.split(run_slice, work.size - 1, work)


class _Rows(NamedTuple):
    """Adjacency rows, scaled by powers of two so that their squares stay in range."""

    measure: int
    original: Adjacency
    scaled: Adjacency
    loops: Floats  # the diagonal, which only the cosine counts
    norms: Floats  # each row's sum for Jaccard, and otherwise its sum of squares
    unit: float  # what a scaled weight of 1 stands for, in the structural distance

    @staticmethod
    def of(graph: Graph, measure: int) -> "_Rows":
        links, degrees = graph.links, graph.degrees  # which refuses sums that would overflow
        weights, loops, exponent = links.weights, np.zeros(graph.n_nodes), 0
        if measure == _COSINE and (weights.size or graph.loops.any()):
            by_node = np.frexp(degrees)[1]
            loops = np.ldexp(2 * graph.loops, -by_node)
            weights = np.ldexp(links.explicit_weights(), -by_node[links.owners()])
        elif measure == _STRUCTURAL and weights.size:
            exponent = int(np.frexp(weights.max())[1])
            weights = np.ldexp(weights, -exponent)
        scaled = links._replace(weights=frozen(weights))
        summed = scaled if measure == _JACCARD else scaled._replace(weights=frozen(weights**2))
        norms = summed.strengths(Team(1)) + loops**2
        return _Rows(measure, links, scaled, loops, norms, 2.0**exponent)


@kernel
def _compare_rows(
    first: int, last: int, rows: _Rows, pairs: Pairs, values: Floats, dense: Floats
) -> None:
    """Spread each node's row out in `dense`, so that a pair costs only its partner's row."""
    links = rows.scaled
    for node in range(first, last):
        if pairs.slots[node] == pairs.slots[node + 1]:
            continue
        dense[node] = rows.loops[node]
        for entry in row(links, node):
            dense[links.neighbours[entry]] = weight_at(links, entry)
        for slot in range(pairs.slots[node], pairs.slots[node + 1]):
            partner = _partner(pairs, node, slot)
            if rows.measure == _JACCARD:
                values[slot] = _jaccard(rows, node, partner, dense)
            elif rows.measure == _COSINE:
                norms = np.sqrt(rows.norms[node] * rows.norms[partner])
                values[slot] = min(_dot(rows, partner, dense) / norms, 1.0) if norms else 0.0
            else:
                values[slot] = _structural(rows, node, partner, dense)
        dense[node] = 0
        for entry in row(links, node):
            dense[links.neighbours[entry]] = 0


@inlined
def _partner(pairs: Pairs, node: int, slot: int) -> int:
    return pairs.partners[pairs.starts[node] + slot - pairs.slots[node]]


@inlined
def _jaccard(rows: _Rows, node: int, partner: int, dense: Floats) -> float:
    shared = 0.0
    for entry in row(rows.scaled, partner):
        shared += min(dense[rows.scaled.neighbours[entry]], weight_at(rows.scaled, entry))
    either = rows.norms[node] + rows.norms[partner] - shared
    return min(shared / either, 1.0) if shared else 0.0


@inlined
def _dot(rows: _Rows, partner: int, dense: Floats) -> float:
    total = 0.0
    for entry in row(rows.scaled, partner):
        total += dense[rows.scaled.neighbours[entry]] * weight_at(rows.scaled, entry)
    return total + dense[partner] * rows.loops[partner]


@inlined
def _structural(rows: _Rows, node: int, partner: int, dense: Floats) -> float:
    norms = rows.norms[node] + rows.norms[partner]
    square = norms - 2 * (_dot(rows, partner, dense) + dense[partner] ** 2)
    if not rows.scaled.weights.size or square > max(_CANCELLED * norms, _UNDERFLOWED):
        return np.sqrt(square) * rows.unit
    return _structural_by_terms(rows.original, node, partner)


@inlined
def _structural_by_terms(links: Adjacency, node: int, partner: int) -> float:
    """The same from the differences themselves, which costs both rows but loses no digits."""
    mine, theirs, distance = links.offsets[node], links.offsets[partner], 0.0
    while mine < links.offsets[node + 1] or theirs < links.offsets[partner + 1]:
        my_next = links.neighbours[mine] if mine < links.offsets[node + 1] else UNSET
        their_next = links.neighbours[theirs] if theirs < links.offsets[partner + 1] else UNSET
        third, difference = min(my_next, their_next), 0.0
        if my_next == third:
            difference, mine = difference + links.weights[mine], mine + 1
        if their_next == third:
            difference, theirs = difference - links.weights[theirs], theirs + 1
        if third != node and third != partner:
            distance = np.hypot(distance, difference)
    return distance


@kernel
def _hops(
    first: int, last: int, links: Adjacency, pairs: Pairs, values: Floats, scratch: Indices
) -> None:
    """Search from each node, only as far as its partners."""
    hops, queue = scratch[0], scratch[1]
    for node in range(first, last):
        queue[0], hops[node] = node, 0
        head, tail = 0, 1
        for slot in range(pairs.slots[node], pairs.slots[node + 1]):
            partner = _partner(pairs, node, slot)
            while hops[partner] == UNSET and head < tail:
                for entry in row(links, queue[head]):
                    neighbour = links.neighbours[entry]
                    if hops[neighbour] == UNSET:
                        queue[tail], hops[neighbour] = neighbour, hops[queue[head]] + 1
                        tail += 1
                head += 1
            values[slot] = np.inf if hops[partner] == UNSET else hops[partner]
        for reached in queue[:tail]:
            hops[reached] = UNSET


@kernel
def _euclidean(first: int, last: int, features: Floats, pairs: Pairs, values: Floats) -> None:
    for node in range(first, last):
        for slot in range(pairs.slots[node], pairs.slots[node + 1]):
            partner, square = _partner(pairs, node, slot), 0.0
            for column in range(features.shape[1]):
                square += (features[node, column] - features[partner, column]) ** 2
            distance = np.sqrt(square)
            if not _UNDERFLOWED < square < np.inf:
                distance = 0.0
                for column in range(features.shape[1]):
                    distance = np.hypot(
                        distance, features[node, column] - features[partner, column]
                    )
            values[slot] = distance
