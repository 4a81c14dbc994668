"""Cutting blocks of about a hundred nodes in two: grow a side, anneal it, and keep the best try."""

from typing import NamedTuple

import numpy as np

from coterie.cuts.multilevel.annealing import (
    START,
    VISIT,
    Nodes,
    Parts,
    Schedule,
    anneal,
    enlist,
    survey,
)
from coterie.cuts.multilevel.coarsening import Stage, inner_links, mean_link
from coterie.cuts.multilevel.refinement import stiffness_range
from coterie.graph.adjacency import Adjacency, row, weight_at
from coterie.graph.groups import group_by
from coterie.runtime.arrays import Flags, Floats, Indices, Offsets, frozen
from coterie.runtime.kernels import inlined, kernel
from coterie.runtime.seeds import random_below
from coterie.runtime.threads import Team

_TRIES = 6  # twice as many for the first cut
_AFFORDABLE = 2**21  # entries that a block's tries may read; only very unequal sizes need more
_SWEEPS = 15
_HOT, _COLD = 0.45, 0.1
_CANDIDATES = 128  # a side grows by the best of this many nodes on its frontier

# The tries take turns to grow a side by the node that...
_MOST_GAIN = 0  # ...adds least to the cut, which suits meshes,
_MOST_SHARE = 1  # ...has the largest share of its links there, which finds communities,
_MOST_DENSITY = 2  # ...or has the most links there for its weight, which finds a dense core.


class _Blocks(NamedTuple):
    """Block i has the nodes from `starts[i]` to `starts[i + 1]`, and no links to any other."""

    starts: Offsets
    most: Floats  # a column for each side
    tries: Offsets
    link: float  # the mean weight of an edge
    seed: int


def bisect_blocks(
    stage: Stage, labels: Indices, most: Floats, due: Flags, seed: int, team: Team
) -> Indices:
    """Each node's side of its block: 0 or 1 if the block is `due`, and otherwise 0.

    The two sides of block i should weigh at most `most[i]`.
    """
    starts, members, entries = group_by(labels, due.size, stage.links)
    inner = Stage(inner_links(stage.links, labels, members), frozen(stage.weights[members]))
    tries = _TRIES * (2 if due.size == 1 else 1)
    affordable = (_AFFORDABLE // (np.diff(entries + starts) + 1)).clip(1, tries)
    blocks = _Blocks(starts, most, affordable * due, mean_link(inner.links), seed)
    nodes, best = Nodes.of(np.empty_like(labels)), np.zeros_like(labels)
    team.split(
        lambda _, first, last: _bisect(first, last, inner, blocks, nodes, Parts.empty(2), best),
        due.size,
        tries * (entries + _SWEEPS * VISIT * starts),
    )
    sides = np.empty_like(labels)
    sides[members] = best
    return sides


@kernel
def _bisect(
    first_block: int,
    last_block: int,
    stage: Stage,
    blocks: _Blocks,
    nodes: Nodes,
    parts: Parts,
    best: Indices,
) -> None:
    """Write into `best` the sides from each block's best try."""
    for block in range(first_block, last_block):
        first, last, most = blocks.starts[block], blocks.starts[block + 1], blocks.most[block]
        n, total, lowest = last - first, 0.0, np.inf
        for node in range(first, last):
            total += stage.weights[node]
        for attempt in range(blocks.tries[block] if n > 1 and total > 0 else 0):
            seed = random_below(blocks.seed + block, attempt, 2**32)
            side, rule = attempt % 2, attempt % 3
            share = total * most[side] / (most[0] + most[1])
            root = first + random_below(seed, 0, n)
            if rule == _MOST_GAIN:
                root = _far_node(first, last, stage.links, nodes, root)
            load, count = _grow(first, last, stage, nodes, side, share, rule, root)
            parts.excess[side] = load - most[side]
            parts.excess[1 - side] = total - load - most[1 - side]
            parts.counts[side], parts.counts[1 - side] = count, n - count

            border = survey(first, last, stage.links, nodes)
            soft, hard = stiffness_range(n, total, most.size, blocks.link, border)
            budget = _SWEEPS * (min(border, VISIT * n) + VISIT)
            schedule = Schedule(budget, _HOT, _COLD, soft, hard, seed)
            if attempt == 0:  # heat would break up a side that is already right, as on a chain
                schedule = Schedule(budget, _COLD, _COLD, hard, hard, seed)
            anneal(first, last, stage, nodes, parts, schedule, START, budget)

            over = max(parts.excess[0], parts.excess[1], 0.0)
            cost = _cut(first, last, stage.links, nodes.labels) + hard * over**2
            if cost < lowest:
                lowest = cost
                for node in range(first, last):
                    best[node] = nodes.labels[node]


@inlined
def _cut(first: int, last: int, links: Adjacency, sides: Indices) -> float:
    cut = 0.0
    for node in range(first, last):
        if sides[node]:
            for entry in row(links, node):
                cut += weight_at(links, entry) * (sides[links.neighbours[entry]] == 0)
    return cut


@inlined
def _far_node(first: int, last: int, links: Adjacency, nodes: Nodes, root: int) -> int:
    """The last node that a breadth-first search from `root` reaches, such as a chain's end."""
    seen, queue = nodes.watched, nodes.watchlist[2 * first : 2 * last]
    for node in range(first, last):
        seen[node] = node == root
    queue[0], head, tail = root, 0, 1
    while head < tail:
        for entry in row(links, queue[head]):
            tail = enlist(links.neighbours[entry], seen, queue, tail)
        head += 1
    return queue[tail - 1]


@inlined
def _grow(
    first: int, last: int, stage: Stage, nodes: Nodes, side: int, share: float, rule: int, root: int
) -> tuple[float, int]:
    """Grow `side` from `root` until it weighs about `share`. Return its weight and size.

    It borrows the arrays of `nodes`, which the survey that follows fills anew.
    """
    links, labels, seen = stage.links, nodes.labels, nodes.watched
    pull, rate, frontier = nodes.slack, nodes.heat, nodes.watchlist[2 * first : 2 * last]
    for node in range(first, last):
        labels[node], seen[node] = 1 - side, False
        strength = 0.0
        for entry in row(links, node):
            strength += weight_at(links, entry)
        if rule == _MOST_GAIN:
            pull[node], rate[node] = -strength, 2.0
        else:
            pull[node] = 0.0
            rate[node] = 1 / (strength if rule == _MOST_SHARE else stage.weights[node] + 0.5)
    load, count, tail = 0.0, 0, 0
    while count < last - first - 1:
        if count == tail:  # start, or go on in another component
            while seen[root]:
                root = root + 1 if root + 1 < last else first
            tail = enlist(root, seen, frontier, tail)
        best, strongest = count, -np.inf
        for position in range(count, min(tail, count + _CANDIDATES)):
            value = pull[frontier[np.uint64(position)]]
            if value > strongest:
                best, strongest = position, value
        node, frontier[best] = frontier[best], frontier[count]
        if count and load + stage.weights[node] / 2 > share:
            break
        labels[node], load, count = side, load + stage.weights[node], count + 1
        for entry in row(links, node):
            other = links.neighbours[entry]
            pull[other] += weight_at(links, entry) * rate[other]
            tail = enlist(other, seen, frontier, tail)
    return load, count
