"""Views of arrays, for use inside kernels."""

from typing import Any

import numba
from numpy.typing import NDArray

from coterie.graph.adjacency import Adjacency
from coterie.runtime.arrays import Indices
from coterie.runtime.kernels import Function


def view(function: Function) -> Function:
    """Splice `function` into kernels, since without reference counts no call can return a view."""
    return numba.njit(inline="always")(function)


def neighbours_of(links: Adjacency, node: int) -> Indices:
    """The neighbours of `node`. Kernels know this as `adjacent`."""
    return links.neighbours[links.offsets[node] : links.offsets[node + 1]]


adjacent = view(neighbours_of)


@view
def table(room: NDArray[Any], rows: int, columns: int) -> NDArray[Any]:
    """The start of a flat array as a matrix, so that a small problem stays compact in the cache."""
    return room[: rows * columns].reshape((rows, columns))
