"""Edge tables in Parquet."""

from typing import Any

import pyarrow as pa
from pyarrow import parquet

from coterie.graph.graph import Graph
from coterie.graph.options import Options
from coterie.graph.tables import arrow_layout, from_table
from coterie.io.source import Source
from coterie.runtime.errors import InputError


def read_parquet(source: Source, options: Options) -> Graph:
    """The graph of a Parquet file. Only the columns that have a role are read."""
    with source.open() as stream:
        # The footer is read first, so a stream that cannot seek has to be held whole.
        data = str(source.path) if source.is_plain_file else pa.py_buffer(stream.read())
        try:
            with parquet.ParquetFile(data) as file:
                metadata, schema = file.metadata, file.schema_arrow

            def column(index: int) -> Any:
                def read_group(_: int, group: int) -> Any:
                    with parquet.ParquetFile(data, metadata=metadata, pre_buffer=False) as file:
                        return file.read_row_group(group, [field.name], use_threads=False)[0]

                field = schema.field(index)
                groups = options.team.map(read_group, range(metadata.num_row_groups))
                return pa.chunked_array([a for group in groups for a in group.chunks], field.type)

            layout = arrow_layout(schema)._replace(in_file=True)
            return from_table(layout, column, options, ["Parquet edge table"])
        except pa.ArrowException as error:
            raise InputError(f"cannot be read as Parquet ({error})") from error
