"""A tree of communities, from single nodes up to the whole graph."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coterie.graph.adjacency import Adjacency, row, weight_at
from coterie.graph.graph import Graph
from coterie.graph.groups import UNSET
from coterie.measures.nulls import NullModel, null_model
from coterie.results.display import dendrogram_html
from coterie.results.partition import Partition, scored_partition
from coterie.runtime.arrays import Floats, Indices
from coterie.runtime.errors import InputError, check_community_count
from coterie.runtime.kernels import inlined, kernel
from coterie.runtime.records import Record
from coterie.runtime.threads import Team

_ROUNDING = 1e-13  # levels whose modularity differs by less are tied


@dataclass(frozen=True, eq=False, repr=False)
class Dendrogram(Record):
    """The n − 1 merges that join a graph's n nodes into one community.

    >>> import coterie as ct
    >>> tree = ct.greedy_modularity([(1, 2), (2, 3), (3, 1), (3, 4), (4, 5), (5, 6), (6, 4)])
    >>> tree.best().communities
    [{1, 2, 3}, {4, 5, 6}]
    >>> len(tree.cut(3))
    3

    Attributes:
        graph: The graph, on which the levels are scored.
        linkage: SciPy's linkage matrix. Row i holds the two clusters that become cluster n + i,
            the height, and the number of nodes. Clusters below n are the nodes, in order.
        finest: The most communities that `cut` can give. It is n unless a divisive method stopped
            early, in which case the nodes of each undivided community join at height 0.
        resolution: The resolution at which `best` compares the levels by default.
    """

    graph: Graph
    linkage: Floats
    finest: int
    resolution: float = 1.0

    def __post_init__(self) -> None:
        _check_linkage(self.linkage, self.graph.n_nodes)
        super().__post_init__()

    def __repr__(self) -> str:
        return f"<Dendrogram: {self.nodes.size:,} nodes, {self.finest:,} levels>"

    def _repr_html_(self) -> str:
        return dendrogram_html(self)

    @property
    def nodes(self) -> NDArray[Any]:
        return self.graph.nodes

    def cut(self, n_communities: int) -> Partition:
        """The level with exactly `n_communities` communities."""
        n_communities = check_community_count("n_communities", n_communities, self.nodes.size)
        if n_communities > self.finest:
            raise InputError(
                f"this tree was divided only as far as {self.finest:,} communities; "
                f"build it again with n_communities={n_communities}"
            )
        return self._level(self.nodes.size - n_communities, self._null(self.resolution))

    def best(self, *, resolution: float | None = None, null: str = "configuration") -> Partition:
        """The level of highest modularity. Of levels that tie, it is the finest."""
        model = self._null(self.resolution if resolution is None else resolution, null)
        links, first = self.graph.links, self.nodes.size - self.finest
        gains = np.zeros(len(self.linkage))
        Team(1).run(_add_joined_weights, links.n_nodes, links.offsets, links, self._forest, gains)
        volumes = model.masses[:, [0, -1]].copy(order="C")
        _subtract_expected_weights(self._forest, volumes, model.scale, gains)
        levels = np.append(0, gains[first:].cumsum())
        is_best = levels >= levels.max() - _ROUNDING * self.graph.total_weight
        return self._level(first + int(is_best.argmax()), model)

    def _null(self, resolution: float, name: str = "configuration") -> NullModel:
        return null_model(self.graph, name, resolution)

    def _level(self, n_merges: int, null: NullModel) -> Partition:
        labels = np.empty(self.nodes.size, np.uint32)
        _label_by_root(self._forest, n_merges, labels)
        return scored_partition(self.graph, labels, Team(1), null=null)

    @cached_property
    def _forest(self) -> "_Forest":
        forest = _Forest.of_singletons(self.nodes.size)
        forest.merge(nodes_merged(self.linkage), 0, np.empty(self.linkage.shape))
        return forest


def _check_linkage(linkage: Floats, n: int) -> None:
    """The kernels below rely on each cluster being merged once, and after it is made."""
    if np.shape(linkage) != (max(n - 1, 0), 4):
        raise InputError(f"a linkage of {n:,} nodes has 4 columns and a row for each merge")
    children = linkage[:, :2]
    valid = (children >= 0) & (children < n + np.arange(n - 1)[:, None])
    if valid.all():
        numbers = children.astype(np.int64)
        valid = np.bincount(numbers.ravel())[numbers] == 1
    if not valid.all():
        raise InputError(
            f"row {valid.argmin() // 2} of the linkage merges a cluster that does not exist yet, "
            "or that another row merges too"
        )


def dendrogram_of(
    graph: Graph,
    pairs: Indices,
    heights: Floats | None = None,
    *,
    top: float | None = None,
    undivided: int = 0,
    resolution: float = 1.0,
) -> Dendrogram:
    """The tree in which merge i joins the clusters that hold the two nodes `pairs[i]`.

    Without `heights`, the merges are numbered from 1, after the first `undivided`, which are no
    levels. Clusters that `pairs` leave apart join last, the smallest first, at the height `top`:
    by default, twice that of the highest merge.
    """
    n = graph.n_nodes
    linkage = np.empty((max(n - 1, 0), 4))
    forest = _Forest.of_singletons(n)
    forest.merge(pairs, 0, linkage)
    apart = np.flatnonzero(forest.merged_at == UNSET)
    apart = apart[forest.sizes[apart].argsort(kind="stable")]
    forest.merge(np.column_stack([apart[:-1], apart[1:]]), len(pairs), linkage)

    if heights is None:
        linkage[:, 2] = np.arange(1 - undivided, n - undivided).clip(min=0)
    else:
        highest = float(heights.max(initial=0))
        linkage[:, 2] = top or min(2 * highest or 1.0, np.finfo(float).max)
        linkage[: len(pairs), 2] = np.maximum.accumulate(heights)  # rounding may undo the order
    return Dendrogram(graph, linkage, n - undivided, resolution)


def nodes_merged(linkage: Floats) -> Indices:
    """For each row of a linkage matrix, a node from each of its two clusters."""
    pairs = linkage[:, :2].astype(np.uint32, order="C")
    _descend_to_nodes(pairs)
    return pairs


class _Forest(NamedTuple):
    """Union by size that remembers when each root lost its place, and so holds every level."""

    parents: Indices
    merged_at: Indices  # the merge that gave each node its parent; `UNSET` for a root
    sizes: Indices
    clusters: Indices  # each root's number in the linkage matrix
    absorbed: Indices  # the root that each merge gave a parent

    @staticmethod
    def of_singletons(n: int) -> "_Forest":
        nodes = np.arange(n, dtype=np.uint32)
        never = np.full_like(nodes, UNSET)
        return _Forest(nodes, never, np.ones_like(nodes), nodes.copy(), np.empty_like(nodes))

    def merge(self, pairs: NDArray[Any], done: int, linkage: Floats) -> None:
        """Follow `done` merges with those of `pairs`, and fill in all but their heights."""
        _merge_pairs(self, np.ascontiguousarray(pairs, np.uint32), done, linkage)


@inlined
def _root(forest: _Forest, node: int, n_merges: int) -> int:
    while forest.merged_at[node] < n_merges:
        node = forest.parents[node]
    return node


@kernel
def _merge_pairs(forest: _Forest, pairs: Indices, done: int, linkage: Floats) -> None:
    for merge in range(done, done + pairs.shape[0]):
        large = _root(forest, pairs[merge - done, 0], merge)
        small = _root(forest, pairs[merge - done, 1], merge)
        if forest.sizes[large] < forest.sizes[small]:
            large, small = small, large
        forest.parents[small], forest.merged_at[small], forest.absorbed[merge] = large, merge, small
        forest.sizes[large] += forest.sizes[small]
        linkage[merge, 0] = min(forest.clusters[large], forest.clusters[small])
        linkage[merge, 1] = max(forest.clusters[large], forest.clusters[small])
        linkage[merge, 3] = forest.sizes[large]
        forest.clusters[large] = forest.parents.size + merge


@kernel
def _descend_to_nodes(pairs: Indices) -> None:
    n = pairs.shape[0] + 1
    for merge in range(n - 1):
        for side in range(2):
            if pairs[merge, side] >= n:
                pairs[merge, side] = pairs[pairs[merge, side] - n, 0]


@kernel
def _label_by_root(forest: _Forest, n_merges: int, labels: Indices) -> None:
    for node in range(labels.size):
        labels[node] = _root(forest, node, n_merges)


@kernel
def _add_joined_weights(
    first: int, last: int, links: Adjacency, forest: _Forest, gains: Floats
) -> None:
    """Credit each edge to the merge that brings its ends together."""
    for node in range(first, last):
        for entry in row(links, node):
            early, late, merge = node, links.neighbours[entry], 0
            if early < late:
                while early != late:
                    if forest.merged_at[early] > forest.merged_at[late]:
                        early, late = late, early
                    early, merge = forest.parents[early], forest.merged_at[early]
                gains[merge] += weight_at(links, entry)


@kernel
def _subtract_expected_weights(
    forest: _Forest, volumes: Floats, scale: float, gains: Floats
) -> None:
    for merge in range(gains.size):
        small = forest.absorbed[merge]
        large = forest.parents[small]
        for side in range(2):
            gains[merge] -= volumes[large, side] * scale * volumes[small, 1 - side]
            volumes[large, side] += volumes[small, side]
