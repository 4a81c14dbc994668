"""An approximate Cholesky factor of a Laplacian, with which tiny spectral gaps cost little.

Eliminating a node joins all its neighbours in a clique. Here a random tree of the same expected
weights takes the clique's place, so the graph never grows. On a path the factor is exact.

Kyng and Sachdeva (2016), "Approximate Gaussian elimination for Laplacians".
"""

from typing import NamedTuple

import numpy as np

from coterie.cuts.ticks import Tick
from coterie.graph.adjacency import Adjacency, row, weight_at
from coterie.runtime.arrays import Floats, Indices, Offsets
from coterie.runtime.kernels import inlined, kernel
from coterie.runtime.seeds import random_fraction

_END = -1
_ENTRIES_PER_CALL = 1_000_000


class Factor(NamedTuple):
    """Column i passes `shares` of node i's value on to `targets`. Nodes are numbered by `ranks`."""

    ranks: Indices
    offsets: Offsets
    targets: Indices
    shares: Floats
    pivots: Floats
    roots: Floats  # the factored matrix is divided by these on both sides
    values: Floats  # scratch


NO_FACTOR = Factor(
    np.empty(0, np.uint32), np.empty(0, np.int64), np.empty(0, np.uint32), *np.empty((4, 0))
)


class _Remainder(NamedTuple):
    """The graph not yet eliminated. Each edge is in a linked list at its earlier end."""

    heads: Offsets
    following: Offsets
    ends: Indices
    weights: Floats
    grounding: Floats


def factorise(links: Adjacency, grounding: Floats, roots: Floats, seed: int, tick: Tick) -> Factor:
    """The factor of L + diag(`grounding`), eliminating nodes of few links first."""
    n, n_edges = links.n_nodes, links.neighbours.size // 2
    order = (links.counts() + np.random.default_rng(seed).random(n)).argsort(kind="stable")
    ranks = np.empty(n, np.uint32)
    ranks[order] = np.arange(n)
    lists = np.full(n, _END), np.empty(n_edges, np.int64), np.empty(n_edges, np.uint32)
    rest = _Remainder(*lists, np.empty(n_edges), grounding[order])
    _list_edges(links, ranks, rest)

    offsets, pivots, tally = np.zeros(n + 1, np.int64), np.empty(n), np.zeros(n)
    factor = Factor(ranks, offsets, NO_FACTOR.targets, NO_FACTOR.shares, pivots, roots, np.empty(n))
    slots, done = np.empty(n, np.int64), 0
    while done < n:
        tick()
        if factor.targets.size < offsets[done] + n:
            room = np.empty(max(factor.targets.size, 2 * n_edges + n), np.uint32)
            factor = factor._replace(
                targets=np.append(factor.targets, room),
                shares=np.append(factor.shares, np.empty(room.size)),
            )
        done = _eliminate(done, rest, factor, tally, slots, seed)
    return factor


@kernel
def solve(factor: Factor, vector: Floats) -> None:
    """Multiply `vector` by the inverse of the factored matrix."""
    ranks, offsets, targets, shares, pivots, roots, values = factor
    for node in range(vector.size):
        values[ranks[node]] = vector[node] * roots[node]
    for node in range(vector.size):
        value = values[node]
        for entry in range(np.uint64(offsets[node]), np.uint64(offsets[node + 1])):
            values[targets[entry]] += shares[entry] * value
    for node in range(vector.size - 1, -1, -1):
        value = values[node] / pivots[node]
        for entry in range(np.uint64(offsets[node]), np.uint64(offsets[node + 1])):
            value += shares[entry] * values[targets[entry]]
        values[node] = value
    for node in range(vector.size):
        vector[node] = values[ranks[node]] * roots[node]


@kernel
def _list_edges(links: Adjacency, ranks: Indices, rest: _Remainder) -> None:
    slot = 0
    for node in range(ranks.size):
        for entry in row(links, node):
            if ranks[node] < ranks[links.neighbours[entry]]:
                _join(
                    rest, slot, ranks[node], ranks[links.neighbours[entry]], weight_at(links, entry)
                )
                slot += 1


@inlined
def _join(rest: _Remainder, slot: int, one: int, other: int, weight: float) -> None:
    earlier = min(one, other)
    rest.ends[slot], rest.weights[slot] = max(one, other), weight
    rest.following[slot], rest.heads[earlier] = rest.heads[earlier], slot


@kernel
def _eliminate(
    first: int, rest: _Remainder, factor: Factor, tally: Floats, slots: Offsets, seed: int
) -> int:
    """Eliminate nodes from `first` on, while the factor has room. Returns the next node."""
    n, running = tally.size, factor.values
    for node in range(first, n):
        start = factor.offsets[node]
        if start + n > factor.targets.size or start > factor.offsets[first] + _ENTRIES_PER_CALL:
            return node
        count = _gather(rest, node, tally, factor.targets[start:], slots)
        neighbours = factor.targets[start : start + count]
        _sort_by(neighbours, tally)
        total = 0.0
        for i in range(count):
            total += tally[neighbours[i]]
            running[i] = total
        # A component's last node has no pivot, as L is singular. Any value pins it down.
        pivot = total + rest.grounding[node] if count else max(rest.grounding[node], 1e-4)
        factor.pivots[node], factor.offsets[node + 1] = pivot, start + count

        for i in range(count):
            share = factor.shares[start + i] = tally[neighbours[i]] / pivot
            tally[neighbours[i]] = 0.0
            rest.grounding[neighbours[i]] += share * rest.grounding[node]
            if i + 1 < count:  # one edge stands for those to all the heavier neighbours
                heavier = total - running[i]
                drawn = running[i] + heavier * random_fraction(seed, start + i)
                partner = neighbours[_first_above(running, drawn, i + 1, count - 1)]
                _join(rest, slots[i], neighbours[i], partner, max(share * heavier, 1e-200))
    return n


@inlined
def _gather(rest: _Remainder, node: int, tally: Floats, neighbours: Indices, slots: Offsets) -> int:
    """List and count a node's neighbours, with a freed slot for each, and tally their weights."""
    count, slot = 0, rest.heads[node]
    while slot != _END:
        neighbour = rest.ends[slot]
        if tally[neighbour] == 0:
            neighbours[count], slots[count] = neighbour, slot
            count += 1
        tally[neighbour] += rest.weights[slot]
        slot = rest.following[slot]
    return count


@inlined
def _sort_by(items: Indices, keys: Floats) -> None:
    """Shell's sort, which needs no memory and suits short lists."""
    gap = 1
    while 9 * gap < items.size:
        gap = 3 * gap + 1
    while gap:
        for i in range(gap, items.size):
            item, place = items[i], i
            while place >= gap and keys[items[place - gap]] > keys[item]:
                items[place] = items[place - gap]
                place -= gap
            items[place] = item
        gap //= 3


@inlined
def _first_above(ascending: Floats, value: float, low: int, high: int) -> int:
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if ascending[middle] > value else (middle + 1, high)
    return low
