"""From entries in any order to sorted rows, by way of a key for each: its row, then its column."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coterie.runtime.arrays import Floats, Indices, Offsets

Keys = NDArray[np.uint64]


def keys_of(rows: NDArray[Any], columns: Indices, first_row: int = 0) -> Keys:
    keys = np.add(rows, first_row, dtype=np.uint64)
    keys <<= 32
    keys |= columns
    return keys


def ends_of(keys: Keys) -> tuple[Indices, Indices]:
    return (keys >> 32).astype(np.uint32), keys.astype(np.uint32)


def merge_repeats(
    keys: Keys, weights: Floats | None, rule: str
) -> tuple[Keys, NDArray[Any] | None, Keys]:
    """The distinct keys in order, their weights (`None` for all 1), and the keys of the copies."""
    if weights is None:
        keys.sort()
    else:
        order = keys.argsort()
        keys, weights = keys.take(order), weights.take(order)
    is_copy = keys[1:] == keys[:-1]
    copies = keys[1:][is_copy]
    if not copies.size:
        return keys, weights, copies

    firsts = np.flatnonzero(np.append(True, ~is_copy))
    counts = np.diff(firsts, append=keys.size)
    if weights is None:
        return keys[firsts], counts if rule == "sum" else None, copies
    # A sum of three or more floats depends on their order, so fix it.
    several = np.flatnonzero(np.repeat(counts > 2, counts))
    weights[several] = weights[several][np.lexsort((weights[several], keys[several]))]
    with np.errstate(over="ignore"):  # `Graph.degrees` refuses a total that overflowed
        merged = (np.maximum if rule == "max" else np.add).reduceat(weights, firsts)
    return keys[firsts], merged / counts if rule == "mean" else merged, copies


def as_rows(
    keys: Keys, weights: NDArray[Any] | None, first: int, last: int, loops: Floats
) -> tuple[Offsets, Indices, NDArray[Any] | None]:
    """The lengths, neighbours and weights of rows `first` to `last`, from their distinct keys.

    Weights of 0 are left out, and so are loops, which go in `loops`.
    """
    owners, neighbours = ends_of(keys)
    is_loop = owners == neighbours
    dropped = is_loop if weights is None else is_loop | (weights == 0)
    if np.count_nonzero(dropped):
        loops[owners[is_loop]] = 1 if weights is None else weights[is_loop]
        owners, neighbours = owners[~dropped], neighbours[~dropped]
        weights = None if weights is None else weights[~dropped]
    if weights is not None and not np.count_nonzero(weights != 1):
        weights = None
    bounds = owners.searchsorted(np.arange(first, last + 1, dtype=np.uint32))
    return bounds[1:] - bounds[:-1], neighbours, weights
