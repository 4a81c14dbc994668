"""GML's syntax: keys, each with a value that is a word, a quoted text or a list of more pairs."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coterie.graph.arrow import ArrowArray, Bytes, as_arrow, numbers_of
from coterie.io.formats.listing import MAX_DEPTH
from coterie.io.normalise import is_break
from coterie.io.text_buffer import TextBuffer, append_text
from coterie.runtime.arrays import Flags, Offsets
from coterie.runtime.errors import InputError
from coterie.runtime.kernels import inlined, kernel

MAX_KEY_BYTES = 254  # the specification's

WORD, TEXT, LIST = range(3)

_BATCH_PAIRS = 2**20
_SPACE, _QUOTE, _HASH, _OPEN, _CLOSE, _LETTERS = b' "#[]A'
_FINE, _NO_KEY, _LONG_KEY, _NO_VALUE, _OPEN_QUOTE, _STRAY_BRACKET, _TOO_DEEP = range(7)
_PROBLEMS = {
    _NO_KEY: "has a value where a key should be; put quotes around text that has spaces",
    _LONG_KEY: f"has a key longer than the limit of {MAX_KEY_BYTES} bytes; shorten it",
    _NO_VALUE: "has a key without a value; add one, or check that the file is whole",
    _OPEN_QUOTE: 'opens a quote (") that is never closed; check that the file is whole',
    _STRAY_BRACKET: "has a ] that closes nothing; remove it",
    _TOO_DEEP: f"nests lists deeper than the limit of {MAX_DEPTH}; check that each [ is closed",
}


class _Output(NamedTuple):
    keys: TextBuffer
    values: TextBuffer
    kinds: Bytes
    depths: Bytes


class Pairs(NamedTuple):
    """Every key and value of a file, in order. A list's own pairs follow it, one level deeper."""

    names: list[str]  # the distinct keys
    keys: NDArray[np.int32]  # positions in `names`
    values: ArrowArray
    kinds: Bytes
    depths: Bytes
    text: bytes

    def have_key(self, name: str) -> Flags:
        return self.keys == (self.names.index(name) if name in self.names else -1)

    def values_of(self, rows: Offsets) -> ArrowArray:
        return self.values.take(as_arrow(rows))

    def fault(self, row: int, problem: str) -> InputError:
        return _fault(self.text, _scanned(self.text, int(row) + 1)[1], problem)


def split_pairs(text: bytes) -> Pairs:
    """The pairs of text that ends with a line break."""
    output, _, depth, count = _scanned(text, len(text))
    if depth:
        raise _fault(text, len(text) - 1, "ends the file inside a list; check that it is whole")
    keys = output.keys.view(count).dictionary_encode()
    names, codes = keys.dictionary.to_pylist(), numbers_of(keys.indices)
    values = output.values.view(count)
    return Pairs(names, codes, values, output.kinds[:count], output.depths[:count], text)


def _scanned(text: bytes, limit: int) -> tuple[_Output, int, int, int]:
    """Up to `limit` pairs, with the place and the depth where they end, and their number."""
    letters, room = np.frombuffer(text, np.uint8), min(limit, len(text) // 2)
    keys, values = (TextBuffer.for_texts(letters.size, room) for _ in range(2))
    output = _Output(keys, values, np.empty(room, np.uint8), np.empty(room, np.uint8))
    at = depth = count = 0
    while at < letters.size and count < limit:
        last = min(count + _BATCH_PAIRS, limit)
        fault, at, depth, count = _scan(letters, at, depth, count, last, output)
        if fault:
            raise _fault(text, at, _PROBLEMS[fault])
    return output, at, depth, count


def _fault(text: bytes, at: int, problem: str) -> InputError:
    breaks = text.count(b"\n", 0, at) or text.count(b"\r", 0, at)
    return InputError(f"line {breaks + 1} {problem}")


@kernel
def _scan(
    text: Bytes, at: int, depth: int, count: int, last: int, output: _Output
) -> tuple[int, int, int, int]:
    """Read pairs until there are `last`. Return the fault, the place, the depth and the count."""
    while count < last:
        at = _skip_blanks(text, at)
        if at == text.size:
            break
        if text[at] == _CLOSE:
            if not depth:
                return _STRAY_BRACKET, at, depth, count
            at, depth = at + 1, depth - 1
            continue
        key, key_end = at, _skip_word(text, at)
        if key_end == key or text[key] < _LETTERS:
            return _NO_KEY, key, depth, count
        if key_end - key > MAX_KEY_BYTES:
            return _LONG_KEY, key, depth, count
        value = _skip_blanks(text, key_end)
        if value == text.size or text[value] == _CLOSE:
            return _NO_VALUE, key, depth, count
        output.depths[count] = depth
        if text[value] == _OPEN:
            output.kinds[count], value_end = LIST, value + 1
            at, depth = value_end, depth + 1
            if depth > MAX_DEPTH:
                return _TOO_DEEP, key, depth, count
        elif text[value] == _QUOTE:
            value = value_end = value + 1
            while value_end < text.size and text[value_end] != _QUOTE:
                value_end += 1
            if value_end == text.size:
                return _OPEN_QUOTE, key, depth, count
            output.kinds[count], at = TEXT, value_end + 1
        else:
            value_end = at = _skip_word(text, value)
            output.kinds[count] = WORD
        append_text(output.keys, count, text, key, key_end)
        append_text(output.values, count, text, value, value_end)
        count += 1
    return _FINE, at, depth, count


@inlined
def _skip_blanks(text: Bytes, at: int) -> int:
    """Past spaces, and comments, which run from # to the end of the line."""
    while at < text.size and (text[np.uint64(at)] <= _SPACE or text[np.uint64(at)] == _HASH):
        if text[np.uint64(at)] == _HASH:
            while not is_break(text[at]):
                at += 1
        at += 1
    return at


@inlined
def _skip_word(text: Bytes, at: int) -> int:
    while True:
        byte = text[np.uint64(at)]
        if (byte <= _SPACE) | (byte == _OPEN) | (byte == _CLOSE) | (byte == _QUOTE):
            return at
        at += 1
