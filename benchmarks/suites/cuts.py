"""The classic bisections, and Newman's leading-eigenvector method."""

import math
import random

import numpy as np

import coterie as ct
from benchmarks import peers
from benchmarks.results import mean, most
from benchmarks.suite import Contender, Suite, Target

SOCIAL = [
    "karate",
    "dolphins",
    "football",
    "jazz",
    "email",
    "power",
    "PGPgiantcompo",
    "as-22july06",
]
MESHES = ["add20", "data", "3elt", "uk", "whitaker3", "4elt", "wing_nodal"]
PUBLISHED = {"karate": 0.418, "jazz": 0.44, "email": 0.57, "PGPgiantcompo": 0.85}


def cases(folder):
    """Connected graphs, as NetworkX finds no Fiedler vector of any other."""
    return folder.named(*SOCIAL, *MESHES)


def ours(name, function, **options):
    return Contender(
        name,
        lambda job: ct.as_graph(job.matrix),
        lambda graph, job: getattr(ct, function)(graph, seed=job.seed, **options),
        lambda found: found.labels,
        ours=True,
    )


def networkx_swaps(network, job):
    import networkx

    return networkx.community.kernighan_lin_bisection(network, seed=job.seed)


def as_sides(parts):
    return np.isin(np.arange(len(parts[0]) + len(parts[1])), list(parts[0]))


def networkx_fiedler(method):
    """NetworkX's own bisection splits by sign, so its vector is split at the median here."""

    def run(network, job):
        import networkx

        return networkx.fiedler_vector(network, method=method, seed=job.seed)

    def halves(vector):
        return vector.argsort().argsort() < vector.size // 2

    return Contender(f"NetworkX {method}", peers.networkx_graph, run, halves)


def igraph_leading_eigenvector(graph, job):
    random.seed(job.seed)
    return graph.community_leading_eigenvector(weights=peers.igraph_weights(graph))


def cut_ratios(results, peer):
    return results.each(lambda row: row["coterie"].quality / row[peer].quality)


def refined_modularity(name):
    return lambda results: mean(
        row["coterie, refined"].quality for row in results.rows if row.case.graph == name
    )


KERNIGHAN_LIN = Suite(
    "Kernighan–Lin",
    cases,
    [
        ours("coterie", "kernighan_lin"),
        Contender("NetworkX", peers.networkx_graph, networkx_swaps, as_sides),
    ],
    score=peers.cut,
    quality="cut",
    targets=[
        Target("speed over NetworkX", lambda r: r.speedup(), at_least=30),
        Target(
            "cut over NetworkX's",
            lambda r: math.exp(mean(map(math.log, cut_ratios(r, "NetworkX")))),
            at_most=1,
        ),
        Target("the same on our worst graph", lambda r: most(cut_ratios(r, "NetworkX")), at_most=1),
    ],
)

SPECTRAL_BISECTION = Suite(
    "Spectral bisection",
    cases,
    [
        ours("coterie", "spectral_bisection"),
        *map(networkx_fiedler, ["tracemin_lu", "tracemin_pcg", "lanczos", "lobpcg"]),
    ],
    score=peers.cut,
    quality="cut",
    targets=[
        Target("speed over the fastest solver on each graph", lambda r: r.speedup(), at_least=2)
    ],
    seeded=False,
)

LEADING_EIGENVECTOR = Suite(
    "Leading eigenvector",
    lambda folder: [
        *cases(folder),
        *folder.named("astro-ph", "cond-mat-2005", "email-Enron"),
    ],
    [
        ours("coterie", "leading_eigenvector", refine=False),
        ours("coterie, refined", "leading_eigenvector"),
        Contender("igraph", peers.igraph_graph, igraph_leading_eigenvector, lambda f: f.membership),
    ],
    score=peers.modularity,
    quality="modularity",
    targets=[
        Target(
            "speed over igraph, where it finishes",
            lambda r: r.where(lambda row: not row["igraph"].problem).speedup(),
            at_least=2,
        ),
        *(
            Target(f"refined modularity on {name}", refined_modularity(name), at_least=value)
            for name, value in PUBLISHED.items()
        ),
    ],
    seeded=False,
)
