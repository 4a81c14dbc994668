"""Views of arrays, for use inside kernels."""

from typing import Any

import numba
from numpy.typing import NDArray

from coterie.runtime.kernels import Function


def view(function: Function) -> Function:
    """Splice `function` into kernels, since without reference counts no call can return a view."""
    return numba.njit(inline="always")(function)


@view
def table(room: NDArray[Any], rows: int, columns: int) -> NDArray[Any]:
    """The start of a flat array as a matrix, so that a small problem stays compact in the cache."""
    return room[: rows * columns].reshape((rows, columns))
