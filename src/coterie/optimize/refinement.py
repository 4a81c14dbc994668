"""Leiden's refinement: break each community into connected parts that can later move alone."""

import numpy as np

from coterie.graph.adjacency import row, weight_at
from coterie.graph.groups import UNSET, Groups, group_by
from coterie.graph.tally import Tallies, look_ahead
from coterie.optimize.level import Communities, Level, attraction, count_in, expected, is_pinned
from coterie.runtime.arrays import Floats, Indices
from coterie.runtime.kernels import inlined, kernel, prefetch, uint32
from coterie.runtime.threads import PerWorker, Team


def refine(
    level: Level, labels: Indices, count: int, order: Indices, team: Team, tallies: Tallies
) -> tuple[Indices, int]:
    """Each node's part, and how many there are. The parts of one community are numbered together.

    Every node starts alone. In `order`, one that still is joins the best part of its community.
    """
    n = labels.size
    groups = group_by(labels, count, level.links, order)
    # A part is named by its first node's position among the members. One range check then tells
    # whether it is in a given community.
    volumes, sizes = np.zeros((n + 1, level.masses.shape[1])), np.zeros(n + 1, np.uint32)
    parts = PerWorker(lambda: Communities(np.full(n, UNSET, np.uint32), volumes, sizes))
    joined, numbers = np.empty(n, np.uint32), np.empty(n, np.uint32)

    def gather(worker: int, first: int, last: int) -> None:
        _gather(first, last, level, groups, parts[worker], tallies[worker], joined)

    team.split(gather, count, groups.work)
    return numbers, _number(groups.members, joined, sizes, numbers)


@kernel
def _gather(
    first: int,
    last: int,
    level: Level,
    groups: Groups,
    parts: Communities,
    tally: Floats,
    joined: Indices,
) -> None:
    """Find the part that the member at each position has `joined`."""
    links, members = level.links, groups.members
    for community in range(first, last):
        start, end = groups.offsets[community], groups.offsets[community + 1]
        outside = uint32(end - start)  # the one slot for every part of another community
        for position in range(start, end):
            _prefetch_member(level, parts.labels, members, position + 24)
            parts.labels[members[position]] = joined[position] = position
            count_in(level, parts, members[position], uint32(position), 1)
        for position in range(start, end):
            look_ahead(links, parts.labels, members, position, members.size)
            node = members[position]
            if parts.sizes[position] != level.sizes[node] or is_pinned(level, node):
                continue
            rates = attraction(level, node)
            best, best_value = outside, 0.0
            tally[outside] = -np.inf
            for entry in row(links, node):
                slot = _slot(parts.labels[links.neighbours[entry]], start, outside)
                link = tally[slot] + weight_at(links, entry)
                tally[slot] = link
                value = link - expected(rates, parts.volumes, uint32(start + slot))
                if value > best_value:
                    best, best_value = slot, value
            for entry in row(links, node):
                tally[_slot(parts.labels[links.neighbours[entry]], start, outside)] = 0.0
            tally[outside] = 0.0
            if best != outside:
                parts.sizes[position] = 0
                parts.labels[node] = joined[position] = start + best
                count_in(level, parts, node, parts.labels[node], 1)


@inlined
def _slot(part: int, start: int, outside: int) -> int:
    return min(uint32(part - start), outside)  # a part before `start` wraps around


@inlined
def _prefetch_member(level: Level, labels: Indices, members: Indices, position: int) -> None:
    if position < members.size:
        prefetch(labels, members[position])
        prefetch(level.masses, members[position])
        prefetch(level.sizes, members[position])


@kernel
def _number(members: Indices, joined: Indices, sizes: Indices, numbers: Indices) -> int:
    """Give each node its part's rank among those that are not empty. This overwrites `sizes`."""
    count = 0
    for part in range(members.size):
        sizes[part], count = count, count + (sizes[part] > 0)
    for position in range(members.size):
        numbers[members[position]] = sizes[joined[position]]
    return count
