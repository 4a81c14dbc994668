"""Finding a resolution that gives a wanted number of communities."""

import math
from collections.abc import Callable

import numpy as np

from coterie.measures.nulls import NullModel
from coterie.runtime.arrays import Indices
from coterie.runtime.errors import check_community_count, warn
from coterie.runtime.progress import Report, silent
from coterie.runtime.seeds import child_seed

_MAX_RUNS = 40
_FURTHEST = 64.0  # the resolution stays between 2⁻⁶⁴ and 2⁶⁴
_NARROW = 0.02  # in a narrower bracket, the seed matters more than the resolution


def search_resolution(
    find: Callable[[NullModel, int, Report], Indices],
    unit: NullModel,
    n_communities: int,
    seed: int,
    report: Report,
) -> tuple[NullModel, Indices]:
    """The null model and labels nearest to `n_communities`, with a warning if they miss it.

    The count rises with the resolution, but noisily. So bracket it in log₂ with growing strides,
    bisect, and then try other seeds around the point where the count jumps past the wanted one.
    """
    wanted = check_community_count("n_communities", n_communities, len(unit.masses))
    low, high, exponent = -math.inf, math.inf, 0.0
    nearest, nearest_count = (unit, np.empty(0, np.uint32)), math.inf
    for run in range(_MAX_RUNS):
        report(f"Searching for {wanted:,} communities", run, None)
        model, narrow = unit.at(2.0**exponent), high - low < _NARROW
        labels = find(model, child_seed(seed, run) if narrow else seed, silent)
        count = int(np.count_nonzero(np.bincount(labels)))
        if abs(count - wanted) < abs(nearest_count - wanted):
            nearest, nearest_count = (model, labels), count
        if count == wanted:
            return nearest
        if narrow:
            exponent += math.copysign(_NARROW, wanted - count)
            continue
        low, high = (exponent, high) if count < wanted else (low, exponent)
        if high - low < math.inf:
            exponent = (low + high) / 2
        elif abs(exponent) < _FURTHEST:
            exponent = math.copysign(max(2 * abs(exponent), 1), wanted - count)
        else:
            break
    warn(
        f"no resolution gave exactly {wanted:,} communities; the nearest is {nearest_count:,}, at "
        f"resolution {nearest[0].resolution:.4g}"
    )
    return nearest
