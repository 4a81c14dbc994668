"""Edge betweenness."""

from collections.abc import Hashable

from coterie.graph.convert import GraphLike, as_graph
from coterie.graph.graph import undirected_for
from coterie.hierarchy.edges import EdgeList
from coterie.hierarchy.traffic import Traffic
from coterie.runtime.progress import Progress, reporting
from coterie.runtime.threads import Team

_ROUNDING = 1e-14  # for each node


def edge_betweenness(
    graph: GraphLike,
    *,
    endpoints: bool = True,
    threads: int | None = None,
    progress: Progress = False,
) -> dict[tuple[Hashable, Hashable], float]:
    """How many shortest paths run along each edge: Σ σ_uv(e)/σ_uv over the connected pairs {u, v}.

    Weights are ignored, and a loop scores 0. Each key has its ends in the order of `graph.nodes`.
    `endpoints=False` leaves out the pairs that include an end of the edge itself.

    >>> import coterie as ct
    >>> ct.edge_betweenness([("a", "b"), ("b", "c"), ("c", "d")])
    {('a', 'b'): 3.0, ('b', 'c'): 4.0, ('c', 'd'): 3.0}

    Girvan and Newman, "Community structure in social and biological networks" (2002).
    """
    team = Team(threads)
    graph = undirected_for("edge_betweenness", as_graph(graph, threads=threads))
    traffic = Traffic(graph.links, team)
    with reporting(progress) as report:
        traffic.score(traffic.explore(0, graph.n_nodes), endpoints=bool(endpoints), report=report)
    scores = traffic.scores
    scores[scores < _ROUNDING * graph.n_nodes] = 0  # all that is left of a difference

    edges = EdgeList.of(graph.links)
    ends = zip(
        graph.nodes[edges.sources].tolist(), graph.nodes[edges.targets].tolist(), strict=True
    )
    looped = graph.nodes[graph.loops > 0].tolist()
    return dict(zip(ends, scores.tolist(), strict=True)) | {(node, node): 0.0 for node in looped}
