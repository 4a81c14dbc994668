"""Overlapping communities."""

import numpy as np

import coterie as ct
from benchmarks.suites.overlap import networkit_lfm, networkit_sets
from benchmarks.survey.feature import feature


def cover_modularity(given, cover):
    """With equal shares for both, since LFM gives no weights."""
    if isinstance(cover, ct.Cover):
        sets = cover.communities
    else:
        sets = [[given.nodes[node] for node in nodes] for nodes in networkit_sets(cover)]
    return ct.modularity(given.graph, ct.Cover.from_communities(sets, nodes=given.nodes))


def percolation(k, kinds):
    def networkx(graph, given):
        from networkx.algorithms.community import k_clique_communities

        return list(k_clique_communities(graph, k))

    return feature(
        f"clique_percolation k={k}",
        lambda graph, given: ct.clique_percolation(graph, k, threads=given.threads),
        {"NetworkX": networkx},
        large=10_000,
        kinds=kinds,
    )


def scipy_shares(matrix, given):
    from scipy import sparse

    labels = given.partition.labels
    homes = sparse.csr_matrix((np.ones(labels.size), labels, np.arange(labels.size + 1)))
    return sparse.diags(1 / matrix.sum(axis=1).A1) @ (matrix @ homes)


FEATURES = [
    feature(
        "overlapping",
        lambda graph, given: ct.overlapping(graph, threads=given.threads),
        {"NetworKit LFM": lambda graph, given: networkit_lfm(graph, given.job)},
        score=cover_modularity,
        large=10_000,
    ),
    percolation(3, ["grid", "star", "path", "dense", "tiny", "names", "networkx", "frame"]),
    percolation(4, ["dense", "names"]),
    feature(
        "soft_membership",
        lambda graph, given: ct.soft_membership(graph, given.partition, threads=given.threads),
        {"SciPy": scipy_shares},
        large=10_000,
    ),
]
