"""The LFR generator, and the significance test beside the same loop written with igraph."""

import importlib
import random
from statistics import fmean

import coterie as ct
from benchmarks import peers
from benchmarks.suite import Case, Contender, Suite, Target
from benchmarks.suites.leiden import igraph_leiden

REWIRINGS = 19


def coterie_lfr(_, job):
    degrees = {"mean_degree": 20, "max_degree": 200, "degree_exponent": 2.5}
    sizes = {"min_size": 20, "max_size": 1000, "size_exponent": 1.5}
    options = {"mixing": 0.3, "seed": job.seed, "threads": job.threads}
    return ct.generators.lfr(job.options["n"], **degrees, **sizes, **options)


def networkit_lfr(networkit, job):
    networkit.setNumberOfThreads(job.threads)
    networkit.setSeed(job.seed, False)
    generator = networkit.generators.LFRGenerator(job.options["n"])
    generator.generatePowerlawDegreeSequence(20, 200, -2.5)
    generator.generatePowerlawCommunitySizeSequence(20, 1000, -1.5)
    generator.setMu(0.3)
    return generator.generate()


LFR = Suite(
    "LFR, asking for a mean degree of 20",
    lambda folder: [Case("lfr", options={"n": 10**6})],
    [
        Contender(
            "coterie", lambda job: None, coterie_lfr, lambda made: made[0].n_edges, ours=True
        ),
        Contender(
            "NetworKit",
            lambda job: importlib.import_module("networkit"),
            networkit_lfr,
            lambda graph: graph.numberOfEdges(),
        ),
    ],
    score=lambda job, n_edges: 2 * n_edges / job.options["n"],
    quality="mean degree",
    targets=[Target("speed over NetworKit", lambda r: r.speedup(), at_least=1)],
    seeded=False,
)


def igraph_significance(graph, job):
    """Leiden on the graph and on its rewirings, each of igraph's default of ten trials an edge."""
    scores = []
    for run in range(REWIRINGS + 1):
        variant = graph.copy()
        if run:
            random.seed(job.seed * REWIRINGS + run)
            variant.rewire(10 * graph.ecount())
        scores.append(igraph_leiden(variant, job).modularity)
    return fmean(scores[1:])


SIGNIFICANCE = Suite(
    f"significance, with {REWIRINGS} rewirings",
    lambda folder: folder.named("football", "email", "PGPgiantcompo", "as-22july06"),
    [
        Contender(
            "coterie",
            lambda job: job.matrix,
            lambda matrix, job: ct.significance(
                matrix, rewirings=REWIRINGS, seed=job.seed, threads=job.threads
            ),
            lambda test: test.null_mean,
            ours=True,
        ),
        Contender("igraph", peers.igraph_graph, igraph_significance),
    ],
    score=lambda job, null_mean: null_mean,
    quality="mean modularity of the rewirings",
    targets=[Target("speed over igraph", lambda r: r.speedup(), at_least=5)],
    seeded=False,
)
