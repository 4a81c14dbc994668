"""Measures, the results' own methods, validation and random graphs."""

import dataclasses
import functools
import pickle

import numpy as np

import coterie as ct
from benchmarks.peers import igraph_weights
from benchmarks.survey.feature import feature, modularity
from benchmarks.survey.features.optimize import igraph_leiden

OWN_GRAPHS = ("grid", "star", "path", "dense", "tiny", "names")  # for what takes no graph
FEW = ("grid", "tiny", "names")
RUNS = 4

prepared = functools.lru_cache(maxsize=1)  # made in the first call on an input, which is not timed


@prepared
def label_list(given):
    return given.partition.labels.tolist()


@prepared
def other_labels(given):
    """The partition's labels, with every third node's moved on by one node."""
    labels = given.partition.labels.copy()
    labels[::3] = np.roll(labels, 1)[::3]
    return labels, labels.tolist()


@prepared
def clustering(given):
    import igraph

    return igraph.VertexClustering(given.supplier("igraph")(), label_list(given))


@prepared
def networkit_partition(given):
    import networkit

    partition = networkit.Partition(given.n_nodes, label_list(given))
    partition.setUpperBound(len(given.partition))
    return partition


@prepared
def series(given):
    return given.partition.to_frame().set_index("node")["community"].iloc[::-1]


@prepared
def cover(given):
    return ct.soft_membership(given.graph, given.partition)


@prepared
def hierarchy(given):
    return ct.nested(given.graph, max_size=10)


def unread(result):
    """A copy that has cached nothing."""
    return dataclasses.replace(result)


def largest(given):
    return given.partition.communities[0]


def scoring(function, form=lambda given: given.partition.labels):
    return lambda graph, given: function(graph, form(given), threads=given.threads)


def networkx(name, *arguments):
    """NetworkX's function of that dotted name, on the graph and these functions of the input."""

    def run(network, given):
        import networkx

        function = functools.reduce(getattr, name.split("."), networkx)
        return function(network, *(argument(given) for argument in arguments))

    return run


def networkit_quality(name):
    def run(graph, given):
        import networkit

        return getattr(networkit.community, name)().getQuality(networkit_partition(given), graph)

    return run


def networkit_description(graph, given):
    """Its nearest measures to five of the columns."""
    import pandas
    from networkit import community

    partition = networkit_partition(given)
    measures = {
        "internal_density": community.IntrapartitionDensity,
        "conductance": community.IsolatedInterpartitionConductance,
        "strong": community.StablePartitionNodes,
        "connected": community.PartitionFragmentation,
    }
    columns = {name: each(graph, partition).run().getValues() for name, each in measures.items()}
    return pandas.DataFrame({"size": partition.subsetSizes(), **columns})


def networkit_rewiring(graph, given):
    from networkit import randomization

    return randomization.GlobalCurveball(graph).run().getGraph()


def scipy_degrees(matrix, given):
    import pandas

    labels, entries = given.partition.labels, matrix.tocoo()
    outside = labels[entries.row] != labels[entries.col]
    sums = np.bincount(2 * entries.row + outside, entries.data, 2 * given.n_nodes)
    columns = {"community": labels, "internal": sums[::2], "external": sums[1::2]}
    return pandas.DataFrame({"node": given.graph.nodes, **columns})


def scipy_laplacian(matrix, given):
    from scipy.sparse import csgraph

    return csgraph.laplacian(matrix).tocsr()


def sklearn_comparison(_, given):
    from sklearn import metrics

    names = "normalized_mutual_info_score", "adjusted_mutual_info_score", "adjusted_rand_score"
    labels = given.partition.labels, other_labels(given)[0]
    return [getattr(metrics, name)(*labels) for name in names]


def igraph_comparison(_, given):
    """It has no AMI."""
    import igraph

    labels = label_list(given), other_labels(given)[1]
    return [igraph.compare_communities(*labels, name) for name in ("nmi", "adjusted_rand", "vi")]


def igraph_rewiring(graph, given):
    shuffled = graph.copy()
    shuffled.rewire(10 * graph.ecount())
    return shuffled


def igraph_significance(graph, given):
    variants = [graph, *(igraph_rewiring(graph, given) for _ in range(RUNS))]
    return [igraph_leiden(variant, given).modularity for variant in variants]


def igraph_runs(graph, given):
    """Only the searches of one round, with none of the bookkeeping."""
    return [igraph_leiden(graph, given) for _ in range(RUNS)][-1]


def n_generated(given):
    """As many nodes as give the input's number of edges, at a mean degree of 10."""
    return max(given.graph.n_edges // 5, 100)


def networkit_lfr(_, given):
    import networkit

    generator = networkit.generators.LFRGenerator(n_generated(given))
    generator.generatePowerlawDegreeSequence(10, 20, -2.5)
    generator.generatePowerlawCommunitySizeSequence(20, 50, -1.5)
    generator.setMu(0.2)
    return generator.generate()


def igraph_planted(_, given):
    import igraph

    size = n_generated(given) // 4
    chances = np.where(np.eye(4), 8 / size, 2 / (3 * size))
    return igraph.Graph.SBM(chances.tolist(), [size] * 4)


def view(name, result, read, rivals=None):
    return feature(name, lambda _, given: read(unread(result(given))), rivals, kinds=FEW)


def repeated(function, rival, score=None, **options):
    return feature(
        function.__name__,
        lambda graph, given: function(graph, threads=given.threads, **options),
        {"igraph": rival},
        score=score,
        large=2000,
    )


def partition(given):
    return given.partition


def sets(given):
    return given.partition.communities


MEASURES = [
    feature(
        "modularity",
        scoring(ct.modularity),
        {
            "igraph": lambda g, given: g.modularity(label_list(given), igraph_weights(g)),
            "NetworKit": networkit_quality("Modularity"),
        },
        large=10_000,
    ),
    *(
        feature(
            f"modularity of {name}",
            scoring(ct.modularity, form),
            {"NetworkX": networkx("community.modularity", sets)},
            kinds=FEW,
        )
        for name, form in {
            "sets": sets,
            "a list": label_list,
            "a dict": lambda given: given.partition.membership,
            "a Series": series,
            "a Cover": cover,
        }.items()
    ),
    feature(
        "cut_size",
        scoring(ct.cut_size),
        {"NetworKit": networkit_quality("EdgeCut")},
        kinds=OWN_GRAPHS,
    ),
    feature("expected_cut", lambda g, given: ct.expected_cut(g, given.partition), kinds=FEW),
    feature(
        "describe", scoring(ct.describe), {"NetworKit": networkit_description}, kinds=OWN_GRAPHS
    ),
    feature("describe a Cover", scoring(ct.describe, cover), kinds=OWN_GRAPHS),
    feature("node_degrees", scoring(ct.node_degrees), {"SciPy": scipy_degrees}, kinds=OWN_GRAPHS),
    *(
        feature(
            function.__name__,
            lambda graph, given, function=function: function(graph, largest(given)),
            {"NetworkX": networkx("cut_size", largest)},
            kinds=("star", "dense", "names"),
            large=10_000,
        )
        for function in (ct.is_strong, ct.is_weak, ct.densities)
    ),
    feature(
        "laplacian",
        lambda graph, given: ct.laplacian(graph),
        {"SciPy": scipy_laplacian},
        kinds=OWN_GRAPHS,
    ),
    feature(
        "modularity_matrix",
        lambda graph, given: ct.modularity_matrix(graph) @ np.ones(given.n_nodes),
        kinds=FEW,
    ),
    feature(
        "compare",
        lambda _, given: ct.compare(given.partition, other_labels(given)[0], threads=given.threads),
        {"igraph": igraph_comparison, "scikit-learn": sklearn_comparison},
        kinds=FEW,
    ),
    feature(
        "compare covers",
        lambda _, given: ct.compare(cover(given), given.partition, threads=given.threads),
        kinds=FEW,
        large=10_000,
    ),
]

RESULTS = [
    view(
        "Partition.communities",
        partition,
        lambda found: found.communities,
        {"igraph": lambda _, given: [set(members) for members in clustering(given)]},
    ),
    view("Partition.membership", partition, lambda found: found.membership),
    view("Partition.to_frame", partition, lambda found: found.to_frame()),
    view(
        "Partition pickled",
        partition,
        lambda found: pickle.loads(pickle.dumps(found)),
        {"igraph": lambda _, given: pickle.loads(pickle.dumps(clustering(given)))},
    ),
    view("Hierarchy.to_frame", hierarchy, lambda found: found.to_frame()),
    view("Cover.communities", cover, lambda found: found.communities),
    view("Cover.membership", cover, lambda found: found.membership),
    view("Cover.to_frame", cover, lambda found: found.to_frame()),
    view("Cover.to_partition", cover, lambda found: found.to_partition()),
    feature(
        "Cover.from_communities",
        lambda _, given: ct.Cover.from_communities(sets(given)),
        kinds=FEW,
    ),
]

VALIDATION = [
    repeated(ct.significance, igraph_significance, rewirings=RUNS),
    repeated(ct.consensus, igraph_runs, modularity, runs=RUNS),
    repeated(ct.scan, igraph_runs, resolutions=[0.9, 1.1], runs=RUNS // 2),
    feature(
        "stability",
        lambda graph, given: ct.stability(graph, given.partition, runs=RUNS, threads=given.threads),
        {"igraph": igraph_runs},
        large=2000,
    ),
    feature(
        "rewire",
        lambda graph, given: ct.generators.rewire(graph, threads=given.threads),
        {"igraph": igraph_rewiring, "NetworKit GlobalCurveball": networkit_rewiring},
        large=10_000,
    ),
    feature(
        "lfr",
        lambda _, given: ct.generators.lfr(
            n_generated(given), max_degree=20, min_size=20, max_size=50, threads=given.threads
        ),
        {"NetworKit": networkit_lfr},
        kinds=["path"],
    ),
    feature(
        "planted_partition",
        lambda _, given: ct.generators.planted_partition(
            n_generated(given), 4, threads=given.threads
        ),
        {"igraph": igraph_planted},
        kinds=["path"],
    ),
]

FEATURES = [*MEASURES, *RESULTS, *VALIDATION]
