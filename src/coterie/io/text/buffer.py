"""Texts that a kernel copies out of a file, laid out as Arrow holds them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coterie.graph.arrow import ArrowArray, Bytes, as_texts_array, numbers_of
from coterie.runtime.arrays import Indices
from coterie.runtime.kernels import inlined


class TextBuffer(NamedTuple):
    letters: Bytes
    offsets: Indices

    @classmethod
    def for_texts(cls, n_letters: int, n_texts: int) -> "TextBuffer":
        """Room for at most this much. What stays unused is never touched, so it takes no memory."""
        offsets = np.empty(n_texts + 1, np.uint32)
        offsets[0] = 0
        return cls(np.empty(n_letters, np.uint8), offsets)

    def view(self, count: int) -> ArrowArray:
        """The first `count` texts."""
        return as_texts_array(self.offsets[: count + 1], self.letters)

    def encoded(self, count: int) -> tuple[list[str], NDArray[np.int32]]:
        """The distinct texts among the first `count`, and the position of each among those."""
        encoded = self.view(count).dictionary_encode()
        return encoded.dictionary.to_pylist(), numbers_of(encoded.indices)


@inlined
def append_text(buffer: TextBuffer, index: int, text: Bytes, first: int, last: int) -> None:
    """Make `text[first:last]` the text at `index`, and forget any after it."""
    size = np.uint64(buffer.offsets[index])
    for at in range(np.uint64(first), np.uint64(last)):
        buffer.letters[size] = text[at]
        size += np.uint64(1)
    buffer.offsets[index + 1] = size
