"""`as_graph`: from whatever holds a graph in memory to a `Graph`."""

from typing import Any

import numpy as np

from coterie.graph.builder import build_graph
from coterie.graph.graph import Graph
from coterie.graph.matrices import from_matrix
from coterie.graph.nodes import node_array
from coterie.runtime.threads import Team

GraphLike = Any


def as_graph(data: GraphLike, *, directed: bool | None = None, threads: int | None = None) -> Graph:
    """A `Graph` from a matrix, a NetworkX graph or an iterable of edges."""
    if isinstance(data, Graph):
        return data
    team = Team(threads)
    if hasattr(data, "ndim"):
        return from_matrix(data, directed=directed, team=team)
    if hasattr(data, "is_multigraph"):
        names, edges = list(data), list(data.edges(data="weight", default=1))
        directed = data.is_directed() if directed is None else directed
    else:
        edges = [(*edge, 1)[:3] for edge in data]
        names = sorted({end for edge in edges for end in edge[:2]})
    position = {name: i for i, name in enumerate(names)}
    sources, targets = (np.array([position[edge[i]] for edge in edges], np.int64) for i in (0, 1))
    weights = np.array([edge[2] for edge in edges], np.float64)
    return build_graph(
        node_array(names), sources, targets, weights, directed=bool(directed), team=team
    )
