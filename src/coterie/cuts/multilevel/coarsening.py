"""Shrinking a graph by merging clusters of limited weight."""

from typing import NamedTuple

import numpy as np

from coterie.graph.adjacency import Adjacency, row, weight_at
from coterie.graph.contraction import contract
from coterie.graph.groups import UNSET, renumber
from coterie.graph.tally import Tallies
from coterie.graph.union_find import singletons
from coterie.measures.nulls import NullModel
from coterie.optimize.level import first_level
from coterie.optimize.moving import move_nodes
from coterie.optimize.order import visiting_order
from coterie.runtime.arrays import Floats, Indices, Offsets, frozen
from coterie.runtime.kernels import kernel
from coterie.runtime.threads import Team

_SIZE_UNITS = 2**30  # local moving caps whole sizes, so the total weight is this many of them
_DISLIKE = 2.8  # the links that a node needs to join a full cluster, which keeps clusters compact
_STALLED = 0.9  # a stage that keeps more of the nodes is not worth having


class Stage(NamedTuple):
    """A graph with weighted nodes. The weights are whole numbers, so their sums are exact."""

    links: Adjacency
    weights: Floats


def coarsened(
    stage: Stage, cap: float, apart: Indices | None, seed: int, team: Team
) -> tuple[Stage, Indices]:
    """A stage with a node for each cluster, or `stage` if it hardly shrinks, and the clusters.

    A cluster of several nodes weighs at most about `cap`, and has one label in `apart`.
    """
    n = stage.weights.size
    tallies, mergeable = Tallies(n), stage
    if apart is not None:
        mergeable = Stage(inner_links(stage.links, apart, singletons(n)), stage.weights)
    clusters, count = renumber(_cluster(mergeable, cap, seed, team, tallies))
    if 2 * count > n:
        homes = np.zeros(n, np.uint32) if apart is None else apart
        hosts = np.full(count + int(homes.max()) + 1, UNSET, np.uint32)
        members, loads = np.bincount(clusters), loads_of(stage, clusters, count)
        _gather_loners(mergeable, cap, homes, members, loads, hosts, clusters)
        clusters, count = renumber(clusters)
    if count > _STALLED * n:
        return stage, clusters
    links = contract(stage.links, clusters, count, team, tallies)
    return Stage(links, frozen(loads_of(stage, clusters, count))), clusters


def _cluster(stage: Stage, cap: float, seed: int, team: Team, tallies: Tallies) -> Indices:
    """One sweep of Louvain's local moving, under a cap."""
    links, weights = stage
    n, total = weights.size, float(weights.sum())
    masses = weights
    if links.weights.size:  # the dislike is measured in nearby links, whose scale may vary
        masses = weights * np.sqrt(links.strengths(team) / links.counts().clip(min=1))
    dislike = _DISLIKE * n / (2 * total * cap)
    null = NullModel("constant", 1.0, frozen(masses.reshape(n, 1)), dislike)
    unit = _SIZE_UNITS / total
    level = first_level(links, null, int(min(cap, total) * unit) + 1)
    level = level._replace(sizes=(weights * unit).astype(np.uint32).clip(min=1))
    labels = singletons(n)
    move_nodes(level, labels, visiting_order(links, seed), 0.0, team, tallies, max_sweeps=1)
    return labels


def loads_of(stage: Stage, labels: Indices, count: int) -> Floats:
    """The weight under each of `count` labels."""
    return np.bincount(labels, stage.weights, count).astype(np.float64, copy=False)


def lifted(labels: Indices, clusters: Indices, coarse: Stage) -> Indices:
    """The label that each cluster's members share."""
    shared = np.empty(coarse.weights.size, np.uint32)
    shared[clusters] = labels
    return shared


def mean_link(links: Adjacency) -> float:
    """The mean weight of an edge."""
    return float(links.weights.sum()) / links.weights.size if links.weights.size else 1.0


def inner_links(links: Adjacency, labels: Indices, order: Indices) -> Adjacency:
    """The links between nodes of equal label, with node `order[i]` renamed i."""
    names = np.empty_like(order)
    names[order] = singletons(order.size)
    offsets = np.zeros(order.size + 1, np.int64)
    neighbours, weights = np.empty_like(links.neighbours), np.empty_like(links.weights)
    _copy_inner(links, labels, order, names, offsets, neighbours, weights)
    return Adjacency.of(offsets, neighbours[: offsets[-1]], weights[: offsets[-1]])


@kernel
def _copy_inner(
    links: Adjacency,
    labels: Indices,
    order: Indices,
    names: Indices,
    offsets: Offsets,
    neighbours: Indices,
    weights: Floats,
) -> None:
    written = np.uint64(0)
    for name in range(order.size):
        node = order[name]
        for entry in row(links, node):
            neighbour = links.neighbours[entry]
            neighbours[written] = names[neighbour]
            if weights.size:
                weights[written] = links.weights[entry]
            written += np.uint64(labels[neighbour] == labels[node])
        offsets[name + 1] = written


@kernel
def _gather_loners(
    stage: Stage,
    cap: float,
    homes: Indices,
    members: Offsets,
    loads: Floats,
    hosts: Indices,
    labels: Indices,
) -> None:
    """Merge lone nodes that favour the same cluster, such as a hub's leaves, or that have no links.

    `hosts` holds the cluster being filled for each favourite, and then for each of `homes`.
    """
    links = stage.links
    for node in range(labels.size):
        own = labels[node]
        if members[own] > 1:
            continue
        favourite, strongest = members.size + homes[node], 0.0
        for entry in row(links, node):
            if weight_at(links, entry) > strongest:
                favourite, strongest = labels[links.neighbours[entry]], weight_at(links, entry)
        host = hosts[favourite]
        if host != UNSET and loads[host] + loads[own] <= cap:
            labels[node] = host
            loads[host] += loads[own]
        elif host == UNSET or loads[own] < loads[host]:
            hosts[favourite] = own
