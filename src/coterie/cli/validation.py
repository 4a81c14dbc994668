"""`--validate`: whether the communities are more than chance, and whether they come back."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Annotated, Any

import typer
from rich.text import Text

import coterie as ct
from coterie.cli.options import option
from coterie.cli.summary import asides
from coterie.cli.terminal import counted, harmless

_PANEL = "Validation"
_SHOWN = 10


@dataclass(frozen=True)
class Validation:
    validate: Annotated[
        bool, option(_PANEL, "Test against random graphs, and for stability.", "--validate")
    ] = False
    rewirings: Annotated[
        int | None, option(_PANEL, "How many random graphs; 99 by default.", min=1, metavar="N")
    ] = None

    def __post_init__(self) -> None:
        if self.rewirings and not self.validate:
            raise typer.BadParameter("--rewirings needs --validate")

    def refuse_cover(self) -> None:
        if self.validate:
            raise typer.BadParameter("--validate tests a partition, not communities that overlap")

    def facts(
        self, graph: Any, found: Any, seed: int | None, threads: int | None
    ) -> dict[str, Any]:
        """What `--json` adds: nothing, unless it was asked for."""
        if not self.validate:
            return {}
        from coterie.validate.stability import STABLE

        options: dict[str, Any] = {"seed": seed or 0, "threads": threads, "progress": True}
        count: dict[str, Any] = {"rewirings": self.rewirings} if self.rewirings else {}
        test = ct.significance(graph, found, **count, **options)
        returns = ct.stability(graph, found, **options)
        table = returns.communities.sort_values("size", ascending=False, kind="stable")
        stable = table["stability"] >= STABLE
        return {
            "significance": test._asdict(),
            "stability": {
                "agreement": returns.agreement,
                "stable_communities": int(stable.sum()),
                "stable_nodes": int(table["size"][stable].sum()),
                "communities": table.to_dict("records"),
            },
        }


def validation_lines(facts: Mapping[str, Any]) -> Iterator[Any]:
    """`Validation.facts` in words, followed by a blank line."""
    if "significance" not in facts:
        return
    headline, evidence = facts["significance"]["verdict"].split(":", 1)
    style = "bold green" if headline == "Significant" else "bold yellow"
    yield Text.assemble((f"{headline}:", style), evidence)

    returns = facts["stability"]
    every = returns["communities"]
    yield Text.assemble(
        ("Stable:", "bold"),
        f" {returns['stable_communities']:,} of {counted(len(every), 'community', 'communities')}, "
        f"holding {counted(returns['stable_nodes'], 'node')}, come back under other seeds with a "
        "few edges missing.",
    )
    scores = [f"#{harmless(row['community'])} {row['stability']:.2f}" for row in every[:_SHOWN]]
    yield from asides([f"similarity on return: {', '.join(scores)}"] if scores else [])
    yield ""
