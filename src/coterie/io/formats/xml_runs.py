"""Runs of edges that are written alike, as nearly all are in a large GraphML or GEXF file.

A call into Python costs several times what the parser spends on an element. So the first edge of a
run is read as usual, and those that differ from it only in their values are copied out in bulk.
The parser still checks every byte.
"""

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from coterie.graph.arrow import ArrowArray, Bytes
from coterie.io.text_buffer import TextBuffer, append_text
from coterie.runtime.arrays import Offsets, offsets_of
from coterie.runtime.kernels import inlined, kernel

_EDGE = re.compile(
    rb"""<edge (\s++ \w++="[^"<&]*+")++ \s*+
    ( /> | > ( \s*+ ( <data\ key="[^"<&]*+"> [^"<&]*+ </data>
                    | <attvalue\ for="[^"<&]*+"\ value="[^"<&]*+" \ ? (/> | ></attvalue>)
                    | </?attvalues> ) )*+ \s*+ </edge> ) \s*+""",
    re.VERBOSE,
)
_SLOT = re.compile(rb'(<data key="[^"]*">|for="[^"]*" value="|\b\w+=")([^"<]*)"?')
_VARYING = (b'id="', b'label="', b'weight="', b"<data ", b'for="')
_END, _WEIGHT, _UNUSED = range(3)
_SPACE, _QUOTE, _AMPERSAND, _LESS = b' "&<'


class Form(NamedTuple):
    """An edge's text, as fixed parts with a value between each two."""

    letters: Bytes
    offsets: Offsets
    roles: Offsets  # of the values


class Run(NamedTuple):
    stop: int
    ends: ArrowArray  # each edge's source, and then its target
    weights: ArrowArray  # empty if the edges give none


def find_edge(text: bytes, at: int) -> re.Match[bytes] | None:
    """The next edge of a plain form, with no comment, entity or unknown element inside."""
    return _EDGE.search(text, at)


def run_after(edge: re.Match[bytes], weight_openings: Collection[str]) -> Run | None:
    """The edges that follow `edge` in its form. A weight follows one of `weight_openings`."""
    parts, roles, ends, at = [], [], [], 0
    for slot in _SLOT.finditer(edge[0]):
        if slot[1] in (b'source="', b'target="'):
            ends.append(slot[1])
            roles.append(_END)
        elif slot[1].startswith(_VARYING):
            roles.append(_WEIGHT if slot[1].decode() in weight_openings else _UNUSED)
        else:
            continue
        parts.append(edge[0][at : slot.start(2)])
        at = slot.end(2)
    if ends != [b'source="', b'target="'] or roles.count(_WEIGHT) > 1:
        return None
    parts.append(edge[0][at:])
    lengths = np.array([len(part) for part in parts])
    form = Form(np.frombuffer(b"".join(parts), np.uint8), offsets_of(lengths), np.array(roles))
    text = np.frombuffer(edge.string, np.uint8)
    names, weights = (TextBuffer.for_texts(text.size, text.size // 8 + 2) for _ in range(2))
    stop, count = _copy_run(text, edge.end(), form, names, weights)
    n_weights = count * (_WEIGHT in roles)
    return Run(stop, names.copied(2 * count), weights.copied(n_weights))


@kernel
def _copy_run(
    text: Bytes, stop: int, form: Form, ends: TextBuffer, weights: TextBuffer
) -> tuple[int, int]:
    """Return where the edges that have this form stop, and how many they are."""
    count = 0
    while True:
        at, n_ends = stop, 2 * count
        for part in range(form.roles.size + 1):
            for i in range(np.uint64(form.offsets[part]), np.uint64(form.offsets[part + 1])):
                if at == text.size or text[np.uint64(at)] != form.letters[i]:
                    return stop, count
                at += 1
            if part < form.roles.size:
                first, at = at, _skip_value(text, at)
                if form.roles[part] == _END:
                    append_text(ends, n_ends, text, first, at)
                    n_ends += 1
                elif form.roles[part] == _WEIGHT:
                    append_text(weights, count, text, first, at)
        stop, count = at, count + 1


@inlined
def _skip_value(text: Bytes, at: int) -> int:
    """To the end of a value, or to the first byte that the parser would not pass on as it is."""
    while at < text.size:
        byte = text[np.uint64(at)]
        if (byte < _SPACE) | (byte == _QUOTE) | (byte == _AMPERSAND) | (byte == _LESS):
            break
        at += 1
    return at
