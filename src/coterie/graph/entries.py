"""Edges between numbered nodes, as the entries of a matrix."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coterie.graph.builder import BOTH_WAYS, build_graph, is_symmetric
from coterie.graph.graph import Graph
from coterie.graph.matrices import from_matrix, is_nearly_symmetric
from coterie.graph.options import Options
from coterie.runtime.arrays import Flags


class Entries(NamedTuple):
    """Each edge's ends, as positions among the nodes, and its weight unless all are 1."""

    rows: NDArray[Any]
    columns: NDArray[Any]
    weights: NDArray[Any] | None

    def mirrored(self, chosen: Flags) -> "Entries":
        """These entries, and the reverse of each chosen one."""
        return Entries(
            np.append(self.rows, self.columns[chosen]),
            np.append(self.columns, self.rows[chosen]),
            None if self.weights is None else np.append(self.weights, self.weights[chosen]),
        )

    def build(self, nodes: NDArray[Any], options: Options, **extras: Any) -> Graph:
        """`build_graph`, as the options ask. It takes `extras` as they are."""
        return build_graph(
            nodes,
            *self,
            binary=options.binary,
            directed=bool(options.directed),
            repeats=options.repeats,
            team=options.team,
            **extras,
        )


def from_entries(
    nodes: NDArray[Any], entries: Entries, options: Options, *, may_be_directed: bool = False
) -> Graph:
    """The graph of a square matrix in which an undirected edge is two entries.

    Unless the options decide, one that is not symmetric is an error, or directed if it may be.
    """
    if options.directed or is_symmetric(*entries, options.team):
        graph = entries.build(nodes, options)
        return replace(graph, notes=tuple(note for note in graph.notes if note != BOTH_WAYS))
    graph = entries.build(nodes, options._replace(directed=True))
    if may_be_directed and options.directed is None and not is_nearly_symmetric(graph):
        return noted(graph, ["the matrix is not symmetric, so the graph is directed"])
    undirected = from_matrix(graph.to_scipy(), options._replace(bipartite=None), nodes)
    return noted(undirected, graph.notes)


def noted(graph: Graph, notes: Sequence[str]) -> Graph:
    """`graph` with these notes ahead of its own."""
    return replace(graph, notes=(*notes, *graph.notes))
