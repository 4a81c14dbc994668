"""Every edge's betweenness, kept true while edges are removed.

The work is a series of errands, each in one block. `settle` runs the small ones inside its kernel,
and leaves each large one to a `Crew` of threads.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from coterie.graph.adjacency import Adjacency
from coterie.hierarchy.paths.blocks import Blocks, Descent, Network, find_blocks, remove_edge
from coterie.hierarchy.paths.errands import Errand, around_edge, cut_out, from_everyone, from_head
from coterie.hierarchy.paths.flows import MAX_PATHS, Search, send
from coterie.hierarchy.paths.lanes import WIDTH
from coterie.runtime.arrays import Floats, Indices, Records
from coterie.runtime.errors import InputError
from coterie.runtime.kernels import inlined, kernel
from coterie.runtime.progress import Report
from coterie.runtime.threads import Team

# Work is counted in batches times entries. Flows are summed in parts that depend on the errand
# alone, so threads cannot change the rounding.
_MIN_PART = 12_000
_MAX_PART = 1_000_000
_PARTS = 16
_WORK_PER_CALL = 400_000

_AGENDA = np.dtype(
    [
        ("n_nodes", "i8"),  # in the components that were last explored
        ("n_blocks", "i8"),
        ("block", "i8"),  # the next to be settled
        ("n_lost", "i8"),  # the nodes whose paths are to be taken off; 0 to score from nothing
        ("work", "i8"),  # since `settle` last left its kernel unfinished
    ]
)


class Traffic(NamedTuple):
    """A shrinking `network`, and the `scores` of its edges in the order of the `EdgeList`."""

    network: Network
    scores: Floats
    endpoints: bool
    agenda: Records  # one record
    descent: Descent
    blocks: Blocks
    errand: Errand
    search: Search  # for small errands
    flows: Floats  # likewise

    @staticmethod
    def of(links: Adjacency, endpoints: bool = True) -> "Traffic":
        """With every block waiting to be scored."""
        n, n_entries = links.n_nodes, links.neighbours.size
        network, descent, blocks = Network.of(links), Descent.for_nodes(n), Blocks.for_nodes(n)
        agenda = np.array([(*find_blocks(network, 0, n, descent, blocks), 0, 0, 0)], _AGENDA)
        room = min(n_entries, 2 * _MIN_PART)
        errands = Errand.for_graph(links), Search.for_size(min(n, room), room), np.zeros(room)
        scores = np.empty(n_entries // 2)
        return Traffic(network, scores, endpoints, agenda, descent, blocks, *errands)


@inlined
def explore(traffic: Traffic, root: int) -> int:
    """Put the blocks of `root`'s component on the agenda, and return its number of nodes."""
    agenda = traffic.agenda[0]
    found = find_blocks(traffic.network, root, root + 1, traffic.descent, traffic.blocks)
    (agenda.n_nodes, agenda.n_blocks), agenda.block, agenda.n_lost = found, 0, 0
    agenda.work += 4 * agenda.n_nodes
    return agenda.n_nodes


@inlined
def remove(traffic: Traffic, one: int, other: int) -> bool:
    """Remove an edge, and say whether it was a bridge. If so, `explore` and `settle` each side in
    turn, and if not, just `settle`."""
    agenda, blocks = traffic.agenda[0], traffic.blocks
    explore(traffic, one)
    place, block, agenda.block = blocks.places[other], agenda.n_blocks - 1, agenda.n_blocks
    while blocks.offsets[block] > place:
        block -= 1
    is_bridge = blocks.offsets[block + 1] - blocks.offsets[block] == 2
    if not is_bridge:
        cut_out(traffic.network, blocks, block, traffic.errand)
        around_edge(traffic.errand, place - blocks.offsets[block])
    remove_edge(traffic.network, one, other)
    return is_bridge


@kernel
def settle(traffic: Traffic) -> bool:
    """Put the scores right. Until this returns true, call `Crew.run_errand` and try again."""
    agenda, errand, terms = traffic.agenda[0], traffic.errand, traffic.errand.terms[0]
    while agenda.work < _WORK_PER_CALL:
        if terms.n_sources:
            n_entries = errand.links.offsets[terms.n_nodes]
            work = (terms.n_sources + WIDTH - 1) // WIDTH * n_entries
            if work >= 2 * _MIN_PART:
                break
            sources, flows = errand.sources[: terms.n_sources], traffic.flows[:n_entries]
            while not send(errand, traffic.endpoints, sources, traffic.search, flows):
                pass
            if not _move_to_edges(flows, errand.edges, traffic.scores):
                break  # the crew will meet the same overflow, and say so
            agenda.work, terms.n_sources = agenda.work + work, 0
        elif agenda.block < agenda.n_blocks:
            _plan(traffic, agenda.block)
            agenda.work, agenda.block = agenda.work + 4, agenda.block + 1
        else:
            return True
    agenda.work = 0
    return False


@inlined
def _plan(traffic: Traffic, block: int) -> None:
    """Score a bridge at once, or else set the errand that puts `block` right."""
    errand, n_lost = traffic.errand, traffic.agenda[0].n_lost
    cut_out(traffic.network, traffic.blocks, block, errand)
    n_nodes, left_out = errand.terms[0].n_nodes, 0.0 if traffic.endpoints else 1.0
    if n_nodes == 2:
        pairs = (errand.masses[0] - left_out) * (errand.masses[1] - left_out)
        traffic.scores[errand.edges[0]] = pairs
    elif n_lost:  # they were joined at the root, so all their paths came in by the head
        from_head(errand, -float(n_lost))
    else:
        # Leaving out each end's own paths leaves out the path between them twice.
        for edge in errand.edges[: errand.links.offsets[n_nodes]]:
            traffic.scores[edge] = left_out
        from_everyone(errand)


class Crew:
    """Threads that share the sources of a large errand."""

    def __init__(self, traffic: Traffic, team: Team) -> None:
        self._traffic, self._team = traffic, team
        self._searches: dict[int, Search] = {}

    def run_errand(self, report: Report) -> None:
        """Do what `settle` has left, if anything, and report how far the blocks have come."""
        terms, agenda = self._traffic.errand.terms, self._traffic.agenda[0]
        offsets, n_sources = self._traffic.blocks.offsets, terms["n_sources"].item()
        reached, total = int(offsets[agenda["block"]]), int(offsets[agenda["n_blocks"]])
        for n_sent in self._send(terms["n_nodes"].item(), n_sources) if n_sources else [0]:
            report("betweenness", reached - n_sources + n_sent, total)
        terms["n_sources"] = 0

    def _send(self, n_nodes: int, n_sources: int) -> Iterator[int]:
        """Add the errand's flows to the scores. Yields how many sources are done so far."""
        errand, team = self._traffic.errand, self._team
        n_entries, n_batches = int(errand.links.offsets[n_nodes]), -(-n_sources // WIDTH)
        work = n_batches * n_entries
        n_parts = min(n_batches, max(1, min(_PARTS, work // _MIN_PART), work // _MAX_PART))
        bounds = [min(n_batches * i // n_parts * WIDTH, n_sources) for i in range(n_parts + 1)]

        def flows_of(worker: int, part: int) -> Floats:
            sources, flows = errand.sources[bounds[part] : bounds[part + 1]], np.zeros(n_entries)
            search = self._search(worker, n_nodes, n_entries)
            while not send(errand, self._traffic.endpoints, sources, search, flows):
                team.check()
            return flows

        wave = max(_PARTS, 2 * team.size)
        for first in range(0, n_parts, wave):
            parts = range(first, min(first + wave, n_parts))
            for flows in team.map(flows_of, parts):
                if not _move_to_edges(flows, errand.edges, self._traffic.scores):
                    raise InputError(
                        f"two nodes have more than {MAX_PATHS} shortest paths between them, which "
                        "is too many to count; use paris or greedy_modularity, which count no paths"
                    )
            yield bounds[parts.stop]

    def _search(self, worker: int, n_nodes: int, n_entries: int) -> Search:
        search = self._searches.get(worker)
        if not (search and search.holds(n_nodes, n_entries)):
            search = self._searches[worker] = Search.for_size(n_nodes, n_entries)
        return search


@kernel
def _move_to_edges(flows: Floats, edges: Indices, scores: Floats) -> bool:
    """Add the flows to the scores, and set them to 0. The result says whether all were finite."""
    finite = True
    for entry in range(flows.size):
        scores[edges[entry]] += flows[entry]
        finite &= abs(flows[entry]) < np.inf
        flows[entry] = 0.0
    return finite
