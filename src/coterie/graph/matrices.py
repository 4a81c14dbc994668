"""Graphs from adjacency matrices, sparse or dense."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coterie.graph.adjacency import Adjacency, row, weight_at
from coterie.graph.graph import Graph
from coterie.graph.nodes import shown, side_names
from coterie.graph.options import Options
from coterie.graph.validate import cancels, check_node_count, check_weights, skew
from coterie.runtime.errors import InputError
from coterie.runtime.kernels import kernel
from coterie.runtime.threads import Team

_ROUNDING_ULPS = 64  # how far apart, in units of the last place, symmetric entries may be
_LEAST_ROUNDING = 1e-12


def from_matrix(matrix: Any, options: Options, nodes: NDArray[Any] | None = None) -> Graph:
    """The graph of a SciPy or NumPy matrix, sharing the arrays of a CSR matrix that is clean.

    A rectangular or `bipartite` matrix joins its rows to its columns. `nodes` names the rows, and
    then the columns if those are other nodes.
    """
    options.refuse_columns("a matrix")
    binary, directed, bipartite = options.binary, options.directed, options.bipartite
    if matrix.ndim != 2:
        raise InputError(f"an adjacency matrix has 2 dimensions, not {matrix.ndim}")
    n_rows, n_columns = matrix.shape
    if n_rows != n_columns and bipartite is False:
        raise InputError(f"a {n_rows} by {n_columns} matrix can only be bipartite")
    two_sided = bool(bipartite) or n_rows != n_columns
    check_node_count(n_rows + n_columns if two_sided else n_rows)
    is_dense, matrix = isinstance(matrix, np.ndarray), _as_csr(matrix)
    if is_dense and binary and np.isnan(matrix.data).any():  # as a pivot table marks its gaps
        raise InputError("the matrix holds NaN, which may or may not be an edge; make it 1 or 0")
    if two_sided:
        return _two_sided(matrix, binary, bool(directed), nodes)

    nodes = np.arange(n_rows) if nodes is None else nodes
    arcs = _clean_adjacency(matrix, binary, bool(directed), options.team)
    if arcs is not None:
        return Graph(nodes, arcs, np.zeros(n_rows), bool(directed))

    rounding = np.finfo(matrix.dtype).eps * _ROUNDING_ULPS if matrix.dtype.kind == "f" else 0
    matrix = _canonical(matrix, binary, nodes, nodes)
    notes: tuple[str, ...] = ()
    if not directed and (difference := matrix - matrix.T).nnz:
        if directed is None:
            _check_symmetry(matrix, difference, max(rounding, _LEAST_ROUNDING), nodes)
        else:
            notes = ("the matrix is not symmetric; it was averaged with its transpose",)
        matrix = _canonical(matrix / 2 + matrix.T / 2, binary, nodes, nodes)
    loops = matrix.diagonal()
    if loops.any():
        matrix.data[matrix.indices == np.repeat(np.arange(n_rows), np.diff(matrix.indptr))] = 0
        matrix.eliminate_zeros()
    return Graph(nodes, Adjacency.from_scipy(matrix), loops, bool(directed), notes=notes)


def is_nearly_symmetric(graph: Graph) -> bool:
    """Whether each arc has a reverse of the same weight, but for rounding."""
    arcs = graph.arcs
    if not np.array_equal(np.bincount(arcs.neighbours, minlength=arcs.n_nodes), arcs.counts()):
        return False
    matrix = arcs.to_scipy()
    return _first_asymmetry(matrix, matrix - matrix.T, _LEAST_ROUNDING) is None


def _as_csr(matrix: Any) -> Any:
    """`matrix` in CSR form, with row offsets that are safe to follow."""
    from scipy import sparse

    if matrix.dtype.kind not in "biuf":
        raise InputError(f"a matrix must hold real numbers, not {matrix.dtype}")
    if not sparse.issparse(matrix):
        matrix = np.asarray(np.ma.filled(matrix, 0))
        rows, columns = matrix.nonzero()
        values = matrix[rows, columns].astype(np.result_type(matrix.dtype, np.float32))
        return sparse.csr_array((values, (rows, columns)), matrix.shape)
    if matrix.format in ("csr", "csc"):
        offsets, n_lines = matrix.indptr, matrix.shape[matrix.format == "csc"]
        in_order = offsets.size == n_lines + 1 and not (offsets[1:] < offsets[:-1]).any()
        stored = min(matrix.indices.size, matrix.data.size)
        if not in_order or offsets[0] != 0 or offsets[-1] > stored:
            raise InputError("the matrix is damaged: its indptr does not fit its entries")
        _check_range(matrix.indices[: offsets[-1]], matrix.shape[matrix.format == "csr"])
        return matrix.tocsr()
    if matrix.format == "coo":
        _check_range(matrix.row, matrix.shape[0])
        _check_range(matrix.col, matrix.shape[1])
        if matrix.dtype.kind in "iu":  # repeats are about to be summed, and must not wrap around
            matrix = sparse.coo_array((matrix.data.astype(np.float64), matrix.coords), matrix.shape)
    return matrix.tocsr()


def _check_range(indices: NDArray[Any], limit: int) -> None:
    unsigned = indices.view(f"u{indices.itemsize}")  # a negative index becomes a huge one
    if indices.size and unsigned.max() >= limit:
        index = indices[unsigned.argmax()]
        raise InputError(f"the matrix is damaged: index {index} is outside 0 to {limit - 1}")


def _clean_adjacency(matrix: Any, binary: bool, directed: bool, team: Team) -> Adjacency | None:
    """The matrix's own arrays, if they already are what `Adjacency` promises."""
    n_entries = int(matrix.indptr[-1])
    values = matrix.data[:n_entries]
    if n_entries:
        extremes = team.run(_extremes, n_entries, n_entries // 8, values)
        least, most = np.min(extremes), np.max(extremes)
        if not 0 < least <= most < np.inf:
            return None
        binary = binary or least == most == 1
    arcs = Adjacency.of(matrix.indptr, matrix.indices[:n_entries], None if binary else values)
    faults, skews = zip(*team.run(_inspect_rows, arcs.n_nodes, arcs.offsets, arcs), strict=True)
    return arcs if not any(faults) and (directed or cancels(skews)) else None


def _extremes(first: int, last: int, values: NDArray[Any]) -> tuple[float, float]:
    return float(values[first:last].min()), float(values[first:last].max())


@kernel
def _inspect_rows(first: int, last: int, arcs: Adjacency) -> tuple[int, np.uint64]:
    """How many entries are loops or out of order, and the sum of the entries' `skew`."""
    faults, total = 0, np.uint64(0)
    for node in range(first, last):
        previous = -1
        for entry in row(arcs, node):
            neighbour = arcs.neighbours[entry]
            faults += (neighbour <= previous) | (neighbour == node)
            total += skew(node, neighbour, weight_at(arcs, entry))
            previous = neighbour
    return faults, total


def _canonical(matrix: Any, binary: bool, rows: NDArray[Any], columns: NDArray[Any]) -> Any:
    """A copy with valid float weights, sorted rows, and no repeats or stored zeros."""
    from scipy import sparse

    def place(entry: int) -> str:
        owner = matrix.indptr.searchsorted(entry, side="right") - 1
        return f"entry ({shown(rows[owner])}, {shown(columns[matrix.indices[entry]])})"

    stored = slice(matrix.indptr[-1])
    weights = check_weights(matrix.data[stored] != 0 if binary else matrix.data[stored], place)
    copy = sparse.csr_array((weights, matrix.indices[stored], matrix.indptr), matrix.shape).copy()
    copy.sum_duplicates()
    copy.eliminate_zeros()
    if binary or matrix.dtype == bool:
        copy.data[:] = 1
    return copy


def _first_asymmetry(matrix: Any, difference: Any, rounding: float) -> tuple[int, int] | None:
    excess = (abs(difference) - matrix.maximum(matrix.T) * rounding).tocoo()
    beyond = np.flatnonzero(excess.data > 0)
    return (excess.row[beyond[0]], excess.col[beyond[0]]) if beyond.size else None


def _check_symmetry(matrix: Any, difference: Any, rounding: float, nodes: NDArray[Any]) -> None:
    if entry := _first_asymmetry(matrix, difference, rounding):
        i, j = entry
        first, second = shown(nodes[i]), shown(nodes[j])
        raise InputError(
            f"the matrix is not symmetric: entry ({first}, {second}) is {matrix[i, j]:.12g} but "
            f"({second}, {first}) is {matrix[j, i]:.12g}; pass directed=True (--directed) to keep "
            "the directions, or directed=False (--undirected) to average them"
        )


def _two_sided(matrix: Any, binary: bool, directed: bool, nodes: NDArray[Any] | None) -> Graph:
    n_rows, n_columns = matrix.shape
    if nodes is None:
        nodes = np.concatenate(side_names(np.arange(n_rows), np.arange(n_columns)))
    across = _canonical(matrix, binary, nodes[:n_rows], nodes[n_rows:])
    back = type(across)((n_columns, n_rows)) if directed else across.T.tocsr()
    weights = np.concatenate([across.data, back.data])
    arcs = Adjacency.of(
        np.concatenate([across.indptr, back.indptr[1:].astype(np.int64) + across.nnz]),
        np.concatenate([across.indices + n_rows, back.indices]),
        None if (weights == 1).all() else weights,
    )
    sides = np.repeat(np.array([0, 1], np.int8), matrix.shape)
    return Graph(nodes, arcs, np.zeros(nodes.size), directed, sides)
