"""The data that a report's scripts read, as columns of JSON within a budget of bytes."""

import json
import math
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coterie.runtime.arrays import Floats, offsets_of
from coterie.runtime.wording import shortened
from coterie.viz.colours import NEUTRAL, PALETTE
from coterie.viz.grouping import Grouping
from coterie.viz.scenes import MAX_ARROWS, Dots, Lines, Scene

MAX_ROWS = 10_000
_NAME_LENGTH = 120

_ID_LENGTH = 40
_MAX_SLICES = 8  # of a shared node's pie


class Rosters(NamedTuple):
    texts: list[str]  # for each row of the table, and last for no community: a name to a line
    n_nodes: int  # how many different nodes they name
    is_cut: bool


def as_script(data: Any) -> str:
    """JSON that cannot end the script element around it, or open a comment in it."""
    text = json.dumps(data, ensure_ascii=False, allow_nan=False, separators=(",", ":"))
    return text.replace("<", "\\u003c")


def table_data(grouping: Grouping, columns: dict[str, Floats]) -> dict[str, Any]:
    return {
        "id": [shortened(each, _ID_LENGTH) for each in grouping.ids[:MAX_ROWS].tolist()],
        "size": grouping.sizes[:MAX_ROWS].tolist(),
        **{name: _leading_digits(values[:MAX_ROWS]) for name, values in columns.items()},
    }


def map_data(scene: Scene, dots: Dots | None) -> dict[str, Any]:
    return {
        "palette": PALETTE,
        "neutral": NEUTRAL,
        "colours": scene.colours.tolist(),
        "discs": _circles(scene.centres, scene.radii),
        "hulls": [
            _rounded(hull.ravel(), 2) if size > 1 else None
            for hull, size in zip(scene.hulls, scene.grouping.sizes.tolist(), strict=False)
        ],
        "ties": scene.ties and _lines(scene.ties),
        "dots": dots and _dots(scene.grouping, dots, has_arrows=scene.dots is not None),
    }


def rosters(grouping: Grouping, budget: int) -> Rosters:
    """Within `budget` bytes: every list's best-connected node, then every list's second…"""
    labels = [*range(min(len(grouping), MAX_ROWS)), len(grouping)]
    members = [grouping.members(label) for label in labels]
    sizes = np.array([each.size for each in members])
    ranks = np.arange(sizes.sum()) - offsets_of(sizes)[:-1].repeat(sizes)
    in_turn = ranks.argsort(kind="stable")[: budget // 3]  # no name takes less
    nodes = np.concatenate(members)[in_turn]
    rows = np.arange(sizes.size).repeat(sizes)[in_turn]

    lists: list[list[str]] = [[] for _ in labels]
    budget -= 3 * len(lists)
    for row, name in zip(rows.tolist(), _names(grouping.graph.nodes[nodes]), strict=True):
        if (budget := budget - _cost(name)) < 0:
            break
        lists[row].append(name)
    listed = sum(map(len, lists))
    texts = ["".join(f"{name}\n" for name in names) for names in lists]
    return Rosters(texts, int(np.count_nonzero(np.bincount(nodes[:listed]))), listed < ranks.size)


def _cost(name: str) -> int:
    """The bytes that a printable name and its line's end take in `as_script`."""
    return len(name.encode()) + 2 + name.count('"') + name.count("\\") + 5 * name.count("<")


def _names(nodes: NDArray[Any]) -> Iterable[str]:
    return (shortened(name, _NAME_LENGTH) for name in nodes.tolist())


def _dots(grouping: Grouping, dots: Dots, *, has_arrows: bool) -> dict[str, Any]:
    """A dot's name is its `rank` in the roster of its `home`, so that no name is stored twice."""
    graph, held, homes = grouping.graph, grouping.held, grouping.homes[dots.nodes]
    ranks = np.empty(graph.n_nodes, np.int64)
    for home in np.unique(homes).tolist():
        members = grouping.members(home)
        at_home = np.flatnonzero(grouping.homes[members] == home)
        ranks[members[at_home]] = at_home

    slices = {}
    for dot in np.flatnonzero(held.counts()[dots.nodes] > 1).tolist():
        seats = np.arange(held.offsets[dots.nodes[dot]], held.offsets[dots.nodes[dot] + 1])
        seats = seats[(-held.shares[seats]).argsort(kind="stable")[:_MAX_SLICES]]
        slices[dot] = list(
            zip(held.labels[seats].tolist(), _rounded(held.shares[seats], 3), strict=True)
        )
    return {
        **_circles(dots.places, dots.radii),
        "home": np.where(homes < len(grouping), homes.astype(int), -1).tolist(),
        "rank": ranks[dots.nodes].tolist(),
        "degree": _leading_digits(graph.degrees[dots.nodes]),
        "side": None if graph.sides is None else graph.sides[dots.nodes].tolist(),
        "slices": slices,
        "arrows": has_arrows and graph.directed and dots.edges.weights.size <= MAX_ARROWS,
        "edges": _lines(dots.edges) | {"opacity": _rounded(dots.edge_opacities(grouping.homes), 3)},
    }


def _circles(centres: Floats, radii: Floats) -> dict[str, Any]:
    x, y = centres.T
    return {"x": _rounded(x, 3), "y": _rounded(y, 3), "r": _rounded(radii, 3)}


def _lines(lines: Lines) -> dict[str, Any]:
    sources, targets = lines.ends.T.tolist()
    return {"source": sources, "target": targets, "emphasis": _rounded(lines.emphasis, 2)}


def _rounded(values: Floats, digits: int) -> list[float]:
    return values.round(digits).tolist()


def _leading_digits(values: Floats) -> list[float | None]:
    """JSON has no NaN, so that is null."""
    return [float(f"{value:.7g}") if math.isfinite(value) else None for value in values.tolist()]
