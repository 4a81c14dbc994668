"""A table of arrays as delimited text, JSON or Parquet, a batch at a time so that Ctrl-C works."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, BinaryIO, NamedTuple

from numpy.typing import NDArray

from coterie.graph.arrow import ArrowArray, as_arrow, texts_of
from coterie.io.spelling import arrow_texts, formulas, is_text, matching, printed, to_json, utf8
from coterie.runtime.errors import InputError
from coterie.runtime.threads import Team

PARQUET_KEY = b"coterie"  # where a Parquet file's metadata holds the header

_BATCH_ROWS = 2**16
_GROUP_ROWS = 2**20  # in Parquet
# Whatever a reader might take for a separator, padding, a comment or a byte-order mark.
_NEEDS_QUOTES = r'[",;|\t\r\n]|^[\s#%\x{feff}]|\s$'
_UNREADABLE = r"^$|[\x00\x1f]"


class Column(NamedTuple):
    """Numbers or distinct names. With `positions`, row i holds `values[positions[i]]`."""

    values: NDArray[Any]
    positions: NDArray[Any] | None = None

    @property
    def n_rows(self) -> int:
        return (self.values if self.positions is None else self.positions).size

    @property
    def is_numeric(self) -> bool:
        return self.values.dtype.kind in "iuf"


Table = Mapping[str, Column]


def write_delimited(stream: BinaryIO, table: Table, sep: str, team: Team, *, verbatim: bool) -> int:
    """Write a header and the rows, and return how many names were guarded from spreadsheets."""
    cells, counts = zip(*(_cells(column, verbatim) for column in table.values()), strict=True)
    stream.write(utf8(sep.join(table) + "\n"))
    stream.writelines(_spelled(list(table.values()), cells, sep, "\n", team))
    return sum(counts)


def _spelled(
    columns: Sequence[Column], cells: Sequence[ArrowArray], sep: str, ending: str, team: Team
) -> Iterator[memoryview]:
    """The rows as text, given each column's values as `cells`. Each thread spells a batch."""
    import pyarrow as pa
    from pyarrow import compute

    separator, end, nothing = arrow_texts([sep, ending, ""])

    def spell(_: int, rows: slice) -> memoryview:
        *leading, last = (array.cast(pa.large_string()) for array in _batch(columns, cells, rows))
        lines = compute.binary_join_element_wise(last, end, nothing)
        if leading:
            lines = compute.binary_join_element_wise(*leading, lines, separator)
        offsets, letters = texts_of(lines)
        return letters[: offsets[-1]].data

    batches = row_batches(columns[0].n_rows)
    for first in range(0, len(batches), team.size):
        yield from team.map(spell, batches[first : first + team.size])


def _cells(column: Column, verbatim: bool) -> tuple[ArrowArray, int]:
    if column.is_numeric:
        return as_arrow(column.values), 0
    texts = printed(column.values)
    array = arrow_texts(texts)
    if (unreadable := matching(array, _UNREADABLE)).size:
        name = texts[unreadable[0]]
        raise InputError(f"a text table cannot hold the name {name!r}; write JSON instead")
    guarded = [] if verbatim else formulas(texts, array)
    quoted = matching(array, _NEEDS_QUOTES).tolist()
    for i in guarded:
        texts[i] = "'" + texts[i]
    for i in quoted:
        texts[i] = '"' + texts[i].replace('"', '""') + '"'
    return arrow_texts(texts) if guarded or quoted else array, len(guarded)


def write_json(stream: BinaryIO, table: Table, header: Mapping[str, Any], team: Team) -> None:
    """One object: the header's entries, a line each, and then "table" with an array a column."""
    entries = "".join(f"  {to_json(key)}: {to_json(value)},\n" for key, value in header.items())
    stream.write(utf8("{\n" + entries + '  "table": {'))
    for number, (name, (values, positions)) in enumerate(table.items()):
        stream.write(utf8(f"{',' if number else ''}\n    {to_json(name)}: "))
        rows = values if positions is None else values[positions]
        if rows.dtype.kind in "iu" and rows.size:  # which Arrow spells as JSON does, and sooner
            stream.write(b"[")
            stream.writelines(_spelled([Column(rows[:-1])], [as_arrow(rows[:-1])], "", ",", team))
            stream.write(b"%d]" % rows[-1])
        else:
            write_json_array(stream, (rows[batch].tolist() for batch in row_batches(rows.size)))
    stream.write(b"\n  }\n}\n")


def write_json_array(stream: BinaryIO, batches: Iterator[list[Any]]) -> None:
    stream.write(b"[")
    for number, items in enumerate(batches):
        stream.write(utf8(("," if number else "") + to_json(items)[1:-1]))
    stream.write(b"]")


def write_parquet(stream: BinaryIO, table: Table, header: Mapping[str, Any]) -> None:
    """Names that are neither all integers nor all text are stored as JSON, as the header says."""
    import pyarrow as pa
    from pyarrow import parquet

    arrays, as_json = [], []
    for name, column in table.items():
        if column.is_numeric:
            arrays.append(as_arrow(column.values))
        elif is_text(column.values):
            arrays.append(arrow_texts(column.values.tolist()))
        else:
            arrays.append(arrow_texts(list(map(to_json, column.values.tolist()))))
            as_json.append(name)
    metadata = {PARQUET_KEY: utf8(to_json({**header, "json_columns": as_json}))}
    schema = pa.schema(zip(table, (array.type for array in arrays), strict=True), metadata)
    repeating = [name for name, column in table.items() if column.positions is not None]
    with parquet.ParquetWriter(stream, schema, use_dictionary=repeating) as writer:
        columns = list(table.values())
        for rows in row_batches(columns[0].n_rows, _GROUP_ROWS):
            batch = _batch(columns, arrays, rows)
            writer.write_batch(pa.RecordBatch.from_arrays(batch, schema=schema))


def row_batches(n_rows: int, size: int = _BATCH_ROWS) -> list[slice]:
    return [slice(first, first + size) for first in range(0, n_rows, size)]


def _batch(columns: Sequence[Column], cells: Sequence[ArrowArray], rows: slice) -> list[ArrowArray]:
    """These `rows` of each column, given its values as `cells`."""
    return [
        array[rows] if positions is None else array.take(as_arrow(positions[rows]))
        for array, (_, positions) in zip(cells, columns, strict=True)
    ]
