"""One level of the multilevel search: a graph whose nodes stand for groups of the original's."""

from typing import NamedTuple

import numpy as np

from coterie.graph.adjacency import Adjacency
from coterie.graph.contraction import contract
from coterie.graph.groups import any_by_label
from coterie.graph.tally import Tallies
from coterie.measures.nulls import NullModel
from coterie.runtime.arrays import Flags, Floats, Indices, frozen
from coterie.runtime.kernels import inlined, kernel, uint32
from coterie.runtime.threads import Team


class Level(NamedTuple):
    """What the kernels maximise: the weight inside communities, less what a null model expects."""

    links: Adjacency
    masses: Floats  # as in `NullModel`
    scale: float
    sizes: Indices  # how many original nodes each node stands for
    max_size: int  # the cap on a community's total size, or 0 for none
    pinned: Flags  # which nodes never move; empty if none
    inertia: Floats = np.empty(0)  # what each node's move must gain to be made; empty if nothing
    due: Flags = np.empty(0, bool)  # the others wait for a neighbour to move; empty if all are due


class Communities(NamedTuple):
    """A level's labels, with each label's totals."""

    labels: Indices
    volumes: Floats
    sizes: Indices


def first_level(
    links: Adjacency, null: NullModel, max_size: int = 0, pinned: Flags | None = None
) -> Level:
    """The level whose nodes are the graph's own."""
    pinned = np.empty(0, bool) if pinned is None else pinned
    return Level(
        links, null.masses, null.scale, np.ones(links.n_nodes, np.uint32), max_size, pinned
    )


def coarsen(level: Level, parts: Indices, count: int, team: Team, tallies: Tallies) -> Level:
    """The level with a node for each of `count` parts. A part is pinned, or due, if any node is."""
    _, volumes, sizes = communities_of(level, parts, count)
    pinned, inertia, due = level.pinned, level.inertia, level.due
    if pinned.size:
        pinned = any_by_label(pinned, parts, count)
    if inertia.size:
        inertia = np.bincount(parts, inertia, count).astype(np.float64, copy=False)
    if due.size:
        due = any_by_label(due, parts, count)
    links = contract(level.links, parts, count, team, tallies)
    return Level(links, frozen(volumes), level.scale, sizes, level.max_size, pinned, inertia, due)


def communities_of(level: Level, labels: Indices, count: int) -> Communities:
    """`labels`, which are below `count` and are not copied, with their totals."""
    volumes, sizes = np.zeros((count, level.masses.shape[1])), np.zeros(count, np.uint32)
    communities = Communities(labels, volumes, sizes)
    _add_up(level, communities)
    return communities


@kernel
def _add_up(level: Level, communities: Communities) -> None:
    for node in range(communities.labels.size):
        count_in(level, communities, uint32(node), communities.labels[node], 1)


@inlined
def count_in(level: Level, communities: Communities, node: int, label: int, times: int) -> None:
    """Add `node` to the totals of `label`, or with `times` = −1 take it out."""
    communities.sizes[label] += times * level.sizes[node]
    communities.volumes[label, 0] += times * level.masses[node, 0]
    if level.masses.shape[1] > 1:
        communities.volumes[label, 1] += times * level.masses[node, 1]


@inlined
def attraction(level: Level, node: int) -> tuple[float, float]:
    """The weight that the null model expects from `node` for each unit of the two volumes."""
    if level.masses.shape[1] == 1:
        return 2 * level.scale * level.masses[node, 0], 0.0
    return level.scale * level.masses[node, 1], level.scale * level.masses[node, 0]


@inlined
def expected(rates: tuple[float, float], volumes: Floats, label: int) -> float:
    """The weight expected between a community and a node whose `attraction` is `rates`."""
    if volumes.shape[1] == 1:
        return rates[0] * volumes[label, 0]
    return rates[0] * volumes[label, 0] + rates[1] * volumes[label, 1]


@inlined
def is_pinned(level: Level, node: int) -> bool:
    return level.pinned.size > 0 and level.pinned[node]


@inlined
def inertia_of(level: Level, node: int) -> float:
    return level.inertia[node] if level.inertia.size else 0.0
