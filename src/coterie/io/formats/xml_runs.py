"""Runs of plain nodes or edges, as nearly all are in a large GraphML or GEXF file.

A call into Python costs several times what the parser spends on an element. So the first of a run
is read as usual, and a kernel copies out the values of those beside it. An element is plain if it
holds nothing but `data` or `attvalue` elements, and no entity. The parser never sees a run, so
whatever is taken here must be well-formed.
"""

import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coterie.graph.arrow import ArrowArray, Bytes, as_arrow
from coterie.io.text.buffer import TextBuffer, append_text
from coterie.runtime.arrays import Offsets
from coterie.runtime.kernels import inlined, int64, kernel

_OPENING = re.compile(rb"<(node|edge)\s")
_NAME = re.compile(r"[A-Za-z_][\w.:-]*", re.ASCII)
_CHILD = re.compile(r"<(\w+)[^=]*=\s*.(.*)")
_NUL, _TAB, _LF, _CR, _SPACE = b"\0\t\n\r "
_QUOTE, _APOSTROPHE, _SLASH, _LESS, _EQUALS, _MORE, _AMPERSAND, _BRACKET = b"\"'/<=>&]"
_DATA, _DATA_END, _VALUE, _SECOND_FIELD, _VALUE_END = (
    np.frombuffer(word, np.uint8)
    for word in (b"<data key=", b"</data>", b"<attvalue for=", b" value=", b"></attvalue>")
)
_VALUES, _VALUES_END = (np.frombuffer(word, np.uint8) for word in (b"<attvalues>", b"</attvalues>"))
_NOT_PLAIN = -1


class Run(NamedTuple):
    """The values of some elements, each under its key: a child's tag and id, or "" and a field."""

    stop: int
    size: int
    keys: dict[tuple[str, str], int]  # the code of each
    codes: NDArray[np.int32]
    owners: Offsets
    values: ArrowArray

    def values_of(self, tag: str, id: str) -> tuple[Offsets, ArrowArray]:
        """The elements that have this key, and its values there."""
        rows = np.flatnonzero(self.codes == self.keys.get((tag, id), -1))
        return self.owners[rows], self.values.take(as_arrow(rows))


class _Output(NamedTuple):
    keys: TextBuffer
    values: TextBuffer
    owners: Offsets


def find_element(block: bytes, at: int) -> tuple[str, int] | None:
    """The tag and the place of the next node or edge."""
    found = _OPENING.search(block, at)
    return (found[1].decode(), found.start()) if found else None


def end_of_element(block: bytes, start: int, tag: str) -> int:
    """Where the element at `start` ends if it is plain, or else `start`."""
    return _copied(block, start, tag, 1)[1]


def copy_run(block: bytes, start: int, tag: str) -> Run | None:
    """The plain elements with this `tag` from `start` on, unless they may be ill-formed."""
    output, stop, size, count = _copied(block, start, tag, len(block))
    if any(map(block[start:stop].decode(errors="replace").__contains__, "\ufffd\ufffe\uffff")):
        return None
    spellings, spelled = output.keys.encoded(count)
    owners, codes = output.owners[:count], np.empty(len(spellings), np.int32)
    keys: dict[tuple[str, str], int] = {}
    for i, spelling in enumerate(spellings):
        child = _CHILD.match(spelling)
        if not child and not (_NAME.fullmatch(spelling) and np.diff(owners[spelled == i]).all()):
            return None
        codes[i] = keys.setdefault((child[1], child[2]) if child else ("", spelling), i)
    return Run(stop, size, keys, codes[spelled], owners, output.values.view(count))


def _copied(block: bytes, start: int, tag: str, limit: int) -> tuple[_Output, int, int, int]:
    room = len(block) // 4
    keys, values = (TextBuffer.for_texts(len(block), room) for _ in range(2))
    output = _Output(keys, values, np.empty(room, np.int64))
    opening, closing = (np.frombuffer(word.encode(), np.uint8) for word in (f"<{tag}", f"</{tag}>"))
    text = np.frombuffer(block, np.uint8)
    return output, *_copy_elements(text, start, limit, opening, closing, output)


@kernel
def _copy_elements(
    text: Bytes, stop: int, limit: int, opening: Bytes, closing: Bytes, output: _Output
) -> tuple[int, int, int]:
    """Return where the plain elements stop, how many they are, and how many values they have."""
    size = count = 0
    while size < limit:
        at = _past(text, _past_spaces(text, stop), opening)
        at, copied = _copy_fields(text, at, count, output)
        if _letter(text, at) == _SLASH and _letter(text, at + 1) == _MORE:
            at += 2
        elif _letter(text, at) == _MORE:
            at, copied = _copy_children(text, at + 1, copied, output)
            at = _past(text, at, closing)
        else:
            break
        if at == _NOT_PLAIN:
            break
        for value in range(count, copied):
            output.owners[value] = size
        stop, size, count = at, size + 1, copied
    return stop, size, count


@inlined
def _copy_fields(text: Bytes, at: int, count: int, output: _Output) -> tuple[int, int]:
    while True:
        name = _past_spaces(text, at)
        if name == at or _letter(text, name) <= _MORE:  # as no name starts
            return name, count
        at = name
        while _letter(text, at) > _SPACE and _letter(text, at) != _EQUALS:
            at += 1
        sign = _past_spaces(text, at)
        quote = _past_spaces(text, sign + 1)
        end = _closing_quote(text, quote)
        if end == _NOT_PLAIN or _letter(text, sign) != _EQUALS:
            return _NOT_PLAIN, count
        append_text(output.keys, count, text, name, at)
        append_text(output.values, count, text, quote + 1, end)
        at, count = end + 1, count + 1


@inlined
def _copy_children(text: Bytes, at: int, count: int, output: _Output) -> tuple[int, int]:
    """A child's key is its text up to the end of its id, as in `<data key="d0`."""
    is_wrapped = False
    while True:
        at = _past_spaces(text, at)
        if _letter(text, at + 1) == _DATA[1]:
            key_end = _closing_quote(text, _past(text, at, _DATA))
            value = key_end + 2
            if key_end == _NOT_PLAIN or _letter(text, key_end + 1) != _MORE:
                return _NOT_PLAIN, count
            end = _past_text(text, value, _BRACKET, True)  # as in ]]>
            after = _past(text, end, _DATA_END)
        elif _past(text, at, _VALUE) != _NOT_PLAIN:
            key_end = _closing_quote(text, at + _VALUE.size)
            value = _past(text, key_end + 1, _SECOND_FIELD) + 1
            end = _closing_quote(text, value - 1)
            after = _NOT_PLAIN if min(key_end, end) < 0 else _past_empty_tag(text, end + 1)
        else:
            after = _past(text, at, _VALUES_END) if is_wrapped else _past(text, at, _VALUES)
            if after == _NOT_PLAIN:
                return after if is_wrapped else at, count
            at, is_wrapped = after, not is_wrapped
            continue
        if after == _NOT_PLAIN:
            return after, count
        append_text(output.keys, count, text, at, key_end)
        append_text(output.values, count, text, value, end)
        at, count = after, count + 1


@inlined
def _letter(text: Bytes, at: int) -> int:
    """NUL stands for whatever is at `_NOT_PLAIN` or past the end, so that every search stops."""
    return int64(text[np.uint64(at)]) if np.uint64(at) < np.uint64(text.size) else _NUL


@inlined
def _past(text: Bytes, at: int, word: Bytes) -> int:
    for i in range(word.size):
        if _letter(text, at + i) != word[i]:
            return _NOT_PLAIN
    return at + word.size


@inlined
def _past_spaces(text: Bytes, at: int) -> int:
    while _letter(text, at) in (_SPACE, _LF, _TAB, _CR):
        at += 1
    return at


@inlined
def _past_text(text: Bytes, at: int, end: int, may_have_lines: bool) -> int:
    """To the letter `end`, or else to the first that the parser would refuse or change."""
    while _letter(text, at) >= _SPACE or (may_have_lines and _letter(text, at) in (_LF, _TAB)):
        if _letter(text, at) in (end, int64(_LESS), int64(_AMPERSAND)):
            break
        at += 1
    return at


@inlined
def _past_empty_tag(text: Bytes, at: int) -> int:
    at = _past_spaces(text, at)
    is_short = _letter(text, at) == _SLASH and _letter(text, at + 1) == _MORE
    return at + 2 if is_short else _past(text, at, _VALUE_END)


@inlined
def _closing_quote(text: Bytes, at: int) -> int:
    """The quote that closes the one at `at`, if only plain text is between."""
    quote = _letter(text, at)
    if quote != _QUOTE and quote != _APOSTROPHE:
        return _NOT_PLAIN
    at = _past_text(text, at + 1, quote, False)
    return at if _letter(text, at) == quote else _NOT_PLAIN
