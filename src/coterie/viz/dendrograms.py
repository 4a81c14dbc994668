"""`dendrogram`: a tree of merges or of nested communities, coloured by one of its levels."""

from typing import Any

import numpy as np

from coterie.results.dendrogram import Dendrogram
from coterie.results.hierarchy import Hierarchy
from coterie.results.partition import Partition
from coterie.runtime.arrays import Floats
from coterie.runtime.errors import InputError, check_count
from coterie.runtime.wording import counted
from coterie.viz import canvas
from coterie.viz.branches import Branch, top_of_dendrogram, top_of_hierarchy
from coterie.viz.canvas import Axes, literal, matplotlib
from coterie.viz.colours import FAINT_INK, PALETTE, rgba

_ROW_INCHES = 0.125
_LEAST_POINTS = 4.0  # smaller names cannot be read
_SKEWED = 12  # heights whose top is this many times their median get a logarithmic axis
_HEIGHTS = (1e-150, 1e150)  # Matplotlib overflows on an axis much longer than this


def dendrogram(
    tree: Dendrogram | Hierarchy,
    *,
    ax: Axes | None = None,
    n_communities: int | None = None,
    max_leaves: int = 80,
) -> Axes:
    """Draw `tree` with its leaves down the left, and return the Matplotlib axes.

    Args:
        tree: A `Dendrogram`, or a `Hierarchy`, which is coloured by its top level.
        ax: The axes to draw on. By default, those of a new figure.
        n_communities: A `Dendrogram`'s level to colour and mark. By default, its best.
        max_leaves: A larger tree is shown from its root down to this many branches. Each is named
            after its best-connected node.

    >>> import coterie as ct
    >>> from matplotlib.figure import Figure
    >>> tree = ct.paris([(1, 2), (2, 3), (3, 1), (3, 4), (4, 5), (5, 6), (6, 4)])
    >>> ax = ct.viz.dendrogram(tree, ax=Figure().subplots())
    """
    canvas.check_axes(ax)
    if not isinstance(tree, Dendrogram | Hierarchy):
        raise InputError(
            "tree must be a Dendrogram or a Hierarchy, such as paris or nested gives, not "
            f"{type(tree).__name__}"
        )
    if isinstance(tree, Hierarchy) and n_communities is not None:
        raise InputError("n_communities cuts a Dendrogram, not a Hierarchy; leave it out")
    count = min(check_count("max_leaves", max_leaves, least=2), tree.nodes.size)
    if isinstance(tree, Hierarchy):
        return _draw_hierarchy(ax, tree, count) if count else _draw_nothing(ax, count)
    level = tree.best() if n_communities is None else tree.cut(n_communities)
    return _draw_merges(ax, tree, count, level) if count > 1 else _draw_nothing(ax, count)


def _draw_nothing(ax: Axes | None, n_nodes: int) -> Axes:
    ax = _axes_for(ax, 0)
    ax.set(xticks=[], yticks=[])
    canvas.caption(ax, [f"A tree of {counted(n_nodes, 'node')} has no branches."])
    return ax


def _draw_merges(ax: Axes | None, tree: Dendrogram, count: int, level: Partition) -> Axes:
    ax, n = _axes_for(ax, count), tree.nodes.size
    heights = tree.linkage[n - count :, 2].clip(-_HEIGHTS[1], _HEIGHTS[1])
    floor = _scale_heights(ax, heights, is_whole=count == n)
    heights = np.maximum(heights, floor)
    _draw_branches(ax, top_of_dendrogram(tree, heights).descendants(), level, floor)
    hidden = [f"The top {count:,} branches of {n:,} nodes are shown."] * (count < n)
    canvas.caption(ax, ["Height of merge.", _mark_level(ax, level, heights, floor), *hidden])
    return ax


def _draw_hierarchy(ax: Axes | None, tree: Hierarchy, max_tips: int) -> Axes:
    branches = top_of_hierarchy(tree, max_tips).descendants()
    n_tips = sum(not branch.children for branch in branches)
    ax, depth = _axes_for(ax, n_tips), 1 - int(min(branch.height for branch in branches))
    ax.set_xlim(-depth, 0.02 * depth)
    ax.set_xticks(-0.5 - np.arange(depth), map(str, range(depth)))
    _draw_branches(ax, branches, tree.levels[0], -depth)
    top = counted(len(tree.levels[0]), "community", "communities")
    facts = f"Level. The top has {top}, with {counted(len(tree.leaves), 'leaf', 'leaves')}."
    canvas.caption(ax, [facts] + [f"{n_tips:,} branches are shown."] * (n_tips < len(tree.leaves)))
    return ax


def _axes_for(ax: Axes | None, n_rows: int) -> Axes:
    ax = canvas.axes_for(ax, 6.5, min(max(_ROW_INCHES * n_rows + 0.9, 2.5), 40))
    canvas.keep_spines(ax, "bottom")
    return ax


def _draw_branches(ax: Axes, branches: list[Branch], level: Partition, floor: float) -> None:
    """A branch has the colour of its community in `level`, or is grey if it holds several."""
    tips = [branch for branch in branches if not branch.children]
    spots = {tip: (floor, float(place)) for place, tip in enumerate(tips)}
    lines: dict[str, list[tuple[Branch, Any]]] = {"forks": [], "branches": []}
    for fork in (branch for branch in reversed(branches) if branch.children):
        x, starts = fork.height, [spots[child] for child in fork.children]
        spots[fork] = x, (starts[0][1] + starts[-1][1]) / 2
        lines["forks"].append((fork, [(x, starts[0][1]), (x, starts[-1][1])]))
        lines["branches"] += [(c, [spots[c], (x, spots[c][1])]) for c in fork.children]
    for name, pairs in lines.items():
        owners, segments = zip(*pairs, strict=True)
        labels = level.labels[[owner.leader for owner in owners]]
        is_within = level.sizes[labels] >= [owner.size for owner in owners]
        inks = rgba(np.where(is_within, labels % len(PALETTE), -1))
        style = {"linewidths": 1.2, "capstyle": "projecting", "gid": name, "clip_on": False}
        drawn = matplotlib("collections").LineCollection(segments, colors=inks, **style)
        ax.add_collection(drawn, autolim=False)
    ax.set(ylim=(len(tips) - 0.3, -0.7), yticks=[])

    size = min(0.85 * canvas.size_in_points(ax)[1] / len(tips), 8)
    if size >= _LEAST_POINTS:
        ax.tick_params(axis="y", length=0)
        ax.set_yticks(range(len(tips)), [tip.name for tip in tips], **literal(size))


def _mark_level(ax: Axes, level: Partition, heights: Floats, floor: float) -> str:
    """Draw a line between the merges that `level` has made and the rest, and say what it is."""
    made = heights.size + 1 - len(level)
    facts = counted(len(level), "community", "communities")
    facts += "" if np.isnan(level.modularity) else f", with modularity {level.modularity:.3f}"
    if not 0 <= made < heights.size:
        return f"The level of {facts}, is {'finer than this' if made < 0 else 'the root'}."
    scale = ax.xaxis.get_transform()
    middle = scale.transform(np.append(floor, heights)[made : made + 2]).mean(keepdims=True)
    cut = scale.inverted().transform(middle)[0]
    ax.axvline(cut, color=FAINT_INK, linewidth=0.8, linestyle=(0, (4, 3)))
    return f"The dashed line gives {facts}."


def _scale_heights(ax: Axes, heights: Floats, *, is_whole: bool) -> float:
    """Set up the axis of heights, and return the one at which the leaves stand."""
    low, high = float(heights.min()), float(heights.max())
    if low > _HEIGHTS[0] and high > _SKEWED * np.median(heights):
        ax.set(xscale="log", xlim=(low / 1.5, high * 1.1))
        canvas.plain_numbers(ax.xaxis)
        return low / 1.5
    span = high - low or abs(high) or 1.0
    floor = min(low, 0.0) if is_whole else low - 0.05 * span
    ax.set_xlim(floor, high + 0.02 * span)
    ax.xaxis.get_offset_text().set_size(8)
    return floor
