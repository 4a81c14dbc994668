"""`coterie scan`."""

from collections.abc import Iterator
from typing import Annotated, Any

from rich.text import Text

import coterie as ct
from coterie.cli.options import Source, number, option
from coterie.cli.output import Output
from coterie.cli.score import NullOption, SeedOption
from coterie.cli.summary import graph_facts, graph_lines
from coterie.cli.tables import check_table, grid, save_table
from coterie.cli.terminal import counted

_PANEL = "Scanning"


def scan(
    output: Output,
    source: Source,
    resolutions: Annotated[
        str | None,
        option(_PANEL, "Such as 0.5,1,2. By default, from 0.1 to 10 or more.", metavar="X,Y,..."),
    ] = None,
    runs: Annotated[
        int, option(_PANEL, "Seeds at each resolution; 5 by default.", min=2, metavar="N")
    ] = 5,
    null: NullOption = None,
    seed: SeedOption = 0,
) -> None:
    """Find the ranges of resolution over which the communities stay the same."""
    listed = None if resolutions is None else [number(text) for text in resolutions.split(",")]
    check_table(output, source.file)
    graph = source.read()
    options: dict[str, Any] = {"runs": runs, "null": null, "seed": seed, "threads": source.threads}
    table = ct.scan(graph, resolutions=listed, progress=True, **options)
    save_table(output, "scan", table)
    stretches = table.to_dict("records")
    plateaus = [row for row in stretches if row["plateau"]]

    def summary() -> Iterator[Any]:
        yield from graph_lines(source.name, graph)
        yield ""
        count = (counted(len(plateaus), "plateau"), "bold cyan")
        yield Text.assemble(count, ", where neither resolution nor seed changes the communities")
        yield ""
        headings = ["resolution", "communities", "agreement", "modularity", "plateau at"]
        yield grid(headings, [_cells(row) for row in stretches])
        yield ""
        yield output.footer("the table")

    facts = {
        **graph_facts(graph),
        "communities": [row["n_communities"] for row in plateaus],
        "modularity": [row["modularity"] for row in plateaus],
        "stretches": stretches,
    }
    output.present(facts, graph.notes, summary)


def _cells(row: dict[str, Any]) -> list[Any]:
    span = f"{row['low']:g}" + (f" to {row['high']:g}" if row["high"] > row["low"] else "")
    seed = f" --seed {row['seed']}" if row["seed"] else ""
    options = f"--resolution {row['resolution']:g}{seed}" if row["plateau"] else ""
    return [span, f"{row['n_communities']:,}", row["agreement"], row["modularity"], options]
