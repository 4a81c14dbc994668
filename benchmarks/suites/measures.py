"""Scoring, describing and comparing. Every contender starts from its own graph object."""

import numpy as np

import coterie as ct
from benchmarks import graphs, peers
from benchmarks.suite import Case, Contender, Suite, Target


def graph_and_labels(job):
    graph = ct.as_graph(job.matrix)
    return graph, ct.leiden(graph).labels


def igraph_and_labels(job):
    return peers.igraph_graph(job), graph_and_labels(job)[1].tolist()


DESCRIBE = Suite(
    "describe, beside Leiden",
    lambda folder: [graphs.planted(10**7)],
    [
        Contender(
            "describe",
            graph_and_labels,
            lambda given, job: ct.describe(*given, threads=job.threads),
            lambda table: table["modularity"].sum(),
            ours=True,
        ),
        Contender(
            "leiden",
            lambda job: ct.as_graph(job.matrix),
            lambda graph, job: ct.leiden(graph, threads=job.threads),
            lambda found: found.modularity,
            ours=True,
        ),
    ],
    score=lambda job, modularity: modularity,
    quality="modularity",
    targets=[Target("speed over leiden", lambda r: r.speedup("leiden"), at_least=5)],
    seeded=False,
)

MODULARITY = Suite(
    "modularity",
    lambda folder: [*folder.named("email-Enron"), graphs.planted(10**6)],
    [
        Contender(
            "coterie",
            graph_and_labels,
            lambda given, job: ct.modularity(*given, threads=job.threads),
            ours=True,
        ),
        Contender(
            "igraph",
            igraph_and_labels,
            lambda given, job: given[0].modularity(given[1], peers.igraph_weights(given[0])),
        ),
    ],
    score=lambda job, modularity: modularity,
    quality="modularity",
    targets=[Target("speed over igraph", lambda r: r.speedup("igraph"), at_least=2)],
    seeded=False,
)


def two_labellings(job):
    """A million labels of uneven frequency, and a copy with three in ten drawn afresh."""
    random, k = np.random.default_rng(1), job.options["k"]
    first, fresh = random.choice(k, (2, 10**6), p=random.dirichlet(np.full(k, 2)))
    return first, np.where(random.random(10**6) < 0.3, fresh, first)


def sklearn_input(job):
    from sklearn import metrics

    return metrics, two_labellings(job)


def sklearn_scores(prepared, job):
    metrics, labels = prepared
    return (
        metrics.normalized_mutual_info_score(*labels),
        metrics.adjusted_mutual_info_score(*labels),
        metrics.adjusted_rand_score(*labels),
    )


COMPARE = Suite(
    "compare",
    lambda folder: [Case("labels-1M", options={"k": k}) for k in (10, 50)],
    [
        Contender(
            "coterie",
            two_labellings,
            lambda labels, job: ct.compare(*labels, threads=job.threads),
            ours=True,
        ),
        Contender("scikit-learn", sklearn_input, sklearn_scores),
    ],
    score=lambda job, scores: scores[1],
    quality="AMI",
    targets=[Target("speed over scikit-learn", lambda r: r.speedup(), at_least=2)],
    seeded=False,
)
