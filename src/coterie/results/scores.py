"""The public scores of a whole partition."""

from coterie.graph.convert import GraphLike, as_graph
from coterie.measures.modularity import cut_weight, quality
from coterie.measures.nulls import null_model
from coterie.results.coerce import PartitionLike, as_labels
from coterie.runtime.threads import Team


def modularity(
    graph: GraphLike,
    partition: PartitionLike,
    *,
    resolution: float = 1.0,
    null: str | None = None,
    threads: int | None = None,
) -> float:
    """How much more weight lies inside the communities than chance would put there.

    Q = (1/2m) Σᵢⱼ (Aᵢⱼ − γPᵢⱼ) δ(cᵢ, cⱼ), where γ is `resolution` and P is the `null` model:
    "configuration", "bipartite", "erdos-renyi" or "constant". The default is "bipartite" for a
    graph with sides, and otherwise "configuration". Q is NaN for a graph without edges.

    >>> import coterie as ct
    >>> ct.modularity([(0, 1), (2, 3)], [{0, 1}, {2, 3}])
    0.5
    """
    team = Team(threads)
    graph = as_graph(graph, threads=threads)
    model = null_model(graph, null, resolution)
    labels, _ = as_labels(partition, graph.nodes)
    return quality(graph, model, labels, cut_weight(graph.links, labels, team))
