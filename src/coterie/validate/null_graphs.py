"""The random graphs that `significance` measures a graph against.

Modularity is sensitive to how weights lie on the edges, so a null that scatters them finds
"communities" in any graph whose weights merely follow its degrees, or were normalised. These graphs
keep both of those patterns, and leave the rest to chance.
"""

from dataclasses import replace

import numpy as np

from coterie.generators.rewiring import Rewirer
from coterie.graph.adjacency import Adjacency
from coterie.graph.graph import Graph
from coterie.runtime.arrays import Floats, Indices
from coterie.runtime.threads import Team

_EVEN = 0.02  # sums of weights this close to each other have been normalised, and then rounded
_MAX_LOG_TREND = 50.0
_SMALLEST = np.finfo(float).tiny


class NullGraphs:
    """Rewirings whose weights follow the same power of their ends' degrees as the graph's do."""

    def __init__(self, graph: Graph, seed: int, team: Team) -> None:
        self._weights = weights = graph.arcs.weights
        if weights.size:
            ends = _ends(graph)
            self._log_degrees = _log_degrees(graph)
            features = self._features(graph, ends)
            self._centre = features.mean(axis=1, keepdims=True)
            self._powers = _slopes(features - self._centre, np.log(weights))
            self._shares = [_normalised_weights(graph, end) for end in ends]
            graph = _with_weights(graph, weights / weights.max() / self._trend(features))
        self._rewirer = Rewirer(graph, None, True, seed, team)

    def draw(self, seed: int, team: Team) -> Graph:
        variant = self._rewirer.draw(seed, team)
        if not self._weights.size:
            return variant
        ends = _ends(variant)
        weights = variant.arcs.explicit_weights() * self._trend(self._features(variant, ends))
        weights = weights / weights.sum() * self._weights.sum()
        for end, other_end, shares in zip(ends, ends[::-1], self._shares, strict=True):
            if shares is not None:  # each node gets its own weights back, in the order just dealt
                weights[np.lexsort((other_end, weights, end))] = shares
        return _with_weights(variant, weights)

    def _features(self, graph: Graph, ends: tuple[Indices, Indices]) -> Floats:
        """The log degrees at each entry's two ends: in order of size, if the ends have no other."""
        first, second = (logs[end] for logs, end in zip(self._log_degrees, ends, strict=True))
        if not graph.directed and graph.sides is None:
            first, second = np.maximum(first, second), np.minimum(first, second)
        return np.stack([first, second])

    def _trend(self, features: Floats) -> Floats:
        logs = (self._powers[:, None] * (features - self._centre)).sum(axis=0)
        return np.exp(logs.clip(-_MAX_LOG_TREND, _MAX_LOG_TREND))


def _ends(graph: Graph) -> tuple[Indices, Indices]:
    """Each entry's source and target. In an undirected graph with sides, its left and right."""
    owners, neighbours = graph.arcs.owners(), graph.arcs.neighbours
    if graph.directed or graph.sides is None:
        return owners, neighbours
    is_left = graph.sides[owners] == 0
    return np.where(is_left, owners, neighbours), np.where(is_left, neighbours, owners)


def _log_degrees(graph: Graph) -> list[Floats]:
    counts = graph.arcs.counts(), np.bincount(graph.arcs.neighbours)
    return [np.log(np.maximum(degrees, 1)) for degrees in counts]


def _slopes(centred: Floats, values: Floats) -> Floats:
    """Least squares, by sums whose order no BLAS threads can change. A constant row gets 0."""
    covariance = np.einsum("ie,je->ij", centred, centred) / values.size
    moments = np.einsum("ie,e->i", centred, values - values.mean()) / values.size
    return np.linalg.solve(covariance + 1e-9 * np.eye(len(centred)), moments)


def _normalised_weights(graph: Graph, end: Indices) -> Floats | None:
    """The weights in order of `end` and then of size, if all nodes' add up to the same."""
    if not graph.directed and graph.sides is None:
        return None
    weights = graph.arcs.weights
    sums = np.bincount(end, weights, graph.n_nodes)
    totals = (sums + graph.loops)[sums > 0]
    if totals.min() < (1 - _EVEN) * totals.max():
        return None
    return weights[np.lexsort((weights, end))]


def _with_weights(graph: Graph, weights: Floats) -> Graph:
    offsets, neighbours, _ = graph.arcs
    return replace(graph, arcs=Adjacency.of(offsets, neighbours, np.maximum(weights, _SMALLEST)))
