"""A `Scene`'s hulls, lines and nodes on Matplotlib axes that have `scale` points to the unit."""

from typing import Any

import numpy as np

from coterie.runtime.arrays import Floats
from coterie.viz.canvas import Axes, matplotlib
from coterie.viz.colours import rgba
from coterie.viz.scenes import MAX_ARROWS, Dots, Lines, Scene

_CIRCLE, _FINE_CIRCLE = np.linspace(0, 1, 41), np.linspace(0, 1, 121)


def draw_hulls(ax: Axes, scene: Scene) -> None:
    drawn = np.flatnonzero(scene.grouping.sizes > 1)
    hulls = matplotlib("collections").PolyCollection(
        [scene.hulls[label] for label in drawn.tolist()],
        facecolors=rgba(scene.colours[drawn], 0.11),
        edgecolors=rgba(scene.colours[drawn], 0.45),
        linewidths=0.7,
    )
    _add(ax, hulls, "hulls", 1)


def draw_edges(ax: Axes, scene: Scene, dots: Dots, scale: float) -> None:
    (sources, targets), emphasis = dots.edges.ends.T, dots.edges.emphasis
    homes = scene.grouping.homes
    is_inner = homes[sources] == homes[targets]
    colours = np.where(is_inner, scene.node_colours()[sources], -1)
    alphas = dots.edge_opacities(homes)
    widths = np.clip(0.055 * scale, 0.3, 0.9) * (1 + 3.5 * emphasis)
    order = np.lexsort((emphasis, is_inner))
    inks, segments = rgba(colours, alphas, tint=-0.1)[order], dots.places[dots.edges.ends[order]]
    kinds = matplotlib("collections")
    _add(ax, kinds.LineCollection(segments, colors=inks, linewidths=widths[order]), "edges", 2)

    if scene.grouping.graph.directed and 0 < sources.size <= MAX_ARROWS:
        starts, ends = segments.view(complex)[..., 0].T
        ways = (ends - starts) / np.abs(ends - starts)
        tips = ends - ways * dots.radii[targets[order]]
        heads = tips[:, None] + ways[:, None] * np.array([0, -0.34 + 0.11j, -0.34 - 0.11j])
        inks[:, 3] = 0.9
        arrows = kinds.PolyCollection(_points(heads), facecolors=inks, linewidths=0)
        _add(ax, arrows, "arrows", 2)


def draw_nodes(ax: Axes, scene: Scene, dots: Dots, scale: float) -> None:
    held, sides = scene.grouping.held, scene.grouping.graph.sides
    owners, kinds = held.owners(), matplotlib("collections")

    def outlines(nodes: Any, turns: Floats) -> Any:
        """Points on the nodes' rims, at these fractions of a turn from the top."""
        rim = 1j * np.exp(-2j * np.pi * turns)
        if sides is not None:
            square = 0.85 * rim / np.maximum(np.abs(rim.real), np.abs(rim.imag))
            rim = np.where(sides[nodes, None] == 1, square, rim)
        return dots.places[nodes].view(complex) + dots.radii[nodes, None] * rim

    style = {"edgecolors": "white", "linewidths": np.clip(0.06 * scale - 0.15, 0, 0.9)}
    whole = _points(outlines(dots.nodes, _CIRCLE))
    fills = rgba(scene.node_colours())
    _add(ax, kinds.PolyCollection(whole, facecolors=fills, **style), "nodes", 3)

    if (seats := np.flatnonzero(held.counts()[owners] > 1)).size:
        before = np.append(0, held.shares.cumsum())
        starts = before[seats] - before[held.offsets[owners[seats]]]
        arcs = outlines(owners[seats], starts[:, None] + held.shares[seats, None] * _CIRCLE)
        slices = _points(np.hstack([dots.places[owners[seats]].view(complex), arcs]))
        fills = rgba(scene.colours[held.labels[seats]])
        _add(ax, kinds.PolyCollection(slices, facecolors=fills, **style), "shares", 4)


def draw_map(ax: Axes, scene: Scene, ties: Lines) -> None:
    kinds, emphasis = matplotlib("collections"), ties.emphasis
    order = emphasis.argsort(kind="stable")
    least = np.clip(100 / max(order.size, 1), 0.25, 0.6)  # many lines must each be fainter
    lines = kinds.LineCollection(
        scene.centres[ties.ends[order]],
        colors=rgba(np.full(order.size, -1), least + (0.85 - least) * emphasis[order], tint=-0.15),
        linewidths=1.2 * least + 4.5 * emphasis[order] ** 2,
    )
    _add(ax, lines, "ties", 1)
    rims = scene.centres.view(complex) + scene.radii[:, None] * np.exp(2j * np.pi * _FINE_CIRCLE)
    fills, edges = rgba(scene.colours, tint=0.6), rgba(scene.colours)
    discs = kinds.PolyCollection(_points(rims), facecolors=fills, edgecolors=edges, linewidths=0.7)
    _add(ax, discs, "discs", 2)


def _points(plane: Any) -> Floats:
    return np.stack([plane.real, plane.imag], axis=-1)


def _add(ax: Axes, shapes: Any, name: str, layer: int) -> None:
    """The name becomes the group's id in SVG."""
    shapes.set(gid=name, zorder=layer)
    ax.add_collection(shapes, autolim=False)
