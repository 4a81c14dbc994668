"""The one edge builder: from pairs of node positions to a `Graph`, whatever their order."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coterie.graph.adjacency import Adjacency
from coterie.graph.graph import Graph
from coterie.graph.nodes import shown
from coterie.graph.validate import cancels, check_node_count, check_weights, skew
from coterie.runtime.arrays import Floats, Indices, Offsets, frozen, offsets_of
from coterie.runtime.errors import InputError, check_choice
from coterie.runtime.kernels import inlined, kernel
from coterie.runtime.threads import Team
from coterie.runtime.wording import counted

REPEATS = ("sum", "max", "mean", "error")
BOTH_WAYS = "every edge is listed both ways; one copy was kept"

# Entries are dealt into buckets of neighbouring rows, which are then sorted apart, in cache.
_BUCKET_ENTRIES = 2**16
_MAX_BUCKETS = 2**10


class _Edges(NamedTuple):
    sources: Indices
    targets: Indices
    weights: Floats  # empty if all are 1


class _Rows(NamedTuple):
    """One bucket's share of the graph."""

    counts: Offsets
    neighbours: Indices
    weights: NDArray[Any] | None  # counts of copies, where the edges had no weights
    repeated: NDArray[np.uint64]  # the key of each entry that was merged into another


def build_graph(
    nodes: NDArray[Any],
    sources: NDArray[Any],
    targets: NDArray[Any],
    weights: NDArray[Any] | None = None,
    *,
    binary: bool = False,
    directed: bool = False,
    repeats: str = "sum",
    sides: NDArray[np.int8] | None = None,
    node_data: Mapping[str, NDArray[Any]] | None = None,
    notes: Sequence[str] = (),
    place: Callable[[int], str] | None = None,
    team: Team | None = None,
) -> Graph:
    """The graph on `nodes` with an edge from each of `sources` to the matching one of `targets`.

    Both hold positions in `nodes`, which the caller has checked. An edge without `weights` counts
    1, and `repeats` merges those of one pair; with `binary`, each distinct pair is 1 instead.
    `place(i)` words where the i-th edge came from, for errors.
    """

    def pair(source: int, target: int) -> str:
        return f"the edge from {shown(nodes[source])} to {shown(nodes[target])}"

    team = team or Team()
    place = place or (lambda edge: pair(sources[edge], targets[edge]))
    check_node_count(nodes.size)
    check_choice("repeats", repeats, REPEATS)
    if sides is not None and (within := sides[sources] == sides[targets]).any():
        raise InputError(
            f"{place(int(within.argmax()))} joins two nodes of one side of a bipartite graph; "
            "remove it, or pass bipartite=False"
        )
    edges = _Edges(
        frozen(np.ascontiguousarray(sources, np.uint32)),
        frozen(np.ascontiguousarray(targets, np.uint32)),
        frozen(np.empty(0) if binary or weights is None else check_weights(weights, place)),
    )
    loops = np.zeros(nodes.size)
    rule = "max" if binary else repeats
    buckets, both_ways = _sort_into_rows(edges, loops, directed, rule, team)

    repeated_from, repeated_to = ends_of(np.concatenate([rows.repeated for rows in buckets]))
    if repeated_from.size and repeats == "error":
        raise repeat_error(nodes[repeated_from[0]], nodes[repeated_to[0]])
    if both_ways:
        notes = [*notes, BOTH_WAYS]
    if count := int(np.count_nonzero(directed | (repeated_from <= repeated_to))):
        notes = [*notes, repeat_note(int(count), binary, rule)]
    return Graph(nodes, _join(buckets, team), loops, directed, sides, node_data or {}, (*notes,))


def repeat_error(source: Any, target: Any) -> InputError:
    return InputError(
        f"the edge from {shown(source)} to {shown(target)} is repeated; remove the copy, or merge "
        "copies with repeats='sum', 'max' or 'mean'"
    )


def repeat_note(count: int, binary: bool, rule: str) -> str:
    merged = "counted once" if binary else f"merged by the {rule} of the weights"
    return f"{counted(count, 'repeated edge')} {merged}"


def is_symmetric(sources: Indices, targets: Indices, weights: Floats | None, team: Team) -> bool:
    """Whether every edge is also listed in reverse, as often and with the same weights."""
    return cancels(skews_of(sources, targets, weights, team))


def skews_of(
    sources: Indices, targets: Indices, weights: Floats | None, team: Team
) -> list[np.uint64]:
    """Sums of the edges' `skew`, which `cancels` can take together with those of other edges."""
    weights = np.empty(0) if weights is None else weights
    edges = _Edges(frozen(sources), frozen(targets), frozen(weights))

    def total_skew(_: int, first: int, last: int) -> np.uint64:
        one_bucket = np.zeros(1, np.int64)
        return _count_entries(first, last, edges, 32, one_bucket, one_bucket)

    return team.split(total_skew, sources.size, sources.size)


def _sort_into_rows(
    edges: _Edges, loops: Floats, directed: bool, rule: str, team: Team
) -> tuple[list[_Rows], bool]:
    """The sorted, merged rows, and whether undirected edges were all listed both ways."""
    n_nodes, n_edges = loops.size, edges.sources.size
    wanted = min(2 * n_edges // _BUCKET_ENTRIES + 1, _MAX_BUCKETS)
    shift = (n_nodes // wanted).bit_length()
    n_buckets = (n_nodes >> shift) + 1

    slices = list(enumerate(team.slices(n_edges, n_edges)))
    as_listed, reverse = np.zeros((2, len(slices), n_buckets), np.int64)
    skews = team.map(
        lambda _, s: _count_entries(*s[1], edges, shift, as_listed[s[0]], reverse[s[0]]), slices
    )
    both_ways = not directed and bool(reverse.any()) and cancels(skews)
    mirror = not directed and not both_ways

    counts = as_listed + reverse if mirror else as_listed
    starts = offsets_of(counts.T.ravel())
    cursors = starts[:-1].reshape(n_buckets, -1).T.copy()
    keys = np.empty(starts[-1], np.uint64)
    weights = np.empty(keys.size if edges.weights.size else 0)
    team.map(
        lambda _, s: _deal_entries(*s[1], edges, shift, mirror, cursors[s[0]], keys, weights),
        slices,
    )

    def sort_bucket(_: int, bucket: int) -> _Rows:
        entries = slice(starts[bucket * len(slices)], starts[(bucket + 1) * len(slices)])
        merged = merge_repeats(keys[entries], weights[entries], rule)
        rows = as_rows(*merged, bucket << shift, min((bucket + 1) << shift, n_nodes), loops)
        # Park the rows where their entries lay, so that no third copy of the graph builds up.
        first_half, second_half = keys[entries].view(np.uint32).reshape(2, -1)
        room = weights[entries] if weights.size else second_half
        return rows._replace(
            neighbours=_parked(rows.neighbours, first_half),
            weights=None if rows.weights is None else _parked(rows.weights, room),
        )

    return team.map(sort_bucket, range(n_buckets)), both_ways


@kernel
def _count_entries(
    first: int, last: int, edges: _Edges, shift: int, as_listed: Offsets, reverse: Offsets
) -> np.uint64:
    """Count each bucket's entries for the edges as listed and reversed, and sum their `skew`."""
    total = np.uint64(0)
    for edge in range(first, last):
        source, target = edges.sources[edge], edges.targets[edge]
        as_listed[source >> shift] += 1
        reverse[target >> shift] += source != target
        total += skew(source, target, edges.weights[edge] if edges.weights.size else 1.0)
    return total


@kernel
def _deal_entries(
    first: int,
    last: int,
    edges: _Edges,
    shift: int,
    mirror: bool,
    cursors: Offsets,
    keys: NDArray[np.uint64],
    weights: Floats,
) -> None:
    for edge in range(first, last):
        source, target = edges.sources[edge], edges.targets[edge]
        for _ in range(2 if mirror and source != target else 1):
            slot = cursors[source >> shift]
            cursors[source >> shift] = slot + 1
            keys[slot] = _key(source, target)
            if weights.size:
                weights[slot] = edges.weights[edge]
            source, target = target, source


@inlined
def _key(source: int, target: int) -> np.uint64:
    return (np.uint64(source) << np.uint64(32)) | np.uint64(target)


def ends_of(keys: NDArray[np.uint64]) -> tuple[Indices, Indices]:
    return (keys >> 32).astype(np.uint32), keys.astype(np.uint32)


def merge_repeats(
    keys: NDArray[np.uint64], weights: Floats, rule: str
) -> tuple[NDArray[np.uint64], NDArray[Any] | None, NDArray[np.uint64]]:
    """The distinct keys in order, their weights (`None` for all 1), and the keys of the copies."""
    weighted = weights.size > 0
    if weighted:
        order = keys.argsort()
        keys, weights = keys[order], weights[order]
    else:
        keys.sort()
    is_copy = np.zeros(keys.size, bool)
    np.equal(keys[1:], keys[:-1], out=is_copy[1:])
    copies = keys[is_copy]
    if not copies.size:
        return keys, weights if weighted else None, copies

    firsts = np.flatnonzero(~is_copy)
    counts = np.diff(firsts, append=keys.size)
    if not weighted:
        return keys[firsts], counts if rule == "sum" else None, copies
    # A sum of three or more floats depends on their order, so fix it.
    several = np.flatnonzero(np.repeat(counts > 2, counts))
    weights[several] = weights[several][np.lexsort((weights[several], keys[several]))]
    with np.errstate(over="ignore"):  # `Graph.degrees` refuses a total that overflowed
        merged = (np.maximum if rule == "max" else np.add).reduceat(weights, firsts)
    return keys[firsts], merged / counts if rule == "mean" else merged, copies


def as_rows(
    keys: NDArray[np.uint64],
    weights: NDArray[Any] | None,
    copies: NDArray[np.uint64],
    first: int,
    last: int,
    loops: Floats,
) -> _Rows:
    """Rows `first` to `last` from their keys, less weights of 0 and loops, which go in `loops`."""
    owners, neighbours = ends_of(keys)
    dropped = owners == neighbours
    loops[owners[dropped]] = 1 if weights is None else weights[dropped]
    if weights is not None:
        dropped |= weights == 0
    if dropped.any():
        owners, neighbours = owners[~dropped], neighbours[~dropped]
        weights = None if weights is None else weights[~dropped]
    if weights is not None and (weights == 1).all():
        weights = None
    counts = np.diff(owners.searchsorted(np.arange(first, last + 1, dtype=np.uint32)))
    return _Rows(counts, neighbours, weights, copies)


def _parked(values: NDArray[Any], room: NDArray[Any]) -> NDArray[Any]:
    room[: values.size] = values
    return room[: values.size]


def _join(buckets: list[_Rows], team: Team) -> Adjacency:
    starts = offsets_of(np.array([rows.neighbours.size for rows in buckets]))
    neighbours = np.empty(starts[-1], np.uint32)
    weighted = any(rows.weights is not None for rows in buckets)
    weights = np.empty(starts[-1] if weighted else 0)

    def copy(_: int, bucket: int) -> None:
        rows, entries = buckets[bucket], slice(starts[bucket], starts[bucket + 1])
        neighbours[entries] = rows.neighbours
        weights[entries] = 1 if rows.weights is None else rows.weights

    team.map(copy, range(len(buckets)))
    offsets = offsets_of(np.concatenate([rows.counts for rows in buckets]))
    return Adjacency.of(offsets, neighbours, weights)
