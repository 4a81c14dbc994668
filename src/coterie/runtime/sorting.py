"""Sorting inside kernels, which cannot allocate."""

from coterie.runtime.arrays import Floats, Indices
from coterie.runtime.kernels import inlined


@inlined
def sort_by(items: Indices, keys: Floats) -> None:
    """Order `items` by rising key. Shell's sort suits lists that are mostly short, but not all."""
    gap = 1
    while 9 * gap < items.size:
        gap = 3 * gap + 1
    while gap:
        for i in range(gap, items.size):
            item, place = items[i], i
            while place >= gap and keys[items[place - gap]] > keys[item]:
                items[place] = items[place - gap]
                place -= gap
            items[place] = item
        gap //= 3
