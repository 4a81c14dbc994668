"""A NetworkX graph as the backend holds it."""

from collections.abc import Hashable
from typing import Any

from coterie.graph.builder import build_graph
from coterie.graph.graph import Graph
from coterie.graph.networks import networkx_edges
from coterie.graph.validate import as_weights


class BackendGraph:
    """Converts on demand, once for each weight attribute.

    NetworkX caches this object, and hands the one made for a weighted call to an unweighted one.
    """

    __networkx_backend__ = "coterie"

    def __init__(self, network: Any) -> None:
        self.network = network
        self._graphs: dict[Hashable, Graph] = {}

    def is_directed(self) -> bool:
        return self.network.is_directed()

    def is_multigraph(self) -> bool:
        return self.network.is_multigraph()

    def weighted_by(self, weight: Hashable) -> Graph:
        """The graph in which each edge, parallel ones too, weighs its attribute or else 1."""
        if weight not in self._graphs:
            nodes, sources, targets, attributes = networkx_edges(self.network)
            weights = None
            if weight is not None:
                values = [edge.get(weight, 1) for edge in attributes]
                weights = as_weights(values, lambda _: "an edge")
            directed = self.is_directed()
            self._graphs[weight] = build_graph(nodes, sources, targets, weights, directed=directed)
        return self._graphs[weight]
