"""`coterie update`."""

import time
from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Any

from rich.text import Text

import coterie as ct
from coterie.cli.levels import levels_of, result_facts, result_lines
from coterie.cli.options import Source, number, option
from coterie.cli.output import Output
from coterie.cli.score import NullOption
from coterie.cli.summary import asides, graph_facts, graph_lines
from coterie.cli.terminal import counted, harmless

_PANEL = "Updating"


def update(
    output: Output,
    source: Source,
    previous: Annotated[
        str, option(_PANEL, "The last result, saved as .parquet or .json.", metavar="RESULT")
    ],
    max_size: Annotated[
        int | None, option(_PANEL, "By default, that of RESULT.", min=1, metavar="N")
    ] = None,
    resolution: Annotated[
        float | None, option(_PANEL, "Likewise.", parser=number, metavar="X")
    ] = None,
    null: NullOption = None,
    seed: Annotated[int | None, option(_PANEL, "Likewise.", min=0, metavar="N")] = None,
) -> None:
    """Bring saved communities up to date with FILE, the whole new graph, keeping their ids."""
    output.check(source.file)  # the result may replace RESULT, since it is written whole
    started = time.perf_counter()
    before, graph = ct.read_result(previous, threads=source.threads), source.read()
    read = time.perf_counter()
    given: dict[str, Any] = {
        "max_size": max_size,
        "resolution": resolution,
        "null": null,
        "seed": seed,
    }
    found = ct.update(graph, before, **given, threads=source.threads, progress=True)
    seconds = {"read": read - started, "update": time.perf_counter() - read}
    remarks = output.save(found, {"method": "update"})

    leaves, changes = levels_of(found)[-1], _change_rows(found)
    removed = int((graph.index.find(before.nodes) < 0).sum())
    added = graph.n_nodes - before.nodes.size + removed
    if 2 * removed > before.nodes.size:
        remarks.append("most earlier nodes are gone; FILE must be the whole graph, not what is new")

    def summary() -> Iterator[Any]:
        yield from graph_lines(source.name, graph)
        yield ""
        yield from result_lines("The update", graph, found)
        yield ""
        counts = Counter(row["change"] for row in changes).items()
        listed = ", ".join(f"{count:,} {change}" for change, count in counts) or "none changed"
        yield Text.assemble(f"Communities since {harmless(previous)}: ", (listed, "bold cyan"))
        yield from asides([f"{counted(added, 'node')} added and {removed:,} removed", *remarks])
        yield ""
        yield output.footer(read=seconds["read"], updated=seconds["update"])

    facts = {**graph_facts(graph), **result_facts(found), "method": "update"}
    facts |= {"max_size": leaves.max_size, "seed": leaves.seed, "seconds": seconds}
    facts |= {"nodes_added": added, "nodes_removed": removed, "changes": changes}
    output.present(facts, [*graph.notes, *remarks], summary)


def _change_rows(found: Any) -> list[dict[str, Any]]:
    """The rows of `found.changes`, without the cost of importing pandas."""
    log = vars(found.change_log if isinstance(found, ct.Hierarchy) else found.history.changes)
    rows = zip(*(column.tolist() for column in log.values()), strict=True)
    return [dict(zip(log, row, strict=True)) for row in rows]
