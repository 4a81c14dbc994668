"""`compare`: the agreement between two partitions."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coterie.graph.nodes import refuse_repeats
from coterie.measures.agreement import (
    adjusted_rand,
    entropy,
    expected_variation,
    overlaps,
    variation,
)
from coterie.results.coerce import PartitionLike, align, is_pandas, unpack
from coterie.results.cover import Cover
from coterie.results.cover_scores import compare_covers
from coterie.results.partition import Partition
from coterie.runtime.arrays import Indices
from coterie.runtime.errors import InputError
from coterie.runtime.threads import Team


class Comparison(NamedTuple):
    """Equal partitions score 1, 1, 1 and 0. Unrelated ones have `ami` and `ari` near 0.

    Attributes:
        nmi: Mutual information, over the mean of the two entropies.
        ami: The same, adjusted for chance.
        ari: The adjusted Rand index.
        vi: The variation of information, in nats: a distance, of at most log n.
    """

    nmi: float
    ami: float
    ari: float
    vi: float


def compare(
    first: PartitionLike,
    second: PartitionLike,
    *,
    overlapping: bool = False,
    threads: int | None = None,
) -> Any:
    """How far two partitions of the same nodes agree, whatever they call their communities.

    Nodes are matched by name. Bare labels follow the order of the other partition's nodes. The
    result is a `Comparison`. If either is a `Cover`, or with `overlapping`, node sets may overlap
    and leave nodes out, and the result is a `CoverComparison`: overlapping NMI and the omega index.

    >>> import coterie as ct
    >>> ct.compare([{"a", "b"}, {"c"}], {"c": "red", "b": "blue", "a": "blue"})
    Comparison(nmi=1.0, ami=1.0, ari=1.0, vi=0.0)
    >>> round(ct.compare([0, 0, 1, 1], [0, 0, 1, 2]).nmi, 3)
    0.8

    Vinh, Epps and Bailey (2010), "Information theoretic measures for clusterings comparison".
    """
    team = Team(threads)
    if overlapping or isinstance(first, Cover) or isinstance(second, Cover):
        return compare_covers(first, second, team)
    return compare_labels(*_matched(first, second), team)


def compare_labels(first: Indices, second: Indices, team: Team) -> Comparison:
    """`compare` for two aligned arrays of labels."""
    table = overlaps(first, second)
    vi = variation(table)
    if vi == 0:
        return Comparison(1.0, 1.0, 1.0, 0.0)
    entropies = entropy(table.row_sizes), entropy(table.column_sizes)
    if min(entropies) == 0:
        return Comparison(0.0, 0.0, 0.0, vi)
    # VI = H(X) + H(Y) − 2·I(X; Y), so both scores are 1 less VI over its value at no agreement.
    nmi, ami = 1 - vi / sum(entropies), 1 - vi / expected_variation(table, team)
    return Comparison(max(nmi, 0.0), ami, adjusted_rand(table), vi)


def _matched(first: PartitionLike, second: PartitionLike) -> tuple[Indices, Indices]:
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
