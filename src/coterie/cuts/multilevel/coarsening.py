"""Shrinking a graph by merging clusters of limited weight."""

from typing import NamedTuple

import numpy as np

from coterie.graph.adjacency import Adjacency, row, weight_at
from coterie.graph.contraction import contract
from coterie.graph.groups import UNSET, renumber
from coterie.graph.tally import look_ahead
from coterie.graph.union_find import singletons
from coterie.optimize.order import visiting_order
from coterie.runtime.arrays import Floats, Indices, frozen
from coterie.runtime.kernels import kernel
from coterie.runtime.threads import Team

_DISLIKE = 1.5  # the links that a node needs to join a full cluster, which keeps clusters compact
_STALLED = 0.9  # a stage that keeps more of the nodes is not worth having


class Stage(NamedTuple):
    """A graph with weighted nodes. The weights are whole numbers, so their sums are exact."""

    links: Adjacency
    weights: Floats


class _Clusters(NamedTuple):
    labels: Indices
    loads: Floats
    favourites: Indices  # the cluster that each node has the most links to
    homes: Indices  # the nodes of a cluster have the same one
    cap: float


def coarsened(
    stage: Stage, cap: float, homes: Indices, seed: int, team: Team
) -> tuple[Stage, Indices] | None:
    """A stage with a node for each cluster, and the clusters, unless that would hardly be smaller.

    A cluster of several nodes weighs at most `cap`, and has one label in `homes`.
    """
    links, n = stage.links, homes.size
    clusters = _Clusters(singletons(n), stage.weights.copy(), n + homes, homes, cap)
    dislike = _DISLIKE * n / (float(stage.weights.sum()) * cap)
    arguments = visiting_order(links, seed), dislike, np.zeros(n), np.empty(n, np.uint32)
    team.solo().run(_join, n, links.neighbours.size, stage, clusters, *arguments)
    labels, count = renumber(clusters.labels)
    if 2 * count > n:
        _gather_loners(stage.weights, clusters, np.full(n + int(homes.max()) + 1, UNSET, np.uint32))
        labels, count = renumber(clusters.labels)
    if count > _STALLED * n:
        return None
    weights = frozen(loads_of(stage.weights, labels, count))
    return Stage(contract(links, labels, count, team), weights), labels


def loads_of(weights: Floats, labels: Indices, count: int) -> Floats:
    """The weight under each of `count` labels."""
    return np.bincount(labels, weights, count).astype(np.float64, copy=False)


def mean_link(links: Adjacency) -> float:
    """The mean weight of an edge."""
    return float(links.weights.sum()) / links.weights.size if links.weights.size else 1.0


@kernel
def _join(
    first: int,
    last: int,
    stage: Stage,
    clusters: _Clusters,
    order: Indices,
    dislike: float,
    tally: Floats,
    touched: Indices,
) -> None:
    """Have each node join the cluster that it likes best, of those that have room for it.

    It likes a cluster by its links there, less `dislike` of its mean link for each pair of weights.
    """
    links, (labels, loads, favourites, homes, cap) = stage.links, clusters
    for position in range(first, last):
        look_ahead(links, labels, order, position, last)
        node, found, strength = order[position], np.uint64(0), 0.0
        for entry in row(links, node):
            label = labels[links.neighbours[entry]]
            so_far = tally[label]
            tally[label], touched[found] = so_far + weight_at(links, entry), label
            found += np.uint64(so_far == 0)
            strength += weight_at(links, entry)
        weight = stage.weights[node]
        price = dislike * weight * strength / len(row(links, node))
        loads[node] -= weight
        best, best_value, strongest = node, 0.0, 0.0
        for slot in range(found):
            label = touched[slot]
            link, tally[label] = tally[label] * (homes[label] == homes[node]), 0.0
            if link > strongest:
                favourites[node], strongest = label, link
            value = (link - price * loads[label]) * (loads[label] + weight <= cap)
            if value > best_value:
                best, best_value = label, value
        labels[node] = best
        loads[best] += weight


@kernel
def _gather_loners(weights: Floats, clusters: _Clusters, hosts: Indices) -> None:
    """Merge lone nodes that have the same favourite, such as a hub's leaves, or that have none.

    `hosts` holds the cluster being filled for each favourite.
    """
    labels, loads, favourites, _, cap = clusters
    for node in range(labels.size):
        if labels[node] != node or loads[node] > weights[node]:
            continue
        host = hosts[favourites[node]]
        if host != UNSET and loads[host] + loads[node] <= cap:
            labels[node] = host
            loads[host] += loads[node]
        elif host == UNSET or loads[node] < loads[host]:
            hosts[favourites[node]] = node
