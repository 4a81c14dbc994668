"""Reading a partition of 10M nodes, in a few large communities or in millions of tiny ones."""

import dataclasses

import numpy as np

import coterie as ct
from benchmarks.suite import Case, Contender, Suite

N_NODES = 10**7


def labels(job):
    return np.random.default_rng(1).permutation(N_NODES) % job.options["communities"]


def view(name, read):
    def partition(job):
        nodes = np.arange(N_NODES)
        if job.options["ids"] == "text":
            nodes = np.array([f"n{node}" for node in range(N_NODES)], object)
        return ct.Partition(nodes, labels(job), np.arange(job.options["communities"]))

    # A copy has cached nothing.
    return Contender(
        name, partition, lambda found, job: read(dataclasses.replace(found)), ours=True
    )


def clustering(job):
    import igraph

    return igraph.VertexClustering(igraph.Graph(N_NODES), labels(job).tolist())


def igraph_view(name, read):
    def has_numbers(case):
        return case.options["ids"] == "integer"

    return Contender(name, clustering, lambda found, job: read(found), takes=has_numbers)


VIEWS = Suite(
    "Reading a partition",
    lambda folder: [
        Case("nodes-10M", options={"ids": ids, "communities": count})
        for ids in ("integer", "text")
        for count in (20, N_NODES // 3)
    ],
    [
        view("communities", lambda found: found.communities),
        view("to_frame", lambda found: found.to_frame()),
        igraph_view("igraph, as lists", list),
        igraph_view("igraph, as sets", lambda found: list(map(set, found))),
    ],
    seeded=False,
)
