"""From the ids at the ends of edges to sorted nodes, so that the order of rows never matters.

A column of ids comes in chunks, each a NumPy array of integers, an Arrow `string` array or a list
of any names. Threads work on chunks, so none is ever joined to another.
"""

import numbers
import re
from collections.abc import Hashable, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coterie.graph.integer_ids import number_integers
from coterie.graph.nodes import node_array, shown
from coterie.graph.text_ids import number_texts
from coterie.runtime.arrays import Indices
from coterie.runtime.errors import InputError
from coterie.runtime.threads import Team

Chunk = Any

CHUNK_ROWS = 2**18
_FEW_TEXTS = 100_000  # a dict numbers these sooner than the kernels load


def in_chunks(column: Any) -> list[Chunk]:
    """A NumPy or Arrow array, as views of a size to share among threads."""
    return [column[first : first + CHUNK_ROWS] for first in range(0, len(column), CHUNK_ROWS)]


def as_list(chunk: Chunk) -> list[Any]:
    return chunk if isinstance(chunk, list) else chunk.tolist()


def number_ids(chunks: Sequence[Chunk], team: Team) -> tuple[NDArray[Any], Indices]:
    """The distinct ids in order, and the position among those of every id in `chunks`.

    >>> nodes, positions = number_ids([np.array([30, 10]), np.array([30])], Team())
    >>> nodes.tolist(), positions.tolist()
    ([10, 30], [1, 0, 1])
    """
    chunks = [chunk for chunk in chunks if len(chunk)]
    if chunks and all(isinstance(chunk, np.ndarray) for chunk in chunks):
        return number_integers(chunks, team)
    if any(isinstance(chunk, np.ndarray) for chunk in chunks) and _are_integers_or_texts(chunks):
        return _number_apart(chunks, team)
    all_text = not any(isinstance(chunk, np.ndarray | list) for chunk in chunks)
    if all_text and sum(map(len, chunks)) > _FEW_TEXTS:
        return number_texts(chunks, team)
    return _number_objects(list(chain.from_iterable(map(as_list, chunks))))


def _are_integers_or_texts(chunks: Sequence[Chunk]) -> bool:
    """Whether each chunk that is a list holds only text, as Arrow's do."""
    return all(set(map(type, chunk)) <= {str} for chunk in chunks if isinstance(chunk, list))


def _number_apart(chunks: Sequence[Chunk], team: Team) -> tuple[NDArray[Any], Indices]:
    """Integers sort ahead of text, so each kind takes its own quick path."""
    is_integer = [isinstance(chunk, np.ndarray) for chunk in chunks]
    integers, of_integers = number_ids([c for c in chunks if isinstance(c, np.ndarray)], team)
    texts, of_texts = number_ids([c for c in chunks if not isinstance(c, np.ndarray)], team)
    chosen = np.repeat(is_integer, [len(chunk) for chunk in chunks])
    positions = np.empty(chosen.size, np.uint32)
    positions[chosen], positions[~chosen] = of_integers, of_texts + integers.size
    return np.concatenate([integers.astype(object), texts]), positions


def _number_objects(ids: list[Any]) -> tuple[NDArray[Any], Indices]:
    try:
        position = dict.fromkeys(ids, 0)
    except TypeError as error:
        raise InputError(
            f"a node's name must be hashable, as text, numbers and tuples are ({error})"
        ) from None
    is_plain = set(map(type, position)) in ({str}, {int})
    names = sorted(position) if is_plain else sorted(map(_plain, position), key=_sort_key)
    position.update(zip(names, range(len(names)), strict=True))
    return node_array(names), np.fromiter(map(position.__getitem__, ids), np.uint32, len(ids))


def _plain(name: Hashable) -> Hashable:
    """One spelling for names that are equal, such as 7, 7.0 and `np.int32(7)`."""
    if isinstance(name, float | np.floating) and float(name).is_integer():
        if abs(float(name)) >= 2.0 ** (np.finfo(type(name)).nmant + 1):
            raise InputError(
                f"the id {shown(name)} is a float too large to have kept its last digits; "
                "load the ids as integers or as text"
            )
        return int(name)
    return name.item() if isinstance(name, np.number | np.str_) else name


def _sort_key(name: Any) -> tuple[Any, ...]:
    """A total order on names of mixed types: numbers, then text, then the rest."""
    if isinstance(name, numbers.Real):
        return 0, name
    if isinstance(name, str):
        return 1, name
    if isinstance(name, tuple):
        return 2, [_sort_key(part) for part in name]
    if isinstance(name, frozenset):
        return 3, sorted(map(_sort_key, name))
    return 4, type(name).__name__, re.sub(r" at 0x\w+", "", str(name))  # addresses vary by run
