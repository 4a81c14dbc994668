"""Tables of measures: for the terminal, for `--json`, and for `-o`."""

from collections.abc import Mapping, Sequence
from typing import Any

import typer
from rich.table import Table
from rich.text import Text

from coterie.cli.output import Output
from coterie.cli.terminal import counted, harmless

_SEPARATORS = {"csv": ",", "tsv": "\t"}


def grid(headings: Sequence[str], rows: Sequence[Sequence[Any]]) -> Table:
    """Right-aligned columns, in the style of the summary's."""
    table = Table(box=None, padding=(0, 0, 0, 2), header_style="dim")
    for heading in headings:
        table.add_column(heading, justify="right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(_cell(value)) for value in row))
    return table


def _cell(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.3f}" if value == value else "-"
    return harmless(value)


def check_table(output: Output, *inputs: str) -> None:
    """`Output.check`, for a result that is only a table."""
    from coterie.io.destination import output_format

    output.check(*inputs)
    if output.output and output_format(output.output) not in (*_SEPARATORS, "json", "parquet"):
        raise typer.BadParameter("a table is .csv, .tsv, .json or .parquet", param_hint="-o")


def save_table(output: Output, kind: str, frame: Any) -> list[str]:
    """Write a pandas frame, if a file was asked for, and return notes on it."""
    from coterie.io.destination import output_format
    from coterie.io.table_writers import Column

    if output.output is None:
        return []
    if output_format(output.output) == "json":
        frame = frame.astype(object).where(frame.notna(), None)
    else:
        frame = frame.astype(dict.fromkeys(frame.select_dtypes(bool), "int64"))
    return save_columns(output, kind, {name: Column(frame[name].to_numpy()) for name in frame})


def save_columns(output: Output, kind: str, table: Mapping[str, Any]) -> list[str]:
    """Write the table writers' columns to the file that was asked for, and return notes on it."""
    from coterie.io.destination import output_format, whole_file
    from coterie.io.layout import header_for
    from coterie.io.table_writers import write_delimited, write_json, write_parquet

    format = output_format(path := str(output.output))
    with whole_file(path) as stream:
        if format not in _SEPARATORS:
            (write_json if format == "json" else write_parquet)(stream, table, header_for(kind))
            return []
        guarded = write_delimited(stream, table, _SEPARATORS[format], verbatim=output.verbatim)
    return [f"{counted(guarded, 'name')} written with a leading '"] if guarded else []


def saved_line(output: Output, what: str) -> Text:
    if output.output:
        return Text(f"Saved {what} to {harmless(output.output)}.", "dim")
    return Text(f"Save {what} with -o FILE.", "dim")
