"""How alike two nodes are."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np

from coterie.graph.convert import GraphLike, as_graph
from coterie.graph.graph import Graph, undirected_for
from coterie.graph.nodes import shown
from coterie.hierarchy.edges import EdgeList, edge_numbers
from coterie.hierarchy.features import FeaturesLike, check_measure, points_for
from coterie.hierarchy.memory import check_all_pairs
from coterie.hierarchy.pairwise import measure_all, measure_pairs
from coterie.runtime.arrays import Floats, Indices
from coterie.runtime.errors import InputError, check_choice
from coterie.runtime.threads import Team

_BYTES_PER_PAIR = 24  # once condensed, and twice in the square


def similarity(
    graph: GraphLike,
    *,
    measure: str | None = None,
    pairs: str | Iterable[tuple[Hashable, Hashable]] = "all",
    features: FeaturesLike = None,
    dimensions: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Any:
    """A `measure` of how alike nodes are. The first two are similarities, the rest distances.

    - "jaccard", the default: |N(i) ∩ N(j)| / |N(i) ∪ N(j)|, or with weights Σ min / Σ max.
    - "cosine": the cosine between two rows of the adjacency matrix.
    - "structural": √Σ (Aᵢₜ − Aⱼₜ)², over all t but i and j.
    - "hops": the fewest edges between them, which is infinite across components.
    - "euclidean": the distance between their `features`, or else between their places in
      `embed(graph, dimensions=dimensions, seed=seed)`. The eigengap picks the default dimensions.

    For "all" `pairs` the result is a square array in the order of `graph.nodes`, and for "edges"
    the same as a sparse array. For a list of pairs of nodes, it is an array with a value for each.

    >>> import coterie as ct
    >>> ct.similarity([(1, 2), (2, 3), (3, 4)], pairs=[(1, 3), (1, 4)])
    array([0.5, 0. ])
    """
    team = Team(threads)
    measure = check_measure(measure, features, dimensions)
    graph = undirected_for("similarity", as_graph(graph, threads=threads))
    if not isinstance(pairs, str):
        ends = _ends_of(graph, pairs)
        points = points_for(graph, measure, features, dimensions, seed)
        return measure_pairs(graph, measure, points, *ends, team)

    if check_choice("pairs", pairs, ("all", "edges")) == "all":
        check_all_pairs(graph.n_nodes, _BYTES_PER_PAIR, "pass pairs='edges' or a list of pairs")
    points = points_for(graph, measure, features, dimensions, seed)
    if pairs == "all":
        return _square(graph, measure, points, team)
    matrix = graph.links.to_scipy().copy()
    matrix.data = measure_edges(graph, measure, points, team)
    return matrix


def measure_edges(graph: Graph, measure: str, points: Floats | None, team: Team) -> Floats:
    if measure == "hops":
        return np.ones(graph.links.neighbours.size)
    edges = EdgeList.of(graph.links)
    values = measure_pairs(graph, measure, points, edges.sources, edges.targets, team)
    return values[edge_numbers(graph.links)]


def _square(graph: Graph, measure: str, points: Floats | None, team: Team) -> Floats:
    from scipy.spatial.distance import squareform

    nodes = np.arange(graph.n_nodes, dtype=np.uint32)
    square = squareform(measure_all(graph, measure, points, team))[: nodes.size, : nodes.size]
    square[nodes, nodes] = measure_pairs(graph, measure, points, nodes, nodes, team)
    return square


def _ends_of(graph: Graph, pairs: Any) -> tuple[Indices, Indices]:
    if isinstance(pairs, np.ndarray) and pairs.shape[1:] == (2,):
        return graph.index.positions(pairs[:, 0]), graph.index.positions(pairs[:, 1])
    if not isinstance(pairs, Iterable):
        raise InputError(f"pairs must be 'all', 'edges' or a list of pairs, not {shown(pairs)}")
    ends: list[Hashable] = []
    for place, pair in enumerate(pairs):
        if isinstance(pair, str | bytes) or not hasattr(pair, "__len__") or len(pair) != 2:
            raise InputError(
                f"item {place} of pairs is {shown(pair)}, not two nodes; write pairs=[(u, v), ...]"
            )
        ends.extend(pair)
    positions = graph.index.positions(ends)
    return positions[::2], positions[1::2]
