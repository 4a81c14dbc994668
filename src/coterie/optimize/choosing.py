"""The steps of local moving, for kernels: a node chooses a community, and moves to it.

A community is worth to a node the links between them, less what the null model expects. A node's
*slack* is how much more its own was worth than any other. Neighbours that move use the slack up,
and the node is due for another visit only once it is below 0.
"""

import numpy as np

from coterie.graph.adjacency import Adjacency, row, weight_at
from coterie.graph.groups import UNSET
from coterie.graph.tally import CACHED_NODES, look_ahead
from coterie.optimize.level import Communities, Level, attraction, count_in, expected, inertia_of
from coterie.runtime.arrays import Floats, Indices
from coterie.runtime.kernels import inlined, int64, prefetch, uint32
from coterie.runtime.seeds import random_below

ALONE, STAY = UNSET, UNSET - 1  # the choices that are not labels

ROUNDING = 1e-11  # a smaller relative gain is a tie


@inlined
def sure_slack(level: Level, communities: Communities, node: int) -> float:
    """The slack that `node` has even if all its other links lead to one community.

    This is much quicker to find than `best_move`, which is needless unless it is negative.
    """
    home, rates = communities.labels[node], attraction(level, node)
    inside, outside = split_links(level.links, communities.labels, node, home)
    others = expected(rates, communities.volumes, home) - expected(rates, level.masses, node)
    return inside - others - outside


@inlined
def best_move(
    level: Level, communities: Communities, node: int, tally: Floats
) -> tuple[int, float]:
    """The best community that has room for `node`, or `STAY`, and the gain from leaving its own.

    It leaves the node's links in `tally`. Sums only grow, so the best is found as they are made.
    """
    links, (labels, volumes, sizes) = level.links, communities
    home, rates = labels[node], attraction(level, node)
    room = level.max_size - level.sizes[node] if level.max_size else 0
    best, best_value = uint32(ALONE), 0.0
    for entry in row(links, node):
        label = labels[links.neighbours[entry]]
        link = tally[label] + weight_at(links, entry)
        tally[label] = link
        is_closed = (label == home) | (level.max_size > 0 and sizes[label] > room)
        value = (-np.inf if is_closed else link) - expected(rates, volumes, label)
        if value > best_value:
            best, best_value = label, value
    home_expected = expected(rates, volumes, home)
    home_value = tally[home] - home_expected + expected(rates, level.masses, node)
    gain = best_value - home_value - inertia_of(level, node)
    return best if gain > ROUNDING * (tally[home] + home_expected) else uint32(STAY), gain


@inlined
def clear_tally(links: Adjacency, labels: Indices, node: int, tally: Floats) -> None:
    for entry in row(links, node):
        tally[labels[links.neighbours[entry]]] = 0.0


@inlined
def split_links(links: Adjacency, labels: Indices, node: int, label: int) -> tuple[float, float]:
    """The weight of `node`'s links into one community, and of the rest."""
    if not links.weights.size:
        count = 0
        for entry in row(links, node):
            count += labels[links.neighbours[entry]] == label
        return float(count), float(links.offsets[node + 1] - links.offsets[node] - count)
    into = rest = 0.0
    for entry in row(links, node):
        share = links.weights[entry] * (labels[links.neighbours[entry]] == label)
        into += share
        rest += links.weights[entry] - share
    return into, rest


@inlined
def use_slack(
    links: Adjacency, labels: Indices, node: int, target: int, slack: Floats, tally: Floats
) -> None:
    """Charge each neighbour the most by which `node`'s coming move can tempt it to leave.

    Since it reads the same labels, it clears the node's `tally` too.
    """
    home = labels[node]
    for entry in row(links, node):
        neighbour = links.neighbours[entry]
        label = labels[neighbour]
        slack[neighbour] -= weight_at(links, entry) * ((label != target) + (label == home))
        tally[label] = 0.0


@inlined
def move(level: Level, communities: Communities, node: int, target: int) -> None:
    count_in(level, communities, node, communities.labels[node], -1)
    if target == ALONE:  # there are as many labels as nodes, so one is now free
        target, attempt = node, 0
        while communities.sizes[target]:
            target = uint32(random_below(int64(node), attempt, communities.sizes.size))
            attempt += 1
    communities.labels[node] = target
    count_in(level, communities, node, target, 1)


@inlined
def prefetch_visits(
    level: Level,
    communities: Communities,
    slack: Floats,
    tally: Floats,
    nodes: Indices,
    position: int,
    last: int,
) -> None:
    """Start loading what visits to `nodes[position:last]` are about to need."""
    labels, volumes, _ = communities
    look_ahead(level.links, labels, nodes, position, last)
    if position + 8 < last:
        far, near = nodes[np.uint64(position + 8)], nodes[np.uint64(position + 1)]
        prefetch(labels, far)
        prefetch(level.masses, far)
        prefetch(level.sizes, far)
        prefetch(slack, far)
        if labels.size > CACHED_NODES:
            prefetch(volumes, labels[near])
            for entry in row(level.links, near):
                prefetch(tally, labels[level.links.neighbours[entry]])
                prefetch(volumes, labels[level.links.neighbours[entry]])


@inlined
def prefetch_move(level: Level, communities: Communities, far: int, target: int, near: int) -> None:
    """Start loading what the move of node `far` to `target`, and that of `near`, will need."""
    prefetch(communities.labels, far)
    prefetch(level.masses, far)
    prefetch(level.sizes, far)
    for label in (target, communities.labels[near]):
        prefetch(communities.volumes, label)
        prefetch(communities.sizes, label)
