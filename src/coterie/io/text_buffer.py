"""Texts that a kernel copies out of a file, laid out as Arrow holds them."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from coterie.graph.arrow import ArrowArray, Bytes
from coterie.runtime.arrays import Offsets
from coterie.runtime.kernels import inlined


class TextBuffer(NamedTuple):
    letters: Bytes
    offsets: Offsets

    @classmethod
    def for_texts(cls, n_letters: int, n_texts: int) -> "TextBuffer":
        """Room for at most this much. What stays unused is never touched, so it takes no memory."""
        offsets = np.empty(n_texts + 1, np.int64)
        offsets[0] = 0
        return cls(np.empty(n_letters, np.uint8), offsets)

    def view(self, count: int) -> ArrowArray:
        """The first `count` texts, as a `large_string` array."""
        return pa.LargeStringArray.from_buffers(count, *map(pa.py_buffer, self[::-1]))

    def copied(self, count: int) -> ArrowArray:
        """`view`, for keeping without the spare room."""
        return pa.concat_arrays([self.view(count)])


@inlined
def append_text(buffer: TextBuffer, index: int, text: Bytes, first: int, last: int) -> None:
    """Make `text[first:last]` the text at `index`, and forget any after it."""
    size = buffer.offsets[index]
    for at in range(first, last):
        buffer.letters[np.uint64(size)] = text[np.uint64(at)]
        size += 1
    buffer.offsets[index + 1] = size
