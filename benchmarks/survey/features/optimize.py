"""Leiden, Louvain and the searches built on them."""

import coterie as ct
from benchmarks.peers import igraph_weights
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
]
