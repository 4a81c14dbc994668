"""`coterie compare`."""

from collections.abc import Iterator
from typing import Annotated, Any

import typer
from rich.text import Text

import coterie as ct
from coterie.cli.levels import levels_of
from coterie.cli.options import option
from coterie.cli.output import Output
from coterie.cli.score import OverlappingOption
from coterie.cli.terminal import counted, harmless

_MEANINGS = {
    "nmi": "normalised mutual information: 1 if the same",
    "ami": "adjusted mutual information: 1 if the same, 0 by chance",
    "ari": "adjusted Rand index: 1 if the same, 0 by chance",
    "vi": "variation of information, in nats: 0 if the same",
    "onmi": "overlapping normalised mutual information: 1 if the same",
    "omega": "omega index: 1 if the same, 0 by chance",
}


def compare(
    first: Annotated[str, typer.Argument(metavar="FIRST", help="A result, or a table of labels.")],
    second: Annotated[str, typer.Argument(metavar="SECOND", help="Another, of the same nodes.")],
    first_column: Annotated[
        str | None, option("Options", "FIRST's column of communities.", metavar="COLUMN")
    ] = None,
    second_column: Annotated[
        str | None, option("Options", "SECOND's column of communities.", metavar="COLUMN")
    ] = None,
    overlapping: OverlappingOption = False,
    as_json: Annotated[
        bool, option("Options", "Print one JSON object, not a summary.", "--json")
    ] = False,
) -> None:
    """Say how far two sets of communities agree."""
    both = [
        ct.read_result(first, community=first_column, overlapping=overlapping),
        ct.read_result(second, community=second_column, overlapping=overlapping),
    ]
    both = [levels_of(saved)[-1] for saved in both]
    scores = ct.compare(*both)._asdict()

    def summary() -> Iterator[Any]:
        for name, saved in zip((first, second), both, strict=True):
            communities = counted(len(saved), "community", "communities")
            size = f": {counted(saved.nodes.size, 'node')} in {communities}"
            yield Text.assemble((harmless(name), "bold"), size)
        yield ""
        width = max(map(len, scores))
        for name, value in scores.items():
            figure = (f"{value:7.4f}", "bold cyan")
            yield Text.assemble(
                f"  {name.upper():{width}} ", figure, (f"  {_MEANINGS[name]}", "dim")
            )

    facts = {
        "nodes": both[0].nodes.size,
        "edges": None,
        "communities": [len(saved) for saved in both],
        "modularity": [saved.modularity for saved in both],
        **scores,
    }
    Output(as_json=as_json).present(facts, [], summary)
