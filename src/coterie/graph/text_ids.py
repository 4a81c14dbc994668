"""Ids that are text, and telling when they are integers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coterie.graph.arrow import ArrowArray, Bytes, Texts, as_arrow, texts_of
from coterie.graph.letters import word_of
from coterie.runtime.kernels import inlined, int64, kernel

_ZERO, _MINUS = b"0-"
_MAX_DIGITS = 19
_ZEROS, _UP_FROM_TEN, _HIGH_BITS = (
    np.uint64(byte * 0x0101_0101_0101_0101) for byte in (_ZERO, 0x80 - 10, 0x80)
)


def as_integers(texts: ArrowArray) -> NDArray[Any] | None:
    """The texts as integers if each prints back the same, which `007`, `+7` and `-0` do not."""
    values = np.empty(len(texts), np.int64)
    bits = _read_integers(texts_of(texts), values)
    return None if bits < 0 else values.astype(np.int32) if bits < 2**31 else values


def as_texts(ids: NDArray[Any] | ArrowArray) -> ArrowArray:
    """Undo `as_integers`, once another chunk has shown that the ids are text."""
    return as_arrow(ids).cast("string") if isinstance(ids, np.ndarray) else ids


@kernel
def _read_integers(texts: Texts, values: NDArray[np.int64]) -> int:
    """Return the union of the magnitudes' bits, which is negative if any text is no integer."""
    bits = 0
    for i in range(values.size):
        first, last = int64(texts.offsets[i]), int64(texts.offsets[i + 1])
        negative = last > first and texts.letters[first] == _MINUS
        first += negative
        if not 0 < last - first <= _MAX_DIGITS:
            return -1
        if texts.letters[first] == _ZERO and (negative or last - first > 1):
            return -1
        magnitude, stop = 0, first + (last - first - 1) % 8 + 1
        while stop <= last:
            digits = _eight_digits(texts.letters, first, stop)
            if digits < 0:
                return -1
            magnitude, first, stop = 10**8 * magnitude + digits, stop, stop + 8
        bits |= magnitude  # 19 digits that pass 2⁶³ set the sign
        values[i] = -magnitude if negative else magnitude
    return bits


@inlined
def _eight_digits(letters: Bytes, first: int, stop: int) -> int:
    """The number that up to eight letters spell, or -1. Each step joins neighbouring digits."""
    word = word_of(letters, first, stop) ^ (_ZEROS << np.uint64(64 - 8 * (stop - first)))
    if (word | word + _UP_FROM_TEN) & _HIGH_BITS:
        return -1
    word = (word * np.uint64(10) + (word >> np.uint64(8))) & np.uint64(0x00FF_00FF_00FF_00FF)
    word = (word * np.uint64(100) + (word >> np.uint64(16))) & np.uint64(0x0000_FFFF_0000_FFFF)
    return int64((word * np.uint64(10_000) + (word >> np.uint64(32))) & np.uint64(0xFFFF_FFFF))
