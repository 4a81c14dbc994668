"""The top of a `Dendrogram` or of a `Hierarchy`, in the one form that trees are drawn from."""

from collections import deque
from dataclasses import dataclass, field

import numpy as np

from coterie.results.dendrogram import Dendrogram
from coterie.results.hierarchy import Hierarchy
from coterie.runtime.arrays import Floats
from coterie.runtime.wording import counted, shortened
from coterie.viz.canvas import NAME_LENGTH, community_title


@dataclass(eq=False)
class Branch:
    size: int
    leader: int  # its best-connected node
    name: str
    height: float = 0.0  # at which its children join
    children: list["Branch"] = field(default_factory=list)

    def descendants(self) -> list["Branch"]:
        """Itself first, each branch before its children, and the tips in the order drawn."""
        found, waiting = [], [self]
        while waiting:
            found.append(branch := waiting.pop())
            waiting += reversed(branch.children)
        return found


def top_of_dendrogram(tree: Dendrogram, heights: Floats) -> Branch:
    """The root over the last merges, which are to be drawn at these `heights`."""
    n, degrees = tree.nodes.size, tree.graph.degrees.tolist()
    leaders = list(range(n))
    for left, right in zip(*tree.linkage[:, :2].astype(int).T.tolist(), strict=True):
        leaders.append(max(leaders[left], leaders[right], key=degrees.__getitem__))

    def branch(cluster: int) -> Branch:
        size = 1 if cluster < n else int(tree.linkage[cluster - n, 3])
        return Branch(size, leaders[cluster], _named(tree.nodes[leaders[cluster]], size))

    forks: dict[int, Branch] = {}
    for merge, height in enumerate(heights.tolist(), n - 1 - heights.size):
        children = [forks.get(c) or branch(c) for c in map(int, tree.linkage[merge, :2])]
        forks[n + merge] = fork = branch(n + merge)
        fork.height, fork.children = height, sorted(children, key=lambda child: -child.size)
    return forks[2 * n - 2]


def top_of_hierarchy(tree: Hierarchy, max_tips: int) -> Branch:
    """The root, at height 0, over communities that are opened level by level while there is room.

    The children of a community of level i join at the height −(i + 1).
    """
    graph, n = tree.leaves.graph, tree.nodes.size
    degrees = np.zeros(n) if graph is None else graph.degrees
    root, n_tips = Branch(n, 0, ""), 1
    waiting = deque([(root, np.arange(n), 0)])
    while waiting:
        parent, members, depth = waiting.popleft()
        level = tree.levels[depth]
        labels = level.labels[members]
        present, sizes = np.unique(labels, return_counts=True)
        present = present[(-sizes).argsort(kind="stable")]
        if parent is not root and (present.size == 1 or n_tips + present.size - 1 > max_tips):
            continue
        shown = present if present.size <= max_tips else present[: max_tips - 1]
        for label in shown:
            own = members[labels == label]
            leader = own[degrees[own].argmax()]
            name = f"{community_title(level.ids[label])}: {_named(tree.nodes[leader], own.size)}"
            parent.children.append(Branch(own.size, leader, name))
            if depth + 1 < len(tree.levels):
                waiting.append((parent.children[-1], own, depth + 1))
        if rest := present.size - shown.size:  # as large as the root, so it has no one colour
            parent.children.append(Branch(n, 0, counted(rest, "smaller one")))
        parent.height, n_tips = -depth, n_tips + len(parent.children) - 1
    return root


def _named(leader: object, size: int) -> str:
    return shortened(leader, NAME_LENGTH) + (f" and {size - 1:,} more" if size > 1 else "")
