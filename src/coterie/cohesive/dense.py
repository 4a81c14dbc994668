"""A group of a given size that is dense inside and sparse towards the rest.

For a fixed size, the density contrast is proportional to a simpler value: the weight between the
members, plus each member's own worth, which is its loop less a fixed share of its degree.
"""

import contextlib
import math
from collections.abc import Hashable, Iterable
from typing import NamedTuple

import numpy as np

from coterie.cohesive.degeneracy import ordered_core
from coterie.cohesive.dense_climb import Climber
from coterie.cohesive.hunt import OutOfTime, check_clock
from coterie.cohesive.views import neighbours_of
from coterie.graph.adjacency import Adjacency, row, weight_at
from coterie.graph.convert import GraphLike, as_graph
from coterie.graph.graph import Graph, undirected_for
from coterie.results.group import Group, names_at
from coterie.runtime.arrays import Floats, Indices, Offsets
from coterie.runtime.deadline import Deadline
from coterie.runtime.errors import InputError, check_count
from coterie.runtime.kernels import inlined, kernel
from coterie.runtime.progress import Progress, Report, reporting
from coterie.runtime.threads import Team

_CLIMB_WORK = 30_000_000  # neighbours visited, over all starts
_STARTS = (4, 1000)  # the fewest and the most
_PROOF_WORK = 10_000_000
_ROUNDING = 1e-12


class _Problem(NamedTuple):
    """The group holds `around` and `n_free` more nodes. No member adds more than its ceiling."""

    links: Adjacency
    worth: Floats
    ceilings: Floats
    heaviest: float
    most_worth: float
    around: Indices
    n_free: int


def dense_group(
    graph: GraphLike,
    *,
    size: int,
    around: Iterable[Hashable] | None = None,
    time_limit: float | None = None,
    progress: Progress = False,
) -> Group:
    """A group C of `size` nodes with a high density contrast, holding the nodes `around`.

    The contrast is m_C / binom(|C|, 2) − cut(C) / (|C|(n − |C|)), with weights. A local search runs
    from many starts, or outward from `around`. A short exhaustive search follows, which settles
    small problems. The result has the `contrast`, and a `bound` on that of any such group.

    >>> import coterie as ct
    >>> barbell = [(1, 2), (1, 3), (2, 3), (3, 4), (4, 5), (4, 6), (5, 6)]
    >>> found = ct.dense_group(barbell, size=3, around=[4])
    >>> found, found.members
    (<Group: 3 nodes, contrast 0.8889, optimal>, (4, 5, 6))
    """
    deadline, size = Deadline(time_limit), check_count("size", size, least=2)
    graph = undirected_for("dense_group", as_graph(graph))
    given = np.unique(graph.index.positions([] if around is None else around))
    if size >= graph.n_nodes:
        raise InputError(
            f"size is {size:,}, but must be less than the graph's {graph.n_nodes:,} nodes: the "
            "contrast compares the group with the rest"
        )
    if given.size > size:
        raise InputError(f"around has {given.size:,} nodes, so size must be at least that")

    per_cut = 1 / (size * (graph.n_nodes - size))
    per_inner = 1 / math.comb(size, 2) + 2 * per_cut
    problem = _pose(graph, size, given, per_cut / per_inner)
    others = np.setdiff1d(np.arange(graph.n_nodes, dtype=np.uint32), given, assume_unique=True)
    others = _best_first(others, problem.ceilings)
    hopeful = np.append(given, others[: problem.n_free])
    with reporting(progress) as report:
        members = _climb(problem, hopeful, deadline, report) if problem.n_free else given
    value, ceiling = _value(problem, members), float(problem.ceilings[hopeful].sum())
    optimal = problem.n_free == 0 or ceiling - value <= _ROUNDING * abs(ceiling)
    if not optimal and not deadline.passed:
        members, optimal = _prove(problem, others, members)
        value = _value(problem, members)
    bound = value if optimal else ceiling
    return Group(names_at(graph, members), bound * per_inner, optimal, value * per_inner)


def _pose(graph: Graph, size: int, around: Indices, share: float) -> _Problem:
    links, worth = graph.links, graph.loops - share * graph.degrees
    heaviest = np.ones(links.n_nodes)
    if links.weights.size:
        heaviest = np.maximum.reduceat(np.append(links.weights, 0), links.offsets[:-1])
    halves = links.strengths(Team(1)) / 2
    with np.errstate(over="ignore"):
        ceilings = worth + np.minimum(halves, heaviest * ((size - 1) / 2))
    return _Problem(links, worth, ceilings, heaviest.max(), worth.max(), around, size - around.size)


def _value(problem: _Problem, members: Indices) -> float:
    links, inside = problem.links, np.zeros(problem.worth.size, np.bool_)
    inside[members] = True
    inner = np.repeat(inside, links.counts()) & inside[links.neighbours]
    weight = links.weights[inner].sum() if links.weights.size else np.count_nonzero(inner)
    return float(weight / 2 + problem.worth[inside].sum())


def _climb(problem: _Problem, members: Indices, deadline: Deadline, report: Report) -> Indices:
    """The best group from any start, or `members` if there is no time."""
    links, around, record = problem.links, problem.around, -math.inf
    size = around.size + problem.n_free
    starts = _starts_around(problem) if around.size else _starts_anywhere(problem)
    with contextlib.suppress(OutOfTime):
        climber = Climber(links, problem.worth, size, around, lambda: check_clock(deadline))
        work = 0
        for done, start in enumerate(starts):
            report("Seeking a dense group", max(work / _CLIMB_WORK, done / len(starts)), 1)
            value, added = climber.climb(start)
            if value > record:
                record, members = value, np.append(around, added)
            work += 8 * int((links.offsets[added + 1] - links.offsets[added]).sum())
            if work > _CLIMB_WORK and done + 1 >= _STARTS[0]:
                break
    return members


def _starts_around(problem: _Problem) -> list[Indices]:
    """The given nodes' neighbours, and each circle of those that know each other.

    A lone neighbour is no start: it would lead off to its own group, with the given nodes in tow.
    """
    links, is_near = problem.links, np.zeros(problem.worth.size, np.bool_)
    for node in problem.around:
        is_near[neighbours_of(links, node)] = True
    is_near[problem.around] = False
    starts = [np.flatnonzero(is_near).astype(np.uint32)]
    for node in _best_first(starts[0], problem.ceilings)[: _STARTS[1]]:
        others = neighbours_of(links, node)
        if np.count_nonzero(is_near[others]) >= min(2, problem.n_free - 1):
            starts.append(np.append(others[is_near[others]], node))
    return starts


def _starts_anywhere(problem: _Problem) -> list[Indices]:
    """The densest core, and promising nodes, each with its neighbours in denser cores."""
    links, core = problem.links, ordered_core(problem.links)
    ranks = core.nodes.argsort()
    depths = core.n_earlier[ranks].astype(np.float64)
    promise = problem.ceilings * np.minimum(depths / (problem.n_free - 1), 1)
    seeds = np.column_stack(
        [_best_first(core.nodes, key)[: _STARTS[1]] for key in (promise, depths)]
    )
    starts = [core.nodes[: problem.n_free]]
    for node in dict.fromkeys(seeds.ravel()[: _STARTS[1]]):
        others = neighbours_of(links, node)
        starts.append(np.append(others[ranks[others] < ranks[node]], node))
    return starts


def _best_first(nodes: Indices, scores: Floats) -> Indices:
    return nodes[(-scores[nodes]).argsort(kind="stable")]


def _prove(problem: _Problem, others: Indices, members: Indices) -> tuple[Indices, bool]:
    """The best group and `True`, if a short search can settle it; or else `members`."""
    totals = np.append(0, problem.ceilings[others].cumsum())
    path, best = np.empty((2, problem.n_free), np.int64)
    best[0], values = -1, np.empty((2, problem.n_free + 1))
    values[:, 0] = _value(problem, problem.around), problem.ceilings[problem.around].sum()
    record = _value(problem, members)
    record += _ROUNDING * abs(record)
    if not _exhaust(problem, others, totals, problem.worth.copy(), values, path, best, record):
        return members, False
    return (members if best[0] < 0 else np.append(problem.around, others[best])), True


@kernel
def _exhaust(
    problem: _Problem,
    others: Indices,
    totals: Floats,
    gains: Floats,
    values: Floats,
    path: Offsets,
    best: Offsets,
    record: float,
) -> bool:
    """Try each choice from `others` that might beat `record`. Returns whether that was all of them.

    `others` fall by ceiling, and `totals` are their running sums. For each depth, `values` holds
    the group's value and the sum of its ceilings. `best` gets the places of a better choice.
    """
    for node in problem.around:
        _add_links(problem.links, node, 1.0, gains)
    depth = place = work = 0
    while work < _PROOF_WORK:
        left, taken = problem.n_free - depth, problem.around.size + depth
        if left == 0 and values[0, depth] > record:
            record = values[0, depth]
            for step in range(depth):
                best[step] = path[step]
        by_pairs = left * (problem.most_worth + problem.heaviest * (taken + (left - 1) / 2))
        if (
            0 < left <= others.size - place
            and values[0, depth] + by_pairs > record
            and values[1, depth] + totals[place + left] - totals[place] > record
        ):
            path[depth], node = place, others[place]
            values[0, depth + 1] = values[0, depth] + gains[node]
            values[1, depth + 1] = values[1, depth] + problem.ceilings[node]
            work += _add_links(problem.links, node, 1.0, gains)
            depth += 1
        elif depth:
            depth -= 1
            place = path[depth]
            work += _add_links(problem.links, others[place], -1.0, gains)
        else:
            return True
        place += 1
    return False


@inlined
def _add_links(links: Adjacency, node: int, sign: float, gains: Floats) -> int:
    for entry in row(links, node):
        gains[links.neighbours[entry]] += sign * weight_at(links, entry)
    return links.offsets[node + 1] - links.offsets[node] + 4
