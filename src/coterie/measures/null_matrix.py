"""A null model that the user gives as a matrix. It can score a partition, but not find one."""

from typing import Any, NamedTuple

import numpy as np

from coterie.graph.graph import Graph
from coterie.graph.nodes import shown
from coterie.measures.nulls import check_expected
from coterie.runtime.arrays import Indices
from coterie.runtime.errors import InputError, check_number

_BLOCK_CELLS = 2**20


class NullMatrix(NamedTuple):
    matrix: Any  # a NumPy array or a SciPy `coo_array`, in the order of the graph's nodes
    scale: float  # the resolution, halved if the matrix holds each undirected pair twice

    def expected_inside(self, labels: Indices) -> float:
        """The weight expected inside the communities."""
        matrix, n = self.matrix, labels.size
        if not isinstance(matrix, np.ndarray):
            return self.scale * float(matrix.data[labels[matrix.row] == labels[matrix.col]].sum())
        height, total = _BLOCK_CELLS // max(n, 1) + 1, 0.0
        for first in range(0, n, height):
            rows = slice(first, first + height)
            total += float(matrix[rows][labels[rows, None] == labels].sum())
        return self.scale * total


def null_matrix(graph: Graph, given: Any, resolution: float) -> NullMatrix:
    """Check a dense or sparse matrix, or a pandas frame with the nodes down and across."""
    resolution = check_number("resolution", resolution)
    n, is_sparse = graph.n_nodes, hasattr(given, "tocoo")
    try:
        matrix = given.tocoo() if is_sparse else np.asarray(given)
        matrix = matrix.astype(np.float64, casting="same_kind", copy=False)
    except (TypeError, ValueError):
        raise InputError(
            f"null must be a model's name or a matrix of numbers, not this {type(given).__name__}"
        ) from None
    if matrix.shape != (n, n):
        raise InputError(
            f"the null matrix has shape {matrix.shape}, but the graph has {n:,} nodes; give it a "
            "row and a column for each, in the order of graph.nodes"
        )
    if hasattr(given, "iloc"):
        matrix = matrix[np.ix_(_order(graph, given.index), _order(graph, given.columns))]
    values: Any = matrix.data if is_sparse else matrix
    if (bad := ~np.isfinite(values)).any():
        at = int(bad.argmax())
        row, column = (axis[at] for axis in given.tocoo().coords) if is_sparse else divmod(at, n)
        raise InputError(
            f"the null matrix is not finite from {shown(graph.nodes[row])} to "
            f"{shown(graph.nodes[column])}; give every pair a number"
        )
    largest = float(max(values.max(initial=0), -values.min(initial=0)))
    check_expected(largest * values.size * max(resolution, 1), resolution)
    return NullMatrix(matrix, resolution / (1 if graph.directed else 2))


def _order(graph: Graph, names: Any) -> Any:
    """Where each of the graph's nodes is among a frame's `names`."""
    positions = graph.index.positions(names.tolist())
    uses = np.bincount(positions, minlength=graph.n_nodes)
    if (uses > 1).any():
        raise InputError(f"the null matrix has node {shown(graph.nodes[uses.argmax()])} twice")
    return positions.argsort()
