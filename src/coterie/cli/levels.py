"""What subcommands say of a result that may be a hierarchy."""

from collections.abc import Iterator
from typing import Any

from rich.text import Text

from coterie.cli.summary import partition_facts, partition_lines
from coterie.cli.tables import grid
from coterie.cli.terminal import counted


def levels_of(found: Any) -> Any:
    """A hierarchy's levels, or any other result as its one level."""
    return getattr(found, "levels", [found])


def result_facts(found: Any) -> dict[str, Any]:
    """For a hierarchy, the facts of its leaves, which the table's `community` holds, and more."""
    if not hasattr(found, "levels"):
        return partition_facts(found)
    levels = [{"communities": len(p), "modularity": p.modularity} for p in found.levels]
    return {**partition_facts(found.leaves), "levels": levels}


def result_lines(method: str, graph: Any, found: Any) -> Iterator[Any]:
    """The communities, or a hierarchy's top ones and then a row for each level."""
    yield from partition_lines(method, graph, levels_of(found)[0])
    if hasattr(found, "levels"):
        leaves = (counted(len(found.leaves), "leaf", "leaves"), "bold cyan")
        yield ""
        yield Text.assemble("They hold ", leaves, f" of at most {counted(found.max_size, 'node')}")
        rows = [
            [depth, f"{len(level):,}", f"{level.sizes.max(initial=0):,}", level.modularity]
            for depth, level in enumerate(found.levels)
        ]
        yield grid(["level", "communities", "largest", "modularity"], rows)
