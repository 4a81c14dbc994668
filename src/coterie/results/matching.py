"""Two partitions, or two covers, brought into one order of their nodes."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coterie.graph.nodes import refuse_repeats
from coterie.measures.memberships import Memberships
from coterie.results.coerce import PartitionLike, align, as_labels, is_pandas, unpack
from coterie.results.cover import Cover, are_node_sets, memberships_in, memberships_on, nodes_in
from coterie.results.partition import Partition
from coterie.runtime.arrays import Indices
from coterie.runtime.errors import InputError


def matched_labels(first: PartitionLike, second: PartitionLike) -> tuple[Indices, Indices]:
    """Both partitions' labels, in one order of the nodes."""
    (nodes, labels, _), (other_nodes, other_labels, _) = unpack(first), unpack(second)
    if nodes is not None and other_nodes is not None:
        if not isinstance(first, Partition):
            refuse_repeats(nodes, "the first partition")
        return labels, align(other_nodes, other_labels, nodes, "the second partition", "the first")
    if labels.size != other_labels.size:
        raise InputError(
            f"the first partition has {labels.size:,} nodes and the second {other_labels.size:,}; "
            "compare partitions of the same nodes"
        )
    return _in_order(first, nodes, labels), _in_order(second, other_nodes, other_labels)


def _in_order(partition: PartitionLike, nodes: NDArray[Any] | None, labels: Indices) -> Indices:
    """Labels to set beside bare ones. Sets and mappings have an order only if they number nodes."""
    if nodes is None or isinstance(partition, Partition) or is_pandas(partition):
        return labels
    refuse_repeats(nodes, "the partition")
    if nodes.dtype.kind != "i" or not np.array_equal(np.sort(nodes), np.arange(nodes.size)):
        raise InputError(
            "one partition names its nodes and the other does not, so they cannot be matched; "
            "pass the labels as dict(zip(graph.nodes, labels))"
        )
    return labels[nodes.argsort()]


def matched_memberships(first: Any, second: Any) -> list[Memberships]:
    """Likewise, where each is a `Cover`, node sets that may overlap, or a partition in any form."""
    sides = [list(side) if isinstance(side, Iterator) else side for side in (first, second)]
    nodes = _all_nodes(sides)
    return [_memberships(side, nodes) for side in sides]


def _all_nodes(sides: list[Any]) -> NDArray[Any]:
    """The nodes of the side that names more. Bare sets may each name some that the other lacks."""
    named, n_labels = [], None
    for side in sides:
        if isinstance(side, Cover):
            named.append(side.nodes)
        elif not are_node_sets(side):
            names, labels, _ = unpack(side)
            if names is None:
                n_labels = labels.size
            else:
                refuse_repeats(names, "the partition")
                named.append(names)
    if named:
        return max(named, key=len)
    if n_labels is not None:
        return np.arange(n_labels)  # sets beside bare labels can only hold positions
    return nodes_in([*sides[0], *sides[1]])


def _memberships(side: Any, nodes: NDArray[Any]) -> Memberships:
    if isinstance(side, Cover):
        return memberships_on(side, nodes, "the other")
    if are_node_sets(side):
        return memberships_in(side, nodes, "the other")
    return Memberships.from_labels(as_labels(side, nodes, "the other")[0])
