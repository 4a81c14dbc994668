"""Bisections, balanced partitions and the spectral methods."""

import functools
import math
import warnings

import numpy as np
from scipy import sparse

import coterie as ct
from benchmarks.peers import igraph_weights
from benchmarks.suites import balanced
from benchmarks.survey.feature import feature, labels_of, modularity, uncut

CLUSTERS = 8
CONNECTED = ["grid", "star", "path", "dense", "names", "networkx", "frame"]


def ours(name, *arguments, **options):
    return lambda graph, given: getattr(ct, name)(
        graph, *arguments, **options, threads=given.threads
    )


def networkx_swaps(network, given):
    import networkx

    return networkx.community.kernighan_lin_bisection(network, seed=0)


def second_lowest(matrix):
    """λ₂ and the Fiedler vector, by ARPACK on a sparse factor."""
    from scipy.sparse import csgraph, linalg

    start = np.random.default_rng(0).random(matrix.shape[0])
    values, vectors = linalg.eigsh(csgraph.laplacian(matrix).tocsc(), 2, sigma=-1e-9, v0=start)
    return values.max(), vectors[:, values.argmax()]


def scipy_bisection(matrix, given):
    return second_lowest(matrix)[1].argsort().argsort() < given.n_nodes // 2


def scipy_bounds(matrix, given):
    from scipy.sparse import linalg

    degrees = matrix @ np.ones(given.n_nodes)
    shares = degrees / degrees.sum()
    operator = linalg.LinearOperator(matrix.shape, lambda x: matrix @ x - degrees * (shares @ x))
    return second_lowest(matrix)[0], linalg.eigsh(operator, 1, which="LA", tol=1e-11)[0]


def integer_program(matrix, given):
    """A side for each node, and for each edge a variable that is at least their difference."""
    from scipy import optimize

    n, edges = given.n_nodes, sparse.triu(matrix, format="coo")
    nodes, each = sparse.eye_array(n, format="csr"), sparse.eye_array(edges.nnz)
    differences, is_node = nodes[edges.row] - nodes[edges.col], np.arange(n + edges.nnz) < n
    rules = [
        optimize.LinearConstraint(sparse.hstack([differences, each]), lb=0),
        optimize.LinearConstraint(sparse.hstack([-differences, each]), lb=0),
        optimize.LinearConstraint(is_node * 1.0, n // 2, n // 2),
    ]
    costs = np.append(np.zeros(n), edges.data)
    found = optimize.milp(costs, integrality=is_node, bounds=(0, 1), constraints=rules)
    return found.x[:n] > 0.5


def uncut_if_valid(k):
    """METIS may leave parts empty or overfull, and so cut less than the limits allow."""

    def score(given, result):
        sizes = np.bincount(labels_of(given, result), minlength=k)
        is_valid = sizes.all() and sizes.max() <= 1.03 * math.ceil(given.n_nodes / k)
        return uncut(given, result) if is_valid else -math.inf

    return score


def metis(k):
    def run(matrix, given):
        import pymetis

        graph = pymetis.CSRAdjacency(matrix.indptr, matrix.indices)
        weights = np.ceil(1000 * matrix.data).astype(int) if given.graph.weighted else None
        options = pymetis.Options(ufactor=30, seed=1)
        found = pymetis.part_graph(k, graph, eweights=weights, recursive=False, options=options)
        return found.vertex_part

    return run


def kaminpar(k):
    """It loads graphs only from files, so that is done once, and without the weights."""
    loaded = functools.lru_cache(1)(lambda given: balanced.kaminpar_input(given.job))

    def run(matrix, given):
        _, solver, graph = loaded(given)
        return solver.compute_partition(graph, k=k, eps=0.03)

    return run


def igraph_leading_eigenvector(graph, given):
    return graph.community_leading_eigenvector(weights=igraph_weights(graph))


def sklearn_clusters(matrix, given):
    from sklearn.cluster import spectral_clustering

    with warnings.catch_warnings(action="ignore"):  # of a disconnected graph
        return spectral_clustering(
            matrix, n_clusters=CLUSTERS, assign_labels="cluster_qr", random_state=0
        )


def sklearn_embedding(matrix, given):
    from sklearn.manifold import spectral_embedding

    return spectral_embedding(matrix, n_components=2, random_state=0)


def sknetwork_embedding(matrix, given):
    from sknetwork.embedding import Spectral

    return Spectral(2, normalized=False).fit_transform(matrix)


FEATURES = [
    feature(
        "kernighan_lin",
        ours("kernighan_lin"),
        {"NetworkX": networkx_swaps},
        score=uncut,
        large=10_000,
    ),
    feature(
        "spectral_bisection",
        ours("spectral_bisection"),
        {"SciPy": scipy_bisection},
        score=uncut,
        large=10_000,
    ),
    feature(
        "exact_bisection",
        ours("exact_bisection"),
        {"SciPy milp": integer_program},
        score=uncut,
        small=30,
        large=30,
        kinds=["grid", "star", "path", "dense", "tiny"],  # no social graph is so small
        power=4,  # the true growth is exponential
    ),
    *(
        feature(
            f"balanced_partition, k={k}",
            ours("balanced_partition", k),
            {"METIS": metis(k), "KaMinPar": kaminpar(k)},
            score=uncut_if_valid(k),
            large=20_000,
        )
        for k in (2, 16)
    ),
    feature(
        "leading_eigenvector",
        ours("leading_eigenvector"),
        {"igraph": igraph_leading_eigenvector},
        score=modularity,
        large=5_000,
        power=1.2,  # each halving reads the graph again
    ),
    feature(
        "spectral_clustering",
        ours("spectral_clustering", CLUSTERS),
        {"scikit-learn": sklearn_clusters},
        score=modularity,
        large=4_000,
    ),
    feature(
        "embed",
        ours("embed"),
        {"scikit-learn": sklearn_embedding, "scikit-network": sknetwork_embedding},
        large=4_000,
        kinds=CONNECTED,  # the peers do not embed each component
    ),
    feature("embed, by component", ours("embed"), large=4_000, kinds=["tiny"]),
    feature("spectral_bounds", ours("spectral_bounds"), {"SciPy": scipy_bounds}, large=4_000),
    feature("is_complete_multipartite", lambda graph, given: ct.is_complete_multipartite(graph)),
]
