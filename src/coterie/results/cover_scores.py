"""What `compare`, `describe` and `modularity` do when they are given a cover."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coterie.graph.graph import Graph
from coterie.graph.nodes import refuse_repeats
from coterie.measures.cover_agreement import omega_index, overlapping_nmi
from coterie.measures.memberships import Memberships, cover_columns, cover_quality
from coterie.measures.nulls import NullModel
from coterie.results.coerce import align, as_labels, unpack
from coterie.results.cover import Cover, are_node_sets, memberships_on
from coterie.runtime.threads import Team


class CoverComparison(NamedTuple):
    """Equal covers score 1 and 1, and unrelated ones near 0. Membership weights play no part.

    Attributes:
        onmi: Overlapping NMI, over the larger entropy (McDaid, Greene and Hurley 2011). For two
            partitions it is not their `nmi`.
        omega: The share of node pairs that are together equally often in both, adjusted for chance
            (Collins and Dent 1988). For two partitions it is their `ari`.
    """

    onmi: float
    omega: float


def compare_covers(first: Any, second: Any, team: Team) -> CoverComparison:
    """Each is a `Cover`, node sets that may overlap, or a partition in any form."""
    sides = [_as_cover(first), _as_cover(second)]
    nodes = _all_nodes([first, second], sides)
    ours, theirs = (_memberships(side, nodes) for side in sides)
    return CoverComparison(overlapping_nmi(ours, theirs), omega_index(ours, theirs, team))


def describe_cover(graph: Graph, cover: Cover, null: NullModel, team: Team) -> dict[str, Any]:
    held = memberships_on(cover, graph.nodes)
    return {"community": cover.ids, **cover_columns(graph, held, len(cover), null, team)}


def cover_modularity(graph: Graph, cover: Cover, null: NullModel, team: Team) -> float:
    return cover_quality(graph, memberships_on(cover, graph.nodes), len(cover), null, team)


def _as_cover(side: Any) -> Any:
    side = list(side) if hasattr(side, "__next__") else side
    return Cover.from_communities(side) if are_node_sets(side) else side


def _all_nodes(given: list[Any], sides: list[Any]) -> NDArray[Any]:
    """The nodes of the side that names more. Bare sets may each name some that the other lacks."""
    if all(isinstance(side, Cover) for side in sides) and not any(
        isinstance(side, Cover) for side in given
    ):
        return Cover.from_communities([side.nodes.tolist() for side in sides]).nodes
    named, n_labels = [], 0
    for original, side in zip(given, sides, strict=True):
        names, labels = (side.nodes, ()) if isinstance(side, Cover) else unpack(side)[:2]
        if names is None:
            n_labels = len(labels)
        elif original is side:
            refuse_repeats(names, "the partition")
            named.append(names)
    if named:
        return max(named, key=len)
    return np.arange(n_labels)  # sets beside bare labels can only hold positions


def _memberships(side: Any, nodes: NDArray[Any]) -> Memberships:
    if isinstance(side, Cover):
        return memberships_on(side, nodes, "the other")
    names, labels, _ = unpack(side)
    if names is None:
        return Memberships.from_labels(as_labels(side, nodes)[0])
    return Memberships.from_labels(align(names, labels, nodes, reference="the other"))
