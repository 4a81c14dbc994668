"""The largest set with all its nodes within k hops: guess, peel, and search what is left."""

from collections.abc import Iterator

import numpy as np

from coterie.cohesive.club_search import Region, search_region
from coterie.cohesive.colouring import colour_bound
from coterie.cohesive.degeneracy import induced
from coterie.cohesive.hunt import Find, Hunt
from coterie.cohesive.plex import hunt_plex
from coterie.cohesive.reach import Reach
from coterie.cohesive.regions import Regions, ball_ceilings, is_one_region, peeled
from coterie.cohesive.views import neighbours_of
from coterie.graph.adjacency import Adjacency
from coterie.graph.components import components
from coterie.runtime.arrays import Indices, Offsets
from coterie.runtime.bits import Bits, unpacked

_CENTRES = 8  # nodes around which to try a ball, and neighbours to pair with each
_GREEDY_NODES = 8192


def hunt_within(links: Adjacency, k: int, hunt: Hunt, *, confined: bool) -> None:
    """Find a largest k-club if paths are `confined` to the group, and otherwise a k-clique."""
    if k == 1 or links.neighbours.size == 0:
        hunt_plex(links, 1, hunt)
        return
    reach = Reach(links)
    labels, _ = components(links, hunt.team)
    component_sizes = np.bincount(labels)
    if component_sizes.max() <= k + 1:  # no path is longer than k
        hunt.offer(np.flatnonzero(labels == component_sizes.argmax()).astype(np.uint32))
    ceilings = np.minimum(ball_ceilings(links, k), component_sizes[labels])
    _try_balls(reach, k, hunt)
    hunt.limit(_h_index(ceilings))

    def peel(nodes: Indices) -> tuple[Indices, Offsets]:
        if hunt.settled:
            return nodes[:0], ceilings[:0]
        wanted = hunt.best.size + 1
        nodes, sizes = peeled(links, nodes, k, wanted, hunt.team, hunt.tick, confined=confined)
        hunt.limit(_h_index(sizes))
        return nodes, sizes

    nodes, sizes = peel(np.flatnonzero(ceilings > hunt.best.size).astype(np.uint32))
    if hunt.settled:
        return
    start = nodes if is_one_region(sizes) else nodes[np.isin(nodes, reach.ball(nodes[:1], k))]
    if hunt.offer(_drop_greedily(reach, start[:_GREEDY_NODES], k, hunt, confined)):
        nodes, sizes = peel(nodes)
    if confined and not hunt.settled and is_one_region(sizes):
        clique = _largest_clique(links, nodes, sizes, k, hunt)
        if hunt.offer(_drop_greedily(reach, clique, k, hunt, confined)):
            nodes, sizes = peel(nodes)
    if hunt.settled:
        return
    names = np.arange(links.n_nodes, dtype=np.uint32)
    if confined:
        links, nodes, names = induced(links, nodes), names[: nodes.size], nodes
    _search(links, nodes, names, sizes, k, hunt, confined)


def _h_index(sizes: Offsets) -> int:
    """The largest s for which s nodes each have s nodes within reach."""
    return int(np.count_nonzero(np.sort(sizes)[::-1] > np.arange(sizes.size)))


def _try_balls(reach: Reach, k: int, hunt: Hunt) -> None:
    """The nodes within k/2 hops of a node, or of the middle of an edge, are a k-club."""
    links = reach.links
    promise = ball_ceilings(links, k // 2) + links.counts() / links.n_nodes
    for centre in (-promise).argsort(kind="stable")[:_CENTRES]:
        neighbours = neighbours_of(links, centre)
        partners = neighbours[(-promise[neighbours]).argsort(kind="stable")[: _CENTRES * (k % 2)]]
        for partner in [centre, *partners]:
            hunt.offer(reach.ball(np.unique(np.array([centre, partner], np.uint32)), k // 2))


def _drop_greedily(reach: Reach, nodes: Indices, k: int, hunt: Hunt, confined: bool) -> Indices:
    """Drop the node that is too far from the most others, until none is too far from any.

    Where dropping nodes lengthens paths, they are measured again half-way.
    """
    while nodes.size > hunt.best.size:
        dropped = _drop_order(reach.matrix(nodes, k, hunt.tick, confined=confined))
        nodes = np.delete(nodes, dropped[: (len(dropped) + 1) // 2] if confined else dropped)
        if not (confined and dropped):
            return nodes
    return nodes[:0]


def _drop_order(near: Bits) -> list[int]:
    """The nodes that a greedy search for a clique drops, the least linked first."""
    count, dropped = len(near), []
    linked = np.bitwise_count(near).sum(axis=1, dtype=np.int32)
    for left in range(count, 0, -1):
        weakest = int(linked.argmin())
        if linked[weakest] == left:
            break
        linked -= unpacked(near[weakest], count)
        linked[weakest] = 2 * count
        dropped.append(weakest)
    return dropped


def _largest_clique(
    links: Adjacency, nodes: Indices, sizes: Offsets, k: int, hunt: Hunt
) -> Indices:
    """The largest k-clique among `nodes`: far easier to find than a k-club, and a bound on one."""
    inner, places = induced(links, nodes), np.arange(nodes.size, dtype=np.uint32)
    relaxed = Hunt(hunt.team, hunt.deadline, lambda _, *share: hunt.tell(*share), hunt.bound)
    relaxed.offer(hunt.best)
    try:
        relaxed.offer(nodes[_drop_greedily(Reach(inner), places, k, hunt, False)])
        _search(inner, places, nodes, sizes, k, relaxed, False)
    finally:
        hunt.limit(relaxed.bound)
    return relaxed.best


def _search(
    links: Adjacency,
    nodes: Indices,
    names: Indices,
    sizes: Offsets,
    k: int,
    hunt: Hunt,
    confined: bool,
) -> None:
    """Seek a larger group from each of `nodes` in turn, among those before it.

    `names` are the numbers that `hunt` has for the nodes of `links`.
    """
    regions, reaches = Regions(links.n_nodes, nodes, sizes, k), {0: Reach(links)}
    whole = None
    if is_one_region(sizes):
        whole = Region.of(reaches[0], nodes, k, hunt.tick, confined=confined)
        hunt.limit(colour_bound(whole.near, 1))

    def search(worker: int, first: int, last: int) -> Iterator[Find | int]:
        if worker not in reaches:
            reaches[worker] = Reach(links)
        for seed, places, near in regions.cover(reaches[worker], first, last, later_too=False):
            region = whole or Region.of(reaches[worker], near, k, hunt.check, confined=confined)
            yield from search_region(region, places, hunt.best.size + 1, seed - places.start)
            if seed + len(places) < last:
                yield seed + len(places)

    seed = hunt.best.size
    while not hunt.settled and (find := hunt.sweep(search, seed, nodes.size)):
        hunt.offer(names[find.members])
        seed = find.seed
    hunt.limit(hunt.best.size)
