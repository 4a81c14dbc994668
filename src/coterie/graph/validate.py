"""The one validator: what makes arrays a graph, and the error when they are not one."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coterie.graph.adjacency import MAX_NODES
from coterie.runtime.arrays import Floats
from coterie.runtime.errors import InputError
from coterie.runtime.kernels import inlined
from coterie.runtime.seeds import scramble


def check_node_count(count: int) -> None:
    """Refuse a size that node indices cannot hold, before anything is allocated for it."""
    if count > MAX_NODES:
        raise InputError(f"{count:,} nodes are more than the limit of {MAX_NODES:,}")


def check_weights(weights: NDArray[Any], place: Callable[[int], str]) -> Floats:
    """`weights` as floats, none negative, NaN or infinite. `place(i)` says where the i-th is."""
    if weights.dtype.kind not in "biuf":
        raise InputError(f"weights must be real numbers, not {weights.dtype}")
    weights = np.ascontiguousarray(weights, np.float64)
    if weights.size and not (weights.min() >= 0 and weights.max() < np.inf):
        first = int(np.argmin((weights >= 0) & (weights < np.inf)))
        raise InputError(
            f"{place(first)} has weight {weights[first]:g}, but weights must be finite and not "
            "negative; correct it, or ignore the weights with weight=None (--no-weight)"
        )
    return weights


@inlined
def skew(source: int, target: int, weight: float) -> np.uint64:
    """A hash of an arc that is minus the hash of its reverse, and 0 for a loop.

    Arcs are symmetric if their hashes cancel (but for a chance of 2⁻⁶⁴). That takes one pass in
    any order, where looking each reverse up would miss the cache every time.
    """
    tail, head = np.uint64(source), np.uint64(target)
    salt = scramble(np.float64(weight).view(np.uint64))
    forward = scramble(((tail << np.uint64(32)) | head) ^ salt)
    backward = scramble(((head << np.uint64(32)) | tail) ^ salt)
    return forward - backward


def cancels(skews: Iterable[Any]) -> bool:
    """Whether these sums of `skew` add up to nothing."""
    return sum(map(int, skews)) % 2**64 == 0
