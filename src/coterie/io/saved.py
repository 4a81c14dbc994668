"""`read_result`: a saved partition, hierarchy or cover, or another program's labels."""

import json
import os
from collections.abc import Hashable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coterie.graph.arrow import flags_of, numbers_of
from coterie.graph.nodes import node_array
from coterie.io.layout import check_header, is_ours
from coterie.io.results.covers import COLUMNS, cover_in
from coterie.io.results.label_tables import Wanted, pick_columns, read_label_table, weight_column
from coterie.io.results.levels import listed_hierarchy, saved_hierarchy
from coterie.io.results.partitions import HASHES, partition_of, saved_partition
from coterie.io.source import Source, naming
from coterie.io.spelling import from_json, parse_json
from coterie.io.table_writers import PARQUET_KEY
from coterie.results.hierarchy import Hierarchy
from coterie.results.partition import Partition
from coterie.runtime.errors import InputError
from coterie.runtime.threads import Team


def read_result(
    path: str | os.PathLike[str],
    *,
    node: Hashable = None,
    community: Hashable = None,
    header: bool | None = None,
    sep: str | None = None,
    encoding: str = "utf-8",
    verbatim: bool = False,
    overlapping: bool = False,
    threads: int | None = None,
) -> Any:
    """The `Partition`, `Hierarchy` or `Cover` that `write` saved or a table holds, with no graph.

    A table has a column of nodes and one of communities, or else one label a line for the nodes
    1, 2, 3…. Its labels, which may be text, become the partition's `ids`.

    Args:
        node, community: The columns, by name or by number from 1, if their names do not tell.
        header, sep, encoding: As for `read`.
        verbatim: Keep the `'` that `write` puts before a name such as `=SUM(A1)` in a CSV file.
        overlapping: Read a `Cover`, so that a node may have several rows. A table of `node`,
            `community` and `weight` is one anyway, if each node's weights add up to 1.

    >>> import pathlib, tempfile
    >>> import coterie as ct
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "teams.csv")
    ...     _ = path.write_text("name;team\\nAda;red\\nBo;blue\\nCy;red\\n")
    ...     ct.read_result(path).membership
    {'Ada': 'red', 'Bo': 'blue', 'Cy': 'red'}
    """
    source = Source.at(path, header, sep, encoding)
    wanted, team = Wanted(node, community), Team(threads)
    with naming(source.name):
        if source.suffix == ".json":
            return _as_asked(_from_json(source, wanted, overlapping), overlapping)
        if source.suffix in (".parquet", ".pq"):
            return _from_parquet(source, wanted, overlapping)
        nodes, ids, weights, levels = read_label_table(source, wanted, team, verbatim=verbatim)
        cover = cover_in(nodes, ids, weights, overlapping=overlapping)
        return listed_hierarchy(partition_of(nodes, ids), levels) if cover is None else cover


def _as_asked(result: Any, overlapping: bool) -> Any:
    if overlapping and isinstance(result, Hierarchy):
        result = result.leaves
    if overlapping and isinstance(result, Partition):
        return cover_in(result.nodes, result.ids[result.labels], None, overlapping=True)
    return result


def _from_json(source: Source, wanted: Wanted, overlapping: bool) -> Any:
    saved = parse_json(source)
    if not is_ours(saved):
        if not isinstance(saved, dict) or not set(map(type, saved.values())) <= {int, str}:
            raise InputError('is neither a saved result nor an object of "node": label')
        return partition_of(node_array(saved), node_array(saved.values()))
    is_cover = _check_kind(saved)
    table, names = saved.get("table"), COLUMNS if is_cover else Wanted._fields
    columns: list[Any] = [table.get(name) if isinstance(table, dict) else None for name in names]
    if not all(isinstance(column, list) for column in columns):
        raise InputError("is damaged: its table lacks the node or the community column")
    nodes, ids, *weights = map(from_json, columns)
    if not is_cover:
        others = {k: from_json(v) for k, v in table.items() if _is_extra(k) and type(v) is list}
        level = others.get(wanted.community)
        if level is not None and level.size == nodes.size:
            return partition_of(nodes, level)
        return _as_saved(saved, nodes, ids, others)
    if not nodes.size == ids.size == weights[0].size:
        raise InputError("is damaged: its table's columns differ in length")
    return cover_in(nodes, ids, weights[0], header=saved, overlapping=overlapping)


def _check_kind(header: Any) -> bool:
    """Refuse a file of ours that holds no communities. Returns whether it holds a cover."""
    kind = header.get("kind")
    check_header(header, kind if kind in ("cover", "hierarchy") else "partition")
    return bool(kind == "cover")


def _is_extra(column: str) -> bool:
    return column == HASHES or column.startswith("level_")


def _as_saved(header: Any, nodes: NDArray[Any], ids: NDArray[Any], others: Any) -> Any:
    found = saved_partition(header, nodes, ids, others.get(HASHES))
    return saved_hierarchy(header, found, others) if header["kind"] == "hierarchy" else found


def _from_parquet(source: Source, wanted: Wanted, overlapping: bool) -> Any:
    from coterie.io.formats.parquet import parquet_file

    with parquet_file(source) as file:
        schema = file.schema_arrow
        saved = _parsed((schema.metadata or {}).get(PARQUET_KEY, "null"))
        is_cover = is_ours(saved) and _check_kind(saved)
        node, community = pick_columns(schema.names, wanted)
        names, weights = [schema.names[node], schema.names[community]], None
        extra = [*filter(_is_extra, schema.names)] if is_ours(saved) else []
        table = file.read([*dict.fromkeys(names + extra)])
        if (weight := weight_column(schema.names, community)) is not None:
            weights = _floats(file.read([schema.names[weight]])[0])
    as_json = saved.get("json_columns", []) if is_ours(saved) else []
    nodes, ids = (_values(table[name], name, name in as_json) for name in names)
    cover = cover_in(nodes, ids, weights, header=is_cover and saved, overlapping=overlapping)
    if cover is not None or is_cover:
        return partition_of(nodes, ids) if cover is None else cover
    # A tool that filters the rows may keep the header, whose scores then describe another table.
    is_as_saved = is_ours(saved) and names == [*Wanted._fields] and saved.get("nodes") == nodes.size
    if not is_as_saved:
        return partition_of(nodes, ids)
    return _as_saved(saved, nodes, ids, {name: _values(table[name], name, False) for name in extra})


def _values(column: Any, name: str, is_json: bool) -> NDArray[Any]:
    from pyarrow import types

    if column.null_count:
        row = flags_of(column.is_null().combine_chunks()).argmax() + 1
        raise InputError(f"row {row:,} (counting from 1) has no {name!r}; fill it in, or drop it")
    if types.is_signed_integer(column.type):
        return np.concatenate([np.empty(0, np.int64), *map(numbers_of, column.chunks)])
    cells = column.to_pylist()
    return from_json(_parsed(f"[{','.join(cells)}]") if is_json else cells)


def _floats(column: Any) -> NDArray[Any]:
    if str(column.type) == "double" and not column.null_count:
        return np.concatenate([np.empty(0), *map(numbers_of, column.chunks)])
    return np.array(column.to_pylist(), object)


def _parsed(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except ValueError as error:
        raise InputError(f"is damaged: it holds JSON that is not valid ({error})") from None
