"""The graph and the k that every relaxed clique starts from."""

from coterie.graph.convert import GraphLike, as_graph
from coterie.graph.graph import Graph, undirected_for
from coterie.runtime.errors import check_count


def checked(method: str, graph: GraphLike, k: int, threads: int | None = None) -> tuple[Graph, int]:
    """The graph without direction, and k no larger than can matter."""
    k = check_count("k", k)
    graph = undirected_for(method, as_graph(graph, threads=threads))
    return graph, min(k, max(graph.n_nodes, 1))
