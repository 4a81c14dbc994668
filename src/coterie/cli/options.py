"""The options that subcommands share. A subcommand takes a whole group as one parameter."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal

import typer

import coterie as ct
from coterie.cli.terminal import working

STANDARD_STREAM = "-"


def option(panel: str, help: str, *flags: str, **details: Any) -> Any:
    details.setdefault("metavar", "")  # a flag's help shows no type
    return typer.Option(*flags, help=help, rich_help_panel=panel, show_default=False, **details)


def input_file(panel: str, help: str) -> Any:
    """A file that cannot be read is bad input rather than bad usage, so Typer must not check it."""
    return option(panel, help, metavar="FILE", readable=False)


def number(text: str) -> float:
    try:
        if 0 <= float(text) < math.inf:
            return float(text)
    except ValueError:
        pass
    raise typer.BadParameter(f"{text!r} is not a finite number of at least 0")


def _format(text: str) -> str:
    from coterie.io.read import FORMATS

    if text not in FORMATS and not any(f".{text}" in each.suffixes for each in FORMATS.values()):
        raise typer.BadParameter(f"{text!r} is not one of {', '.join(FORMATS)}")
    return text


_PANEL = "Reading the graph"


@dataclass(frozen=True)
class Source:
    """A graph's file, and the options of `ct.read`."""

    file: Annotated[str, typer.Argument(metavar="FILE", help="The graph, or - for standard input.")]
    source: Annotated[
        str | None, option(_PANEL, "The column of first ends, by name or number.", metavar="COLUMN")
    ] = None
    target: Annotated[
        str | None, option(_PANEL, "The column of second ends.", metavar="COLUMN")
    ] = None
    weight: Annotated[str | None, option(_PANEL, "The column of weights.", metavar="COLUMN")] = None
    no_weight: Annotated[bool, option(_PANEL, "Count each pair as 1.", "--no-weight")] = False
    directed: Annotated[
        bool | None, option(_PANEL, "By default, as the file declares.", "--directed/--undirected")
    ] = None
    bipartite: Annotated[bool | None, option(_PANEL, "Whether the ends are two kinds of node.")] = (
        None
    )
    repeats: Annotated[
        Literal["sum", "max", "mean", "error"],
        option(_PANEL, "For a repeated pair: sum (default), max, mean or error.", metavar="RULE"),
    ] = "sum"
    header: Annotated[bool | None, option(_PANEL, "Whether the first row names the columns.")] = (
        None
    )
    sep: Annotated[str | None, option(_PANEL, "The separator; \\t is a tab.", metavar="CHAR")] = (
        None
    )
    encoding: Annotated[str | None, option(_PANEL, "If the text is not UTF-8.", metavar="NAME")] = (
        None
    )
    sheet: Annotated[
        str | None, option(_PANEL, "A workbook's sheet, by name or number.", metavar="NAME")
    ] = None
    format: Annotated[
        str | None, option(_PANEL, "If the suffix misleads.", parser=_format, metavar="NAME")
    ] = None
    threads: Annotated[
        int | None, option("Options", "By default, every core.", min=1, metavar="N")
    ] = None

    def __post_init__(self) -> None:
        if self.no_weight and self.weight is not None:
            raise typer.BadParameter("--weight and --no-weight contradict each other")

    @property
    def name(self) -> str:
        return "standard input" if self.file == STANDARD_STREAM else self.file

    @property
    def reading(self) -> dict[str, Any]:
        """The options that were given, as `ct.read` takes them."""
        given = {name: value for name, value in vars(self).items() if value is not None}
        if given.pop("no_weight"):
            given["weight"] = None
        del given["file"]
        return given

    def read(self) -> Any:
        with working("Reading"):
            return ct.read(self.file, **self.reading)
