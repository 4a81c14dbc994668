"""Local moving: each node joins the neighbouring community that gains the most.

A node's *slack* is how much better its own community was than the next best. Neighbours that move
use it up, and the node is visited again only once it is below 0.

On a small level a node moves as soon as it has chosen. On a large one, threads choose for a batch
of nodes against frozen communities, and then the moves are checked and made in order. The level's
size picks the schedule, so the number of threads cannot change the result.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from coterie.graph.adjacency import row, weight_at
from coterie.graph.groups import UNSET
from coterie.graph.tally import CACHED_NODES, Tallies, look_ahead
from coterie.optimize.level import (
    Communities,
    Level,
    attraction,
    communities_of,
    count_in,
    expected,
    is_pinned,
)
from coterie.runtime.arrays import Floats, Indices, Offsets, offsets_of
from coterie.runtime.kernels import inlined, kernel, prefetch
from coterie.runtime.seeds import random_below, random_fraction
from coterie.runtime.threads import Team

BATCHED_ENTRIES = 2**20  # below this, waking threads for each batch costs more than it saves
_BATCHES = 16
_MAX_SWEEPS = 100
_ROUNDING = 1e-11  # a smaller relative gain is a tie
_ALONE = UNSET  # as a target: a new community


class _Batch(NamedTuple):
    """The nodes to visit, and what each chose."""

    nodes: Indices
    targets: Indices  # empty if nodes move at once
    margins: Floats  # for a mover, its links to the target less those at home; else its slack


def move_nodes(
    level: Level,
    labels: Indices,
    order: Indices,
    min_gain: float,
    team: Team,
    tallies: Tallies,
    report: Callable[[int, int], None],
) -> float:
    """Improve `labels` in place until a sweep gains at most `min_gain`. Return the total gain."""
    n = labels.size
    communities = communities_of(level, labels, n)
    slack = np.full(n, -1.0)
    batched = level.links.neighbours.size >= BATCHED_ENTRIES
    step = -(-n // _BATCHES) if batched else max(n, 1)
    choices = step if batched else 0
    batch = _Batch(np.empty(step, np.uint32), np.empty(choices, np.uint32), np.empty(choices))

    def visit(worker: int, first: int, last: int) -> float:
        return _visit(first, last, level, communities, batch, slack, tallies[worker])

    total = 0.0
    for sweep in range(1, _MAX_SWEEPS + 1):
        gain = 0.0
        for first in range(0, n, step):
            team.check()
            report(sweep, first)
            count = _take_due(order[first : first + step], slack, batch.nodes)
            if batched:
                team.split(visit, count, _work(level.links.offsets, batch.nodes[:count]))
                gain += _commit(count, level, communities, batch, slack)
            else:
                gain += visit(0, 0, count)
        total += gain
        if gain <= min_gain:
            break
    return total


def _work(offsets: Offsets, nodes: Indices) -> Offsets:
    return offsets_of(offsets.take(nodes + 1) - offsets.take(nodes) + 8)


@kernel
def _take_due(candidates: Indices, slack: Floats, nodes: Indices) -> int:
    """List the candidates that are out of slack, and return how many there are."""
    count = 0
    for position in range(candidates.size):
        node = candidates[position]
        nodes[np.uint64(count)] = node
        count += slack[node] < 0
        slack[node] = max(slack[node], 0.0)
    return count


@kernel
def _visit(
    first: int,
    last: int,
    level: Level,
    communities: Communities,
    batch: _Batch,
    slack: Floats,
    tally: Floats,
) -> float:
    """Have each node choose a community, and either move it or note the choice in `batch`."""
    links, labels, volumes = level.links, communities.labels, communities.volumes
    at_once = batch.targets.size == 0
    total = 0.0
    for position in range(first, last):
        look_ahead(links, labels, batch.nodes, position, last)
        if labels.size > CACHED_NODES and position + 1 < last:
            for entry in row(links, batch.nodes[position + 1]):
                prefetch(tally, labels[links.neighbours[entry]])
                prefetch(volumes, labels[links.neighbours[entry]])
        node = batch.nodes[position]
        home, rates = labels[node], attraction(level, node)
        target, target_value, home_link = _best_other(level, communities, node, rates, tally)
        home_expected = expected(rates, volumes, home)
        gain = target_value - (home_link - home_expected + expected(rates, level.masses, node))

        if gain <= _ROUNDING * (home_link + home_expected) or is_pinned(level, node):
            for entry in row(links, node):
                tally[labels[links.neighbours[entry]]] = 0.0
            if at_once:
                slack[node] = max(-gain, 0.0)
            else:
                batch.targets[position], batch.margins[position] = home, max(-gain, 0.0)
            continue

        if at_once:
            slack[node] = 0.0
        else:
            batch.targets[position] = target
            batch.margins[position] = (0.0 if target == _ALONE else tally[target]) - home_link
        luck = random_fraction(node, target)
        for entry in row(links, node):
            neighbour = links.neighbours[entry]
            label = labels[neighbour]
            tally[label] = 0.0
            used = weight_at(links, entry) * ((label != target) + (label == home))
            if at_once:
                slack[neighbour] -= used
            elif (slack[neighbour] >= 0) & (slack[neighbour] * luck < used):
                # Threads may race only to write the same value, so use all of it, with the
                # chance that subtracting would have on average.
                slack[neighbour] = -1.0
        if at_once:
            _move(level, communities, node, target)
            total += gain
    return total


@inlined
def _best_other(
    level: Level, communities: Communities, node: int, rates: tuple[float, float], tally: Floats
) -> tuple[int, float, float]:
    """The best community but its own for `node`, what it is worth, and the node's links at home.

    Sums only grow, so the best is found while they are being made, in one loop without a branch.
    """
    links, home = level.links, communities.labels[node]
    room = level.max_size - level.sizes[node]
    best, best_value, home_link = np.uint32(_ALONE), 0.0, 0.0
    tally[home] = -np.inf
    for entry in row(links, node):
        label, weight = communities.labels[links.neighbours[entry]], weight_at(links, entry)
        home_link += weight * (label == home)
        link = tally[label] + weight
        tally[label] = link
        value = link - expected(rates, communities.volumes, label)
        if level.max_size and communities.sizes[label] > room:
            continue
        if value > best_value:
            best, best_value = label, value
    tally[home] = 0.0
    return best, best_value, home_link


@kernel
def _commit(
    count: int, level: Level, communities: Communities, batch: _Batch, slack: Floats
) -> float:
    """Make the batch's moves that still gain now that earlier ones have changed the totals."""
    volumes, sizes = communities.volumes, communities.sizes
    total = 0.0
    for position in range(count):
        if position + 16 < count:
            prefetch(volumes, batch.targets[position + 16])
            prefetch(sizes, batch.targets[position + 16])
        node, target = batch.nodes[position], batch.targets[position]
        home = communities.labels[node]
        if target == home:
            slack[node] = batch.margins[position] if slack[node] == 0 else -1.0
            continue
        rates = attraction(level, node)
        home_expected = expected(rates, volumes, home)
        gain = batch.margins[position] + home_expected - expected(rates, level.masses, node)
        if target != _ALONE:
            gain -= expected(rates, volumes, target)
            # Following a node that has just left would let two neighbours swap for ever.
            if sizes[target] == 0 or 0 < level.max_size < sizes[target] + level.sizes[node]:
                gain = 0.0
        if gain > _ROUNDING * home_expected:
            _move(level, communities, node, target)
            total += gain
        else:
            slack[node] = -1.0
    return total


@inlined
def _move(level: Level, communities: Communities, node: int, target: int) -> None:
    count_in(level, communities, node, communities.labels[node], -1)
    if target == _ALONE:  # there are as many labels as nodes, so one is now free
        target, attempt = node, 0
        while communities.sizes[target]:
            target = np.uint32(random_below(np.int64(node), attempt, communities.sizes.size))
            attempt += 1
    communities.labels[node] = target
    count_in(level, communities, node, target, 1)
