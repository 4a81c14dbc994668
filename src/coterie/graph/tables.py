"""Graphs from typed tables: Arrow's, and through it Polars' and Parquet's; pandas'; NumPy's."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coterie.graph.arrow import ArrowArray, first_blank, flags_of, numbers_of
from coterie.graph.columns import Layout, assign_roles, check_not_timestamps, describe_roles
from coterie.graph.edges import EdgeColumns, ParsedTable
from coterie.graph.graph import Graph
from coterie.graph.ids import Chunk, as_list, in_chunks
from coterie.graph.options import Options
from coterie.graph.text_ids import as_integers, as_texts
from coterie.graph.validate import as_weights, check_weights, first_missing
from coterie.runtime.arrays import Flags, Floats
from coterie.runtime.errors import InputError
from coterie.runtime.threads import Team

Column = Any  # a NumPy array or an Arrow `ChunkedArray`


def from_arrow(data: Any, options: Options) -> Graph:
    """The graph of anything that offers the Arrow stream interface."""
    import pyarrow as pa

    try:
        table = pa.RecordBatchReader.from_stream(data).read_all()
    except pa.ArrowInvalid as error:
        raise InputError(f"expected a table with two columns of nodes ({error})") from None
    return from_table(arrow_layout(table.schema), table.column, options)


def arrow_layout(schema: Any) -> Layout:
    return Layout(schema.names, [_is_number(kind) for kind in schema.types])


def from_table(
    layout: Layout, column: Callable[[int], Column], options: Options, notes: Sequence[str] = ()
) -> Graph:
    """The graph of an edge table. Only the columns that have a role are fetched."""
    return parse_table(layout, column, options, notes).build()


def parse_table(
    layout: Layout,
    column: Callable[[int], Column],
    options: Options,
    notes: Sequence[str] = (),
    rows_before: int = 0,
) -> ParsedTable:
    """The edges of a table, or of the part of one that comes after `rows_before` rows."""

    def place_in(index: int) -> Callable[[int], str]:
        label = layout.label(index)
        return lambda row: f"row {rows_before + row + 1:,} (counting from 1) of {label}"

    roles = assign_roles(layout, options)
    sources, targets = (_ids(column(i), place_in(i), options.team) for i in roles[:2])
    notes = [*notes, *describe_roles(layout, roles, options)]
    if not options.bipartite and _spells_a_number_as_text(sources + targets):
        notes.append("ids such as 7 and '7' are one node, so every id was read as text")
        sources, targets = (list(map(_printed, ids)) for ids in (sources, targets))
    weights = None
    if roles.weight is not None:
        weights = _weights(column(roles.weight), place_in(roles.weight))
        if not layout.has_header and not options.names_weight:
            check_not_timestamps(weights, layout)
    is_arc = None if roles.direction is None else arc_flags(_cells(column(roles.direction)))
    return ParsedTable(
        EdgeColumns(sources, targets, weights, is_arc), options, notes, layout, roles
    )


def arc_flags(cells: list[Any]) -> Flags | None:
    """Which cells of a Type column say "Directed", or `None` if it is not about direction."""
    meanings = {"directed": True, "undirected": False, "": False, "none": False, "nan": False}
    if not set(map(type, cells)) <= {str, float, type(None)}:
        return None
    is_arc = {cell: meanings.get(str(cell).strip().lower()) for cell in set(cells)}
    if None in is_arc.values():
        return None
    return np.fromiter(map(is_arc.__getitem__, cells), bool, len(cells))


def _cells(column: Column) -> list[Any]:
    return column.tolist() if isinstance(column, np.ndarray) else column.to_pylist()


def _is_number(kind: Any) -> bool:
    from pyarrow import types

    return types.is_integer(kind) or types.is_floating(kind) or types.is_decimal(kind)


def _ids(column: Column, place: Callable[[int], str], team: Team) -> list[Chunk]:
    arrays = [column] if isinstance(column, np.ndarray) else column.chunks
    pieces = [piece for array in arrays for piece in in_chunks(array)]
    chunks, first_row = [], 0
    for chunk, missing in team.map(lambda _, piece: _typed_ids(piece), pieces):
        if missing is not None:
            raise InputError(
                f"{place(first_row + missing)} has no node; fill it in, or drop the row"
            )
        chunks.append(chunk)
        first_row += len(chunk)
    return chunks


def _typed_ids(ids: Any) -> tuple[Chunk, int | None]:
    """The ids as a chunk for `number_ids`, and the position of the first that is missing."""
    if not isinstance(ids, np.ndarray):
        from pyarrow import types

        if types.is_dictionary(ids.type):
            is_view = types.is_string_view(ids.type.value_type)  # which Arrow cannot `take` from
            names = ids.dictionary.cast("large_string") if is_view else ids.dictionary
            ids = names.take(ids.indices)
        if ids.null_count:
            return [], int(flags_of(ids.is_null()).argmax())
        if str(ids.type) in ("string", "large_string", "string_view"):
            ids = ids.cast("string")
            return ids, first_blank(ids)
        if not (types.is_integer(ids.type) or types.is_floating(ids.type)):
            names = ids.to_pylist()
            return names, first_missing(names)
        ids = numbers_of(ids)
    if ids.dtype.kind in "iu" and (ids.dtype != np.uint64 or ids.max() < 2**63):
        return ids.astype(np.int64) if ids.dtype == np.uint64 else ids, None
    if ids.dtype.kind == "f":
        exact_below = 2.0 ** min(np.finfo(ids.dtype).nmant + 1, 63)
        if ((ids == ids.round()) & (abs(ids) < exact_below)).all():
            return ids.astype(np.int64), None
    names = list(ids) if ids.dtype.kind == "f" else ids.tolist()
    return names, first_missing(names)


def _spells_a_number_as_text(chunks: list[Chunk]) -> bool:
    """Whether 7 and "7" both occur, as when a loader typed each column or block by itself."""
    if len(set(map(type, chunks))) <= 1 and not any(isinstance(each, list) for each in chunks):
        return False
    if not any(isinstance(chunk, list) for chunk in chunks):
        spelled = np.concatenate([_spelled(c) for c in chunks if not isinstance(c, np.ndarray)])
        integers = [chunk for chunk in chunks if isinstance(chunk, np.ndarray)]
        return bool(spelled.size and np.isin(np.concatenate(integers), spelled).any())
    try:
        names = set().union(*map(as_list, chunks))
    except TypeError:
        return False  # `number_ids` reports the name that cannot be hashed
    return any(str(name) in names for name in names if isinstance(name, int | np.integer))


def _spelled(texts: ArrowArray) -> NDArray[np.int64]:
    """The 64-bit integers that would print as one of `texts`."""
    import pyarrow.compute as pc

    digits = texts.filter(pc.match_substring_regex(texts, r"^(0|-?[1-9][0-9]{0,18})$"))
    if (integers := as_integers(digits)) is None:
        integers = np.array([n for n in map(int, digits.to_pylist()) if -(2**63) <= n < 2**63])
    return integers.astype(np.int64)


def _printed(ids: Chunk) -> Chunk:
    return list(map(str, ids)) if isinstance(ids, list) else as_texts(ids)


def _weights(column: Column, place: Callable[[int], str]) -> Floats:
    if not isinstance(column, np.ndarray):
        if _is_number(column.type) and not column.null_count:
            chunks = column.cast("float64", safe=False).chunks
            return check_weights(np.concatenate([[], *map(numbers_of, chunks)]), place)
    elif column.dtype.kind in "biuf":
        return check_weights(column, place)
    return check_weights(as_weights(_cells(column), place), place)
