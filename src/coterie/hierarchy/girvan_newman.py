"""Girvan and Newman's divisive method."""

import heapq
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from coterie.graph.adjacency import Adjacency
from coterie.graph.components import components
from coterie.graph.convert import GraphLike, as_graph
from coterie.graph.graph import undirected_for
from coterie.graph.groups import group_by
from coterie.hierarchy.blocks import Network, live_row
from coterie.hierarchy.edges import EdgeList, edge_numbers
from coterie.hierarchy.traffic import Traffic
from coterie.results.dendrogram import Dendrogram, dendrogram_of
from coterie.runtime.arrays import Floats, Indices, offsets_of
from coterie.runtime.errors import check_community_count
from coterie.runtime.kernels import kernel
from coterie.runtime.progress import Progress, Report, reporting, silent
from coterie.runtime.threads import Team

_IGNORED_BITS = 22  # of a score's 52, so that rounding errors do not decide ties


def girvan_newman(
    graph: GraphLike,
    *,
    n_communities: int | None = None,
    threads: int | None = None,
    progress: Progress = False,
) -> Dendrogram:
    """The tree made by removing the edge of highest betweenness, rescoring, and repeating.

    With weights, each edge's betweenness is divided by its weight. Scores that agree to about nine
    digits tie, and then the first edge in the order of `graph.nodes` goes. The work stops once
    there are `n_communities`, and the tree has no finer levels. Heights count the splits, from the
    last to the first.

    >>> import coterie as ct
    >>> ring = [("a", "b", 9), ("b", "c", 1), ("c", "d", 9), ("d", "a", 1)]
    >>> ct.girvan_newman(ring).cut(2).membership
    {'a': 0, 'b': 0, 'c': 1, 'd': 1}

    Girvan and Newman, "Community structure in social and biological networks" (2002). Newman,
    "Analysis of weighted networks" (2004).
    """
    team = Team(threads)
    graph = as_graph(graph, threads=threads)
    wanted = graph.n_nodes if n_communities is None else n_communities
    wanted = check_community_count("n_communities", wanted, graph.n_nodes)
    links = undirected_for("girvan_newman", graph).links
    edges = EdgeList.of(links)
    _, count = components(links, team)

    removed: list[int] = []
    bridges: list[int] = []
    with reporting(progress) as report:
        sequence = removals(links, team, report)
        while count + len(bridges) < wanted:
            edge, is_bridge = next(sequence)
            removed.append(edge)
            if is_bridge:
                bridges.append(edge)
            if n_communities is None:
                report("removing edges", len(removed), edges.weights.size)
            else:
                report("splitting", count + len(bridges), wanted)

    undivided = _spanning_pairs(*components_without(links, removed, team))
    splits = np.column_stack([edges.sources[bridges], edges.targets[bridges]])
    return dendrogram_of(graph, np.vstack([undivided, splits[::-1]]), undivided=len(undivided))


class _Candidate(NamedTuple):
    """A component's busiest edge."""

    calm: int
    edge: int
    size_when_scored: int  # the component's, when it was last scored from nothing


def removals(links: Adjacency, team: Team, report: Report = silent) -> Iterator[tuple[int, bool]]:
    """Each edge of the `EdgeList` in the order of removal, and whether it splits a component."""
    edges, traffic = EdgeList.of(links), Traffic(links, team)
    candidates: list[_Candidate] = []

    def nominate(nodes: Indices, size_when_scored: int) -> None:
        if nodes.size > 1:
            busiest = _busiest_edge(traffic.network, nodes, traffic.scores, edges.weights)
            heapq.heappush(candidates, _Candidate(*busiest, size_when_scored))

    traffic.score(traffic.explore(0, links.n_nodes), report=report)
    offsets, members, _ = group_by(*components(links, team))
    for nodes in np.split(members, offsets[1:-1]):
        nominate(nodes, nodes.size)

    while candidates:
        _, edge, size_when_scored = heapq.heappop(candidates)
        ends = int(edges.sources[edge]), int(edges.targets[edge])
        whole, is_bridge = traffic.remove(*ends)
        yield edge, is_bridge
        if not is_bridge:
            nominate(whole.nodes, size_when_scored)
            continue
        for end in ends:
            part = traffic.explore(end, end + 1)
            # Scores shrink with their component, and must not inherit the errors of large ones.
            if 2 * part.nodes.size <= size_when_scored:
                traffic.score(part)
                nominate(part.nodes, part.nodes.size)
            else:
                traffic.forget(part, whole.nodes.size - part.nodes.size)
                nominate(part.nodes, size_when_scored)


def components_without(links: Adjacency, removed: list[int], team: Team) -> tuple[Indices, int]:
    """The components of what is left once these edges of the `EdgeList` are gone."""
    is_left = ~np.isin(edge_numbers(links), removed)
    left = Adjacency.of(offsets_of(is_left)[links.offsets], links.neighbours[is_left])
    return components(left, team)


def _spanning_pairs(labels: Indices, count: int) -> Indices:
    """Pairs of nodes that join up each label's members."""
    members = group_by(labels, count).members
    pairs = np.column_stack([members[:-1], members[1:]])
    return pairs[labels[pairs[:, 0]] == labels[pairs[:, 1]]]


@kernel
def _busiest_edge(
    network: Network, nodes: Indices, scores: Floats, weights: Floats
) -> tuple[int, int]:
    """The least calm among the edges of `nodes`, and the first edge that has it.

    Calm is weight over betweenness, which cannot overflow, as a float's leading bits.
    """
    least, first = 1 << 62, 0
    for node in nodes:
        for entry in live_row(network, node):
            edge = network.edges[entry]
            bits = int(np.float64(weights[edge] / scores[edge]).view(np.int64))
            calm = (bits + (1 << (_IGNORED_BITS - 1))) >> _IGNORED_BITS
            if calm < least or (calm == least and edge < first):
                least, first = calm, edge
    return least, first
