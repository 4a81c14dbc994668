"""`write`: a result or a graph, in the format that the path's suffix picks."""

from collections.abc import Mapping
from typing import Any

from coterie.graph.graph import Graph
from coterie.io.destination import Destination, output_format, whole_file
from coterie.io.edge_table import edge_table
from coterie.io.formats.node_link import write_node_link
from coterie.io.layout import header_for, partition_header, partition_table
from coterie.io.table_writers import write_delimited, write_json, write_parquet
from coterie.results.partition import Partition
from coterie.runtime.errors import InputError

_SEPARATORS = {"csv": ",", "tsv": "\t"}


def write(result: Partition | Graph, path: Destination, *, verbatim: bool = False) -> None:
    """Save a `Partition` for `read_result`, or a `Graph` for `read`, whole or not at all.

    `path` ends in .csv, .tsv, .json or .parquet; "-" is CSV on standard output. A partition is a
    table of `node` and `community`. JSON and Parquet add its scores and settings, and keep each
    name's type. A graph that the format could not give back is refused.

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
    result: Partition | Graph, path: Destination, settings: Mapping[str, Any], *, verbatim: bool
) -> int:
    """`write`, recording more `settings`. Returns how many names were given a leading `'`."""
    format = output_format(path)
    if isinstance(result, Partition):
        table, header = partition_table(result), partition_header(result, settings)
    elif not isinstance(result, Graph):
        raise InputError(
            f"write takes a Partition or a Graph and then the path, not a {type(result).__name__}; "
            "as_graph makes a Graph"
        )
    elif format == "json":
        with whole_file(path) as stream:
            write_node_link(stream, result)
        return 0
    else:
        table, header = edge_table(result, format, verbatim=verbatim), header_for("graph")

    with whole_file(path) as stream:
        if format in _SEPARATORS:
            return write_delimited(stream, table, _SEPARATORS[format], verbatim=verbatim)
        (write_json if format == "json" else write_parquet)(stream, table, header)
    return 0
