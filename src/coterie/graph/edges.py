"""Graphs from edges between named nodes: in columns, or one by one."""

import numbers
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coterie.graph.arrow import release_memory
from coterie.graph.columns import Layout, Roles
from coterie.graph.entries import Entries
from coterie.graph.graph import Graph
from coterie.graph.ids import CHUNK_ROWS, Chunk, number_ids
from coterie.graph.nodes import shown, side_names
from coterie.graph.options import Options
from coterie.graph.validate import as_weights, check_weights, first_missing
from coterie.runtime.arrays import Flags, Floats
from coterie.runtime.errors import InputError

TWO_ARCS = "some edges are directed, so each undirected one became two arcs"


class EdgeColumns(NamedTuple):
    """An edge table, whatever held it. No id is missing, and the weights are valid."""

    sources: list[Chunk]
    targets: list[Chunk]
    weights: Floats | None = None
    is_arc: Flags | None = None  # where each row declares whether it is directed


class ParsedTable(NamedTuple):
    """An edge table before its nodes are numbered, and how it was understood."""

    columns: EdgeColumns
    options: Options  # with whatever the table declares
    notes: list[str]
    layout: Layout
    roles: Roles

    def build(self) -> Graph:
        return from_columns(self.columns, self.options, self.notes)


def from_columns(columns: EdgeColumns, options: Options, notes: Sequence[str] = ()) -> Graph:
    """The graph of an edge table. Its nodes are sorted, the left side first if there are two.

    The lists of chunks are emptied, which frees their memory before the graph takes its own.
    """
    team, sides = options.team, None
    if options.bipartite:
        left, sources = number_ids(columns.sources, team)
        right, targets = number_ids(columns.targets, team)
        targets += left.size
        nodes = np.concatenate(side_names(left, right))
        sides = np.repeat(np.array([0, 1], np.int8), [left.size, right.size])
    else:
        nodes, ends = number_ids(columns.sources + columns.targets, team)
        sources, targets = np.split(ends, 2)
    columns.sources.clear()
    columns.targets.clear()
    if sources.size > CHUNK_ROWS:
        release_memory()

    entries = Entries(sources, targets, columns.weights)
    if options.directed is None and columns.is_arc is not None and columns.is_arc.any():
        options = options._replace(directed=True)
        if (undirected := ~columns.is_arc & (sources != targets)).any():
            notes = [*notes, TWO_ARCS]
            entries = entries.mirrored(undirected)
    return entries.build(nodes, options, sides=sides, notes=notes)


def from_iterable(data: Iterable[Any], options: Options) -> Graph:
    """The graph of edges such as `(u, v)`, `(u, v, weight)` and `(u, v, attributes)`."""
    options.refuse_columns("an iterable of edges", has_attributes=True)
    edges = list(iter(data))  # `len` of an edge view would be a pass of its own
    if not set(map(type, edges)) <= {tuple, list}:
        edges = [_as_tuple(edge) for edge in edges]
    lengths = set(map(len, edges))
    if not lengths <= {2, 3}:
        raise _not_an_edge(next(edge for edge in edges if len(edge) not in (2, 3)))
    if _could_be_a_matrix(edges):
        raise InputError(
            "these three lists could be edges or the rows of a matrix; pass edges as tuples, "
            "or a matrix as numpy.array(rows)"
        )

    def place(i: int) -> str:
        return f"the edge from {shown(edges[i][0])} to {shown(edges[i][1])}"

    sources, targets = [edge[0] for edge in edges], [edge[1] for edge in edges]
    for ends in sources, targets:
        if (missing := first_missing(ends)) is not None:
            raise InputError(f"{place(missing)} lacks an end; remove it, or name the node")
    weights = None
    if not options.binary and (3 in lengths or options.names_weight):
        key = options.attribute
        thirds: list[Any] = [edge[2] if len(edge) == 3 else {} for edge in edges]
        if any(issubclass(kind, Mapping) for kind in set(map(type, thirds))):
            values = [each.get(key) if isinstance(each, Mapping) else each for each in thirds]
            weights = attribute_weights(values, options, place)
        else:
            options.refuse_columns("a list of (source, target, weight)")
            weights = as_weights(thirds, place)
    weights = None if weights is None else check_weights(weights, place)
    return from_columns(EdgeColumns([sources], [targets], weights), options)


def attribute_weights(
    values: list[Any], options: Options, place: Callable[[int], str]
) -> NDArray[Any] | None:
    """Weights from each edge's attribute. An edge whose value is `None` lacks it, and counts 1."""
    if any(value is not None for value in values):
        return as_weights([1 if value is None else value for value in values], place)
    if values and options.attribute != "weight":
        raise InputError(
            f"no edge has an attribute {options.weight!r}; name another, or pass weight=None"
        )
    return None


def _as_tuple(edge: Any) -> tuple[Hashable, ...]:
    is_unordered = isinstance(edge, set | frozenset) and len(edge) != 2
    if is_unordered or isinstance(edge, str | bytes | Mapping) or not isinstance(edge, Iterable):
        raise _not_an_edge(edge)
    return tuple(edge)


def _not_an_edge(item: Any) -> InputError:
    return InputError(
        f"{shown(item)[:80]} is not an edge such as (u, v), (u, v, weight) or (u, v, attributes); "
        "pass a matrix as a NumPy array, and records as a data frame"
    )


def _could_be_a_matrix(rows: list[Any]) -> bool:
    if len(rows) != 3 or not all(isinstance(row, list) and len(row) == 3 for row in rows):
        return False
    if not all(isinstance(cell, numbers.Real) for row in rows for cell in row):
        return False
    matrix = np.array(rows, float)
    return bool((matrix == matrix.T).all() or not matrix.diagonal().any())
