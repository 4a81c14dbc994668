"""`coterie score`."""

import dataclasses
from collections.abc import Iterator
from typing import Annotated, Any, Literal

import typer
from rich.text import Text

import coterie as ct
from coterie.cli.options import Source, number, option
from coterie.cli.output import Output
from coterie.cli.summary import asides, graph_facts, graph_lines, overlap_remarks, partition_facts
from coterie.cli.tables import check_table, grid, save_table
from coterie.cli.terminal import counted, harmless
from coterie.cli.validation import Validation, validation_lines

_PANEL = "Scoring"
_SHOWN_COMMUNITIES = 10
_SHOWN_COLUMNS = ["conductance", "modularity", "strong", "weak", "connected"]

NullOption = Annotated[
    Literal["configuration", "bipartite", "erdos-renyi", "constant"] | None,
    option(
        "Options",
        "What chance means: configuration, bipartite, erdos-renyi or constant.",
        metavar="NAME",
    ),
]
OverlappingOption = Annotated[
    bool, option("Options", "Let a table list a node in several communities.", "--overlapping")
]
SeedOption = Annotated[
    int, option("Options", "One seed gives one answer; 0 by default.", min=0, metavar="N")
]


def score(
    output: Output,
    source: Source,
    validation: Validation,
    labels: Annotated[
        str | None, typer.Argument(metavar="[LABELS]", help="The communities to score.")
    ] = None,
    labels_from: Annotated[
        str | None, option(_PANEL, "Score this attribute of FILE's nodes.", metavar="ATTRIBUTE")
    ] = None,
    community: Annotated[
        str | None, option(_PANEL, "The column of LABELS to score.", metavar="COLUMN")
    ] = None,
    resolution: Annotated[
        float | None, option(_PANEL, "1 by default.", parser=number, metavar="X")
    ] = None,
    null: NullOption = None,
    overlapping: OverlappingOption = False,
    seed: SeedOption = 0,
) -> None:
    """Measure given communities on a graph."""
    if labels is not None and labels_from is None:
        check_table(output, source.file, labels)
        options: dict[str, Any] = {
            "community": community,
            "overlapping": overlapping,
            "threads": source.threads,
        }
        name, saved = labels, ct.read_result(labels, **options)
        if isinstance(saved, ct.Cover):
            validation.refuse_cover()
        graph = source.read()
    elif labels_from is not None and labels is None and community is None:
        check_table(output, source.file)
        graph = source.read()
        name, saved = f"The attribute {labels_from!r}", _attribute(graph, labels_from)
    else:
        raise typer.BadParameter("give either LABELS, with any --community, or --labels-from")
    resolution = 1.0 if resolution is None else resolution
    given = _scored(graph, saved, null, resolution, source.threads)
    table = ct.describe(graph, given, resolution=resolution, null=null, threads=source.threads)
    quality = float(table["modularity"].sum()) if graph.total_weight else None
    checks = validation.facts(graph, given, seed, source.threads)
    remarks = save_table(output, "description", table)
    counts = {name: int(table[name].sum()) for name in ("strong", "weak", "connected")}

    def summary() -> Iterator[Any]:
        yield from graph_lines(source.name, graph)
        yield ""
        yield from _score_lines(name, given, counts, quality)
        yield ""
        yield from _table_lines(table)
        yield ""
        yield from validation_lines(checks)
        yield output.footer("every measure")
        yield from asides(remarks)

    facts = {**graph_facts(graph), **partition_facts(given), **counts, **checks}
    facts.setdefault("quality", quality)
    output.present(facts, [*graph.notes, *remarks], summary)


def _attribute(graph: Any, wanted: str) -> Any:
    """The partition by a node attribute, which may be named in any letter case."""
    known = {name.casefold(): name for name in graph.node_data}
    name = wanted if wanted in graph.node_data else known.get(wanted.casefold())
    if name is None:
        listed = ", ".join(map(repr, [*graph.node_data][:20]))
        mend = f"choose from {listed}" if listed else "they have none, so give a file of LABELS"
        raise ct.InputError(f"the nodes have no attribute {wanted!r}; {mend}")
    return dict(zip(graph.nodes.tolist(), graph.node_data[name].tolist(), strict=True))


def _scored(
    graph: Any, saved: Any, null: str | None, resolution: float, threads: int | None
) -> Any:
    """The saved communities on `graph`, with their own ids and fresh scores."""
    from coterie.measures.nulls import null_model
    from coterie.results.coerce import as_labels
    from coterie.results.cover import memberships_on, scored_cover
    from coterie.results.partition import scored_partition
    from coterie.runtime.threads import Team

    if isinstance(saved, ct.Cover):
        return scored_cover(graph, memberships_on(saved, graph.nodes), Team(threads), saved.ids)
    (labels, ids), model = as_labels(saved, graph.nodes), null_model(graph, null, resolution)
    scored = scored_partition(graph, labels, Team(threads), null=model, n_parts=ids.size)
    return dataclasses.replace(scored, ids=ids)


def _score_lines(name: str, given: Any, counts: dict[str, int], quality: Any) -> Iterator[Any]:
    count = (counted(len(given), "community", "communities"), "bold cyan")
    if not given.graph.total_weight:
        yield Text.assemble(f"{harmless(name)} has ", count, ". Without edges, no modularity.")
        return
    headline = (f"modularity {given.modularity:.4f}", "bold cyan")
    yield Text.assemble(f"{harmless(name)} has ", count, " with ", headline)
    traits = ", ".join(f"{total:,} {trait}" for trait, total in counts.items())
    if isinstance(given, ct.Cover):
        differs = abs(quality - given.modularity) > 1e-9
        objective = [f"quality {quality:.4f} under the chosen null and resolution"] * differs
        yield from asides([*overlap_remarks(given), traits, *objective])
        return
    expected = ct.expected_cut(given.graph, given, null="configuration")
    remarks = [
        f"a cut of {given.cut_size:,.8g}, where chance would give {expected:,.5g}",
        traits,
    ]
    if (given.null, given.resolution) != ("configuration", 1):
        remarks.append(f"quality {given.quality:.4f} ({given.null}, γ = {given.resolution:g})")
    yield from asides(remarks)


def _table_lines(table: Any) -> Iterator[Any]:
    largest = table.nlargest(_SHOWN_COMMUNITIES, "size")
    rows = [
        [row["community"], f"{row['size']:,}", *(row[name] for name in _SHOWN_COLUMNS)]
        for row in largest.to_dict("records")
    ]
    yield grid(["#", "nodes", *_SHOWN_COLUMNS], rows)
    if rest := len(table) - len(rows):
        yield Text(f"  and {rest:,} more", "dim")
