"""Branch and bound for the least cut, over ever longer tails of the nodes.

The nodes are put in a fixed order. With the first d of them given sides, a cut has three parts: the
edges among those, the edges from those to the rest, and the edges among the rest. The first is
known and the second is least under a greedy choice. The least third is the answer to the same
problem on the last n − d nodes, so those are solved first, from the shortest tail up.

Verfaillie, Lemaître and Schiex (1996), "Russian doll search".
"""

from typing import NamedTuple

import numpy as np

from coterie.cuts.ticks import Tick
from coterie.graph.adjacency import Adjacency
from coterie.runtime.arrays import Floats, Indices, Offsets
from coterie.runtime.kernels import inlined, kernel

_WORK_PER_CALL = 3_000_000
_CLEARLY = 1 - 1e-12  # a cut must be below this share of another to count as less


class _Tree(NamedTuple):
    """A depth-first search. Row d of an array is for the moment before node d is given a side."""

    weights: Floats  # the adjacency matrix
    least: Floats  # [d, r]: the least cut among the nodes from d on, with r of them on side 0
    costs: Floats  # [d, side, node]: the weight to earlier nodes that a side would cut
    cuts: Floats  # among the earlier nodes
    lacking: Offsets  # nodes that side 0 still needs
    untried: Offsets  # how many sides node d has yet to try
    sides: Indices
    best_sides: Indices
    scratch: Floats


class TailSearch:
    """Finds the least cut with `size` nodes on side 0, given `sides` that have this `cut`.

    If `run` is interrupted, `sides` is the best so far and `bound` still holds.
    """

    def __init__(self, links: Adjacency, size: int, sides: Indices, cut: float) -> None:
        n, weights = links.n_nodes, links.to_scipy().toarray()
        self._order, self._size, self._cut = _most_attached_first(weights), size, cut
        self.bound, self.is_finished = 0.0, False
        self._tree = _Tree(
            np.ascontiguousarray(weights[self._order][:, self._order]),
            np.zeros((n + 1, n + 1)),
            np.zeros((n + 1, 2, n)),
            np.zeros(n + 1),
            np.zeros(n + 1, np.int64),
            np.zeros(n + 1, np.int64),
            np.zeros(n, np.uint32),
            sides[self._order],
            np.empty(n),
        )

    @property
    def sides(self) -> Indices:
        return self._tree.best_sides[self._order.argsort()]

    def run(self, tick: Tick) -> None:
        least, n = self._tree.least, self._order.size
        for first in range(n - 2, -1, -1):
            length = n - first
            wanted = range(max(self._size - first, 0), min(self._size, length) + 1)
            for size in wanted:
                if length - size < size and length - size in wanted:
                    least[first, size] = least[first, length - size]
                elif 0 < size < length:
                    least[first, size] = self._solve(first, size, tick)
            self.bound = max(self.bound, float(least[first, wanted].min()))
        self.is_finished = True

    def _solve(self, first: int, size: int, tick: Tick) -> float:
        """The least cut of a tail, or the known cut of the whole graph if that is lower."""
        tree, cut = self._tree, self._cut
        if first:  # at worst, all of the first node's edges join a cut of the next tail
            shorter = tree.least[first + 1, size - 1 : size + 1].min()
            cut = min(cut, shorter + tree.weights[first, first:].sum())
        tree.costs[first], tree.cuts[first], tree.lacking[first] = 0.0, 0.0, size
        # With equal sides, a mirror image gives nothing new.
        tree.untried[first] = 1 if 2 * size == self._order.size - first else 2
        depth = first
        while depth >= first:
            tick()
            depth, cut = _explore(tree, first, depth, cut)
        return cut


def _most_attached_first(weights: Floats) -> Offsets:
    """An order in which each node has much weight to those before it, so that choices tell soon."""
    attachment, order = weights.sum(axis=1) * 1e-6, np.empty(len(weights), np.int64)
    for place in range(order.size):
        order[place] = node = attachment.argmax()
        attachment += weights[node]
        attachment[node] = -np.inf
    return order


@kernel
def _explore(tree: _Tree, first: int, depth: int, best: float) -> tuple[int, float]:
    """Go on searching from `depth`, which falls below `first` at the end. Also returns the best."""
    weights, least, costs, cuts, lacking, untried, sides, best_sides, _ = tree
    n, work = sides.size, 0
    while depth >= first and work < _WORK_PER_CALL:
        if not untried[depth]:
            depth -= 1
            continue
        untried[depth] -= 1
        cheaper = int(costs[depth, 1, depth] < costs[depth, 0, depth])
        side, rest = cheaper if untried[depth] else 1 - cheaper, depth + 1
        sides[depth], lacking[rest] = side, lacking[depth] - (side == 0)
        cuts[rest] = cuts[depth] + costs[depth, side, depth]
        if not 0 <= lacking[rest] <= n - rest:
            continue
        allowance = best * _CLEARLY - cuts[rest] - least[rest, lacking[rest]]
        if allowance <= 0:
            continue
        for node in range(np.uint64(rest), np.uint64(n)):
            costs[rest, side, node] = costs[depth, side, node]
            costs[rest, 1 - side, node] = costs[depth, 1 - side, node] + weights[depth, node]
        work += n - depth
        if not _can_cost_less(tree, rest, allowance):
            continue
        if rest < n:
            depth, untried[rest] = rest, 2
        else:
            best = cuts[n]
            for node in range(n if first == 0 else 0):
                best_sides[node] = sides[node]
    return depth, best


@inlined
def _can_cost_less(tree: _Tree, rest: int, allowance: float) -> bool:
    """Whether the nodes from `rest` on can cut less than `allowance` to those before them.

    Each takes its cheaper side. If too many want one side, those that mind least must switch.
    """
    on_0, on_1, regrets = tree.costs[rest, 0, rest:], tree.costs[rest, 1, rest:], tree.scratch
    for_0 = for_1 = 0
    for i in range(on_0.size):
        allowance -= min(on_0[i], on_1[i])
        for_0, for_1 = for_0 + (on_0[i] < on_1[i]), for_1 + (on_1[i] < on_0[i])
    surplus = max(for_0 - tree.lacking[rest], for_1 - (on_0.size - tree.lacking[rest]))
    if allowance <= 0 or surplus <= 0:
        return allowance > 0
    sign, count = 1.0 if for_0 > tree.lacking[rest] else -1.0, 0
    for i in range(on_0.size):
        regrets[count] = sign * (on_1[i] - on_0[i])
        count += regrets[count] > 0
    for _ in range(surplus):
        lowest = 0
        for i in range(1, count):
            lowest = i if regrets[i] < regrets[lowest] else lowest
        allowance -= regrets[lowest]
        if allowance <= 0:
            return False
        count -= 1
        regrets[lowest] = regrets[count]
    return True
