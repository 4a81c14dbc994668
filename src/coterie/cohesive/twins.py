"""Nodes with the same neighbours, such as the leaves of one hub.

Twins are two hops apart and equally far from every other node. So for k > 1 a maximal k-clique
holds all of a set of twins or none, and a search needs only a few of them.
"""

from typing import NamedTuple

import numpy as np

from coterie.cohesive.degeneracy import induced
from coterie.graph.adjacency import Adjacency
from coterie.runtime.arrays import Indices, Offsets


class Thinned(NamedTuple):
    """A graph without its spare twins. Node i stands for `members[offsets[i]:offsets[i + 1]]`."""

    links: Adjacency
    offsets: Offsets
    members: Indices

    def expand(self, nodes: Indices) -> Indices:
        """The nodes of the whole graph that `nodes` stand for."""
        if self.members.size == self.links.n_nodes:
            return nodes
        starts = self.offsets[nodes]
        return self.members[_ranges(starts, self.offsets[nodes + 1] - starts)]


def thinned(links: Adjacency, kept: int) -> Thinned:
    """`links` with at most `kept` of each set of twins. The first stands for those left out."""
    firsts = _first_twins(links)
    order = firsts.argsort(kind="stable")
    ranks = np.arange(order.size) - firsts[order].searchsorted(firsts[order])
    proxies, spare = np.arange(order.size), order[ranks >= kept]
    proxies[spare] = firsts[spare]
    nodes, counts = np.unique(proxies, return_counts=True)
    return Thinned(
        induced(links, nodes.astype(np.uint32)) if spare.size else links,
        np.append(0, counts.cumsum()),
        proxies.argsort(kind="stable").astype(np.uint32),
    )


def _first_twins(links: Adjacency) -> Offsets:
    """For each node, the first with the same neighbours. A node that has none is its own."""
    n, counts, offsets = links.n_nodes, links.counts().astype(np.int64), links.offsets
    tags = np.random.default_rng(0).integers(2**64, size=n, dtype=np.uint64)
    totals = np.append(np.uint64(0), tags[links.neighbours].cumsum())
    sums = totals[offsets[1:]] - totals[offsets[:-1]]
    _, firsts, kinds = np.unique(sums, return_index=True, return_inverse=True)
    firsts = np.where((counts > 0) & (counts == counts[firsts[kinds]]), firsts[kinds], np.arange(n))

    # Equal sums only suggest equal rows.
    later = np.flatnonzero(firsts != np.arange(n))
    own, other = (_ranges(offsets[nodes], counts[later]) for nodes in (later, firsts[later]))
    mistaken = later.repeat(counts[later])[links.neighbours[own] != links.neighbours[other]]
    firsts[mistaken] = mistaken
    return firsts


def _ranges(starts: Offsets, counts: Offsets) -> Offsets:
    """The runs of `counts` numbers from each of `starts`, end to end."""
    return (starts - counts.cumsum() + counts).repeat(counts) + np.arange(counts.sum())
