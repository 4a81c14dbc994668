"""The few nodes that can share a k-plex with a seed, as a matrix of bits.

In a k-plex of s nodes, each member has at least s − k neighbours. Two adjacent members have at
least s − 2k neighbours in common, and two others at least s − 2k + 2.
"""

from typing import NamedTuple

import numpy as np

from coterie.cohesive.degeneracy import Core, earlier
from coterie.cohesive.views import adjacent
from coterie.runtime.arrays import Flags, Indices
from coterie.runtime.bits import Bits, add, fill
from coterie.runtime.kernels import inlined, kernel

_HUB_DEGREE = 2048


class Goal(NamedTuple):
    """A k-plex of `size` nodes, all within `radius` hops of its seed, or anywhere if that is 0."""

    k: int
    size: int
    radius: int


class Neighbourhood(NamedTuple):
    """A list of nodes, the seed first.

    Attributes:
        nodes: The list.
        places: Each node's place in the list, counted from 1. All 0 between uses.
        tallies: Each node's neighbours in common with the seed. All 0 between uses.
        barred: The nodes that may not be listed.
    """

    nodes: Indices
    places: Indices
    tallies: Indices
    barred: Flags

    @staticmethod
    def of(barred: Flags) -> "Neighbourhood":
        nodes, places, tallies = np.zeros((3, barred.size + 1), np.uint32)
        return Neighbourhood(nodes, places, tallies, barred)


@kernel
def gather(core: Core, goal: Goal, seed: int, horizon: int, around: Neighbourhood) -> int:
    """List the nodes for a k-plex that ends with `seed`, and count them; 0 if there is no hope.

    Later nodes are listed too, up to `horizon`, if they might extend such a k-plex.
    """
    if core.n_earlier[seed] < goal.size - goal.k or around.barred[seed]:
        return 0
    count = _enlist(around, 0, seed)
    for node in earlier(core, seed):
        count = _enlist(around, count, node)
    if goal.size > 2 * goal.k:
        count = _peel_neighbours(core, goal, around, count)
    hopeful = count > goal.size - goal.k
    if hopeful and goal.radius == 0:
        for node in range(horizon):
            count = _enlist(around, count, node)
    elif hopeful:
        layer, needed = 1, max(1, goal.size - 2 * goal.k + 2)
        for _ in range(1, goal.radius):
            layer, count = count, _next_layer(core, around, layer, count, needed, horizon)
        for node in adjacent(core.links, seed)[core.n_earlier[seed] :]:
            if node >= horizon:
                break
            if _shares(core, around, node, goal.size + 1 - 2 * goal.k):
                count = _enlist(around, count, node)
    for node in around.nodes[:count]:
        around.places[node] = 0
    return count if hopeful and count >= goal.size else 0


@kernel
def connect(core: Core, around: Neighbourhood, near: Bits) -> None:
    """Fill in the adjacency matrix `near` of the listed nodes."""
    nodes = around.nodes[: len(near)]
    for place in range(nodes.size):
        around.places[nodes[place]] = place + 1
        fill(near[place], 0)
    for place, node in enumerate(nodes):
        for neighbour in earlier(core, node):
            other = around.places[neighbour]
            if other:
                add(near[place], other - 1)
                add(near[other - 1], place)
    for node in nodes:
        around.places[node] = 0


@inlined
def _enlist(around: Neighbourhood, count: int, node: int) -> int:
    if around.places[node] or around.barred[node]:
        return count
    around.nodes[count], around.places[node] = node, count + 1
    return count + 1


@inlined
def _shares(core: Core, around: Neighbourhood, node: int, needed: int) -> bool:
    """Whether `node`, which comes after the seed, has `needed` listed neighbours."""
    for neighbour in earlier(core, node):
        needed -= around.places[neighbour] > 1
    return needed <= 0


@inlined
def _peel_neighbours(core: Core, goal: Goal, around: Neighbourhood, count: int) -> int:
    """Drop the seed's neighbours that have too few neighbours in common with it."""
    nodes, places, tallies = around.nodes, around.places, around.tallies
    while count > goal.size - goal.k:
        for node in nodes[1:count]:
            common = 0
            for other in earlier(core, node):
                listed = places[other] != 0
                common += listed
                tallies[other] += listed
            tallies[node] += common
        kept = 1
        for node in nodes[1:count]:
            stays = tallies[node] >= goal.size - 2 * goal.k
            nodes[kept], places[node], tallies[node] = node, stays * (kept + 1), 0
            kept += stays
        if kept == count:
            break
        count = kept
    return count


@inlined
def _next_layer(
    core: Core, around: Neighbourhood, first: int, count: int, needed: int, horizon: int
) -> int:
    """List the nodes that have `needed` neighbours among those listed from `first` on."""
    nodes, places, tallies = around.nodes, around.places, around.tallies
    end = count
    for node in nodes[first:count]:
        neighbours = adjacent(core.links, node)
        if neighbours.size > _HUB_DEGREE and needed > 1:
            needed -= 1  # take a hub as adjacent to all, rather than read its row for every seed
            continue
        for other in neighbours:
            if other >= horizon:
                break
            nodes[np.uint64(end)] = other
            end += (tallies[other] | places[other]) == 0
            tallies[other] += places[other] == 0
    for node in nodes[count:end]:
        if tallies[node] >= needed:
            count = _enlist(around, count, node)
        tallies[node] = 0
    return count
