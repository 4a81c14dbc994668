"""Edges between numbered nodes, as the entries of a matrix."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coterie.runtime.arrays import Flags


class Entries(NamedTuple):
    """Each edge's ends, as positions among the nodes, and its weight unless all are 1.

    A graph's edges come as a list of these parts, so that a file's blocks need never be joined.
    """

    rows: NDArray[Any]
    columns: NDArray[Any]
    weights: NDArray[Any] | None

    def picked(self, chosen: NDArray[Any] | slice) -> "Entries":
        weights = None if self.weights is None else self.weights[chosen]
        return Entries(self.rows[chosen], self.columns[chosen], weights)

    def reversed(self, chosen: Flags | bool = True) -> "Entries":
        """The reverse of each chosen entry that is not a loop."""
        columns, rows, weights = self.picked(chosen & (self.rows != self.columns))
        return Entries(rows, columns, weights)


def count_entries(parts: Sequence[Entries]) -> int:
    return sum(part.rows.size for part in parts)


def joined_entries(parts: Sequence[Entries]) -> Entries:
    """The parts end to end. Where only some have weights, the others' edges weigh 1."""
    parts = parts or [Entries(np.empty(0, np.uint32), np.empty(0, np.uint32), None)]
    rows, columns = (np.concatenate([part[end] for part in parts]) for end in (0, 1))
    if all(part.weights is None for part in parts):
        return Entries(rows, columns, None)
    weights = [np.ones(part.rows.size) if part.weights is None else part.weights for part in parts]
    return Entries(rows, columns, np.concatenate(weights))
