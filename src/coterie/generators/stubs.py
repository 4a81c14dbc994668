"""Joining half-edges at random into a graph without loops or repeats."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from coterie.generators.pairs import PairSet, add_pair, has_pair, pair_key, pair_set, remove_pair
from coterie.runtime.arrays import Flags, Indices, Offsets, offsets_of
from coterie.runtime.kernels import inlined, kernel
from coterie.runtime.seeds import child_seed, random_below, random_bits
from coterie.runtime.threads import Team

_BATCH_EDGES = 2**15  # pools are joined in batches whose pairs fit the cache
_STEPS_PER_EDGE = 30


class _Batch(NamedTuple):
    """Some pools' stubs. Stubs 2e and 2e + 1 make edge e."""

    stubs: Indices
    pool_of: Indices  # each edge's pool
    edge_offsets: Offsets
    node_offsets: Offsets
    groups: Indices
    spare: Offsets
    pairs: PairSet
    joined: Flags  # whether each edge is sound, and so in `pairs`


def join_stubs(
    degrees: Offsets, pools: Offsets, groups: Indices, spare: Offsets, seed: int, team: Team
) -> Indices:
    """A row for each edge of a random simple graph with these `degrees`, or nearly these.

    Edges stay within a pool: the nodes from `pools[i]` up to `pools[i + 1]`, whose degrees have an
    even sum. They never join two nodes of one of the `groups`. Where no such graph can be found, a
    stub passes to another node of its pool, which uses up some of that node's `spare` degree. An
    edge that still finds no place is left out.
    """
    edge_offsets = offsets_of(degrees)[pools] // 2
    marks = edge_offsets.searchsorted(np.arange(0, edge_offsets[-1], _BATCH_EDGES))
    bounds = list(pairwise(sorted({0, *marks.tolist(), pools.size - 1})))
    highest = int(degrees.max())

    def join(_: int, span: tuple[int, int]) -> Indices:
        nodes, edges = pools[span[0] : span[1] + 1], edge_offsets[span[0] : span[1] + 1]
        count = int(edges[-1] - edges[0])
        batch = _Batch(
            np.arange(nodes[0], nodes[-1], dtype=np.uint32).repeat(degrees[nodes[0] : nodes[-1]]),
            np.arange(nodes.size - 1, dtype=np.uint32).repeat(np.diff(edges)),
            edges - edges[0],
            nodes,
            groups,
            spare,
            pair_set(count),
            np.zeros(count, bool),
        )
        solo, stream = team.solo(), child_seed(seed, span[0])
        solo.run(_pair_up, count, count * _STEPS_PER_EDGE, batch, stream)
        faulty = np.flatnonzero(~batch.joined)
        ends = faulty.searchsorted(batch.edge_offsets)
        patience = 50 + 4 * min(highest, int(np.diff(nodes).max()))
        mending = batch, faulty, ends, patience, child_seed(stream, "mend")
        solo.run(_mend, faulty.size, faulty.size * patience * 10, *mending)
        return batch.stubs.reshape(-1, 2).compress(batch.joined, axis=0)

    return np.concatenate(team.map(join, bounds))


@kernel
def _pair_up(first: int, last: int, batch: _Batch, seed: int) -> None:
    """Shuffle each pool's stubs, and keep the pairs that make sound edges."""
    stubs = batch.stubs
    for stub in range(2 * first, 2 * last):
        end = 2 * batch.edge_offsets[batch.pool_of[stub // 2] + 1]
        other = stub + random_below(seed, stub, end - stub)
        stubs[stub], stubs[other] = stubs[other], stubs[stub]
    for edge in range(first, last):
        _try_to_join(batch, edge, stubs[2 * edge], stubs[2 * edge + 1])


@kernel
def _mend(
    first: int, last: int, batch: _Batch, faulty: Offsets, ends: Offsets, patience: int, seed: int
) -> None:
    """Trade the ends of each faulty edge with other edges' until it is sound."""
    stubs = batch.stubs
    for position in range(first, last):
        edge, stream = faulty[position], int(random_bits(seed, position))
        pool = batch.pool_of[edge]
        for attempt in range(2 * patience):
            here = 2 * edge + attempt % 2
            if batch.joined[edge] or _try_to_join(batch, edge, stubs[here], stubs[here ^ 1]):
                break
            if attempt >= patience:
                heir = _between(stream, attempt, batch.node_offsets, pool, 1)
                if batch.spare[heir] > 0:
                    batch.spare[heir] -= 1
                    batch.spare[stubs[here]] += 1
                    stubs[here] = heir
                continue
            there = _between(stream, attempt, batch.edge_offsets, pool, 2)
            if attempt % 4 >= 2:  # with few groups, only two faulty edges can mend each other
                ahead = random_below(stream, ~attempt, ends[pool + 1] - position)
                there = 2 * faulty[position + ahead] + there % 2
            other, freed, kept = there // 2, stubs[there], stubs[there ^ 1]
            was_joined = batch.joined[other]
            if other != edge and _try_to_join(batch, other, stubs[here], kept):
                if was_joined:
                    remove_pair(batch.pairs, pair_key(freed, kept, False))
                stubs[here] = freed


@inlined
def _between(seed: int, draw: int, offsets: Offsets, pool: int, scale: int) -> int:
    """A random position in a pool's run of `offsets`, where each item takes `scale` places."""
    start = offsets[pool]
    return scale * start + random_below(seed, draw, scale * (offsets[pool + 1] - start))


@inlined
def _try_to_join(batch: _Batch, edge: int, source: int, target: int) -> bool:
    """Make `edge` join these two nodes, if they may be joined."""
    key = pair_key(source, target, False)
    if batch.groups[source] == batch.groups[target] or has_pair(batch.pairs, key):
        return False
    add_pair(batch.pairs, key)
    batch.stubs[2 * edge], batch.stubs[2 * edge + 1], batch.joined[edge] = source, target, True
    return True
