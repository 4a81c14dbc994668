"""Operations on labels: number them, list each one's members, and sum over them."""

from typing import NamedTuple

import numpy as np

from coterie.runtime.arrays import Floats, Indices, Offsets, frozen, offsets_of
from coterie.runtime.kernels import kernel

UNSET = 0xFFFF_FFFF  # in place of a node or a label


class Groups(NamedTuple):
    """The nodes of label i, ascending, are `members[offsets[i]:offsets[i + 1]]`."""

    offsets: Offsets
    members: Indices


def renumber(labels: Indices) -> tuple[Indices, int]:
    """The labels as 0, 1, 2… in order of first appearance, and how many there are."""
    numbers = np.full(labels.size and int(labels.max()) + 1, UNSET, np.uint32)
    renumbered = np.empty_like(labels)
    return renumbered, _renumber(labels, numbers, renumbered)


def largest_first(labels: Indices) -> Indices:
    """The labels as 0, 1, 2… by falling size, with ties in order of first appearance."""
    labels, count = renumber(labels)
    ranks = np.empty(count, np.uint32)
    ranks[(-np.bincount(labels)).argsort(kind="stable")] = np.arange(count, dtype=np.uint32)
    return ranks.take(labels)


def group_by(labels: Indices, count: int) -> Groups:
    """The members of each of `count` labels."""
    groups = Groups(offsets_of(np.bincount(labels, minlength=count)), np.empty_like(labels))
    _deal_members(labels, groups.offsets.copy(), groups.members)
    return groups


def sum_by_label(values: Floats, labels: Indices, count: int) -> Floats:
    """The sum of the rows of `values`, which has one for each node, under each of `count` labels."""
    sums = np.zeros((count, values.shape[1]))
    _add_rows(frozen(values), labels, sums)
    return sums


@kernel
def _renumber(labels: Indices, numbers: Indices, renumbered: Indices) -> int:
    count = 0
    for node in range(labels.size):
        known = numbers[labels[node]]
        number = count if known == UNSET else known
        count += known == UNSET
        numbers[labels[node]] = renumbered[node] = number
    return count


@kernel
def _deal_members(labels: Indices, cursors: Offsets, members: Indices) -> None:
    for node in range(labels.size):
        members[cursors[labels[node]]] = node
        cursors[labels[node]] += 1


@kernel
def _add_rows(values: Floats, labels: Indices, sums: Floats) -> None:
    for column in range(values.shape[1]):
        for node in range(labels.size):
            sums[labels[node], column] += values[node, column]
