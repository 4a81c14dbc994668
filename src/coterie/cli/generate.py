"""`coterie generate`."""

import inspect
import os
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import Annotated, Any, Literal

import typer

import coterie as ct
from coterie.cli.options import STANDARD_STREAM, number, option
from coterie.cli.output import Output
from coterie.cli.score import SeedOption
from coterie.cli.summary import asides, graph_facts, graph_lines, partition_facts
from coterie.cli.terminal import counted, harmless, working

_FUNCTIONS = {"lfr": "lfr", "planted": "planted_partition"}


def _count(help: str, *flags: str) -> Any:
    return option("The graph", help, *flags, min=1, metavar="N")


def _number(help: str) -> Any:
    return option("The graph", help, parser=number, metavar="X")


@dataclass(frozen=True)
class Recipe:
    """A generator and its options, each under the library's name for it."""

    model: Annotated[
        Literal["lfr", "planted"],
        typer.Argument(metavar="MODEL", help="lfr (uneven sizes) or planted (equal sizes)."),
    ] = "lfr"
    n_nodes: Annotated[int, _count("1,000 by default.", "--nodes", "-n")] = 1000
    mean_degree: Annotated[float | None, _number("10 by default.")] = None
    mixing: Annotated[float | None, _number("The share of edges that leave; 0.2 by default.")] = (
        None
    )
    degree_exponent: Annotated[float | None, _number("Of the degrees' power law.")] = None
    n_communities: Annotated[int | None, _count("For planted.", "--n-communities", "-k")] = None
    max_degree: Annotated[int | None, _count("For lfr.")] = None
    size_exponent: Annotated[float | None, _number("For lfr: of the sizes' power law.")] = None
    min_size: Annotated[int | None, _count("For lfr: the fewest nodes in a community.")] = None
    max_size: Annotated[int | None, _count("For lfr: the most.")] = None
    overlap: Annotated[
        float | None, _number("For lfr: the share of nodes in several communities.")
    ] = None
    memberships: Annotated[int | None, _count("For lfr: in how many; 2 by default.")] = None
    seed: SeedOption = 0
    threads: Annotated[
        int | None, option("Options", "By default, every core.", min=1, metavar="N")
    ] = None

    def prepared(self) -> Callable[[], Any]:
        function = getattr(ct.generators, _FUNCTIONS[self.model])
        given = {k: v for k, v in asdict(self).items() if k != "model" and v is not None}
        for name in sorted(given.keys() - inspect.signature(function).parameters.keys()):
            raise typer.BadParameter(f"{self.model} does not take --{name.replace('_', '-')}")
        if self.model == "planted" and self.n_communities is None:
            raise typer.BadParameter("planted needs --n-communities")
        return lambda: function(**given)


def generate(
    output: Output,
    recipe: Recipe,
    truth: Annotated[
        str | None, option("Output", "Save the true communities too.", metavar="FILE")
    ] = None,
) -> None:
    """Make a random graph with known communities."""
    if truth == STANDARD_STREAM or (truth and output.output and _same_path(truth, output.output)):
        raise typer.BadParameter("--truth needs a file of its own")
    make, truth_output = recipe.prepared(), replace(output, output=truth)
    output.check()
    truth_output.check()
    with working("Generating"):
        graph, planted = make()
    output.save(graph, {})
    truth_output.save(planted, {"method": recipe.model, "seed": recipe.seed})
    mixing = _n_between(graph, planted) / graph.n_edges if graph.n_edges else 0.0

    def summary() -> Iterator[Any]:
        yield from graph_lines(recipe.model, graph)
        count, sizes = counted(len(planted), "community", "communities"), planted.sizes
        yield from asides(
            [
                f"{count} of {sizes.min():,} to {sizes.max():,} nodes, "
                + (f"saved to {harmless(truth)}" if truth else "which --truth FILE would save"),
                f"mixing {mixing:.3f}, modularity {planted.modularity:.4f}",
            ]
        )
        yield ""
        yield output.footer("the graph")

    facts = {**graph_facts(graph), **partition_facts(planted), "mixing": mixing}
    output.present({**facts, "model": recipe.model, "seed": recipe.seed}, [], summary)


def _n_between(graph: Any, planted: Any) -> float:
    """How many edges join nodes that share no community."""
    if not isinstance(planted, ct.Cover):
        return planted.cut_size
    from coterie.overlap.leftovers import stray_links
    from coterie.runtime.threads import Team

    return stray_links(graph.links, planted.held, Team(1)).neighbours.size / 2


def _same_path(first: str, second: str) -> bool:
    first, second = (os.path.expanduser(path) for path in (first, second))  # noqa: PTH111
    return os.path.realpath(first) == os.path.realpath(second)
