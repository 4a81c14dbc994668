"""The one validator: what makes arrays a graph, and the error when they are not one."""

import contextlib
from collections.abc import Callable, Iterable, Sequence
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


def as_weights(values: Sequence[Any], place: Callable[[int], str]) -> Floats:
    """Python values as floats, for `check_weights`. One that is no number is an error."""
    with contextlib.suppress(TypeError, ValueError, OverflowError):
        return np.fromiter(map(float, values), np.float64, len(values))
    first = next(i for i, value in enumerate(values) if not _is_number(value))
    raise not_a_weight(place(first), values[first])


def _is_number(value: Any) -> bool:
    try:
        float(value)
    except (TypeError, ValueError, OverflowError):
        return False
    return True


def not_a_weight(place: str, value: Any) -> InputError:
    is_blank = value is None or (isinstance(value, str) and not value)
    found = "no weight" if is_blank else f"weight {repr(value)[:60]}, which is not a number"
    return InputError(
        f"{place} has {found}; correct it, or ignore the weights with weight=None (--no-weight)"
    )


def first_missing(names: Sequence[Any]) -> int | None:
    """The position of the first name that is `None`, empty text, NaN or pandas' NA or NaT."""
    if set(map(type, names)) <= {int, str, tuple}:
        return names.index("") if "" in names else None
    return next((i for i, name in enumerate(names) if _is_missing(name)), None)


def _is_missing(name: Any) -> bool:
    if isinstance(name, float | np.floating):
        return bool(name != name)
    if isinstance(name, str):
        return not name
    return name is None or type(name).__name__ in ("NAType", "NaTType")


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
