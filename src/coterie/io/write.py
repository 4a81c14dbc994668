"""`write`: a result or a graph, in the format that the path's suffix picks."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from coterie.graph.graph import Graph
from coterie.graph.nodes import node_array
from coterie.io.covers import cover_attributes, cover_header, cover_table
from coterie.io.destination import Destination, is_newick, output_format, whole_file
from coterie.io.edge_table import edge_table
from coterie.io.formats.node_link import write_node_link
from coterie.io.layout import hash_column, header_for, partition_header, partition_table
from coterie.io.levels import hierarchy_header, level_columns
from coterie.io.spelling import utf8
from coterie.io.table_writers import Table, write_delimited, write_json, write_parquet
from coterie.io.trees import merge_columns, to_newick
from coterie.results.cover import Cover
from coterie.results.dendrogram import Dendrogram
from coterie.results.group import Group
from coterie.results.hierarchy import Hierarchy
from coterie.results.partition import Partition
from coterie.runtime.errors import InputError, warn

Writable = Partition | Hierarchy | Cover | Dendrogram | Group | Graph

_SEPARATORS = {"csv": ",", "tsv": "\t"}


def write(result: Writable, path: Destination, *, verbatim: bool = False) -> None:
    """Save a result for `read_result`, or a `Graph` for `read`, all or nothing.

    `path` ends in .csv, .tsv, .json or .parquet; "-" is CSV on standard output. A partition is a
    table of `node` and `community`. JSON and Parquet add its scores and settings, and keep each
    name's type. A graph that the format could not give back is refused.

    A hierarchy is the table of its leaves, with the columns `level_0`, `level_1`… beside it. For
    both kinds, JSON and Parquet hold what `update` needs.

    A cover has a row of `node`, `community` and `weight` for each membership. A node in no
    community has one row, with the community -1 and the weight 0.

    A dendrogram is a table of its merges, or Newick text if `path` ends in .nwk. A group is a
    partition of its own nodes, with one community.

    A path that ends in .graphml or .gexf holds the whole graph, with its nodes' attributes and a
    partition's `community` among them, for Gephi and Cytoscape.

    In CSV and TSV, a name that a spreadsheet would run, such as `=SUM(A1)`, gets a leading `'`,
    which `read_result` takes off. `verbatim` leaves such names alone.

    >>> import coterie as ct
    >>> ct.write(ct.leiden([("a", "b"), ("c", "=d")]), "-")
    node,community
    '=d,0
    a,1
    b,1
    c,0
    """
    save(result, path, {}, verbatim=verbatim)


def save(
    result: Writable, path: Destination, settings: Mapping[str, Any], *, verbatim: bool
) -> int:
    """`write`, recording more `settings`. Returns how many names were given a leading `'`."""
    if isinstance(result, Dendrogram) and is_newick(path):
        with whole_file(path) as stream:
            stream.write(utf8(to_newick(result)))
        return 0
    format = output_format(path)
    if format in ("graphml", "gexf"):
        _save_network(result, path, format)
        return 0
    if isinstance(result, Group):
        result = as_community(result)
    if isinstance(result, Partition):
        table, header = partition_table(result), partition_header(result, settings)
    elif isinstance(result, Hierarchy):
        table = {**partition_table(result.leaves), **level_columns(result)}
        header = hierarchy_header(result, settings)
    elif isinstance(result, Cover):
        table, header = cover_table(result), cover_header(result, settings)
    elif isinstance(result, Dendrogram):
        table, header = merge_columns(result), header_for("tree")
    elif not isinstance(result, Graph):
        raise InputError(
            f"write takes a result or a Graph and then the path, not a {type(result).__name__}; "
            "as_graph makes a Graph"
        )
    elif format == "json":
        with whole_file(path) as stream:
            write_node_link(stream, result)
        return 0
    else:
        table, header = edge_table(result, format, verbatim=verbatim), header_for("graph")

    if format not in _SEPARATORS and isinstance(result, Partition | Hierarchy):
        table = {**table, **hash_column(_leaves(result))}
    return save_columns(table, header, path, verbatim=verbatim)


def save_columns(
    table: Table, header: Mapping[str, Any], path: Destination, *, verbatim: bool
) -> int:
    """`save`, for columns. Only JSON and Parquet have room for the `header`."""
    format = output_format(path)
    with whole_file(path) as stream:
        if format in _SEPARATORS:
            return write_delimited(stream, table, _SEPARATORS[format], verbatim=verbatim)
        (write_json if format == "json" else write_parquet)(stream, table, header)
    return 0


def as_community(group: Group, inner: Graph | None = None) -> Partition:
    """The members as the one community of their `inner` graph, which every format can hold."""
    labels, ids = np.zeros(group.size, np.int64), np.arange(min(group.size, 1))
    nodes = node_array(group.members)
    return Partition(nodes, labels, ids, bound=group.bound, optimal=group.optimal, graph=inner)


def _leaves(result: Any) -> Any:
    return result.leaves if isinstance(result, Hierarchy) else result


def _save_network(result: Any, path: Destination, format: str) -> None:
    from coterie.io.formats.xml_writers import write_gexf, write_graphml

    levels = level_columns(result) if isinstance(result, Hierarchy) else {}
    result = _leaves(result)
    graph = result.graph if isinstance(result, Partition | Cover) else result
    if not isinstance(graph, Graph):
        raise InputError(
            f"a .{format} file holds a Graph, or a Partition that a method found in one, which "
            f"this {type(result).__name__} is not; write .csv, .json or .parquet instead"
        )
    columns = dict(graph.node_data)
    if graph.sides is not None:
        columns["bipartite"] = graph.sides
    found = cover_attributes(result) if isinstance(result, Cover) else {}
    if isinstance(result, Partition):
        found["community"] = result.ids[result.labels]
    found |= {name: ids[labels] for name, (ids, labels) in levels.items()}
    for name in found:
        if name in columns:
            warn(f"the nodes already have an attribute {name!r}; the file holds the new one")
    columns |= found
    with whole_file(path) as stream:
        (write_gexf if format == "gexf" else write_graphml)(stream, graph, columns)
