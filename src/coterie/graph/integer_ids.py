"""Numbering integer ids, on every thread and in memory that does not depend on their values."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coterie.graph.validate import check_node_count
from coterie.runtime.arrays import Indices, frozen, offsets_of
from coterie.runtime.kernels import inlined, kernel, prefetch
from coterie.runtime.seeds import scramble
from coterie.runtime.threads import Team

Integers = NDArray[np.int64]
Locate = Callable[[NDArray[Any], Indices], object]  # writes the positions of one chunk's ids

_SMALL_SPAN = 2**20
_RUN = 2**21  # how many ids one task sorts
_LOOKAHEAD = 16
_VACANT = -1


def number_integers(chunks: Sequence[NDArray[Any]], team: Team) -> tuple[Integers, Indices]:
    """`number_ids` for chunks of integers that fit in `int64`. None is empty."""
    starts = offsets_of(np.array([chunk.size for chunk in chunks]))
    extremes = team.map(lambda _, chunk: (int(chunk.min()), int(chunk.max())), chunks)
    least, most = min(low for low, _ in extremes), max(high for _, high in extremes)
    if most - least < max(starts[-1], _SMALL_SPAN):
        nodes, locate = _by_direct_table(chunks, least, most, team)
    else:
        nodes, locate = _by_hash_table(chunks, team)
    check_node_count(nodes.size)
    positions = np.empty(starts[-1], np.uint32)
    team.map(
        lambda _, i: locate(chunks[i], positions[starts[i] : starts[i + 1]]), range(len(chunks))
    )
    return nodes, positions


def _by_direct_table(
    chunks: Sequence[NDArray[Any]], least: int, most: int, team: Team
) -> tuple[Integers, Locate]:
    seen = np.zeros(most - least + 1, bool)

    def slots(chunk: NDArray[Any]) -> Integers:
        return np.subtract(chunk, least, dtype=np.int64)

    def mark(_: int, chunk: NDArray[Any]) -> None:
        found = slots(chunk)
        seen[found[~seen.take(found)]] = True  # threads that only read do not contend

    team.map(mark, chunks)
    nodes = np.flatnonzero(seen) + least
    if nodes.size == seen.size:
        return nodes, lambda chunk, out: np.copyto(out, slots(chunk), casting="unsafe")
    ranks = seen.cumsum(dtype=np.uint32)
    ranks -= 1
    return nodes, lambda chunk, out: ranks.take(slots(chunk), out=out, mode="clip")


def _by_hash_table(chunks: Sequence[NDArray[Any]], team: Team) -> tuple[Integers, Locate]:
    nodes = _distinct(chunks, team)
    table = np.full((2 << nodes.size.bit_length(), 2), _VACANT, np.int64)  # rows of id, position
    for first, last in team.slices(nodes.size, 4 * nodes.size):
        _insert(first, last, frozen(nodes), table)
    return nodes, lambda chunk, out: _look_up(
        frozen(np.ascontiguousarray(chunk, np.int64)), table, out
    )


def _distinct(chunks: Sequence[NDArray[Any]], team: Team) -> Integers:
    """The distinct values in order: those of each run of chunks, then of each range of values."""

    def merge(_: int, parts: Sequence[NDArray[Any]]) -> Integers:
        values = np.concatenate(parts, dtype=np.int64)
        values.sort()
        return np.concatenate([values[:1], values[1:][values[1:] != values[:-1]]])

    n_runs = min(len(chunks), max(team.size, sum(map(len, chunks)) // _RUN))
    runs = team.map(merge, [chunks[i::n_runs] for i in range(n_runs)])
    sample = np.sort(np.concatenate([run[:: max(1, run.size // 256)] for run in runs]))
    splitters = sample[np.arange(1, n_runs) * sample.size // n_runs]
    cut = [
        [run[first:last] for first, last in pairwise([0, *run.searchsorted(splitters), run.size])]
        for run in runs
    ]
    return np.concatenate(team.map(merge, list(zip(*cut, strict=True))))


@inlined
def _home(table: Integers, value: int) -> int:
    return np.int64(scramble(np.uint64(value))) & (table.shape[0] - 1)


@inlined
def _slot(table: Integers, values: Integers, i: int) -> int:
    """The row that holds `values[i]`, or else the vacant one where it belongs."""
    prefetch(table, _home(table, values[min(i + _LOOKAHEAD, values.size - 1)]))
    slot = _home(table, values[i])
    while table[slot, 0] != values[i] and table[slot, 1] != _VACANT:
        slot = (slot + 1) & (table.shape[0] - 1)
    return slot


@kernel
def _insert(first: int, last: int, nodes: Integers, table: Integers) -> None:
    for node in range(first, last):
        slot = _slot(table, nodes, node)
        table[slot, 0], table[slot, 1] = nodes[node], node


@kernel
def _look_up(ids: Integers, table: Integers, positions: Indices) -> None:
    for i in range(ids.size):
        positions[i] = table[_slot(table, ids, i), 1]
