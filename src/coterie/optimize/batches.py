"""Local moving on a large level, with any number of threads.

They choose for a batch of nodes against frozen communities, and then one checks the moves and makes
them in order.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from coterie.graph.tally import Tallies
from coterie.optimize import choosing
from coterie.optimize.choosing import ALONE, ROUNDING, STAY
from coterie.optimize.level import (
    Communities,
    Level,
    attraction,
    communities_of,
    expected,
    inertia_of,
    is_pinned,
)
from coterie.optimize.order import N_BATCHES
from coterie.runtime.arrays import Floats, Indices, Offsets
from coterie.runtime.kernels import kernel
from coterie.runtime.threads import Team

_BUSY_SHARE = 0.1  # if more of a batch moves, revisit every node without asking which need it


class Batch(NamedTuple):
    """The nodes to visit, and what each chose."""

    nodes: Indices
    targets: Indices
    pulls: Floats  # a mover's links to its target, less those to its home


def move_in_batches(
    level: Level,
    labels: Indices,
    order: Indices,
    min_gain: float,
    max_sweeps: int,
    team: Team,
    tallies: Tallies,
    report: Callable[[int, int], None],
    eager: bool,
) -> float:
    """The `move_nodes` of a large level."""
    communities = communities_of(level, labels, labels.size)
    seen = communities._replace(volumes=communities.volumes.copy()) if eager else communities
    slack = np.where(level.due, -1.0, 0.0) if level.due.size else np.full(labels.size, -1.0)
    size, work_per_node = -(-order.size // N_BATCHES), 2 * level.links.neighbours.size // order.size
    # How many batches to come must not trust the slack. None may, if some nodes are to wait.
    blind_batches = 0 if level.due.size else N_BATCHES

    def choose(worker: int, first: int, last: int) -> None:
        visit(first, last, level, seen, batch, slack, tallies[worker])

    total = 0.0
    for sweep in range(1, max_sweeps + 1):
        gain = 0.0
        for first in range(0, order.size, size):
            report(sweep, first)
            nodes = order[first : first + size]
            nodes = nodes if blind_batches > 0 else nodes.compress(slack.take(nodes) < 0)
            batch = Batch(nodes, np.full(nodes.size, STAY, np.uint32), np.empty(nodes.size))
            team.split(choose, nodes.size, nodes.size * (work_per_node + 8))
            movers = np.flatnonzero(batch.targets != STAY)
            busy = movers.size > _BUSY_SHARE * size and not level.due.size
            blind_batches = N_BATCHES if busy else blind_batches - 1
            gain += commit(movers, level, communities, batch, slack, tallies[0], not busy)
        total, seen = total + gain, communities
        if gain <= min_gain:
            break
    return total


@kernel
def visit(
    first: int,
    last: int,
    level: Level,
    communities: Communities,
    batch: Batch,
    slack: Floats,
    tally: Floats,
) -> None:
    """Note the choice of each node that wants to move."""
    for position in range(first, last):
        choosing.prefetch_visits(level, communities, slack, tally, batch.nodes, position, last)
        node = batch.nodes[position]
        slack[node] = (
            np.inf if is_pinned(level, node) else choosing.sure_slack(level, communities, node)
        )
        if slack[node] >= 0:
            continue
        target, gain = choosing.best_move(level, communities, node, tally)
        slack[node] = max(-gain, 0.0)
        if target != STAY:
            pull = 0.0 if target == ALONE else tally[target]
            batch.targets[position] = target
            batch.pulls[position] = pull - tally[communities.labels[node]]
        choosing.clear_tally(level.links, communities.labels, node, tally)


@kernel
def commit(
    movers: Offsets,
    level: Level,
    communities: Communities,
    batch: Batch,
    slack: Floats,
    tally: Floats,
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
            far, near = movers[turn + 16], movers[turn + 8]
            choosing.prefetch_move(
                level, communities, batch.nodes[far], batch.targets[far], batch.nodes[near]
            )
        node, target = batch.nodes[movers[turn]], batch.targets[movers[turn]]
        home, rates, pull = labels[node], attraction(level, node), batch.pulls[movers[turn]]
        home_expected = expected(rates, volumes, home)
        cost = expected(rates, level.masses, node) - home_expected + ROUNDING * home_expected
        cost += inertia_of(level, node)
        if target != ALONE:
            cost += expected(rates, volumes, target)
            if sizes[target] == 0 or 0 < level.max_size < sizes[target] + level.sizes[node]:
                cost = np.inf
        if cost < np.inf and links.neighbours.size and (careful or pull <= cost):
            to_target, _ = choosing.split_links(links, labels, node, target)
            pull = to_target - choosing.split_links(links, labels, node, home)[0]
        if pull <= cost:
            slack[node] = -1.0
            continue
        if careful:
            choosing.use_slack(links, labels, node, target, slack, tally)
        choosing.move(level, communities, node, target)
        total += pull - cost
    return total
