"""What subcommands say of a graph and a partition: words for people, and facts for programs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rich.cells import cell_len
from rich.table import Table
from rich.text import Text

import coterie as ct
from coterie.cli.terminal import counted, harmless
from coterie.runtime.wording import percent

_SHOWN_COMMUNITIES = 10
_SHOWN_MEMBERS = 5
_BAR_CELLS = 12
_BAR_FROM_WIDTH = 70  # a narrower terminal spends its room on names


def graph_facts(graph: Any) -> dict[str, Any]:
    return {
        "nodes": graph.n_nodes,
        "edges": graph.n_edges,
        "directed": graph.directed,
        "weighted": graph.weighted,
        "bipartite": graph.sides is not None,
    }


def partition_facts(found: Any) -> dict[str, Any]:
    """The figures of a partition, or of a cover."""
    if isinstance(found, ct.Cover):
        return {
            "communities": len(found),
            "modularity": found.modularity,
            "shared": int((found.counts > 1).sum()),
            "uncovered": int((found.counts == 0).sum()),
            "largest": found.sizes[_largest(found)].tolist(),
        }
    scores = {name: getattr(found, name) for name in ("modularity", "quality", "cut_size")}
    proof = {} if found.bound is None else {"bound": found.bound, "optimal": found.optimal}
    return {
        "communities": len(found),
        **scores,
        **proof,
        "resolution": found.resolution,
        "null": found.null,
        "largest": found.sizes[_largest(found)].tolist(),
    }


def graph_lines(name: str, graph: Any) -> Iterator[Any]:
    """What was read, and how."""
    size = f"{counted(graph.n_nodes, 'node')}, {counted(graph.n_edges, 'edge')}, {graph.kind}"
    yield Text.assemble((harmless(name), "bold"), f": {size}")
    yield from asides(graph.notes)


def asides(notes: Sequence[str]) -> Iterator[Any]:
    """Notes as a dim list, whose wrapped lines hang under their own start."""
    grid = Table.grid()
    grid.add_column(no_wrap=True, style="dim")
    grid.add_column(overflow="fold", style="dim")
    for note in notes:
        grid.add_row("  - ", Text(harmless(note)))
    if notes:
        yield grid


def partition_lines(method: str, graph: Any, found: Any) -> Iterator[Any]:
    """The scores, and the largest communities with their best-connected members."""
    count = (counted(len(found), "community", "communities"), "bold cyan")
    if math.isnan(found.modularity):
        yield Text.assemble(f"{method} found ", count, ". Without edges there is no modularity.")
        return
    score = (f"modularity {found.modularity:.4f}", "bold cyan")
    yield Text.assemble(f"{method} found ", count, " with ", score)
    if isinstance(found, ct.Cover):
        yield from asides(overlap_remarks(found))
        yield from ["", _Communities(graph, found)] if len(found) else []
        return
    inside = percent(1 - found.cut_size / graph.total_weight)
    remarks = [
        f"{inside} of the {'weight is' if graph.weighted else 'edges are'} inside communities"
    ]
    if (found.null, found.resolution) != ("configuration", 1):
        objective = f"the {found.null} null at resolution {found.resolution:g}"
        remarks.append(f"quality {found.quality:.4f} under {objective}")
    if found.optimal:
        remarks.append("proved: no partition scores higher")
    elif found.bound is not None:
        ceiling = math.ceil(found.bound * 1e4) / 1e4
        remarks.append(f"not proved in the time allowed; no partition scores above {ceiling:.4f}")
    if lone := int((graph.degrees == 0).sum()):
        remarks.append(f"{counted(lone, 'node has', 'nodes have')} no edges")
    yield from asides(remarks)
    yield ""
    yield _Communities(graph, found)


def overlap_remarks(cover: Any) -> list[str]:
    """How many nodes are in several communities, those in the most first, and how many in none."""
    counts = cover.counts
    shared = int((counts > 1).sum())
    most = (-counts).argsort(kind="stable")[: min(shared, _SHOWN_MEMBERS)]
    names = [
        f"{name} ({count})" for name, count in zip(cover.nodes[most], counts[most], strict=True)
    ]
    listed = ", ".join(names) + ", …" * (shared > len(names))
    overlap = f"{counted(shared, 'node is', 'nodes are')} in several communities: {listed}"
    remarks = [overlap if shared else "no node is in more than one community"]
    if left_out := int((counts == 0).sum()):
        remarks.append(f"{counted(left_out, 'node is', 'nodes are')} in none")
    return remarks


@dataclass
class _Communities:
    """The table of the largest communities, which Rich lays out once it knows the width."""

    graph: Any
    found: Any

    def __rich_console__(self, _: Any, screen: Any) -> Iterator[Any]:
        sizes, shown = self.found.sizes, _largest(self.found)
        has_bars = screen.max_width >= _BAR_FROM_WIDTH and not screen.ascii_only
        rows = [("#", "nodes", "share", "")] + [
            (
                harmless(self.found.ids[label]),
                f"{sizes[label]:,}",
                percent(sizes[label] / self.graph.n_nodes),
                _bar(sizes[label] / sizes.max()),
            )
            for label in shown
        ]
        widths = [max(cell_len(row[column]) for row in rows) for column in range(3)]
        for label, (*numbers, bar) in zip([None, *shown], rows, strict=True):
            line = Text("".join(f"  {cell:>{w}}" for cell, w in zip(numbers, widths, strict=True)))
            line.append(f" {bar:{_BAR_CELLS}}  " if has_bars else "  ", "cyan")
            if label is None:
                line.append("best connected")
                line.stylize("dim")
            else:
                line.append(_listed(self._leaders(label), screen.max_width - line.cell_len))
            line.truncate(screen.max_width, overflow="crop" if screen.ascii_only else "ellipsis")
            yield line
        if rest := len(sizes) - len(shown):
            nodes = counted(
                int(sizes.sum() - sizes[shown].sum()), "member" if self._is_cover else "node"
            )
            yield Text(f"  and {rest:,} more with {nodes}", "dim")

    @property
    def _is_cover(self) -> bool:
        return isinstance(self.found, ct.Cover)

    def _leaders(self, label: int) -> list[str]:
        if self._is_cover:
            seats = self.found.held.labels == label
            members, shares = self.found.held.owners()[seats], self.found.held.shares[seats]
        else:
            members, shares = (self.found.labels == label).nonzero()[0], 1
        strongest = (-self.graph.degrees[members] * shares).argsort(kind="stable")[:_SHOWN_MEMBERS]
        return [harmless(name) for name in self.graph.nodes[members[strongest]].tolist()]


def _largest(found: Any) -> list[int]:
    return (-found.sizes).argsort(kind="stable")[:_SHOWN_COMMUNITIES].tolist()


def _listed(names: list[str], room: int) -> str:
    """As many whole names as fit, but at least one."""
    names = [f'"{name}"' if "," in name else name for name in names]
    while len(names) > 1 and cell_len(", ".join(names)) > room:
        names.pop()
    return ", ".join(names)


def _bar(share: float) -> str:
    halves = max(round(2 * _BAR_CELLS * share), 1)
    return "━" * (halves // 2) + "╸" * (halves % 2)
