"""The bisection of least cut, with a proof."""

import contextlib
import math

from coterie.cuts.bounds import cut_bound
from coterie.cuts.branching import TailSearch
from coterie.cuts.kernighan_lin import bisect
from coterie.cuts.scaling import rescaled
from coterie.cuts.sizes import Sizes, check_sizes, first_node_first
from coterie.cuts.ticks import ticking
from coterie.graph.adjacency import Adjacency
from coterie.graph.convert import GraphLike, as_graph
from coterie.graph.graph import undirected_for
from coterie.measures.modularity import cut_weight
from coterie.results.partition import Partition, scored_partition
from coterie.runtime.deadline import Deadline
from coterie.runtime.errors import InputError
from coterie.runtime.progress import Progress, reporting
from coterie.runtime.seeds import check_seed
from coterie.runtime.threads import Team

MAX_NODES = 2000  # the search holds tables of n² numbers

_START_WORK = 20_000  # entries, over all of Kernighan–Lin's starts
_MOST_STARTS = 16


class _OutOfTimeError(Exception):
    pass


def exact_bisection(
    graph: GraphLike,
    *,
    sizes: Sizes = None,
    time_limit: float | None = None,
    seed: int = 0,
    progress: Progress = False,
) -> Partition:
    """The two parts of given `sizes`, halves by default, with the least cut between them.

    The problem is NP-hard. Expect a proof in seconds up to about 45 nodes if the graph is dense and
    random, and about 100 if it is sparse or has communities. Above 2,000 nodes there is no search:
    a `time_limit` is required, and the result is Kernighan–Lin's with the spectral bound.

    Args:
        graph: A `Graph`, or anything that `as_graph` accepts.
        sizes: How many nodes parts 0 and 1 hold.
        time_limit: Seconds after which to return the best bisection so far, with `optimal` false.
            No bisection cuts less than its `bound`. The first one is always completed.
        seed: Picks among bisections of equal cut.
        progress: `True` for a bar, or a function of (stage, done, total).

    >>> import coterie as ct
    >>> found = ct.exact_bisection([(1, 2), (2, 3), (3, 1), (3, 4), (4, 5), (5, 6), (6, 4)])
    >>> found.communities, found.cut_size, found.bound, found.optimal
    ([{1, 2, 3}, {4, 5, 6}], 1.0, 1.0, True)
    """
    deadline, seed, team, graph = Deadline(time_limit), check_seed(seed), Team(1), as_graph(graph)
    parts = check_sizes(sizes, 2, graph.n_nodes)
    if graph.n_nodes > MAX_NODES and time_limit is None:
        raise InputError(
            f"exact_bisection searches graphs of up to {MAX_NODES:,} nodes, not {graph.n_nodes:,}; "
            "give a time_limit for a bisection with a bound, or use balanced_partition"
        )
    links, _, unit = rescaled(undirected_for("exact_bisection", graph))

    with reporting(progress) as report:

        def tick() -> None:
            report("Searching", 0, None)
            if deadline.passed:
                raise _OutOfTimeError

        starts = min(_START_WORK // (links.neighbours.size + 1) + 1, _MOST_STARTS)
        sides = bisect(links, parts, starts, seed, team, ticking(report, "Swapping pairs"))
        cut, bound, search = cut_weight(graph.links, sides, team), 0.0, None
        with contextlib.suppress(_OutOfTimeError):
            bound = _sharpened(graph.links, cut_bound(links, parts, seed, tick)[0] * unit)
            if bound < cut and graph.n_nodes <= MAX_NODES:
                search = TailSearch(graph.links, int(parts[0]), sides, cut)
                search.run(tick)

    if search is not None:
        sides, cut = search.sides, cut_weight(graph.links, search.sides, team)
        bound = cut if search.is_finished else max(bound, search.bound)
    return scored_partition(
        graph, first_node_first(sides), team, n_parts=2, bound=min(bound, cut), optimal=bound >= cut
    )


def _sharpened(links: Adjacency, bound: float) -> float:
    """A cut above 0 has at least one edge, and is whole if the weights are."""
    if not bound:
        return 0.0
    weights = links.explicit_weights()
    return float(max(math.ceil(bound) if (weights % 1 == 0).all() else bound, weights.min()))
