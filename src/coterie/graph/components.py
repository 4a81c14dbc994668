"""Connected components, of a graph or of each of its communities."""

import numpy as np

from coterie.graph.adjacency import Adjacency, row
from coterie.graph.groups import UNSET, Groups, group_by, renumber
from coterie.graph.tally import look_ahead
from coterie.runtime.arrays import Indices
from coterie.runtime.kernels import kernel
from coterie.runtime.threads import Team


def components(links: Adjacency, team: Team, within: Indices | None = None) -> tuple[Indices, int]:
    """Each node's component, numbered in order of first node, and how many there are.

    With `within`, only links between nodes of equal label count.
    """
    n = links.n_nodes
    unreached = np.zeros(n, np.uint32) if within is None else within.copy()
    count = n and int(unreached.max()) + 1
    groups = group_by(unreached, count, links)
    roots = np.empty(n, np.uint32)
    team.run(_search, count, groups.work, links, groups, unreached, np.empty(n, np.uint32), roots)
    return renumber(roots)


@kernel
def _search(
    first: int,
    last: int,
    links: Adjacency,
    groups: Groups,
    unreached: Indices,
    queue: Indices,
    roots: Indices,
) -> None:
    """Search each group breadth first. `unreached` holds a node's label until it is reached."""
    for group in range(first, last):
        head = tail = groups.offsets[group]
        end = groups.offsets[group + 1]
        for position in range(head, end):
            root = groups.members[position]
            if unreached[root] != group:
                continue
            queue[tail], unreached[root], roots[root] = root, UNSET, root
            tail += 1
            while head < tail < end:  # in a dense group, a few rows reach every member
                look_ahead(links, unreached, queue, head, tail)
                for entry in row(links, queue[head]):
                    neighbour = links.neighbours[entry]
                    if unreached[neighbour] == group:
                        queue[tail], unreached[neighbour], roots[neighbour] = neighbour, UNSET, root
                        tail += 1
                head += 1
