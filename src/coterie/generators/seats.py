"""Overlap for the LFR benchmark.

A node in several communities is split into seats, which share its degree equally. The seats get
communities and edges as if they were nodes, and are then merged again.
"""

from typing import NamedTuple

import numpy as np

from coterie.generators.pairs import PairSet, add_pair, has_pair, pair_key, pair_set, remove_pair
from coterie.graph.groups import UNSET
from coterie.measures.memberships import Memberships, seat_in, seats_of
from coterie.runtime.arrays import Flags, Indices, Offsets, offsets_of
from coterie.runtime.errors import InputError
from coterie.runtime.kernels import inlined, kernel
from coterie.runtime.seeds import random_below
from coterie.runtime.threads import Team

_PATIENCE = 400  # trades tried for one seat or one edge
_MAX_LOSS = 0.02  # the share of the edges that may find no place


class Seats(NamedTuple):
    """Each seat's node, and its part of the node's degree, inner degree and highest degree."""

    owners: Indices
    degrees: Offsets
    inside: Offsets
    highest: Offsets

    def take(self, order: Offsets) -> "Seats":
        return Seats._make(column[order] for column in self)


def split_nodes(
    degrees: Offsets,
    inside: Offsets,
    highest: int,
    n_shared: int,
    memberships: int,
    random: np.random.Generator,
) -> Seats:
    """The seats, if `n_shared` random nodes have `memberships` each and the others one."""
    n = degrees.size
    if not n_shared:
        return Seats(np.arange(n, dtype=np.uint32), degrees, inside, np.full(n, highest))
    able = np.flatnonzero(inside >= memberships)
    if able.size < n_shared:
        raise InputError(
            f"{n_shared:,} nodes need an edge in each of {memberships:,} communities, but only "
            f"{able.size:,} have so many; lower overlap or memberships, or raise mean_degree"
        )
    counts = np.ones(n, np.int64)
    counts[random.choice(able, n_shared, replace=False)] = memberships
    owners = np.arange(n, dtype=np.uint32).repeat(counts)
    turns = np.arange(owners.size) - offsets_of(counts)[owners]
    within, outside, spare = (
        (amount[owners] + turns) // counts[owners]
        for amount in (inside, degrees - inside, highest - degrees)
    )
    return Seats(owners, within + outside, within, within + outside + spare)


def keep_apart(seats: Seats, labels: Indices, sizes: Offsets, seed: int, team: Team) -> None:
    """Trade `labels` between seats until no node has two in one community."""
    taken, settled = pair_set(labels.size), np.zeros(labels.size, bool)
    team.solo().run(_sit, labels.size, labels.size * 10, seats.owners, labels, taken, settled)
    clashing = np.flatnonzero(~settled)
    trade = clashing, seats, labels, sizes, taken, settled, seed
    team.solo().run(_trade_seats, clashing.size, clashing.size * _PATIENCE, *trade)
    if not settled.all():
        raise InputError(
            f"{sizes.size:,} communities are too few, or too unequal, for a node to be in "
            f"{np.bincount(seats.owners).max():,}; lower memberships, overlap or max_size"
        )


class _Wiring(NamedTuple):
    """Edges by pool. A pool is a community, or `UNSET` for the edges between communities."""

    edges: Indices
    pools: Indices
    held: Memberships
    pairs: PairSet
    joined: Flags  # whether each edge is sound, and so in `pairs`


def merge_seats(
    edges: Indices, owners: Indices, labels: Indices, n: int, seed: int, team: Team
) -> Indices:
    """The `edges` between seats as edges between nodes.

    Merging makes some into loops or repeats, or brings them inside a community that they should
    have left. Each of those trades ends with another edge of its pool.
    """
    sides = labels[edges]
    pools = np.where(sides[:, 0] == sides[:, 1], sides[:, 0], np.uint32(UNSET))
    order, count = pools.argsort(kind="stable"), len(edges)
    held = Memberships.from_pairs(n, owners, labels)
    wiring = _Wiring(
        owners[edges[order]], pools[order], held, pair_set(count), np.zeros(count, bool)
    )
    team.solo().run(_join_sound, count, count * 30, wiring)
    faulty = np.flatnonzero(~wiring.joined)
    starts = wiring.pools.searchsorted(wiring.pools[faulty])
    ends = wiring.pools.searchsorted(wiring.pools[faulty], side="right")
    trade = faulty, starts, ends, wiring, seed
    team.solo().run(_trade_ends, faulty.size, faulty.size * _PATIENCE, *trade)
    if (lost := count - int(wiring.joined.sum())) > _MAX_LOSS * count:
        raise InputError(
            f"the communities overlap so much that {lost:,} edges find no place; lower overlap, "
            "memberships or max_size"
        )
    return wiring.edges[wiring.joined]


@inlined
def _key(node: int, label: int) -> np.uint64:
    return pair_key(node, label + 1, True)  # never 0


@kernel
def _sit(
    first: int, last: int, owners: Indices, labels: Indices, taken: PairSet, settled: Flags
) -> None:
    for seat in range(first, last):
        key = _key(owners[seat], labels[seat])
        settled[seat] = not has_pair(taken, key)
        if settled[seat]:
            add_pair(taken, key)


@kernel
def _trade_seats(
    first: int,
    last: int,
    clashing: Offsets,
    seats: Seats,
    labels: Indices,
    sizes: Offsets,
    taken: PairSet,
    settled: Flags,
    seed: int,
) -> None:
    for seat in clashing[first:last]:
        for attempt in range(_PATIENCE):
            other = random_below(seed, seat * _PATIENCE + attempt, labels.size)
            here, there = labels[seat], labels[other]
            going = _key(seats.owners[seat], there)
            coming = _key(seats.owners[other], here)
            fit = seats.inside[seat] < sizes[there] and seats.inside[other] < sizes[here]
            if fit and settled[other] and not (has_pair(taken, going) or has_pair(taken, coming)):
                remove_pair(taken, _key(seats.owners[other], there))
                add_pair(taken, going)
                add_pair(taken, coming)
                labels[seat], labels[other], settled[seat] = there, here, True
                break


@kernel
def _join_sound(first: int, last: int, wiring: _Wiring) -> None:
    for edge in range(first, last):
        source, target = wiring.edges[edge, 0], wiring.edges[edge, 1]
        if _may_join(wiring, wiring.pools[edge], source, target):
            _join(wiring, edge, source, target)


@kernel
def _trade_ends(
    first: int,
    last: int,
    faulty: Offsets,
    starts: Offsets,
    ends: Offsets,
    wiring: _Wiring,
    seed: int,
) -> None:
    for position in range(first, last):
        edge, start = faulty[position], starts[position]
        pool, source, target = wiring.pools[edge], wiring.edges[edge, 0], wiring.edges[edge, 1]
        for attempt in range(_PATIENCE):
            other = start + random_below(seed, edge * _PATIENCE + attempt, ends[position] - start)
            left, right = wiring.edges[other, attempt % 2], wiring.edges[other, 1 - attempt % 2]
            if (
                wiring.joined[other]
                and _may_join(wiring, pool, source, left)
                and _may_join(wiring, pool, target, right)
            ):
                remove_pair(wiring.pairs, pair_key(left, right, False))
                _join(wiring, edge, source, left)
                _join(wiring, other, target, right)
                break


@inlined
def _may_join(wiring: _Wiring, pool: int, source: int, target: int) -> bool:
    if pool == UNSET:
        for seat in seats_of(wiring.held, source):
            if seat_in(wiring.held, target, wiring.held.labels[seat]) >= 0:
                return False
    return source != target and not has_pair(wiring.pairs, pair_key(source, target, False))


@inlined
def _join(wiring: _Wiring, edge: int, source: int, target: int) -> None:
    add_pair(wiring.pairs, pair_key(source, target, False))
    wiring.edges[edge, 0], wiring.edges[edge, 1], wiring.joined[edge] = source, target, True
