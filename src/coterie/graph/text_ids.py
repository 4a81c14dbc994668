"""Ids that are text: telling when they are integers, and numbering many of them on every thread."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coterie.graph.arrow import ArrowArray, Texts, as_arrow, numbers_of, texts_of
from coterie.graph.integer_ids import Integers, number_integers
from coterie.runtime.arrays import Indices, offsets_of
from coterie.runtime.kernels import kernel
from coterie.runtime.seeds import scramble
from coterie.runtime.threads import Team

_ZERO, _MINUS = b"0-"
_MAX_DIGITS = 19


def as_integers(texts: ArrowArray) -> NDArray[Any] | None:
    """The texts as integers if each prints back the same, which `007`, `+7` and `-0` do not."""
    values = np.empty(len(texts), np.int64)
    bits = _read_integers(texts_of(texts), values)
    return None if bits < 0 else values.astype(np.int32) if bits < 2**31 else values


def as_texts(ids: NDArray[Any] | ArrowArray) -> ArrowArray:
    """Undo `as_integers`, once another chunk has shown that the ids are text."""
    return as_arrow(ids).cast("string") if isinstance(ids, np.ndarray) else ids


@kernel
def _read_integers(texts: Texts, values: Integers) -> int:
    """Return the union of the magnitudes' bits, which is negative if any text is no integer."""
    bits = 0
    for i in range(values.size):
        first, last = np.int64(texts.offsets[i]), np.int64(texts.offsets[i + 1])
        negative = last > first and texts.data[first] == _MINUS
        first += negative
        if not 0 < last - first <= _MAX_DIGITS:
            return -1
        if texts.data[first] == _ZERO and (negative or last - first > 1):
            return -1
        magnitude = 0
        for at in range(np.uint64(first), np.uint64(last)):
            digit = np.int64(texts.data[at]) - _ZERO
            if not 0 <= digit <= 9:
                return -1
            magnitude = 10 * magnitude + digit  # type: ignore[assignment]
        bits |= magnitude  # 19 digits that pass 2⁶³ set the sign
        values[i] = -magnitude if negative else magnitude
    return bits


def number_texts(chunks: Sequence[ArrowArray], team: Team) -> tuple[NDArray[Any], Indices]:
    """`number_ids` for Arrow `string` chunks: number their hashes, then sort one text for each."""
    starts = offsets_of(np.array([len(chunk) for chunk in chunks]))
    names: ArrowArray
    for salt in count():
        hashes, positions = number_integers(_hash_chunks(chunks, salt, team), team)
        pieces = np.split(positions, starts[1:-1])
        names = _names(chunks, pieces, hashes.size, team)
        if names is not None:
            break
    order = _sort(names, team)
    ranks = np.empty(order.size, np.uint32)
    ranks[order] = np.arange(order.size, dtype=np.uint32)
    team.map(lambda _, piece: np.copyto(piece, ranks.take(piece)), pieces)
    return np.fromiter(_take(names, order, team).to_pylist(), object, order.size), positions


def _hash_chunks(chunks: Sequence[ArrowArray], salt: int, team: Team) -> list[Integers]:
    hashes = [np.empty(len(chunk), np.int64) for chunk in chunks]
    team.map(lambda _, i: _hash_texts(texts_of(chunks[i]), salt, hashes[i]), range(len(chunks)))
    return hashes


@kernel
def _hash_texts(texts: Texts, salt: int, hashes: Integers) -> None:
    for i in range(hashes.size):
        first, last = np.uint64(texts.offsets[i]), np.uint64(texts.offsets[i + 1])
        state, word = scramble(np.uint64(salt << 32) + last - first), np.uint64(0)
        for at in range(first, last):
            word = (word << np.uint64(8)) | texts.data[at]
            if (np.uint64(at) - first) & np.uint64(7) == 7:
                state = scramble(state ^ word)
        hashes[i] = scramble(state + word)


def _names(
    chunks: Sequence[ArrowArray], positions: Sequence[Indices], n_names: int, team: Team
) -> ArrowArray:
    """The text at each position, or `None` if two texts share one because their hashes collide."""
    import pyarrow as pa

    taken, slots = np.zeros(n_names, bool), np.empty(n_names, np.int64)

    def new_texts(_: int, i: int) -> tuple[Indices, ArrowArray]:
        rows = np.flatnonzero(~taken.take(positions[i]))
        taken[positions[i][rows]] = True  # a race only lets two threads offer the same name
        return positions[i][rows], chunks[i].take(as_arrow(rows)).cast("large_string")

    found, texts = zip(*team.map(new_texts, range(len(chunks))), strict=True)
    offered = np.concatenate(found)
    slots[offered] = np.arange(offered.size)
    names = _take(pa.concat_arrays(texts), slots, team)

    def matches(_: int, i: int) -> bool:
        return names.take(as_arrow(positions[i])).equals(chunks[i].cast("large_string"))

    return names if all(team.map(matches, range(len(chunks)))) else None


def _take(texts: ArrowArray, rows: NDArray[Any], team: Team) -> ArrowArray:
    import pyarrow as pa

    parts = np.array_split(rows, team.size)
    return pa.concat_arrays(team.map(lambda _, part: texts.take(as_arrow(part)), parts))


def _sort(names: ArrowArray, team: Team) -> NDArray[Any]:
    """The order of `names`, which come shuffled by their hashes. Each task sorts one range."""
    import pyarrow.compute as pc

    n_ranges = min(max(team.size, len(names) >> 18), 64)
    sample = names[: 256 * n_ranges].sort()

    def sort_range(_: int, i: int) -> NDArray[Any]:
        inside = pc.greater_equal(names, sample[len(sample) * i // n_ranges]) if i else None
        rows = pc.indices_nonzero(names.is_valid() if inside is None else inside)
        if i + 1 < n_ranges:
            rows = rows.filter(pc.less(names, sample[len(sample) * (i + 1) // n_ranges]).take(rows))
        return numbers_of(rows.take(pc.sort_indices(names.take(rows))))

    return np.concatenate(team.map(sort_range, range(n_ranges)))
