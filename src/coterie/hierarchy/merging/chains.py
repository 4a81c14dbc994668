"""Merging by nearest-neighbour chains, under any rule but `MODULARITY`.

Under these rules no merge brings a third cluster nearer. So two clusters that are each other's
nearest can merge at once, and the merges be sorted afterwards. Following nearest neighbours leads
to such a pair, by plain scans of rows. A hub that takes in its neighbours one by one is scanned for
each, though: once that has cost more than the queue would have, the queue does the rest.

Müllner, "Modern hierarchical, agglomerative clustering algorithms" (2011).
"""

from typing import NamedTuple

import numpy as np

from coterie.graph.adjacency import Adjacency
from coterie.graph.groups import UNSET
from coterie.graph.union_find import flatten, root_of, singletons
from coterie.hierarchy.edges import EdgeList
from coterie.hierarchy.merging.queue import merge_cheapest
from coterie.hierarchy.merging.rules import combine, cost_of, distance
from coterie.hierarchy.records import Records
from coterie.runtime.arrays import Flags, Floats, Indices, Offsets
from coterie.runtime.kernels import inlined, kernel
from coterie.runtime.progress import Report

_LINK = np.dtype([("value", "f8"), ("n_edges", "u4"), ("other", "u4")], align=True)

_SCANS_PER_MOVE = 64  # scanning a link this often costs about as much as moving it in the queue
_FREE_SCANS, _FREE_PASSES = 250_000, 4  # what the chains may spend before they have earned it
_SCANS_PER_CALL = 4_000_000


class _Clusters(NamedTuple):
    """Each is named by its first node. Its links lie in some of its members' rows, which form a
    ring. Until it is scanned, its links may name a cluster that has merged, or name one twice."""

    rule: int
    masses: Floats
    parents: Indices
    links: Records
    starts: Offsets
    stops: Offsets
    next_rows: Indices
    gathered: Records  # the links of the cluster being scanned
    places: Indices  # in `gathered`, of the link to each cluster; `UNSET` between scans


class _Walk(NamedTuple):
    """The chain, and the merges so far. Chains start from each node, and then from each merge."""

    chain: Indices
    reaches: Floats  # the cost of the link that led to each cluster of the chain
    sizes: Indices  # how many links each had then
    is_chained: Flags
    turns: Offsets  # when each cluster is to start a chain
    pairs: Indices
    costs: Floats


def merge_nearest(
    links: Adjacency, values: Floats, masses: Floats, rule: int, report: Report
) -> tuple[Indices, Floats]:
    """`merge_cheapest`, with a value for each entry of `links`. It changes the `masses`."""
    n = masses.size
    clusters = _single_nodes(links, values, masses, rule)
    (chain, sizes), pairs = np.empty((2, n), np.uint32), np.empty((n, 2), np.uint32)
    walk = _Walk(chain, np.empty(n), sizes, np.zeros(n, bool), np.arange(n), pairs, np.empty(n))
    done = turn = depth = 0
    credit = _FREE_SCANS + _FREE_PASSES * values.size
    while (depth or turn < n + done) and credit > 0:
        report("merging", done, n - 1)
        budget = min(credit, _SCANS_PER_CALL)
        done, turn, depth, scans, moves = _follow_chains(clusters, walk, done, turn, depth, budget)
        credit += _SCANS_PER_MOVE * moves - scans

    if credit <= 0:
        left = _edges_between(links._replace(weights=values), clusters.parents)
        rest, costs = merge_cheapest(left, masses, rule, report, done)
        pairs[done : done + costs.size], walk.costs[done : done + costs.size] = rest, costs
        done += costs.size
    pairs, costs = pairs[:done], walk.costs[:done]
    _raise_to_parts(pairs, costs, np.zeros(n))
    order = costs.argsort(kind="stable")
    return pairs.take(order, axis=0), costs[order]


def _single_nodes(links: Adjacency, values: Floats, masses: Floats, rule: int) -> _Clusters:
    n, entries = masses.size, np.empty(values.size, _LINK)
    entries["value"], entries["n_edges"], entries["other"] = values, 1, links.neighbours
    rows = entries, links.offsets, links.offsets[1:].copy(), singletons(n)
    scratch = np.empty(n, _LINK), np.full(n, UNSET, np.uint32)
    return _Clusters(rule, masses, singletons(n), *rows, *scratch)


def _edges_between(links: Adjacency, parents: Indices) -> EdgeList:
    """The edges that join two clusters, with those as their ends."""
    flatten(parents)
    sources, targets, values = EdgeList.of(links)
    sources, targets = parents[sources], parents[targets]
    apart = sources != targets
    return EdgeList(sources[apart], targets[apart], values[apart])


@kernel
def _follow_chains(
    clusters: _Clusters, walk: _Walk, done: int, turn: int, depth: int, budget: int
) -> tuple[int, int, int, int, int]:
    """Go on for a while. Also counts the links scanned, and those that the queue would move."""
    n, chain, scans, moves = clusters.masses.size, walk.chain, 0, 0
    while (depth or turn < n + done) and scans < budget:
        if not depth:
            chain[0], walk.reaches[0] = turn if turn < n else walk.pairs[turn - n, 0], np.inf
            depth, turn = int(walk.turns[chain[0]] == turn), turn + 1
            continue
        tip = chain[depth - 1]
        n_links = _gather(clusters, tip)
        nearest, cost = _put_back(clusters, tip, n_links)
        scans += n_links + 1
        # Two ends may round one link's cost differently, which must not close a circle.
        if cost < walk.reaches[depth - 1] and not walk.is_chained[nearest]:
            chain[depth], walk.reaches[depth], walk.is_chained[tip] = nearest, cost, True
            walk.sizes[depth - 1] = n_links
            depth += 1
        elif depth == 1:
            depth = 0  # it is a whole component
        else:
            depth -= 2
            keeper, leaver = min(tip, chain[depth]), max(tip, chain[depth])
            moves += min(n_links, walk.sizes[depth])
            _merge(clusters, keeper, leaver)
            walk.pairs[done, 0], walk.pairs[done, 1] = keeper, leaver
            walk.costs[done] = walk.reaches[depth + 1]
            walk.turns[keeper], walk.turns[leaver] = n + done, -1
            walk.is_chained[keeper] = walk.is_chained[leaver] = False
            done += 1
    return done, turn, depth, scans, moves


@inlined
def _gather(clusters: _Clusters, cluster: int) -> int:
    """Gather one link to each of `cluster`'s neighbours, and count them."""
    count, member = 0, cluster
    while True:
        for link in clusters.links[clusters.starts[member] : clusters.stops[member]]:
            link.other = other = root_of(clusters.parents, link.other)
            if clusters.places[other] != UNSET:
                combine(clusters.rule, clusters.gathered[clusters.places[other]], link)
            elif other != cluster:
                clusters.gathered[np.uint64(count)], clusters.places[other] = link, count
                count += 1
        member = clusters.next_rows[member]
        if member == cluster:
            return count


@inlined
def _put_back(clusters: _Clusters, cluster: int, n_links: int) -> tuple[int, float]:
    """Keep the gathered links in as few rows as hold them. Returns the nearest, and its cost."""
    nearest, least = cluster, np.inf
    member, entry = cluster, clusters.starts[cluster]
    for link in clusters.gathered[:n_links]:
        while entry == clusters.starts[member + 1]:
            clusters.stops[member], member = entry, clusters.next_rows[member]
            entry = clusters.starts[member]
        clusters.links[np.uint64(entry)], clusters.places[link.other] = link, UNSET
        entry += 1
        away = distance(clusters.rule, link.value, clusters.masses[link.other])
        if away < least or (away == least and link.other < nearest):
            nearest, least = link.other, away
    clusters.stops[member], clusters.next_rows[member] = entry, cluster
    return nearest, cost_of(clusters.rule, least, clusters.masses[cluster])


@inlined
def _merge(clusters: _Clusters, keeper: int, leaver: int) -> None:
    rows = clusters.next_rows
    rows[keeper], rows[leaver] = rows[leaver], rows[keeper]  # which makes one ring of two
    clusters.parents[leaver] = keeper
    clusters.masses[keeper] += clusters.masses[leaver]


@kernel
def _raise_to_parts(pairs: Indices, costs: Floats, heights: Floats) -> None:
    """See that rounding makes no merge cheaper than those that formed its two sides."""
    for merge in range(costs.size):
        keeper, leaver = pairs[merge, 0], pairs[merge, 1]
        heights[keeper] = costs[merge] = max(costs[merge], max(heights[keeper], heights[leaver]))
