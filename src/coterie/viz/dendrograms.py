"""`dendrogram`: a tree of merges, coloured by one of its levels."""

import numpy as np

from coterie.results.dendrogram import Dendrogram
from coterie.results.partition import Partition
from coterie.runtime.arrays import Floats
from coterie.runtime.errors import InputError, check_count
from coterie.runtime.wording import counted, shortened
from coterie.viz import canvas
from coterie.viz.canvas import NAME_LENGTH, Axes, literal, matplotlib
from coterie.viz.colours import FAINT_INK, in_turn, rgba

_ROW_INCHES = 0.125
_LEAST_POINTS = 4.0  # smaller names cannot be read
_SKEWED = 12  # heights whose top is this many times their median get a logarithmic axis
_HEIGHTS = (1e-150, 1e150)  # Matplotlib overflows on an axis much longer than this


def dendrogram(
    tree: Dendrogram,
    *,
    ax: Axes | None = None,
    n_communities: int | None = None,
    max_leaves: int = 80,
) -> Axes:
    """Draw `tree` with its leaves down the left, and return the Matplotlib axes.

    Args:
        n_communities: The level to colour and mark. By default, that of highest modularity.
        max_leaves: A larger tree is shown from its root down to this many branches. Each is named
            after its best-connected node.

    >>> import coterie as ct
    >>> from matplotlib.figure import Figure
    >>> tree = ct.paris([(1, 2), (2, 3), (3, 1), (3, 4), (4, 5), (5, 6), (6, 4)])
    >>> ax = ct.viz.dendrogram(tree, ax=Figure().subplots())
    """
    canvas.check_axes(ax)
    if not isinstance(tree, Dendrogram):
        raise InputError(
            f"this draws a Dendrogram, such as paris(graph) gives, not {type(tree).__name__}"
        )
    n = tree.nodes.size
    count = min(check_count("max_leaves", max_leaves, least=2), n)
    level = tree.best() if n_communities is None else tree.cut(n_communities)
    ax = canvas.axes_for(ax, 6.5, min(max(_ROW_INCHES * count + 0.9, 2.5), 40))
    canvas.keep_spines(ax, "bottom")
    if n < 2:
        ax.set(xticks=[], yticks=[])
        canvas.caption(ax, [f"A tree of {counted(n, 'node')} has no merges."])
        return ax

    first, first_above = n - count, n - len(level)  # the first merge drawn, and the first not made
    heights = tree.linkage[:, 2].clip(-_HEIGHTS[1], _HEIGHTS[1])
    floor = _scale_heights(ax, heights[first:], is_whole=first == 0)
    leaves, leaders = _leaves(tree, first), _leaders(tree)
    colours = in_turn(len(level))[level.labels]

    spots = {cluster: (floor, float(place)) for place, cluster in enumerate(leaves)}
    branches, inks = [], []
    for merge, children in enumerate(tree.linkage[first:, :2].astype(np.int64).tolist(), first):
        x, y = max(heights[merge], floor), sum(spots[child][1] for child in children) / 2
        spots[n + merge] = x, y
        branches += [[spots[child], (x, spots[child][1]), (x, y)] for child in children]
        inks += [colours[leaders[child]] if child < n + first_above else -1 for child in children]
    lines = matplotlib("collections").LineCollection(
        branches, colors=rgba(np.array(inks)), linewidths=1.2, gid="branches", clip_on=False
    )
    ax.add_collection(lines, autolim=False)
    ax.set_ylim(count - 0.3, -0.7)

    note = _mark_level(ax, level, np.maximum(heights[first:], floor), floor)
    hidden = [f"The top {count:,} branches of {n:,} nodes are shown."] * (first > 0)
    canvas.caption(ax, ["Height of merge.", note, *hidden])
    _name_leaves(ax, tree, leaves, leaders)
    return ax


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
    return floor


def _leaves(tree: Dendrogram, first: int) -> list[int]:
    """The clusters that exist before merge `first`, in an order in which no branches cross."""
    n, leaves = tree.nodes.size, []
    waiting = [2 * n - 2]
    while waiting:
        if (cluster := waiting.pop()) < n + first:
            leaves.append(cluster)
        else:
            waiting += sorted(map(int, tree.linkage[cluster - n, :2]), key=lambda c: _size(tree, c))
    return leaves


def _size(tree: Dendrogram, cluster: int) -> int:
    n = tree.nodes.size
    return 1 if cluster < n else int(tree.linkage[cluster - n, 3])


def _leaders(tree: Dendrogram) -> list[int]:
    """The best-connected node of each cluster."""
    degrees, leaders = tree.graph.degrees.tolist(), list(range(tree.nodes.size))
    for left, right in tree.linkage[:, :2].astype(np.int64).tolist():
        one, other = leaders[left], leaders[right]
        leaders.append(one if degrees[one] >= degrees[other] else other)
    return leaders


def _name_leaves(ax: Axes, tree: Dendrogram, leaves: list[int], leaders: list[int]) -> None:
    size = min(0.85 * canvas.size_in_points(ax)[1] / len(leaves), 8)
    if size < _LEAST_POINTS:
        ax.set_yticks([])
        return
    names = [
        shortened(tree.nodes[leaders[leaf]], NAME_LENGTH)
        + (f" and {_size(tree, leaf) - 1:,} more" if _size(tree, leaf) > 1 else "")
        for leaf in leaves
    ]
    ax.tick_params(axis="y", length=0)
    ax.set_yticks(range(len(leaves)), names, **literal(size))
