"""The item of highest score, kept known inside kernels while the scores change.

A ranking is a tree of maxima in one array. Slot i holds the greater of slots 2i and 2i + 1, and the
second half holds the items' own scores. An item that does not compete scores −∞.
"""

import numpy as np

from coterie.runtime.arrays import Floats
from coterie.runtime.kernels import inlined


def new_ranking(n_items: int) -> Floats:
    """A ranking in which nothing competes yet."""
    return np.full(2 << max(n_items - 1, 0).bit_length(), -np.inf)


@inlined
def set_score(ranking: Floats, item: int, score: float) -> None:
    slot = np.uint64(ranking.size // 2 + item)
    while slot and ranking[slot] != score:
        ranking[slot] = score
        score = max(score, ranking[slot ^ np.uint64(1)])
        slot >>= np.uint64(1)


@inlined
def top_score(ranking: Floats) -> float:
    return ranking[1]


@inlined
def top_item(ranking: Floats) -> int:
    """The first item that has the `top_score`."""
    slot = 1
    while 2 * slot < ranking.size:
        slot = 2 * slot + (ranking[np.uint64(2 * slot)] != ranking[1])
    return slot - ranking.size // 2
