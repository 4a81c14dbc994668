"""Sorted, distinct node names, held compactly: as 64-bit integers, or as Arrow text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import compute

from coterie.graph.arrow import as_arrow, numbers_of
from coterie.io.spelling import arrow_texts, is_text
from coterie.runtime.arrays import Indices

Names = Any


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
    # Arrow has no `searchsorted`, so this bisects for all of them at once.
    wanted, found = _printed(wanted), np.zeros(len(wanted), np.int64)
    for bit in reversed(range(len(names).bit_length())):
        further = np.minimum(found + 2**bit, len(names) - 1)
        is_past = compute.greater(names.take(as_arrow(further)), wanted).cast(pa.uint8())
        found = np.where(numbers_of(is_past), found, further)
    return found


def as_nodes(names: Names) -> NDArray[Any]:
    """The names as a `Graph` holds them."""
    if isinstance(names, np.ndarray):
        return names
    return np.fromiter(names.to_pylist(), object, len(names))


def _printed(names: Names) -> Names:
    return (as_arrow(names) if isinstance(names, np.ndarray) else names).cast(pa.large_string())
