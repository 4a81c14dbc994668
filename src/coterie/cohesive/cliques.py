"""k-cliques, whose nodes are within k hops of each other in the whole graph, and k-clans."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from coterie.cohesive.club_hunt import hunt_within
from coterie.cohesive.hunt import check_matrix, hunting
from coterie.cohesive.maximal_cliques import matrix_cliques, maximal_cliques
from coterie.cohesive.options import checked
from coterie.cohesive.reach import Reach
from coterie.cohesive.regions import Regions, ball_ceilings, peeled
from coterie.cohesive.stream import Stream, Tick, streamed
from coterie.cohesive.twins import thinned
from coterie.graph.adjacency import Adjacency
from coterie.graph.convert import GraphLike
from coterie.results.group import Group, sized_group
from coterie.runtime.arrays import Indices
from coterie.runtime.bits import WORD
from coterie.runtime.deadline import Deadline
from coterie.runtime.errors import check_count
from coterie.runtime.progress import Progress
from coterie.runtime.threads import Team


def max_k_clique(
    graph: GraphLike,
    k: int,
    *,
    time_limit: float | None = None,
    threads: int | None = None,
    progress: Progress = False,
) -> Group:
    """A largest set of nodes that are all within k hops of each other. k = 1 gives a clique.

    Paths may leave the set. If `time_limit` seconds pass first, the result is the best found, with
    a `bound` on the size. Weights, loops and direction are ignored.

    >>> import coterie as ct
    >>> ct.max_k_clique([(1, 2), (2, 3), (3, 4), (3, 5)], 2).members
    (2, 3, 4, 5)

    Luce (1950), "Connectivity and generalized cliques in sociometric group structure".
    """
    deadline, team = Deadline(time_limit), Team(threads)
    graph, k = checked("max_k_clique", graph, k, threads)
    with hunting(graph, team, deadline, progress) as hunt:
        hunt_within(graph.links, k, hunt, confined=False)
    return sized_group(graph, hunt.best, hunt.bound)


def k_cliques(
    graph: GraphLike,
    k: int,
    *,
    min_size: int = 1,
    time_limit: float | None = None,
    progress: Progress = False,
) -> Stream:
    """The maximal sets of nodes that are all within k hops of each other, found on demand.

    Paths may leave the set. Sets of fewer than `min_size` nodes are not sought. If `time_limit`
    seconds pass, the stream ends with a warning. This is not clique percolation.

    >>> import coterie as ct
    >>> ring_with_chord = [(1, 2), (1, 3), (2, 3), (2, 4), (3, 5), (4, 6), (5, 6)]
    >>> sorted(map(sorted, ct.k_cliques(ring_with_chord, 2)))
    [[1, 2, 3, 4, 5], [2, 3, 4, 5, 6]]
    """
    deadline = Deadline(time_limit)
    graph, k = checked("k_cliques", graph, k)
    return streamed(graph, _lister(graph.links, k, min_size, list_cliques), deadline, progress)


def k_clans(
    graph: GraphLike,
    k: int,
    *,
    min_size: int = 1,
    time_limit: float | None = None,
    progress: Progress = False,
) -> Stream:
    """Those of `k_cliques` whose own subgraph has a diameter of at most k.

    Some texts call these k-clubs. Here a k-club need not be a maximal k-clique.

    >>> import coterie as ct
    >>> ring_with_chord = [(1, 2), (1, 3), (2, 3), (2, 4), (3, 5), (4, 6), (5, 6)]
    >>> sorted(map(sorted, ct.k_clans(ring_with_chord, 2)))
    [[2, 3, 4, 5, 6]]

    Mokken (1979), "Cliques, clubs and clans".
    """
    deadline = Deadline(time_limit)
    graph, k = checked("k_clans", graph, k)
    return streamed(graph, _lister(graph.links, k, min_size, _list_clans), deadline, progress)


def list_cliques(links: Adjacency, k: int, min_size: int, tick: Tick) -> Iterator[Indices]:
    """The maximal k-cliques of at least `min_size` nodes."""
    if k == 1:
        for done, batch in maximal_cliques(links, min_size):
            tick(done)
            yield from batch.each()
        return
    nodes = np.flatnonzero(ball_ceilings(links, k) >= min_size).astype(np.uint32)
    nodes, sizes = peeled(links, nodes, k, min_size, Team(1), partial(tick, 0), confined=False)
    reach, regions = Reach(links), Regions(links.n_nodes, nodes, sizes, k)
    for seed, places, region in regions.cover(reach, 0, nodes.size, later_too=True):
        near = reach.matrix(region, k, partial(tick, seed / nodes.size))
        own = np.arange(region.size, dtype=np.uint64)
        near[own, own // WORD] ^= np.uint64(1) << own % WORD
        for place, batch in matrix_cliques(near, region, places, min_size):
            tick((seed + place - places.start) / nodes.size)
            yield from batch.each()


def _list_clans(links: Adjacency, k: int, min_size: int, tick: Tick) -> Iterator[Indices]:
    reach = Reach(links)
    cliques = list_cliques(links, k, min_size, tick)
    return (clique for clique in cliques if reach.all_within(clique, k, confined=True))


def _lister(
    links: Adjacency, k: int, min_size: int, list_groups: Callable[..., Iterator[Indices]]
) -> Callable[[Tick], Iterator[Indices]]:
    """`list_groups`, run without spare twins. A hub past the limit is refused at once."""
    min_size = min(check_count("min_size", min_size), links.n_nodes + 1)
    if k == 1:
        return partial(list_groups, links, k, min_size)
    # With so many twins kept, a group still reaches `min_size`, and still has its diameter.
    thin = thinned(links, max(min_size, 2))
    around_hub = int(thin.links.counts().max(initial=0)) + 1
    if around_hub >= min_size:
        check_matrix(around_hub, "ask max_k_clique for the largest alone")
    return lambda tick: map(thin.expand, list_groups(thin.links, k, min_size, tick))
