"""Every maximal k-plex, as a lazy stream."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from coterie.cohesive.cliques import list_cliques
from coterie.cohesive.degeneracy import Core, ordered_core
from coterie.cohesive.hunt import SLICE, check_matrix
from coterie.cohesive.options import checked
from coterie.cohesive.plex_branch import HOPELESS, SPARE_ROWS, Tree, least_linked, prune, take
from coterie.cohesive.plex_neighbourhood import Goal, Neighbourhood, connect, gather
from coterie.cohesive.stream import Stream, Tick, streamed
from coterie.graph.convert import GraphLike
from coterie.runtime.arrays import Indices
from coterie.runtime.bits import (
    Bits,
    assign,
    discard,
    fill,
    has,
    intersect,
    lowest,
    ones,
    packed,
    size_of,
    subtract,
    words_for,
)
from coterie.runtime.deadline import Deadline
from coterie.runtime.errors import check_count
from coterie.runtime.kernels import inlined, kernel
from coterie.runtime.progress import Progress


def k_plexes(
    graph: GraphLike,
    k: int,
    *,
    min_size: int = 1,
    time_limit: float | None = None,
    progress: Progress = False,
) -> Stream:
    """The k-plexes of at least `min_size` nodes that no larger one contains, found on demand.

    Any k nodes are a k-plex, so small ones are legion. From `min_size` 2k − 1 on, all are
    connected, and a large graph is searched a neighbourhood at a time. If `time_limit` seconds
    pass, the stream ends with a warning.

    >>> import coterie as ct
    >>> square_with_tail = [(1, 2), (2, 3), (3, 4), (4, 1), (4, 5)]
    >>> sorted(map(sorted, ct.k_plexes(square_with_tail, 2, min_size=3)))
    [[1, 2, 3, 4], [1, 4, 5], [3, 4, 5]]

    Seidman and Foster (1978), "A graph-theoretic generalization of the clique concept".
    """
    deadline = Deadline(time_limit)
    graph, k = checked("k_plexes", graph, k)
    min_size = min(max(check_count("min_size", min_size), k), graph.n_nodes + 1)
    if k == 1:
        return streamed(graph, partial(list_cliques, graph.links, 1, min_size), deadline, progress)
    core = ordered_core(graph.links, min_size - k)
    goal = Goal(k, min_size, 2 if min_size >= 2 * k - 1 else 0)
    if goal.radius == 0:
        check_matrix(core.nodes.size, f"raise min_size to {2 * k - 1} or more")
    return streamed(graph, partial(_list_plexes, core, goal), deadline, progress)


def _list_plexes(core: Core, goal: Goal, tick: Tick) -> Iterator[Indices]:
    n = core.nodes.size
    around = Neighbourhood.of(np.zeros(n, np.bool_))
    for seed in range(goal.size - 1, n):
        tick(seed / n)
        if count := gather(core, goal, seed, n, around):
            check_matrix(count, "raise min_size")
            yield from _from_seed(core, goal, around, count, partial(tick, seed / n))


def _from_seed(
    core: Core, goal: Goal, around: Neighbourhood, count: int, tick: Callable[[], None]
) -> Iterator[Indices]:
    """The maximal k-plexes that end with the first of the `count` nodes listed in `around`."""
    nodes, words = around.nodes[:count], words_for(count)
    depths = int(core.n_earlier[nodes[0]]) + goal.k + 1
    tree = Tree(
        np.empty((count, words), np.uint64),
        np.empty(depths, np.uint32),
        np.empty((depths, words), np.uint64),
        np.empty((depths, count), np.int32),
        np.empty((SPARE_ROWS, words), np.uint64),
        np.empty(depths, np.uint32),
    )
    connect(core, around, tree.near)
    untried, names = np.empty((depths, words), np.uint64), core.nodes[nodes]
    untried[0] = packed(nodes < nodes[0])
    depth = 0
    while True:
        found, depth = _explore(tree, untried, goal, depth)
        if found:
            yield names[tree.members[:depth]]
            depth -= 1
        elif depth:
            tick()
        if depth == 0:
            return


@kernel
def _explore(tree: Tree, untried: Bits, goal: Goal, depth: int) -> tuple[bool, int]:
    """Search depth first for a slice of work. Returns whether it is at a maximal k-plex, and where.

    The tree's candidates are all the nodes that could join. Only the `untried` ones may.
    """
    node, work = 0, 0
    if depth == 0:
        fill(tree.candidates[0], len(tree.near))
        tree.slack[0, :] = goal.k - 1
    while work < SLICE:
        if depth:
            if depth >= goal.size and lowest(tree.candidates[depth]) < 0:
                return True, depth
            work += (size_of(tree.candidates[depth]) + 1) * (untried.shape[1] + depth)
            node = _next_branch(tree, depth, untried[depth], goal)
        if node == HOPELESS:
            depth -= 1
            if depth == 0:
                break
            continue
        assign(tree.spare[0], tree.candidates[depth])
        take(tree, depth, node)
        assign(tree.candidates[depth], tree.spare[0])
        discard(untried[depth], node)
        intersect(untried[depth + 1], untried[depth], tree.candidates[depth + 1])
        depth += 1
    return False, depth


@inlined
def _next_branch(tree: Tree, depth: int, untried: Bits, goal: Goal) -> int:
    """A node to take next, or `HOPELESS` if nothing new that is maximal lies below.

    A maximal k-plex holds any pivot, or else one of the pivot's strangers, or else a stranger to a
    member that is one of the pivot's strangers. The pivot that leaves the fewest choices is used.
    """
    needed = goal.size - depth
    if needed > 0 and prune(tree, depth, untried, goal.k, needed) == HOPELESS:
        return HOPELESS
    harmless, choices = tree.spare[0], tree.spare[1]
    most = -1
    fill(choices, 0)
    for pivot in ones(tree.candidates[depth]):
        intersect(harmless, untried, tree.near[pivot])
        if size_of(harmless) > most and tree.slack[depth, pivot] < goal.k - 1:
            for member in tree.members[:depth]:
                if not has(tree.near[pivot], member):
                    intersect(harmless, harmless, tree.near[member])
        if size_of(harmless) > most:
            most = size_of(harmless)
            subtract(choices, untried, harmless)
    return least_linked(tree.near, choices, untried)
