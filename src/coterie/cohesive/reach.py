"""Which nodes lie within so many hops of which: breadth-first search from 64 sources at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from coterie.cohesive.views import adjacent
from coterie.graph.adjacency import Adjacency
from coterie.runtime.arrays import Flags, Indices
from coterie.runtime.bits import WORD, Bits, bit, words_for
from coterie.runtime.kernels import kernel


class _Wave(NamedTuple):
    """Scratch space. The words, which have a bit for each source, are 0 between uses.

    Attributes:
        reached: The sources that have reached each node.
        arriving: Those that first reach it in this hop.
        front: The nodes that some source first reached in the last hop.
        carried: Those sources, for each node of the front.
        next_front: The nodes that some source first reaches in this hop.
        nodes: The nodes that any source has reached.
        inside: The nodes that paths may use, where paths are confined.
    """

    reached: Bits
    arriving: Bits
    carried: Bits
    front: Indices
    next_front: Indices
    nodes: Indices
    inside: Flags


class Reach:
    """Short distances in one graph, for one thread. A query costs only what it touches."""

    def __init__(self, links: Adjacency) -> None:
        n = links.n_nodes
        self.links = links
        reached, arriving, carried = np.zeros((3, n), np.uint64)
        front, next_front, nodes = np.empty((3, n + 1), np.uint32)
        inside = np.zeros(n, np.bool_)
        self._wave = _Wave(reached, arriving, carried, front, next_front, nodes, inside)
        self._places = np.full(n, -1, np.int32)

    def spread(self, sources: Indices, hops: int, confined: bool = False) -> tuple[Indices, Bits]:
        """The nodes within `hops` of any source. Bit i % 64 of a word stands for source i."""
        count = _spread(self.links, sources, hops, confined, self._wave)
        return self._wave.nodes[:count].copy(), self._wave.carried[:count].copy()

    def ball(self, centres: Indices, hops: int) -> Indices:
        """The nodes within `hops` of any of `centres`, ascending."""
        return np.sort(self.spread(centres, hops)[0])

    def matrix(
        self,
        nodes: Indices,
        hops: int,
        tick: Callable[[], None] = lambda: None,
        *,
        confined: bool = False,
    ) -> Bits:
        """Which of `nodes` are within `hops` of each other; by paths among them, if `confined`."""
        near = np.zeros((nodes.size, words_for(nodes.size)), np.uint64)
        self._places[nodes], self._wave.inside[nodes] = np.arange(nodes.size), True
        for word in range(near.shape[1]):
            tick()
            reached, masks = self.spread(nodes[word * WORD :][:WORD], hops, confined)
            places = self._places[reached]
            near[places[places >= 0], word] = masks[places >= 0]
        self._places[nodes], self._wave.inside[nodes] = -1, False
        return near

    def all_within(self, nodes: Indices, hops: int, *, confined: bool) -> bool:
        """Whether `nodes` are within `hops` of each other; by paths among them, if `confined`."""

        def reach_all(sources: Indices, hops: int) -> bool:
            reached, masks = self.spread(sources, hops, confined)
            pairs = np.bitwise_count(masks[self._wave.inside[reached]]).sum()
            return int(pairs) == sources.size * nodes.size

        self._wave.inside[nodes] = True
        blocks = (nodes[first : first + WORD] for first in range(0, nodes.size, WORD))
        has_centre = nodes.size > WORD and reach_all(self._hub(nodes), hops // 2)
        verdict = has_centre or all(reach_all(block, hops) for block in blocks)
        self._wave.inside[nodes] = False
        return verdict

    def _hub(self, nodes: Indices) -> Indices:
        return nodes[[(self.links.offsets[nodes + 1] - self.links.offsets[nodes]).argmax()]]


@kernel
def _spread(links: Adjacency, sources: Indices, hops: int, confined: bool, wave: _Wave) -> int:
    """Leave the nodes reached in `wave.nodes` and their words in `wave.carried`, and count them."""
    reached, arriving = wave.reached, wave.arriving
    n_nodes, n_next = 0, sources.size
    for index, source in enumerate(sources):
        wave.next_front[index], arriving[source] = source, bit(index)
    while n_next:
        n_front, n_next = n_next, 0
        for index, node in enumerate(wave.next_front[:n_front]):
            wave.nodes[n_nodes] = node
            n_nodes += reached[node] == 0
            wave.front[index], wave.carried[index] = node, arriving[node]
            reached[node] |= arriving[node]
            arriving[node] = 0
        for index in range(n_front if hops else 0):
            carried = wave.carried[index]
            for node in adjacent(links, wave.front[index]):
                if not confined or wave.inside[node]:
                    fresh = carried & ~reached[node]
                    wave.next_front[np.uint64(n_next)] = node
                    n_next += (fresh != 0) & (arriving[node] == 0)
                    arriving[node] |= fresh
        hops -= 1
    for index, node in enumerate(wave.nodes[:n_nodes]):
        wave.carried[index], reached[node] = reached[node], 0
    return n_nodes
