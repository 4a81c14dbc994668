"""Tables of measures: for the terminal, for `--json`, and for `-o`."""

from collections.abc import Sequence
from typing import Any

import typer
from rich.table import Table
from rich.text import Text

from coterie.cli.output import Output, guard_notes
from coterie.cli.terminal import harmless

TABLE_FORMATS = ("csv", "tsv", "json", "parquet")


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
    if output.output and output_format(output.output) not in TABLE_FORMATS:
        raise typer.BadParameter("a table is .csv, .tsv, .json or .parquet", param_hint="-o")


def save_table(output: Output, kind: str, frame: Any) -> list[str]:
    """Write a pandas frame, if a file was asked for, and return notes on it."""
    from coterie.io.destination import output_format
    from coterie.io.layout import header_for
    from coterie.io.table_writers import Column
    from coterie.io.write import save_columns

    if output.output is None:
        return []
    if output_format(output.output) == "json":
        frame = frame.astype(object).where(frame.notna(), None)
    else:
        frame = frame.astype(dict.fromkeys(frame.select_dtypes(bool), "int64"))
    table = {name: Column(frame[name].to_numpy()) for name in frame}
    return guard_notes(
        save_columns(table, header_for(kind), output.output, verbatim=output.verbatim)
    )
