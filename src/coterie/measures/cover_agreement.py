"""How far two covers of the same nodes agree. Both measures ask only who is a member."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coterie.measures.memberships import Memberships, seat_in, seats_of
from coterie.runtime.arrays import Floats, Indices, Offsets, offsets_of
from coterie.runtime.kernels import inlined, int64, kernel
from coterie.runtime.threads import Team

_BLOCK_CELLS = 2**21
_ROUNDING = 1e-12


def overlapping_nmi(first: Memberships, second: Memberships) -> float:
    """The mutual information of two covers, over the larger of their entropies.

    Each community is a yes-or-no variable, explained by its best match in the other cover.
    """
    ours, theirs = _incidence(first), _incidence(second)
    entropies = [float(_entropy(m.sum(axis=1), first.n_nodes).sum()) for m in (ours, theirs)]
    if max(entropies) == 0:  # nothing but communities of all the nodes
        return float(ours.shape[0] == theirs.shape[0])
    unexplained = _unexplained(ours, theirs) + _unexplained(theirs, ours)
    return min(max((sum(entropies) - unexplained) / 2 / max(entropies), 0.0), 1.0)


def _incidence(held: Memberships) -> Any:
    """A row of ones for each community that has members."""
    matrix = held.to_scipy(int(held.labels.max(initial=0)) + 1).T.tocsr()
    matrix.data[:] = 1
    return matrix[np.flatnonzero(np.diff(matrix.indptr))]


def _term(count: NDArray[Any], n: int) -> Floats:
    return count * np.log(n / np.maximum(count, 1))


def _entropy(sizes: NDArray[Any], n: int) -> Floats:
    return _term(sizes, n) + _term(n - sizes, n)


def _unexplained(ours: Any, theirs: Any) -> float:
    """The sum over our communities X of the least H(X|Y) among their communities Y, times n."""
    n, sizes, their_sizes = ours.shape[1], ours.sum(axis=1), theirs.sum(axis=1)
    least, by_node = _entropy(sizes, n), theirs.T.tocsr()

    def consider(rows: NDArray[Any], columns: NDArray[Any], both: NDArray[Any]) -> None:
        x, y = sizes[rows], their_sizes[columns]
        alike = _term(both, n) + _term(n - x - y + both, n)
        unlike = _term(x - both, n) + _term(y - both, n)
        # Without this condition, a community's complement would explain it perfectly.
        given = np.where(alike >= unlike * (1 - _ROUNDING), alike + unlike - _entropy(y, n), np.inf)
        np.minimum.at(least, rows, given)

    # A disjoint pair meets the condition only if the two hold over half of the nodes.
    is_large, large = sizes > n / 4, np.flatnonzero(their_sizes > n / 4)
    cells = ours @ np.diff(by_node.indptr) + np.where(is_large, their_sizes.size, large.size)
    blocks = cells.cumsum() // _BLOCK_CELLS
    for rows in np.split(np.arange(sizes.size), np.flatnonzero(np.diff(blocks)) + 1):
        shared = ours[rows] @ by_node
        consider(rows.repeat(np.diff(shared.indptr)), shared.indices, shared.data)
        for some, columns in [
            (np.flatnonzero(is_large[rows]), np.arange(their_sizes.size)),
            (np.arange(rows.size), large),
        ]:
            both = shared[some][:, columns].toarray().ravel()
            consider(rows[some].repeat(columns.size), np.tile(columns, some.size), both)
    return float(least.sum())


class _Kinds(NamedTuple):
    """One node of each kind, where nodes of a kind have the same communities in both covers."""

    held: Memberships  # the second cover's labels follow the first's
    n_first: int
    copies: Offsets  # how many nodes are of each kind
    sizes: Offsets  # how many nodes each community has
    member_offsets: Offsets
    members: Indices  # each community's kinds
    widest: Offsets  # each kind's community with the most kinds, or −1


def omega_index(first: Memberships, second: Memberships, team: Team) -> float:
    """The share of node pairs that are together equally often in both, scaled so chance gives 0."""
    n, counts = first.n_nodes, (first.counts(), second.counts())
    if n < 2:
        return 1.0
    kinds, depth = _kinds_of(first, second), max(int(c.max()) for c in counts) + 1
    n_kinds, lengths = kinds.copies.size, np.diff(kinds.member_offsets)
    visits = np.bincount(kinds.held.owners(), lengths[kinds.held.labels], n_kinds)
    work = offsets_of(4 * (visits.astype(np.int64) - np.append(lengths, 0)[kinds.widest]))
    tables = np.zeros((team.size, 3, depth), np.int64)
    tallies = np.zeros((team.size, n_kinds, 2), np.uint32)
    met = np.empty((team.size, n_kinds), np.uint32)

    def count_pairs(worker: int, start: int, stop: int) -> None:
        _count_pairs(start, stop, kinds, tallies[worker], met[worker], tables[worker])

    team.split(count_pairs, n_kinds, work)

    # The kernel counts ordered pairs, and each node with itself.
    selves = [*counts, counts[0][counts[0] == counts[1]]]
    table = tables.sum(axis=0) - [np.bincount(each, minlength=depth) for each in selves]
    (in_first, in_second, in_both), pairs = table.tolist(), n * (n - 1)
    by_chance = sum(a * b for a, b in zip(in_first, in_second, strict=True))  # exact integers
    room = pairs * pairs - by_chance
    return (pairs * sum(in_both) - by_chance) / room if room else 1.0


def _kinds_of(first: Memberships, second: Memberships) -> _Kinds:
    n_first = int(first.labels.max(initial=0)) + 1
    owners = np.append(first.owners(), second.owners())
    labels = np.append(first.labels, second.labels + n_first)
    sizes = np.bincount(labels)
    # Sums of random 64-bit marks tell sets apart.
    marks = np.random.default_rng(0).integers(2**64, size=sizes.size, dtype=np.uint64)
    signatures = np.zeros(first.n_nodes, np.uint64)
    np.add.at(signatures, owners, marks[labels])
    _, kind_of, copies = np.unique(signatures, return_inverse=True, return_counts=True)
    held = Memberships.from_pairs(copies.size, kind_of[owners], labels)
    offsets, members = held.members(sizes.size)
    keys = np.full(copies.size, -1)
    np.maximum.at(keys, held.owners(), np.diff(offsets)[held.labels] << 32 | held.labels)
    widest = np.where(keys < 0, -1, keys & 0xFFFF_FFFF)
    return _Kinds(held, n_first, copies, sizes, offsets, members, widest)


@kernel
def _count_pairs(
    first: int, last: int, kinds: _Kinds, tally: Indices, met: Indices, table: Offsets
) -> None:
    """Count pairs by how often they are together: in the first cover, the second, and both alike.

    Those that meet only in a kind's widest community are found by subtraction, so that one giant
    community costs nothing.
    """
    n, held = kinds.copies.sum(), kinds.held
    for kind in range(first, last):
        widest, n_met = kinds.widest[kind], 0
        for seat in seats_of(held, kind):
            label = held.labels[seat]
            if label != widest:
                for place in range(kinds.member_offsets[label], kinds.member_offsets[label + 1]):
                    other = kinds.members[place]
                    if tally[other, 0] + tally[other, 1] == 0:
                        met[n_met] = other
                        n_met += 1
                    tally[other, int64(label >= kinds.n_first)] += 1

        side, copies = int64(widest >= kinds.n_first), kinds.copies[kind]
        only_there = kinds.sizes[widest] if widest >= 0 else 0
        strangers = n - only_there
        for other in met[:n_met]:
            if seat_in(held, other, widest) >= 0:
                tally[other, side] += 1
                only_there -= kinds.copies[other]
            else:
                strangers -= kinds.copies[other]
            _enter(table, tally[other, 0], tally[other, 1], copies * kinds.copies[other])
            tally[other, 0] = tally[other, 1] = 0
        if only_there:
            _enter(table, 1 - side, side, copies * only_there)
        _enter(table, 0, 0, copies * strangers)


@inlined
def _enter(table: Offsets, in_first: int, in_second: int, pairs: int) -> None:
    table[0, in_first] += pairs
    table[1, in_second] += pairs
    if in_first == in_second:
        table[2, in_first] += pairs
