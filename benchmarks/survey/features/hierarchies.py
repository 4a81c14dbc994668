"""Similarity, trees and betweenness."""

import functools

import numpy as np

import coterie as ct
from benchmarks.peers import igraph_weights
from benchmarks.suites.hierarchies import best_level, networkit_betweenness
from benchmarks.survey.feature import feature, modularity

UNCONVERTED = ("grid", "star", "path", "dense", "tiny", "names")


def best_modularity(given, tree):
    if hasattr(tree, "as_clustering"):
        return modularity(given, tree.as_clustering())
    return best_level(given.job, getattr(tree, "linkage", tree))


def similarity(**options):
    return lambda graph, given: ct.similarity(graph, threads=given.threads, **options)


def igraph_edge_jaccard(graph, given):
    return graph.similarity_jaccard(pairs=graph.get_edgelist(), loops=False)


def networkit_edge_jaccard(graph, given):
    import networkit

    graph.indexEdges()
    triangles = networkit.sparsification.TriangleEdgeScore(graph).run().scores()
    return networkit.distance.JaccardDistance(graph, triangles).getAttribute()


def scikit_learn_cosine(matrix, given):
    from sklearn.metrics.pairwise import cosine_similarity

    return cosine_similarity(matrix)


def scipy_hops(matrix, given):
    from scipy.sparse import csgraph

    return csgraph.shortest_path(matrix, "D", unweighted=True)


@functools.cache
def points(n_nodes):
    return np.random.default_rng(1).normal(size=(n_nodes, 8))


def by_points(method, **options):
    def run(graph, given):
        return method(graph, features=points(given.n_nodes), threads=given.threads, **options)

    return run


def scipy_euclidean(matrix, given):
    from scipy.spatial.distance import cdist

    return cdist(points(given.n_nodes), points(given.n_nodes))


def scipy_linkage(graph, given):
    from scipy.cluster.hierarchy import linkage
    from scipy.spatial.distance import squareform

    distances = 1 - np.array(graph.similarity_jaccard(loops=False))
    return linkage(squareform(distances, checks=False), "average")


def scikit_learn_along_edges(matrix, given):
    from sklearn.cluster import linkage_tree

    return linkage_tree(points(given.n_nodes), connectivity=matrix, linkage="average")


def scikit_network_paris(matrix, given):
    from sknetwork.hierarchy import Paris

    return Paris(reorder=False).fit_predict(matrix)


def igraph_greedy(graph, given):
    return graph.community_fastgreedy(igraph_weights(graph))


def igraph_girvan_newman(graph, given):
    return graph.community_edge_betweenness(weights=igraph_weights(graph))


@functools.lru_cache(1)
def tree_of(given):
    return ct.greedy_modularity(given.graph)


def scipy_cut(matrix, given):
    from scipy.cluster.hierarchy import fcluster

    return fcluster(tree_of(given).linkage, 10, "maxclust")


ALL_PAIRS = {"small": 100, "large": 200, "power": 2}

FEATURES = [
    feature(
        "similarity",
        similarity(),
        {"igraph": lambda graph, given: graph.similarity_jaccard(loops=False)},
        **ALL_PAIRS,
    ),
    feature(
        "similarity cosine",
        similarity(measure="cosine"),
        {"scikit-learn": scikit_learn_cosine},
        **ALL_PAIRS,
    ),
    feature(
        "similarity hops",
        similarity(measure="hops"),
        {"igraph": lambda graph, given: graph.distances(), "SciPy": scipy_hops},
        **ALL_PAIRS,
    ),
    feature(
        "similarity euclidean",
        by_points(ct.similarity),
        {"SciPy": scipy_euclidean},
        kinds=["grid"],
        **ALL_PAIRS,
    ),
    feature(
        "similarity of edges",
        similarity(pairs="edges"),
        {"igraph": igraph_edge_jaccard, "NetworKit": networkit_edge_jaccard},
        large=10_000,
    ),
    feature(
        "agglomerative",
        lambda graph, given: ct.agglomerative(graph, threads=given.threads),
        {"igraph and SciPy": scipy_linkage},
        **ALL_PAIRS,
    ),
    feature(
        "agglomerative along edges",
        by_points(ct.agglomerative, along_edges=True),
        {"scikit-learn": scikit_learn_along_edges},
        large=10_000,
        kinds=["grid", "star", "path", "dense"],
    ),
    feature(
        "greedy_modularity",
        lambda graph, given: ct.greedy_modularity(graph, threads=given.threads),
        {"igraph": igraph_greedy},
        score=best_modularity,
        large=10_000,
    ),
    feature(
        "paris",
        lambda graph, given: ct.paris(graph, threads=given.threads),
        {"scikit-network": scikit_network_paris},
        score=best_modularity,
        large=10_000,
    ),
    feature(
        "edge_betweenness",
        lambda graph, given: ct.edge_betweenness(graph, threads=given.threads),
        {
            "igraph": lambda graph, given: graph.edge_betweenness(),
            "NetworKit": networkit_betweenness,
        },
        small=100,
        large=500,
        power=2,
    ),
    feature(
        "girvan_newman",
        lambda graph, given: ct.girvan_newman(graph, threads=given.threads),
        {"igraph": igraph_girvan_newman},
        score=best_modularity,
        small=100,
        large=100,
        power=3,
    ),
    feature(
        "Dendrogram.cut",
        lambda graph, given: tree_of(given).cut(10),
        {"SciPy": scipy_cut},
        large=10_000,
        kinds=UNCONVERTED,
    ),
    feature(
        "Dendrogram.best",
        lambda graph, given: tree_of(given).best(),
        large=10_000,
        kinds=UNCONVERTED,
    ),
]
