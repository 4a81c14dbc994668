"""Cohesive groups, and the proof of the best partition.

No peer seeks k-plexes, k-clubs or a dense group of a given size. For k-cliques, igraph joins the
nodes that are within k hops and then seeks cliques. It gets no stars, whose square is complete.
"""

import networkx as nx

import coterie as ct
from benchmarks.peers import igraph_weights
from benchmarks.survey.feature import feature, modularity
from benchmarks.survey.shapes import KINDS

SIZES = {"small": 200, "large": 10_000}
NO_STAR = [kind for kind in KINDS if kind != "star"]


def largest(search, k):
    return lambda graph, given: search(graph, k, threads=given.threads)


def listed(stream, k, **options):
    return lambda graph, given: list(stream(graph, k, threads=given.threads, **options))


def size(given, found):
    return found if isinstance(found, int) else len(found)


def squared(graph):
    balls = enumerate(graph.neighborhood(order=2))
    return type(graph)(graph.vcount(), [(u, v) for u, ball in balls for v in ball if u < v])


def igraph_clans(graph, given):
    cliques = squared(graph).maximal_cliques()
    return [nodes for nodes in cliques if graph.subgraph(nodes).diameter(unconn=False) <= 2]


def networkit_cliques(graph, given, **options):
    import networkit

    return networkit.clique.MaximalCliques(graph, **options).run().getCliques()


def proved(graph, given):
    return ct.exact_modularity(graph, threads=given.threads)


def community(given):
    return given.partition.communities[0]


def indices(given):
    return (given.partition.labels == 0).nonzero()[0].tolist()


def tested(predicate):
    return lambda graph, given: predicate(graph, community(given), 2)


def igraph_is_club(graph, given):
    return graph.subgraph(indices(given)).diameter(unconn=False) <= 2


def igraph_is_plex(graph, given):
    members = indices(given)
    return min(graph.subgraph(members).degree()) >= len(members) - 2


def networkx_is_clique(network, given):
    members = community(given)
    return all(
        members <= nx.single_source_shortest_path_length(network, v, 2).keys() for v in members
    )


FEATURES = [
    feature(
        "max_k_clique 1",
        largest(ct.max_k_clique, 1),
        {
            "igraph": lambda graph, given: graph.clique_number(),
            "NetworKit": lambda graph, given: networkit_cliques(graph, given, maximumOnly=True)[0],
        },
        score=size,
        **SIZES,
    ),
    feature(
        "max_k_clique 2",
        largest(ct.max_k_clique, 2),
        {"igraph": lambda graph, given: squared(graph).clique_number()},
        score=size,
        kinds=NO_STAR,
        **SIZES,
    ),
    feature("max_k_club", largest(ct.max_k_club, 2), score=size, **SIZES),
    feature("max_k_plex", largest(ct.max_k_plex, 3), score=size, **SIZES),
    feature(
        "find_k_plex",
        lambda graph, given: ct.find_k_plex(graph, 2, size=5, threads=given.threads),
        **SIZES,
    ),
    feature("k_plexes", listed(ct.k_plexes, 2, min_size=4), score=size, small=200, large=2000),
    feature(
        "k_cliques 1",
        listed(ct.k_cliques, 1),
        {"igraph": lambda graph, given: graph.maximal_cliques(), "NetworKit": networkit_cliques},
        score=size,
        **SIZES,
    ),
    feature(
        "k_cliques 2",
        listed(ct.k_cliques, 2),
        {"igraph": lambda graph, given: squared(graph).maximal_cliques()},
        score=size,
        kinds=NO_STAR,
        small=200,
        large=2000,
    ),
    feature(
        "k_clans",
        listed(ct.k_clans, 2),
        {"igraph": igraph_clans},
        score=size,
        kinds=NO_STAR,
        small=200,
        large=2000,
    ),
    feature("is_k_plex", tested(ct.is_k_plex), {"igraph": igraph_is_plex}, **SIZES),
    feature("is_k_clique", tested(ct.is_k_clique), {"NetworkX": networkx_is_clique}, **SIZES),
    feature("is_k_club", tested(ct.is_k_club), {"igraph": igraph_is_club}, **SIZES),
    feature("is_k_clan", tested(ct.is_k_clan), {"igraph": igraph_is_club}, **SIZES),
    feature(
        "dense_group",
        lambda graph, given: ct.dense_group(graph, size=10, threads=given.threads),
        score=lambda given, found: found.contrast,
        **SIZES,
    ),
    feature(
        "exact_modularity",
        proved,
        {"igraph": lambda graph, given: graph.community_optimal_modularity(igraph_weights(graph))},
        score=modularity,
        small=7,
        large=7,
        power=3,
        kinds=["grid", "path", "dense", "tiny"],  # igraph stalls on stars, and both on the social
    ),
    feature("exact_modularity by reductions", proved, score=modularity, kinds=["star", "tiny"]),
]
