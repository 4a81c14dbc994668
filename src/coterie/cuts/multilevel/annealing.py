"""Simulated annealing of a cut, in which a part may go over its limit at a price.

The energy is the cut plus stiffness × Σ (a part's overweight)². Under soft limits a node that gains
much can enter a full part and push out others that lose little, which hard limits would forbid.

Most nodes will not move, so each keeps an estimate of its best move, which its neighbours update.
Its links are read only when that estimate is within reach of the noise that it has drawn.
"""

import math
from typing import NamedTuple

import numpy as np

from coterie.cuts.multilevel.coarsening import Stage, loads_of
from coterie.graph.adjacency import Adjacency, row, weight_at
from coterie.graph.tally import look_ahead
from coterie.runtime.arrays import Flags, Floats, Indices, Offsets
from coterie.runtime.kernels import inlined, kernel
from coterie.runtime.seeds import random_bits

VISIT = 12  # steps of work to visit a node, beside one for each of its links

_NOISE = -np.log((np.arange(256) + 0.5) / 256)  # the quantiles of an exponential distribution
_REACH = 4.0  # a node that needs more noise than this to move is not watched
_RUN = 512  # how many nodes are tried at one temperature
_CACHED_WATCHLIST = 2**15  # the rows of more nodes than this miss the cache
_QUENCH = 0.85  # the share of the budget after which the temperature is 0


class Parts(NamedTuple):
    """Each part's totals, and space to sum a node's links by part."""

    excess: Floats  # its weight less its limit
    counts: Offsets
    tally: Floats
    touched: Indices

    @staticmethod
    def empty(k: int) -> "Parts":
        return Parts(np.zeros(k), np.zeros(k, np.int64), np.zeros(k), np.empty(k + 1, np.uint32))

    @staticmethod
    def of(stage: Stage, labels: Indices, most: Floats) -> "Parts":
        parts = Parts.empty(most.size)
        parts.excess[:] = loads_of(stage, labels, most.size) - most
        parts.counts[:] = np.bincount(labels, minlength=most.size)
        return parts


class Nodes(NamedTuple):
    """Each node's part, and what is known of its best move. `survey` fills this in."""

    labels: Indices
    rivals: Indices  # the part that it would go to, or its own if it borders on none
    slack: Floats  # about how much that would add to the cut
    heat: Floats  # its temperature, as a multiple of the schedule's
    watched: Flags
    watchlist: Indices  # two places a node, since a list is written one place past its end

    @staticmethod
    def of(labels: Indices) -> "Nodes":
        n = labels.size
        rivals, watchlist = np.empty(n, np.uint32), np.empty(2 * n, np.uint32)
        return Nodes(labels, rivals, np.empty(n), np.empty(n), np.empty(n, bool), watchlist)


class Schedule(NamedTuple):
    """Over `budget` steps of work, the temperature falls and the stiffness rises."""

    budget: int
    hot: float
    cold: float
    soft: float
    hard: float
    seed: int


class Place(NamedTuple):
    """How far an annealing has got, so that it can return to Python and go on."""

    work: int = 0
    change: float = 0.0  # in the cut
    cursor: int = 0  # in the watchlist
    n_watched: int = 0
    relist_at: int = 0
    spare: int = 0  # a part that had room when last seen
    settled: bool = False  # whether this sweep is at temperature 0 and has gained nothing


START = Place()


@kernel
def survey(first: int, last: int, links: Adjacency, nodes: Nodes) -> int:
    """Estimate these nodes' best moves. Return the work of visiting those on a border."""
    border = 0
    for node in range(np.uint64(first), np.uint64(last)):
        home = rival = nodes.labels[node]
        strength = outside = 0.0
        for entry in row(links, node):
            label, weight = nodes.labels[links.neighbours[entry]], weight_at(links, entry)
            strength += weight
            outside += weight * (label != home)
            rival = rival if label == home else label
        degree = len(row(links, node))
        nodes.rivals[node], nodes.slack[node] = rival, strength - 2 * outside
        nodes.heat[node] = strength / math.sqrt(max(degree, 1))  # how a random gain would spread
        border += (degree + VISIT) * (rival != home)
    return border


@kernel
def anneal(
    first: int,
    last: int,
    stage: Stage,
    nodes: Nodes,
    parts: Parts,
    schedule: Schedule,
    place: Place,
    stop: int,
) -> Place:
    """Follow `schedule` from `place` to step `stop`, on nodes that have no links to any others.

    Once nothing gains any more, the whole budget counts as spent.
    """
    watchlist = nodes.watchlist[2 * first : 2 * last]
    work, change, cursor, count, relist_at, spare, settled = place
    while work < stop:
        done = min(work / (_QUENCH * schedule.budget), 1.0)
        temperature = (schedule.hot + (schedule.cold - schedule.hot) * done) * (done < 1)
        stiffness = schedule.soft * (schedule.hard / schedule.soft) ** done
        if cursor == count:
            if settled:
                work = schedule.budget
                break
            cursor, settled, work = 0, temperature == 0, work + 4 * VISIT
            if work >= relist_at:
                count = _watch(first, last, stage, nodes, parts, temperature, stiffness)
                relist_at = work + 8 * (last - first)

        end = min(cursor + _RUN, count)
        for position in range(cursor, end):
            if count > _CACHED_WATCHLIST:
                look_ahead(stage.links, nodes.labels, watchlist, position, count)
            node, work = watchlist[np.uint64(position)], work + 1
            noise = _NOISE[random_bits(schedule.seed, work) >> np.uint64(56)]
            home, rival, weight = nodes.labels[node], nodes.rivals[node], stage.weights[node]
            relief = stiffness * _strain(parts.excess[home] - weight, weight)
            allowed = temperature * nodes.heat[node] * noise + relief
            toll = stiffness * _strain(parts.excess[rival], weight) * (rival != home)
            if nodes.slack[node] + toll > allowed:
                continue

            if parts.excess[spare] + weight > 0:
                spare = spare + 1 if spare + 1 < parts.excess.size else 0
            rival, slack = best_move(stage, nodes.labels, parts, node, spare, stiffness)
            toll = stiffness * _strain(parts.excess[rival], weight)
            visit = len(row(stage.links, node)) + VISIT
            if slack + toll > allowed or rival == home or parts.counts[home] == 1:
                nodes.rivals[node], nodes.slack[node] = rival, slack
                work += visit
                continue

            shift(stage, nodes.labels, parts, node, rival)
            nodes.rivals[node], nodes.slack[node] = home, -slack
            count = _tell_neighbours(stage.links, nodes, node, home, watchlist, count)
            work, change = work + 2 * visit, change + slack
            settled &= slack + toll >= relief
        cursor = end
    return Place(work, change, cursor, count, relist_at, spare, settled)


@inlined
def _strain(excess: float, weight: float) -> float:
    """How much the squared overweight grows when `weight` is added to a part."""
    before, after = max(excess, 0.0), max(excess + weight, 0.0)
    return (after - before) * (after + before)


@inlined
def _watch(
    first: int,
    last: int,
    stage: Stage,
    nodes: Nodes,
    parts: Parts,
    temperature: float,
    stiffness: float,
) -> int:
    """List the nodes that may move before a neighbour does, and return how many there are."""
    count = 0
    for node in range(np.uint64(first), np.uint64(last)):
        weight = stage.weights[node]
        relief = stiffness * _strain(parts.excess[nodes.labels[node]] - weight, weight)
        near = nodes.slack[node] <= _REACH * temperature * nodes.heat[node] + 2 * relief
        nodes.watched[node], nodes.watchlist[np.uint64(2 * first + count)] = near, node
        count += near
    return count


@inlined
def best_move(
    stage: Stage, labels: Indices, parts: Parts, node: int, spare: int, stiffness: float
) -> tuple[int, float]:
    """The best other part for `node`, or its own if there is none, and what the cut would grow by.

    The choice is among its neighbours' parts and, if its own is overweight, `spare`.
    """
    links, tally = stage.links, parts.tally
    home, weight = labels[node], stage.weights[node]
    found = np.uint64(0)
    for entry in row(links, node):
        label = labels[links.neighbours[entry]]
        so_far = tally[label]
        tally[label], parts.touched[found] = so_far + weight_at(links, entry), label
        found += np.uint64(so_far == 0)
    home_link, tally[home] = tally[home], -np.inf
    best, best_link, best_value = home, 0.0, -np.inf
    if parts.excess[home] > 0 and spare != home:
        best = np.uint32(spare)
        best_value = -stiffness * _strain(parts.excess[best], weight)
    for slot in range(found):
        label = parts.touched[slot]
        link, tally[label] = tally[label], 0.0
        value = link - stiffness * _strain(parts.excess[label], weight)
        if value > best_value:
            best, best_link, best_value = label, link, value
    tally[home] = 0.0
    return best, home_link - best_link


@inlined
def shift(stage: Stage, labels: Indices, parts: Parts, node: int, target: int) -> None:
    """Move `node` to the part `target`."""
    parts.excess[labels[node]] -= stage.weights[node]
    parts.counts[labels[node]] -= 1
    labels[node] = target
    parts.excess[target] += stage.weights[node]
    parts.counts[target] += 1


@inlined
def _tell_neighbours(
    links: Adjacency, nodes: Nodes, node: int, left: int, watchlist: Indices, count: int
) -> int:
    """Update and watch the neighbours of a node that has `left` a part. Return the new `count`.

    The estimates stay exact between two parts. A third is assumed to be as close as the rival.
    """
    joined = nodes.labels[node]
    for entry in row(links, node):
        other = links.neighbours[entry]
        home, rival = nodes.labels[other], nodes.rivals[other]
        at_home = (home == joined) - (home == left)
        at_rival = (home != joined) - ((rival == left) & (home != left))
        nodes.slack[other] += (at_home - at_rival) * weight_at(links, entry)
        nodes.rivals[other] = joined if rival == home else rival
        count = enlist(other, nodes.watched, watchlist, count)
    return count


@inlined
def enlist(node: int, listed: Flags, nodes: Indices, count: int) -> int:
    """Add `node` to `nodes[:count]` unless it is `listed`, with no branch. Return the new count."""
    nodes[np.uint64(count)] = node
    count += not listed[node]
    listed[node] = True
    return count
