"""The largest k-plex, and whether there is one of a given size."""

import numpy as np

from coterie.cohesive.colouring import colour_bound
from coterie.cohesive.degeneracy import Core, ordered_core
from coterie.cohesive.hunt import Hunt, OutOfTime, hunting
from coterie.cohesive.options import checked
from coterie.cohesive.plex_guess import improve_plex, plex_among_hubs, prefix_plex
from coterie.cohesive.plex_neighbourhood import Goal
from coterie.cohesive.plex_pieces import small_plex
from coterie.cohesive.plex_search import PlexSearch
from coterie.cohesive.reach import Reach
from coterie.graph.adjacency import Adjacency
from coterie.graph.convert import GraphLike
from coterie.results.group import Group, sized_group
from coterie.runtime.deadline import Deadline
from coterie.runtime.errors import check_choice, check_count, warn
from coterie.runtime.progress import Progress
from coterie.runtime.threads import Team

_COLOURED_NODES = 2048  # when time runs out, a core of this size is coloured for a better bound


def max_k_plex(
    graph: GraphLike,
    k: int,
    *,
    method: str = "search",
    time_limit: float | None = None,
    threads: int | None = None,
    progress: Progress = False,
) -> Group:
    """A largest set C in which each member has at least |C| − k neighbours. k = 1 gives a clique.

    `method` is "search", a branch and bound, or "ilp", the far slower integer program. If
    `time_limit` seconds pass first, the result is the best found, with a `bound` on the size.
    Weights, loops and direction are ignored. Below 2k − 1 nodes, the answer may be disconnected.

    >>> import coterie as ct
    >>> square_with_tail = [(1, 2), (2, 3), (3, 4), (4, 1), (4, 5)]
    >>> found = ct.max_k_plex(square_with_tail, 2)
    >>> found, found.members
    (<Group: 4 nodes, optimal>, (1, 2, 3, 4))

    Seidman and Foster (1978), "A graph-theoretic generalization of the clique concept".
    """
    deadline, team = Deadline(time_limit), Team(threads)
    check_choice("method", method, ["search", "ilp"])
    graph, k = checked("max_k_plex", graph, k, threads)
    with hunting(graph, team, deadline, progress) as hunt:
        if method == "search":
            hunt_plex(graph.links, k, hunt)
        else:
            from coterie.cohesive.plex_program import solve_plex_program

            solve_plex_program(graph.links, k, hunt)
            if not hunt.settled:
                _first_guess(graph.links, k, 0, hunt)
    return sized_group(graph, hunt.best, hunt.bound)


def find_k_plex(
    graph: GraphLike,
    k: int,
    *,
    size: int,
    time_limit: float | None = None,
    threads: int | None = None,
    progress: Progress = False,
) -> Group | None:
    """A k-plex of exactly `size` nodes, or `None` if there is none.

    The group's `bound` limits the size of any k-plex. If `time_limit` leaves the question open,
    the result is the best group found, which is smaller than `size`, and a warning says so.

    >>> import coterie as ct
    >>> ring = [(1, 2), (2, 3), (3, 4), (4, 5), (5, 1)]
    >>> ct.find_k_plex(ring, 2, size=3).size, ct.find_k_plex(ring, 2, size=4)
    (3, None)
    """
    deadline, team = Deadline(time_limit), Team(threads)
    size = check_count("size", size)
    graph, k = checked("find_k_plex", graph, k, threads)
    with hunting(graph, team, deadline, progress) as hunt:
        if size <= graph.n_nodes:
            hunt_plex(graph.links, k, hunt, size)
    if hunt.bound < size:
        return None
    if hunt.best.size < size:
        warn(
            f"time_limit was reached before a {k}-plex of {size:,} nodes was found or ruled out; "
            f"the result has only {hunt.best.size:,}"
        )
    return sized_group(graph, hunt.best[:size], hunt.bound)  # any part of a k-plex is one


def hunt_plex(links: Adjacency, k: int, hunt: Hunt, size: int | None = None) -> None:
    """Find a largest k-plex, or only settle whether there is one of `size` nodes."""
    least, enough = size or 0, size or links.n_nodes
    core = _first_guess(links, k, least, hunt)
    try:
        improve_plex(core, k, enough, hunt)
        _search(core, k, least, enough, hunt)
    except OutOfTime:
        if core.nodes.size <= _COLOURED_NODES:
            near = Reach(core.links).matrix(np.arange(core.nodes.size, dtype=np.uint32), 1)
            hunt.limit(max(least - 1, colour_bound(near, k)))


def _search(core: Core, k: int, least: int, enough: int, hunt: Hunt) -> None:
    """Seek one node more than the best has, until that fails."""
    seed = 0
    while (wanted := max(hunt.best.size + 1, least)) <= min(hunt.bound, enough):
        if wanted < 2 * k - 1:
            members = small_plex(core, k, wanted, hunt)
        elif find := PlexSearch(core, Goal(k, wanted, min(k, 2)), hunt).first(seed):
            # No k-plex this large ends before this seed, so no larger one ends with it.
            seed, members = find.seed + 1, find.members
        else:
            members = None
        if members is None:
            hunt.limit(wanted - 1)
        else:
            hunt.offer(core.nodes[members])


def _first_guess(links: Adjacency, k: int, least: int, hunt: Hunt) -> Core:
    """Set a first group and bound, and return the core that holds any better of `least` nodes."""
    hunt.offer(np.arange(min(k, links.n_nodes), dtype=np.uint32))
    hunt.offer(plex_among_hubs(links, k))
    least = max(least, hunt.best.size + 1)
    core = ordered_core(links, least - k)
    hunt.offer(core.nodes[prefix_plex(core, k)])
    hunt.limit(max(least - 1, min(core.nodes.size, int(core.n_earlier.max(initial=0)) + k)))
    return core
