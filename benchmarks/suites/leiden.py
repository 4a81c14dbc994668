"""Leiden at its defaults. Our clock starts at a CSR matrix, and a peer's at its own graph."""

import importlib.machinery
import importlib.util
import random

import numpy as np

import coterie as ct
from benchmarks import graphs, peers
from benchmarks.results import least, mean
from benchmarks.suite import Contender, Suite, Target


def cases(folder):
    planted = [
        graphs.planted(millions * 10**6, heavy_tailed=heavy_tailed)
        for millions in (1, 5, 20)
        for heavy_tailed in (False, True)
    ]
    return [*folder.all(), graphs.knn(100_000), *planted]


def igraph_leiden(graph, job):
    random.seed(job.seed)
    return graph.community_leiden("modularity", peers.igraph_weights(graph), n_iterations=2)


def networkit(method, **options):
    def run(graph, job):
        import networkit

        networkit.setSeed(job.seed, False)
        return getattr(networkit.community, method)(graph, **options).run()

    return Contender(
        f"NetworKit {method}",
        peers.networkit_graph,
        run,
        lambda found: found.getPartition().getVector(),
    )


def libreville_input(job):
    import cluster_libreville

    return cluster_libreville.leiden, job.matrix


def libreville_leiden(prepared, job):
    leiden, matrix = prepared
    return leiden(matrix, seed=job.seed, n_iterations=2, threads=job.threads, check_symmetry=False)


def piaso_input(job):
    """PIASO's extension alone: the package around it needs the whole single-cell stack."""
    package = importlib.util.find_spec("piaso")
    if package is None:
        raise ModuleNotFoundError(name="piaso")
    spec = importlib.machinery.PathFinder.find_spec("_piaso", package.submodule_search_locations)
    spec.loader.exec_module(extension := importlib.util.module_from_spec(spec))
    matrix = job.matrix
    arrays = matrix.indptr.astype(np.int64), matrix.indices, matrix.data.astype(np.float32)
    return extension.leiden_csr, (*arrays, matrix.shape[0])


def piaso_leiden(prepared, job):
    leiden, graph = prepared
    return leiden(*graph, 1.0, 2, seed=job.seed, n_threads=job.threads)


COTERIE = Contender(
    "coterie",
    lambda job: job.matrix,
    lambda matrix, job: ct.leiden(matrix, seed=job.seed, threads=job.threads),
    lambda found: found.labels,
    ours=True,
)

LEIDEN = Suite(
    "Leiden",
    cases,
    [
        COTERIE,
        Contender("igraph", peers.igraph_graph, igraph_leiden, lambda found: found.membership),
        networkit("PLM", refine=True),
        networkit("ParallelLeiden"),
        Contender("sc-cluster-libreville", libreville_input, libreville_leiden),
        Contender("PIASO", piaso_input, piaso_leiden, lambda found: found[0]),
    ],
    score=peers.modularity,
    quality="modularity",
    targets=[
        Target("speed over the fastest peer on each graph", lambda r: r.speedup(), at_least=3),
        Target("speed over igraph", lambda r: r.speedup("igraph"), at_least=6),
        Target("mean modularity minus igraph's", lambda r: mean(r.leads("igraph")), at_least=0),
        Target("the same on our worst graph", lambda r: least(r.leads("igraph")), at_least=-0.003),
    ],
)
