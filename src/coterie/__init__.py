"""Coterie finds the communities in a graph, and says how far to trust them.

>>> import coterie as ct
>>> found = ct.leiden([(1, 2), (2, 3), (3, 1), (3, 4), (4, 5), (5, 6), (6, 4)])
>>> found.communities
[{1, 2, 3}, {4, 5, 6}]
"""

import importlib
from typing import Any

__version__ = "0.1.0"

# Names load on first use, so that `import coterie` costs nothing.
_EXPORTS = {
    "runtime.errors": ["CoterieWarning", "InputError"],
    "graph.graph": ["Graph"],
    "graph.convert": ["as_graph"],
    "results.partition": ["Partition"],
    "results.scores": ["modularity", "cut_size", "expected_cut"],
    "results.communities": ["describe", "node_degrees", "is_strong", "is_weak", "densities"],
    "results.operators": ["laplacian", "modularity_matrix"],
    "results.compare": ["compare"],
    "results.dendrogram": ["Dendrogram"],
    "results.hierarchy": ["Hierarchy"],
    "results.cover": ["Cover"],
    "results.group": ["Group"],
    "io.read": ["read"],
    "io.write": ["write"],
    "io.saved": ["read_result"],
    "optimize.leiden": ["leiden"],
    "optimize.louvain": ["louvain"],
    "optimize.memetic": ["memetic"],
    "optimize.exact": ["exact_modularity"],
    "optimize.nested": ["nested"],
    "optimize.update": ["update"],
    "cuts.kernighan_lin": ["kernighan_lin"],
    "cuts.fiedler": ["spectral_bisection"],
    "cuts.leading_eigenvector": ["leading_eigenvector"],
    "cuts.embedding": ["embed"],
    "cuts.spectral_clustering": ["spectral_clustering"],
    "cuts.bounds": ["spectral_bounds", "is_complete_multipartite"],
    "cuts.exact_bisection": ["exact_bisection"],
    "cuts.balanced": ["balanced_partition"],
    "hierarchy.similarity": ["similarity"],
    "hierarchy.agglomerative": ["agglomerative"],
    "hierarchy.greedy": ["greedy_modularity"],
    "hierarchy.paris": ["paris"],
    "hierarchy.betweenness": ["edge_betweenness"],
    "hierarchy.girvan_newman": ["girvan_newman"],
    "cohesive.plex": ["max_k_plex", "find_k_plex"],
    "cohesive.maximal_plexes": ["k_plexes"],
    "cohesive.cliques": ["max_k_clique", "k_cliques", "k_clans"],
    "cohesive.club": ["max_k_club"],
    "cohesive.predicates": ["is_k_plex", "is_k_clique", "is_k_clan", "is_k_club"],
    "cohesive.dense": ["dense_group"],
    "overlap.overlapping": ["overlapping"],
    "overlap.percolation": ["clique_percolation"],
    "overlap.soft": ["soft_membership"],
    "validate.significance": ["significance"],
    "validate.stability": ["stability"],
    "validate.consensus": ["consensus"],
    "validate.scan": ["scan"],
}
_HOMES = {name: module for module, names in _EXPORTS.items() for name in names}
_NAMESPACES = {
    "generators": "generators",
    "viz": "viz",
    "scanpy": "interop.scanpy",
    "distributed": "distributed",
}

__all__ = [*_HOMES, *_NAMESPACES]


def __getattr__(name: str) -> Any:
    if name in _NAMESPACES:
        return importlib.import_module(f"coterie.{_NAMESPACES[name]}")
    if name not in _HOMES:
        raise AttributeError(f"module 'coterie' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"coterie.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
