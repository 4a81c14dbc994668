"""Coterie called through NetworkX and as scanpy is, with the conversions on the clock."""

import numpy as np

import coterie as ct
from benchmarks import graphs, peers
from benchmarks.suite import Contender, Suite, Target


def louvain(backend):
    def run(network, job):
        import networkx

        network.__networkx_cache__.clear()
        return networkx.community.louvain_communities(network, seed=job.seed, backend=backend)

    return Contender(backend, peers.networkx_graph, run, labels_of, ours=backend == "coterie")


def labels_of(communities):
    labels = np.empty(sum(map(len, communities)), int)
    for label, nodes in enumerate(communities):
        labels[list(nodes)] = label
    return labels


def cells(job):
    import anndata
    from scipy import sparse

    data = anndata.AnnData(shape=(job.matrix.shape[0], 0))
    data.obsp["connectivities"] = sparse.csr_matrix(job.matrix, dtype=np.float32)
    data.uns["neighbors"] = {"connectivities_key": "connectivities"}
    return data


def with_scanpy(job):
    import scanpy

    return scanpy.tl.leiden, cells(job)


def cluster(prepared, job):
    leiden, data = prepared
    leiden(data, flavor="igraph", n_iterations=2, random_state=job.seed)
    return data.obs["leiden"].cat.codes


BACKEND = Suite(
    "Louvain through NetworkX",
    lambda folder: folder.named("PGPgiantcompo", "email-Enron", "musae-facebook"),
    [louvain("coterie"), louvain("networkx")],
    score=peers.modularity,
    quality="modularity",
    targets=[Target("speed over NetworkX", lambda results: results.speedup(), at_least=20)],
)

SCANPY = Suite(
    "Clustering an AnnData",
    lambda folder: [graphs.knn(100_000)],
    [
        Contender("coterie", lambda job: (ct.scanpy.leiden, cells(job)), cluster, ours=True),
        Contender("scanpy", with_scanpy, cluster),
    ],
    score=peers.modularity,
    quality="modularity",
    targets=[Target("speed over scanpy", lambda results: results.speedup(), at_least=5)],
)
