"""Leiden's refinement: break each community into connected parts that can later move alone."""

import numpy as np

from coterie.graph.adjacency import row, weight_at
from coterie.graph.groups import Groups, group_by
from coterie.graph.tally import Tallies, look_ahead
from coterie.optimize.level import Communities, Level, attraction, count_in, expected, is_pinned
from coterie.runtime.arrays import Floats, Indices
from coterie.runtime.kernels import inlined, kernel, uint32
from coterie.runtime.threads import Team


def refine(
    level: Level, labels: Indices, count: int, order: Indices, team: Team, tallies: Tallies
) -> tuple[Indices, int]:
    """Each node's part, and how many there are. The parts of one community are numbered together.

    Every node starts alone. In `order`, one that still is joins the best part of its community.
    """
    n = labels.size
    groups = group_by(labels, count, level.links, order)
    # A part is named by its first node's position among the members. One range check then tells
    # whether it is in a given community, whatever other threads are doing in theirs.
    volumes = np.zeros((n + 1, level.masses.shape[1]))
    parts = Communities(np.empty(n, np.uint32), volumes, np.zeros(n + 1, np.uint32))
    team.run(_start_alone, n, 4 * n, level, groups.members, parts)
    team.split(
        lambda worker, first, last: _gather(first, last, level, groups, parts, tallies[worker]),
        count,
        groups.work,
    )
    numbers = (parts.sizes > 0).cumsum(dtype=np.uint32)
    return numbers.take(parts.labels) - 1, int(numbers[-1])


@kernel
def _start_alone(first: int, last: int, level: Level, members: Indices, parts: Communities) -> None:
    for position in range(first, last):
        parts.labels[members[position]] = position
        count_in(level, parts, members[position], uint32(position), 1)


@kernel
def _gather(
    first: int, last: int, level: Level, groups: Groups, parts: Communities, tally: Floats
) -> None:
    links = level.links
    for community in range(first, last):
        start, end = groups.offsets[community], groups.offsets[community + 1]
        outside = uint32(end - start)  # the one slot for every part of another community
        for position in range(start, end):
            look_ahead(links, parts.labels, groups.members, position, groups.members.size)
            node = groups.members[position]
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
                parts.labels[node] = start + best
                count_in(level, parts, node, parts.labels[node], 1)


@inlined
def _slot(part: int, start: int, outside: int) -> int:
    return min(uint32(part - start), outside)  # a part before `start` wraps around
