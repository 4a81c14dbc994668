"""The outline around each community's nodes."""

import numpy as np

from coterie.runtime.arrays import Floats
from coterie.viz.grouping import Grouping

_MARGIN = 0.25
_SHRUNK = 0.75
_GUESTS = 400  # how many shared nodes the hulls try to take in, all together
_COMPASS = np.exp(1j * np.linspace(0, 2 * np.pi, 64, endpoint=False)).view(float).reshape(-1, 2)
_SMOOTHING = np.mean([np.roll(np.eye(len(_COMPASS)), turn, 0) for turn in range(-3, 4)], axis=0)


def hulls_of(grouping: Grouping, places: Floats, radii: Floats) -> list[Floats]:
    """A hull reaches out to a shared node elsewhere if that takes in no node that is no member."""
    hulls, radii = [], radii + _MARGIN
    for label in range(len(grouping)):
        members = grouping.members(label)
        is_home = grouping.homes[members] == label
        is_home[0] |= not is_home.any()
        inside = members[is_home]
        for guest in members[~is_home][: _GUESTS // len(grouping)]:
            wider = np.append(inside, guest)
            is_touched = _heights(_outline(places[wider], radii[wider]), places) < _MARGIN
            if is_touched.sum() == is_touched[members].sum():
                inside = wider
        hulls.append(_outline(places[inside], radii[inside]))
    return hulls


def _heights(outline: Floats, places: Floats) -> Floats:
    """About how far outside a convex `outline` each place is. Inside, it is negative."""
    sides = np.roll(outline, -1, axis=0) - outline
    normals = sides[:, ::-1] * [1, -1] / np.hypot(*sides.T)[:, None]
    return (places @ normals.T - (outline * normals).sum(axis=1)).max(axis=1)


def _outline(places: Floats, radii: Floats) -> Floats:
    """Rounded and convex, around circles, with a point for each direction of the compass."""
    reaches = places @ _COMPASS.T + radii[:, None]
    farthest = reaches.argmax(axis=0)
    corners = places[farthest] + radii[farthest, None] * _COMPASS
    rounded = _SMOOTHING @ corners
    # Shrinking it, and then padding it until it holds the circles again, blunts its corners.
    rounded = _SHRUNK * rounded + (1 - _SHRUNK) * (corners.min(axis=0) + corners.max(axis=0)) / 2
    return rounded + _COMPASS * (reaches.max(axis=0) - (rounded * _COMPASS).sum(axis=1)).max()
