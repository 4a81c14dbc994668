"""A graph's file, and the options of `ct.read`."""

from dataclasses import dataclass
from typing import Any, Literal

import typer

from coterie.cli.options import STANDARD_STREAM, THREADS, Panel, given, refuse_both

_READING = Panel("Reading the graph")


def _format(text: str) -> str:
    from coterie.io.read import FORMATS

    if text not in FORMATS and not any(f".{text}" in each.suffixes for each in FORMATS.values()):
        raise typer.BadParameter(f"{text!r} is not one of {', '.join(FORMATS)}")
    return text


@dataclass
class Source:
    file: str = typer.Argument(metavar="FILE", help="The graph, or - for standard input.")
    source: str | None = _READING.option("COLUMN", "The column of first ends, by name or number.")
    target: str | None = _READING.option("COLUMN", "The column of second ends.")
    weight: str | None = _READING.option("COLUMN", "The column of weights.")
    no_weight: bool | None = _READING.flag("Count each pair as 1.", "--no-weight")
    directed: bool | None = _READING.flag(
        "By default, as the file declares.", "--directed/--undirected"
    )
    bipartite: bool | None = _READING.flag("Whether the ends are two kinds of node.")
    repeats: Literal["sum", "max", "mean", "error"] | None = _READING.option(
        "RULE", "For a repeated pair: sum (default), max, mean or error."
    )
    header: bool | None = _READING.flag("Whether the first row names the columns.")
    sep: str | None = _READING.option("CHAR", "The separator; \\t is a tab.")
    encoding: str | None = _READING.name("The text's encoding; UTF-8 by default.")
    sheet: str | None = _READING.name("A workbook's sheet, by name or number.")
    format: str | None = _READING.option(
        "NAME", "The file's format; by default, as its suffix says.", parser=_format
    )
    threads: int | None = THREADS

    def __post_init__(self) -> None:
        refuse_both("contradict each other", weight=self.weight, no_weight=self.no_weight)

    @property
    def name(self) -> str:
        return "standard input" if self.file == STANDARD_STREAM else self.file

    @property
    def reading(self) -> dict[str, Any]:
        """The options that say how to read, as `ct.read` takes them."""
        options = given(**vars(self) | {"file": None, "threads": None})
        if options.pop("no_weight", False):
            options["weight"] = None
        return options
