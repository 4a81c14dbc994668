"""A set of node pairs for kernels: an open-addressed hash table in which 0 marks a free slot."""

import numpy as np
from numpy.typing import NDArray

from coterie.runtime.kernels import inlined
from coterie.runtime.seeds import scramble

PairSet = NDArray[np.uint64]

_CACHED_SLOTS = 2**17  # a table this small can afford to be emptier, which shortens its probes


def pair_set(capacity: int) -> PairSet:
    """An empty set with room for `capacity` pairs."""
    slots = max(2 * capacity, min(16 * capacity, _CACHED_SLOTS), 2)
    return np.zeros(1 << (slots - 1).bit_length(), np.uint64)


@inlined
def pair_key(source: int, target: int, ordered: bool) -> np.uint64:
    """The key of two different nodes, which is never 0."""
    forward = (np.uint64(source) << np.uint64(32)) | np.uint64(target)
    backward = (np.uint64(target) << np.uint64(32)) | np.uint64(source)
    return forward if ordered else min(forward, backward)


@inlined
def home_slot(pairs: PairSet, key: np.uint64) -> np.uint64:
    return scramble(key) & np.uint64(pairs.size - 1)


@inlined
def has_pair(pairs: PairSet, key: np.uint64) -> bool:
    return pairs[_find(pairs, key)] != 0


@inlined
def add_pair(pairs: PairSet, key: np.uint64) -> None:
    pairs[_find(pairs, key)] = key


@inlined
def remove_pair(pairs: PairSet, key: np.uint64) -> None:
    """Take `key` out, and pull back the keys after it that a probe would no longer reach."""
    mask = np.uint64(pairs.size - 1)
    gap = _find(pairs, key)
    slot = (gap + np.uint64(1)) & mask
    while pairs[slot] != 0:
        if (slot - home_slot(pairs, pairs[slot])) & mask >= (slot - gap) & mask:
            pairs[gap], gap = pairs[slot], slot
        slot = (slot + np.uint64(1)) & mask
    pairs[gap] = 0


@inlined
def _find(pairs: PairSet, key: np.uint64) -> np.uint64:
    """The slot that holds `key`, or else the free one where it belongs."""
    slot = home_slot(pairs, key)
    while pairs[slot] != 0 and pairs[slot] != key:
        slot = (slot + np.uint64(1)) & np.uint64(pairs.size - 1)
    return slot
