"""The kernels of local moving: a node chooses a community, and moves to it.

A community is worth to a node the links between them, less what the null model expects. A node's
*slack* is how much more its own was worth than any other. Neighbours that move use the slack up,
and the node needs another visit only once it is below 0.
"""

from typing import NamedTuple

import numpy as np

from coterie.graph.adjacency import Adjacency, row, weight_at
from coterie.graph.groups import UNSET
from coterie.graph.tally import CACHED_NODES, look_ahead
from coterie.optimize.level import (
    Communities,
    Level,
    attraction,
    count_in,
    expected,
    inertia_of,
    is_pinned,
)
from coterie.runtime.arrays import Floats, Indices, Offsets
from coterie.runtime.kernels import inlined, int64, kernel, prefetch, uint32
from coterie.runtime.seeds import random_below

ALONE, STAY = UNSET, UNSET - 1  # the choices that are not labels

_ROUNDING = 1e-11  # a smaller relative gain is a tie


class Batch(NamedTuple):
    """The nodes to visit, and what each chose."""

    nodes: Indices
    targets: Indices  # empty if nodes are to move at once
    pulls: Floats  # a mover's links to its target, less those to its home


@kernel
def take_due(candidates: Indices, slack: Floats, nodes: Indices) -> int:
    """List in `nodes` the candidates that are out of slack, and return how many there are."""
    count = 0
    for position in range(candidates.size):
        nodes[np.uint64(count)] = candidates[position]
        count += slack[candidates[position]] < 0
    return count


@kernel
def visit(
    first: int,
    last: int,
    level: Level,
    communities: Communities,
    batch: Batch,
    slack: Floats,
    tally: Floats,
) -> float:
    """Have each node choose. Either move it and total the gains, or note its choice."""
    links, (labels, volumes, _) = level.links, communities
    at_once = batch.targets.size == 0
    total = 0.0
    for position in range(first, last):
        _prefetch_visits(level, labels, volumes, slack, tally, batch.nodes, position, last)
        node = batch.nodes[position]
        home, rates = labels[node], attraction(level, node)
        inside, outside = _split_links(links, labels, node, home)
        home_expected = expected(rates, volumes, home)
        home_value = inside - home_expected + expected(rates, level.masses, node)
        if home_value >= outside or is_pinned(level, node):  # no need to ask where the rest lead
            slack[node] = max(home_value - outside, 0.0)
            continue

        target, value = _best_other(level, communities, node, rates, tally)
        gain = value - home_value - inertia_of(level, node)
        slack[node] = max(-gain, 0.0)
        if gain > _ROUNDING * (inside + home_expected):
            if at_once:
                _use_slack(links, labels, node, target, slack)
                _move(level, communities, node, target)
                total += gain
            else:
                batch.targets[position] = target
                batch.pulls[position] = (0.0 if target == ALONE else tally[target]) - inside
        for entry in row(links, node):
            tally[labels[links.neighbours[entry]]] = 0.0
    return total


@kernel
def commit(
    movers: Offsets,
    level: Level,
    communities: Communities,
    batch: Batch,
    slack: Floats,
    careful: bool,
) -> float:
    """Make the noted moves that still gain after the earlier ones, and total the gains.

    If `careful`, it counts each mover's links again and uses its neighbours' slack. Otherwise it
    trusts a noted pull that is enough, and so need not look at the neighbours.
    """
    links, (labels, volumes, sizes) = level.links, communities
    total = 0.0
    for turn in range(movers.size):
        if turn + 16 < movers.size:
            _prefetch_moves(level, communities, batch, movers[turn + 16], movers[turn + 8])
        node, target = batch.nodes[movers[turn]], batch.targets[movers[turn]]
        home, rates, pull = labels[node], attraction(level, node), batch.pulls[movers[turn]]
        home_expected = expected(rates, volumes, home)
        cost = expected(rates, level.masses, node) - home_expected + _ROUNDING * home_expected
        cost += inertia_of(level, node)
        if target != ALONE:
            cost += expected(rates, volumes, target)
            if sizes[target] == 0 or 0 < level.max_size < sizes[target] + level.sizes[node]:
                cost = np.inf
        if cost < np.inf and (careful or pull <= cost):
            to_target, _ = _split_links(links, labels, node, target)
            pull = to_target - _split_links(links, labels, node, home)[0]
        if pull <= cost:
            slack[node] = -1.0
            continue
        if careful:
            _use_slack(links, labels, node, target, slack)
        _move(level, communities, node, target)
        total += pull - cost
    return total


@inlined
def _split_links(links: Adjacency, labels: Indices, node: int, label: int) -> tuple[float, float]:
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
def _best_other(
    level: Level,
    communities: Communities,
    node: int,
    rates: tuple[float, float],
    tally: Floats,
) -> tuple[int, float]:
    """The best community but its own that has room for `node`, and what it is worth.

    Sums only grow, so the best is found while they are being made, in one loop.
    """
    links, home = level.links, communities.labels[node]
    room = level.max_size - level.sizes[node] if level.max_size else 0
    best, best_value = uint32(ALONE), 0.0
    tally[home] = -np.inf
    for entry in row(links, node):
        label = communities.labels[links.neighbours[entry]]
        link = tally[label] + weight_at(links, entry)
        tally[label] = link
        value = link - expected(rates, communities.volumes, label)
        if level.max_size and communities.sizes[label] > room:
            continue
        if value > best_value:
            best, best_value = label, value
    tally[home] = 0.0
    return best, best_value


@inlined
def _use_slack(links: Adjacency, labels: Indices, node: int, target: int, slack: Floats) -> None:
    """Charge each neighbour the most by which `node`'s coming move can tempt it to leave."""
    home = labels[node]
    for entry in row(links, node):
        neighbour = links.neighbours[entry]
        label = labels[neighbour]
        slack[neighbour] -= weight_at(links, entry) * ((label != target) + (label == home))


@inlined
def _move(level: Level, communities: Communities, node: int, target: int) -> None:
    count_in(level, communities, node, communities.labels[node], -1)
    if target == ALONE:  # there are as many labels as nodes, so one is now free
        target, attempt = node, 0
        while communities.sizes[target]:
            target = uint32(random_below(int64(node), attempt, communities.sizes.size))
            attempt += 1
    communities.labels[node] = target
    count_in(level, communities, node, target, 1)


@inlined
def _prefetch_visits(
    level: Level,
    labels: Indices,
    volumes: Floats,
    slack: Floats,
    tally: Floats,
    nodes: Indices,
    position: int,
    last: int,
) -> None:
    look_ahead(level.links, labels, nodes, position, last)
    if position + 8 < last:
        prefetch(labels, nodes[position + 8])
        prefetch(level.masses, nodes[position + 8])
        prefetch(slack, nodes[position + 8])
        if labels.size > CACHED_NODES:
            prefetch(volumes, labels[nodes[position + 1]])
            for entry in row(level.links, nodes[position + 1]):
                prefetch(tally, labels[level.links.neighbours[entry]])
                prefetch(volumes, labels[level.links.neighbours[entry]])


@inlined
def _prefetch_moves(
    level: Level, communities: Communities, batch: Batch, far: int, near: int
) -> None:
    prefetch(communities.labels, batch.nodes[far])
    prefetch(level.masses, batch.nodes[far])
    prefetch(level.sizes, batch.nodes[far])
    for label in (batch.targets[far], communities.labels[batch.nodes[near]]):
        prefetch(communities.volumes, label)
        prefetch(communities.sizes, label)
