"""Leiden, Louvain and the searches built on them."""

from functools import lru_cache

import coterie as ct
from benchmarks.peers import igraph_weights
from benchmarks.suites.nested import graspologic_top, named_edges
from benchmarks.survey.feature import feature, modularity


def networkit(method, **options):
    def run(graph, given):
        import networkit

        return getattr(networkit.community, method)(graph, **options).run()

    return run


def igraph_leiden(graph, given):
    return graph.community_leiden("modularity", igraph_weights(graph), n_iterations=2)


def libreville(matrix, given):
    import cluster_libreville

    return cluster_libreville.leiden(
        matrix, seed=0, n_iterations=2, threads=given.threads, check_symmetry=False
    )


@lru_cache(1)
def edge_list(given):
    return named_edges(given.matrix)


def graspologic(matrix, given):
    """It starts from its own list of edges, and divides a community that reaches its limit."""
    import graspologic_native

    return graspologic_native.hierarchical_leiden(edge_list(given), max_cluster_size=11, seed=1)


def top_modularity(given, tree):
    is_ours = isinstance(tree, ct.Hierarchy)
    return modularity(given, tree.levels[0] if is_ours else graspologic_top((tree, given.n_nodes)))


@lru_cache(2)
def yesterday(given, method):
    """The result before the last hundredth of the nodes came."""
    return method(given.graph.subgraph(given.graph.nodes[: given.n_nodes * 99 // 100]))


def update(method):
    return lambda graph, given: ct.update(graph, yesterday(given, method), threads=given.threads)


def igraph_restarts(graph, given):
    """The usual way to a higher modularity: the best of several runs, of many iterations."""
    weights = igraph_weights(graph)
    runs = (graph.community_leiden("modularity", weights, n_iterations=10) for _ in range(4))
    return max(runs, key=lambda found: found.quality)


FEATURES = [
    feature(
        "leiden",
        lambda graph, given: ct.leiden(graph, threads=given.threads),
        {
            "igraph": igraph_leiden,
            "NetworKit ParallelLeiden": networkit("ParallelLeiden"),
            "libreville": libreville,
        },
        score=modularity,
    ),
    feature(
        "louvain",
        lambda graph, given: ct.louvain(graph, threads=given.threads),
        {
            "igraph": lambda graph, given: graph.community_multilevel(igraph_weights(graph)),
            "NetworKit PLM": networkit("PLM", refine=True),
        },
        score=modularity,
    ),
    feature(
        "leiden, max_size",
        lambda graph, given: ct.leiden(graph, max_size=10, threads=given.threads),
    ),
    feature(
        "leiden, stable",
        lambda graph, given: ct.leiden(graph, iterations="stable", threads=given.threads),
        {
            "igraph": lambda g, given: g.community_leiden(
                "modularity", igraph_weights(g), n_iterations=-1
            )
        },
        score=modularity,
    ),
    feature(
        "leiden, n_communities",
        lambda graph, given: ct.leiden(
            graph, n_communities=len(given.partition) * 3 // 2 + 1, threads=given.threads
        ),
        large=10_000,
    ),
    feature(
        "memetic",
        lambda graph, given: ct.memetic(graph, rounds=1, threads=given.threads),
        {"igraph restarts": igraph_restarts},
        score=modularity,
        large=10_000,
    ),
    feature(
        "nested",
        lambda graph, given: ct.nested(graph, threads=given.threads),
        {"graspologic": graspologic},
        score=top_modularity,
    ),
    feature("update, flat", update(ct.leiden), {"igraph": igraph_leiden}, score=modularity),
    feature(
        "update, nested", update(ct.nested), {"graspologic": graspologic}, score=top_modularity
    ),
]
