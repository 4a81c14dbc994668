"""Sorted, distinct node names, held compactly: as 64-bit integers, or as Arrow text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from coterie.graph.arrow import Bytes, as_arrow, numbers_of
from coterie.io.spelling import arrow_texts, is_text
from coterie.runtime.arrays import Indices, Offsets, frozen
from coterie.runtime.kernels import inlined, kernel

Names = Any
_Texts = tuple[Offsets, Bytes]


def compact(nodes: NDArray[Any], ends: Indices) -> tuple[Names, Indices]:
    """The result of `number_ids`, with every name printed unless all are 64-bit integers."""
    if nodes.dtype != object:
        return nodes, ends
    if is_text(nodes):
        return arrow_texts(nodes.tolist()), ends
    printed = arrow_texts(list(map(str, nodes.tolist())))
    names = union([printed], True)
    return names, numbers_of(compute.index_in(printed, names)).astype(np.uint32)[ends]


def union(parts: Sequence[Names], as_text: bool) -> Names:
    if as_text:
        return pa.chunked_array(map(_printed, parts), pa.large_string()).unique().sort()
    values = np.concatenate(parts)
    values.sort()
    return np.concatenate([values[:1], values[1:][values[1:] != values[:-1]]])


def positions(wanted: Names, names: Names) -> NDArray[Any]:
    """Where each of `wanted` is among `names`, which has them all."""
    if isinstance(names, np.ndarray):
        return np.asarray(names.searchsorted(wanted))
    found = np.empty(len(wanted), np.uint32)
    _search(_buffers(_printed(wanted)), _buffers(names), found)
    return found


def as_nodes(names: Names) -> NDArray[Any]:
    """The names as a `Graph` holds them."""
    if isinstance(names, np.ndarray):
        return names
    return np.fromiter(names.to_pylist(), object, len(names))


def _printed(names: Names) -> Names:
    return (as_arrow(names) if isinstance(names, np.ndarray) else names).cast(pa.large_string())


def _buffers(texts: Names) -> _Texts:
    _, offsets, data = texts.buffers()
    starts = np.frombuffer(offsets, np.int64, len(texts) + 1, 8 * texts.offset)
    return frozen(starts), frozen(np.frombuffer(data or b"", np.uint8))


@kernel
def _search(wanted: _Texts, names: _Texts, found: Indices) -> None:
    """Gallop on from the last find, since `wanted` is mostly in order too."""
    low, count = 0, names[0].size - 1
    for i in range(found.size):
        low, step = 0 if _precedes(wanted, i, names, low) else low, 1
        while step:
            if low + step < count and not _precedes(wanted, i, names, low + step):
                low, step = low + step, 2 * step
            else:
                step //= 4 if step > 2 else 2
        found[i] = low


@inlined
def _precedes(left: _Texts, i: int, right: _Texts, j: int) -> bool:
    (starts, letters), (other_starts, other_letters) = left, right
    length, other_length = starts[i + 1] - starts[i], other_starts[j + 1] - other_starts[j]
    for at in range(min(length, other_length)):
        if letters[starts[i] + at] != other_letters[other_starts[j] + at]:
            return letters[starts[i] + at] < other_letters[other_starts[j] + at]
    return length < other_length
