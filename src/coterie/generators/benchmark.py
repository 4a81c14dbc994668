"""The LFR benchmark: power-law degrees, and communities of power-law sizes."""

import math
from typing import Any

import numpy as np

from coterie.generators.seats import keep_apart, merge_seats, split_nodes
from coterie.generators.sequences import assign, draw_degrees, draw_sizes, rounded
from coterie.generators.stubs import join_stubs
from coterie.graph.builder import build_graph
from coterie.graph.graph import Graph
from coterie.graph.validate import check_node_count
from coterie.measures.memberships import Memberships
from coterie.results.cover import scored_cover
from coterie.results.partition import scored_partition
from coterie.runtime.arrays import Indices, Offsets, offsets_of
from coterie.runtime.errors import InputError, check_count, check_number
from coterie.runtime.seeds import check_seed, child_seed
from coterie.runtime.threads import Team

_MAX_DRAWS = 200
_MAX_DRAWN_NODES = 10**7  # over all draws, so that a refusal is quick
_MAX_EXPONENT = 20
_MAX_LOSS = 0.02  # the share of the edges that may find no place
_LARGEST_SHARE = 0.55  # of the nodes; a larger community has too few others to link to


def lfr(
    n_nodes: int,
    *,
    mean_degree: float = 10,
    max_degree: int | None = None,
    mixing: float = 0.2,
    degree_exponent: float = 2.5,
    size_exponent: float = 1.5,
    min_size: int | None = None,
    max_size: int | None = None,
    overlap: float = 0,
    memberships: int = 2,
    seed: int = 0,
    threads: int | None = None,
) -> tuple[Graph, Any]:
    """An LFR benchmark graph, which has no loops or repeated edges, and its communities.

    Options that no graph can meet are refused. Node ids say nothing about the communities.

    Args:
        mean_degree: The lowest degree is set to give this mean.
        max_degree: By default a tenth of the nodes, kept within 2 to 5 times the mean.
        mixing: The share of each node's edges that leave its community, up to rounding.
        degree_exponent, size_exponent: Degrees and sizes x are as common as x^−exponent.
        min_size, max_size: The bounds on a community's size. By default they follow the degrees.
        overlap, memberships: This share of the nodes is in that many communities, among which each
            divides its inner edges equally. With `overlap`, the communities are a `Cover`, and
            otherwise a `Partition`.

    >>> import coterie as ct
    >>> graph, truth = ct.generators.lfr(1000, mean_degree=12, mixing=0.3)
    >>> round(2 * graph.n_edges / graph.n_nodes), round(truth.cut_size / graph.n_edges, 2)
    (12, 0.3)

    Lancichinetti, Fortunato and Radicchi (2008), "Benchmark graphs for testing community detection
    algorithms".
    """
    n = check_count("n_nodes", n_nodes, least=2)
    check_node_count(n)
    mean = check_number("mean_degree", mean_degree, least=1, most=n - 1)
    mixing = check_number("mixing", mixing, most=1)
    degree_exponent = check_number("degree_exponent", degree_exponent, most=_MAX_EXPONENT)
    size_exponent = check_number("size_exponent", size_exponent, most=_MAX_EXPONENT)
    min_size = None if min_size is None else check_count("min_size", min_size)
    max_size = None if max_size is None else check_count("max_size", max_size)
    overlap = check_number("overlap", overlap, most=1)
    memberships = check_count("memberships", memberships, least=2)
    highest = _highest_degree(n, mean, mixing, max_degree, max_size)
    seed, team = check_seed(seed), Team(threads)
    random = np.random.default_rng(seed)

    degrees = draw_degrees(n, mean, highest, degree_exponent, random)
    inside = rounded(degrees * (1 - mixing), random)
    seats = split_nodes(degrees, inside, highest, round(overlap * n), memberships, random)
    seats = seats.take((-seats.inside).argsort(kind="stable"))
    sizes = _fitting_sizes(seats.inside + 1, mixing, min_size, max_size, size_exponent, random)
    labels = assign(seats.inside + 1, sizes, random)
    if overlap:
        keep_apart(seats, labels, sizes, child_seed(seed, "seats"), team)

    # From here on, seats are numbered community by community. Without overlap they are the nodes.
    seats = seats.take(labels.argsort(kind="stable"))
    labels = np.arange(sizes.size, dtype=np.uint32).repeat(sizes)
    edges = _wire(seats.degrees, seats.inside, labels, seats.highest, seed, team)

    ids = random.permutation(n).astype(np.uint32)
    if overlap:
        owners = ids[seats.owners]
        edges = merge_seats(edges, owners, labels, n, child_seed(seed, "merge"), team)
        graph = build_graph(np.arange(n), edges[:, 0].copy(), edges[:, 1].copy(), team=team)
        return graph, scored_cover(graph, Memberships.from_pairs(n, owners, labels), team)
    graph = build_graph(np.arange(n), ids.take(edges[:, 0]), ids.take(edges[:, 1]), team=team)
    labels[ids] = labels.copy()
    return graph, scored_partition(graph, labels, team)


def _highest_degree(
    n: int, mean: float, mixing: float, max_degree: int | None, max_size: int | None
) -> int:
    if max_degree is not None:
        if not mean <= check_count("max_degree", max_degree) < n:
            raise InputError(
                f"max_degree must be from the mean degree, {mean:g}, to {n - 1:,}, not {max_degree}"
            )
        return int(max_degree)
    highest = min(max(n / 10, 2 * mean), 5 * mean, n - 1)
    if mixing < 1:  # a hub's neighbours must fit in its community
        highest = min(highest, ((max_size or (n // 2 if mixing else n)) - 1) / (1 - mixing))
    return max(int(highest), math.ceil(mean))


def _fitting_sizes(
    needs: Offsets,
    mixing: float,
    min_size: int | None,
    max_size: int | None,
    exponent: float,
    random: np.random.Generator,
) -> Offsets:
    """Community sizes within the bounds, for nodes that each need one of some size."""
    n, most_needed = needs.size, int(needs[0])
    limit = max(int(n * _LARGEST_SHARE), 1) if mixing else n
    smallest = min_size or max(min(max(10, int(needs[-1])), n // 4, (max_size or n) // 2), 1)
    largest = max_size or max(min(2 * most_needed, n // 3), most_needed, 2 * smallest)
    if smallest > min(largest, n):
        raise InputError(f"min_size is {smallest:,}, which is more than max_size or n_nodes")
    if smallest > limit:
        raise InputError(
            f"a community of {smallest:,} of the {n:,} nodes leaves too few outside it for mixing "
            f"{mixing:g}; lower min_size, or set mixing=0"
        )
    if most_needed > min(largest, limit):
        raise InputError(
            f"a node needs {most_needed - 1:,} neighbours in its community, which can hold only "
            f"{min(largest, limit):,} nodes; lower the degrees, or raise max_size or n_nodes"
        )
    largest = min(largest, limit)
    if -(-n // largest) > n // smallest:
        raise InputError(
            f"no communities of {smallest:,} to {largest:,} nodes add up to {n:,}; widen the range "
            "from min_size to max_size"
        )
    for _ in range(min(_MAX_DRAWS, _MAX_DRAWN_NODES // n + 2)):
        if (sizes := draw_sizes(needs, smallest, largest, exponent, random)) is not None:
            return sizes
    raise InputError(
        f"communities of {smallest:,} to {largest:,} nodes are too small for these degrees; lower "
        "mean_degree or max_degree, or raise max_size"
    )


def _wire(
    degrees: Offsets, inside: Offsets, labels: Indices, highest: Offsets, seed: int, team: Team
) -> Indices:
    """The edges inside the communities, and then those between them."""
    n, outside, spare = labels.size, degrees - inside, highest - degrees
    communities, everyone = offsets_of(np.bincount(labels)), np.array([0, n])
    parts = []
    for name, stubs, pools, groups in [
        ("inside", inside, communities, np.arange(n, dtype=np.uint32)),
        ("between", outside, everyone, labels),
    ]:
        _make_even(stubs, pools, spare)
        parts.append(join_stubs(stubs, pools, groups, spare, child_seed(seed, name), team))
        if 2 * len(parts[-1]) < (1 - _MAX_LOSS) * stubs.sum():
            raise InputError(
                f"there is no room for {stubs.sum() // 2:,} edges {name} the communities; lower "
                "mean_degree, or change mixing or the sizes"
            )
    return np.concatenate(parts)


def _make_even(stubs: Offsets, pools: Offsets, spare: Offsets) -> None:
    """Give each pool an even number of stubs, by turns taking one and adding one."""
    odd = np.flatnonzero(np.add.reduceat(stubs, pools[:-1]) % 2)
    for turn, (first, last) in enumerate(zip(pools[odd], pools[odd + 1], strict=True)):
        poorest, richest = first + stubs[first:last].argmin(), first + stubs[first:last].argmax()
        node, change = (poorest, 1) if turn % 2 and spare[poorest] else (richest, -1)
        stubs[node] += change
        spare[node] -= change
