"""The largest k-club."""

from coterie.cohesive.club_hunt import hunt_within
from coterie.cohesive.hunt import hunting
from coterie.cohesive.options import checked
from coterie.graph.convert import GraphLike
from coterie.results.group import Group, sized_group
from coterie.runtime.deadline import Deadline
from coterie.runtime.progress import Progress
from coterie.runtime.threads import Team


def max_k_club(
    graph: GraphLike,
    k: int,
    *,
    time_limit: float | None = None,
    threads: int | None = None,
    progress: Progress = False,
) -> Group:
    """A largest set of nodes whose own subgraph has a diameter of at most k.

    If `time_limit` seconds pass first, the result is the best found, with a `bound` on the size.
    Weights, loops and direction are ignored.

    >>> import coterie as ct
    >>> pentagon_with_tail = [(1, 2), (2, 3), (3, 4), (4, 5), (5, 1), (5, 6)]
    >>> found = ct.max_k_club(pentagon_with_tail, 2)
    >>> found, found.members
    (<Group: 5 nodes, optimal>, (1, 2, 3, 4, 5))

    Mokken (1979), "Cliques, clubs and clans".
    """
    deadline, team = Deadline(time_limit), Team(threads)
    graph, k = checked("max_k_club", graph, k, threads)
    with hunting(graph, team, deadline, progress) as hunt:
        hunt_within(graph.links, k, hunt, confined=True)
    return sized_group(graph, hunt.best, hunt.bound)
