"""Branch and bound for a set of a given size whose nodes are all within k hops of each other.

A branch either keeps a node and drops all that are too far from it, or drops the node. For a
k-club, dropping nodes lengthens paths, so the distances are measured again in every branch.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from coterie.cohesive.colouring import SPARE_SETS, Slack, colour_away
from coterie.cohesive.hunt import EXHAUSTED, FOUND, PAUSED, SLICE, Find
from coterie.cohesive.plex_branch import least_linked
from coterie.cohesive.reach import Reach
from coterie.runtime.arrays import Indices
from coterie.runtime.bits import (
    Bits,
    add,
    assign,
    count_common,
    discard,
    fill,
    has,
    intersect,
    lowest,
    ones,
    size_of,
    unite,
    unpacked,
)
from coterie.runtime.kernels import inlined, kernel

# What to do with a branch, other than split it on a node.
_HOPELESS, _COMPLETE, _AGAIN = -1, -2, -3


class Region(NamedTuple):
    """Nodes, with matrices in which each node is also near itself.

    Attributes:
        nodes: The nodes that the rows stand for.
        hops: k.
        near: The pairs that are within k hops.
        adjacent: For a k-club, the pairs that are within one hop. Otherwise it has no rows.
    """

    nodes: Indices
    hops: int
    near: Bits
    adjacent: Bits

    @staticmethod
    def of(
        reach: Reach, nodes: Indices, hops: int, tick: Callable[[], None], *, confined: bool
    ) -> "Region":
        near = reach.matrix(nodes, hops, tick)
        return Region(nodes, hops, near, reach.matrix(nodes, 1, tick) if confined else near[:0])


class _Tree(NamedTuple):
    """The path from a seed down to the current branch.

    Attributes:
        alive: At each depth, the nodes that are still in play.
        kept: The node that was kept at each depth.
        measured: Two matrices in which to measure distances among the nodes in play.
        spare: Sets to work in.
        no_slack: Zeros: the members of a clique can bear no strangers.
    """

    alive: Bits
    kept: Indices
    measured: Bits
    spare: Bits
    no_slack: Slack


def search_region(region: Region, seeds: range, size: int, shift: int) -> Iterator[Find | int]:
    """Seek a group of at least `size` nodes that ends with one of `seeds`.

    The seeds are rows of the region. In what is yielded, `shift` is added to them.
    """
    count, words = region.near.shape
    tree = _Tree(
        np.empty((count, words), np.uint64),
        np.empty(count, np.uint32),
        np.empty((2, *region.adjacent.shape), np.uint64),
        np.empty((SPARE_SETS + 1, words), np.uint64),
        np.zeros(count, np.int32),
    )
    seed, depth = seeds.start, -1
    while seed < seeds.stop:
        status, seed, depth = _advance(region, tree, size, seed, seeds.stop, depth)
        if status == FOUND:
            yield Find(seed + shift, region.nodes[unpacked(tree.alive[depth], count)])
        elif status == PAUSED:
            yield seed + shift


@kernel
def _advance(
    region: Region, tree: _Tree, size: int, seed: int, last: int, depth: int
) -> tuple[int, int, int]:
    """Go on from `depth` under `seed`. Returns why it stopped, and where."""
    work = 0
    while seed < last:
        if work > SLICE:
            return PAUSED, seed, depth
        if depth < 0:
            depth, tree.kept[0] = 0, seed
            fill(tree.alive[0], seed + 1)
            intersect(tree.alive[0], tree.alive[0], region.near[seed])
        alive = tree.alive[depth]
        work += (size_of(alive) + 1) * (alive.size + 2) * 8
        node = _judge(region.near, tree, depth, size, len(region.adjacent) == 0)
        if node != _HOPELESS and len(region.adjacent):
            count = size_of(alive)
            work += _measure(region, alive, tree.measured)
            node = _judge(tree.measured[region.hops % 2], tree, depth, size, False)
            if node == _COMPLETE and size_of(alive) < count:
                node = _AGAIN
        if node == _COMPLETE:
            return FOUND, seed, depth
        if node == _HOPELESS:
            depth -= 1
            seed += depth < 0
        elif node != _AGAIN:
            depth += 1
            tree.kept[depth] = node
            assign(tree.alive[depth], alive)
            discard(alive, node)
    return EXHAUSTED, seed, depth


@kernel
def _judge(near: Bits, tree: _Tree, depth: int, size: int, hereditary: bool) -> int:
    """Drop what cannot be in a clique of `near` with the kept nodes, and pick a node to try."""
    alive, others = tree.alive[depth], tree.spare[SPARE_SETS]
    fill(others, 0)
    for node in tree.kept[: depth + 1]:
        add(others, node)
        intersect(alive, alive, near[node])
    count, before = size_of(alive), -1
    while count != before:
        before = count
        if count < size or count_common(others, alive) <= depth:
            return _HOPELESS
        for node in ones(alive):
            linked = count_common(near[node], alive)
            if linked < size:
                discard(alive, node)
                count = size_of(alive)
            elif hereditary and linked == count - 1 and has(alive, node):
                intersect(alive, alive, near[node])  # it can stand in for its one stranger
                count -= 1
    weakest = least_linked(near, alive, alive)
    if count_common(near[weakest], alive) == count:
        return _COMPLETE
    assign(others, alive)
    colour_away(near, tree.no_slack, 1, others, size - 1, tree.spare)
    return _HOPELESS if lowest(others) < 0 else weakest


@inlined
def _measure(region: Region, alive: Bits, measured: Bits) -> int:
    """Put the pairs within k hops by paths in `alive` in `measured[k % 2]`. Returns the work."""
    work = 0
    for node in ones(alive):
        intersect(measured[1, node], region.adjacent[node], alive)
    for hop in range(2, region.hops + 1):
        closer, further = measured[(hop - 1) % 2], measured[hop % 2]
        growth = 0
        for node in ones(alive):
            reached = further[node]
            intersect(reached, region.adjacent[node], alive)
            for neighbour in ones(region.adjacent[node]):
                if has(alive, neighbour):
                    unite(reached, reached, closer[neighbour])
                    work += alive.size + 2
            growth += size_of(reached) - size_of(closer[node])
        if growth == 0:
            break
    return work
