"""The degrees and community sizes of an LFR graph, and which node goes in which community."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from coterie.runtime.arrays import Floats, Indices, Offsets, offsets_of

_BISECTIONS = 20  # the degrees are then scaled to the exact mean
_SAMPLE = 2**12


def power_law(shares: Floats, exponent: float, low: float, high: float) -> Floats:
    """The quantiles at `shares` of the density proportional to x^−exponent from `low` to `high`."""
    span, power = np.log(high / low), 1 - exponent
    if abs(power) < 1e-9:
        return low * np.exp(shares * span)
    return low * np.exp(np.log1p(shares * np.expm1(power * span)) / power)


def rounded(values: NDArray[Any], random: np.random.Generator) -> Offsets:
    """Each value rounded up or down at random, without bias, so that the sum moves by under 1."""
    whole = np.floor(values)
    ups = np.diff(np.floor((values - whole).cumsum() + random.random()), prepend=0)
    return (whole + ups).astype(np.int64)


def draw_degrees(
    n: int, mean: float, highest: int, exponent: float, random: np.random.Generator
) -> Offsets:
    """Power-law degrees from 1 to `highest`, whose lower end is set to give the `mean`."""

    def quantiles(shares: Floats, low: float) -> Floats:
        return power_law(shares, exponent, low, highest).clip(1, highest)

    # One draw from each n-th of the distribution keeps the tail and the mean from straying.
    shares = (np.arange(n) + random.random(n)) / n
    sample = shares if n <= _SAMPLE else (np.arange(_SAMPLE) + 0.5) / _SAMPLE
    low, high = 1e-9, float(highest)
    for _ in range(_BISECTIONS):
        middle = (low * high) ** 0.5
        low, high = (middle, high) if quantiles(sample, middle).mean() < mean else (low, middle)
    degrees = quantiles(shares, high)
    return rounded((degrees * (mean / degrees.mean())).clip(1, highest), random)


def draw_sizes(
    needs: Offsets, smallest: int, largest: int, exponent: float, random: np.random.Generator
) -> Offsets | None:
    """Falling power-law sizes that give each node a community of at least the size it `needs`.

    `needs` falls too. The result is `None` if this draw cannot be made to fit.
    """
    n = needs.size
    draws = power_law(random.random(n // smallest + 1), exponent, smallest, largest + 1)
    sizes = draws.astype(np.int64).clip(smallest, largest)
    count = np.abs(sizes.cumsum() - n).argmin() + 1
    sizes = np.sort(sizes[: np.clip(count, -(-n // largest), n // smallest)])[::-1]

    # Seated in order, the first node of each community is the one that needs the most.
    floors, seated = [], 0
    for size in sizes.tolist():
        if seated >= n:
            break
        floors.append(max(smallest, int(needs[seated])))
        seated += max(size, floors[-1])
    sizes = np.maximum(sizes[: len(floors)], floors)
    if seated - n > (sizes - floors).sum():
        sizes, floors = sizes[:-1], floors[:-1]

    missing = n - int(sizes.sum())
    room = largest - sizes if missing > 0 else sizes - floors
    if abs(missing) > room.sum():
        return None
    if missing:
        sizes += np.sign(missing) * rounded(room * (abs(missing) / room.sum()), random)
    sizes = np.sort(sizes)[::-1]
    return sizes if sizes.sum() == n and (sizes >= needs[offsets_of(sizes)[:-1]]).all() else None


def assign(needs: Offsets, sizes: Offsets, random: np.random.Generator) -> Indices:
    """A random community for each node among those that are large enough. Both inputs fall."""
    seats = np.arange(sizes.size, dtype=np.uint32).repeat(sizes)
    levels, firsts = np.unique(-needs, return_index=True)
    reaches = offsets_of(sizes)[(-sizes).searchsorted(levels, side="right")]
    for first, last, reach in zip(firsts, [*firsts[1:], needs.size], reaches, strict=True):
        # The nodes from `first` to `last` take any of the free seats, which run up to `reach`.
        chosen = first + random.choice(reach - first, last - first, replace=False)
        taken, passed_over = seats[chosen], np.ones(last - first, bool)
        passed_over[chosen[chosen < last] - first] = False
        seats[chosen[chosen >= last]] = seats[first:last][passed_over]
        seats[first:last] = taken
    return seats
