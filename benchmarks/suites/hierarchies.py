"""Trees and betweenness. Our clock starts at a CSR matrix, and a peer's at its own graph."""

import numpy as np
from scipy import sparse

import coterie as ct
from benchmarks import peers
from benchmarks.results import least, mean, most
from benchmarks.suite import Case, Contender, Suite, Target
from coterie.results.dendrogram import dendrogram_of, nodes_merged

WITH_HUBS = ("as-22july06", "cond-mat-2005", "email-Enron")


def star(n_leaves=100_000):
    def build():
        ends = np.zeros(n_leaves, int), np.arange(1, n_leaves + 1)
        spokes = sparse.csr_array((np.ones(n_leaves), ends), shape=(n_leaves + 1,) * 2)
        return spokes + spokes.T

    return Case("star-100k", build)


def ours(run, answer=lambda tree: tree.best().labels):
    return Contender("coterie", lambda job: job.matrix, run, answer, ours=True)


def igraph_best(tree):
    return tree.as_clustering().membership


def scikit_network_input(job):
    from sknetwork.hierarchy import Paris

    return Paris, sparse.csr_matrix(job.matrix)


def scikit_network_paris(prepared, job):
    paris, matrix = prepared
    # Its own sorting can put a cluster before its parts, so `best_level` sorts, off the clock.
    return paris(reorder=False).fit_predict(matrix)


def best_level(job, linkage):
    """The modularity of a tree's best level. Both contenders' trees get the same sweep."""
    graph = ct.as_graph(job.matrix)
    heights = [0.0] * graph.n_nodes
    for left, right, height, _ in linkage.tolist():
        heights.append(max(height, heights[int(left)], heights[int(right)]))
    order = np.argsort(heights[graph.n_nodes :], kind="stable")
    return peers.modularity(job, dendrogram_of(graph, nodes_merged(linkage)[order]).best().labels)


def networkit_betweenness(graph, job):
    import networkit

    graph.indexEdges()
    scores = networkit.centrality.Betweenness(graph, computeEdgeCentrality=True).run().edgeScores()
    return np.divide(scores, 2)


def slowest_large(results):
    large = results.where(lambda row: row.case.graph not in WITH_HUBS)
    return most(large.each(lambda row: row["coterie"].seconds))


def hubs_and_large(folder):
    return [*folder.named(*WITH_HUBS, "com-dblp"), star()]


def is_affordable(case):
    """The peers' time grows with the square of a hub's degree, so they skip the large cases."""
    return case.graph in WITH_HUBS


GIRVAN_NEWMAN = Suite(
    "Girvan–Newman",
    lambda folder: folder.named("football", "jazz", "celegans_metabolic", "email"),
    [
        ours(lambda matrix, job: ct.girvan_newman(matrix, threads=job.threads)),
        Contender(
            "igraph", peers.igraph_graph, lambda g, job: g.community_edge_betweenness(), igraph_best
        ),
    ],
    score=peers.modularity,
    quality="modularity",
    targets=[
        Target(
            "speed over igraph, football apart",
            lambda r: r.where(lambda row: row.case.graph != "football").speedup("igraph"),
            at_least=10,
        ),
        Target("modularity minus igraph's, at worst", lambda r: least(r.leads("igraph")), -1e-9),
    ],
    seeded=False,
)

BETWEENNESS = Suite(
    "Edge betweenness",
    lambda folder: folder.named("jazz", "celegans_metabolic", "email", "polblogs", "power", "3elt"),
    [
        ours(
            lambda matrix, job: ct.edge_betweenness(matrix, threads=job.threads),
            lambda scores: list(scores.values()),
        ),
        Contender("igraph", peers.igraph_graph, lambda graph, job: graph.edge_betweenness()),
        Contender("NetworKit", peers.networkit_graph, networkit_betweenness),
    ],
    score=lambda job, scores: float(np.max(scores)),
    quality="highest score",
    targets=[Target("speed over igraph", lambda r: r.speedup("igraph"), at_least=3)],
    seeded=False,
)

GREEDY = Suite(
    "Greedy merging",
    hubs_and_large,
    [
        ours(lambda matrix, job: ct.greedy_modularity(matrix, threads=job.threads)),
        Contender(
            "igraph",
            peers.igraph_graph,
            lambda graph, job: graph.community_fastgreedy(peers.igraph_weights(graph)),
            igraph_best,
            takes=is_affordable,
        ),
    ],
    score=peers.modularity,
    quality="modularity",
    targets=[
        Target("speed over igraph", lambda r: r.speedup("igraph"), at_least=5),
        # The order of the nodes decides ties, and that alone moves the result by up to 0.03.
        Target("mean modularity minus igraph's", lambda r: mean(r.leads("igraph")), -0.005),
        Target("seconds on com-dblp or the star", slowest_large, at_most=5),
    ],
    seeded=False,
)

PARIS = Suite(
    "Paris",
    hubs_and_large,
    [
        ours(lambda matrix, job: ct.paris(matrix, threads=job.threads), lambda tree: tree.linkage),
        Contender(
            "scikit-network", scikit_network_input, scikit_network_paris, takes=is_affordable
        ),
    ],
    score=best_level,
    quality="modularity",
    targets=[
        Target("speed over scikit-network", lambda r: r.speedup(), at_least=5),
        Target("mean modularity minus its", lambda r: mean(r.leads("scikit-network")), -0.005),
        Target("seconds on com-dblp or the star", slowest_large, at_most=5),
    ],
    seeded=False,
)
