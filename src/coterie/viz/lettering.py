"""Names on a picture, each where it hides least, and none on top of another."""

from typing import Any

import numpy as np

from coterie.runtime.arrays import Floats
from coterie.viz.canvas import Axes, halo, literal, matplotlib

_SIDES = np.array([(0, 1), (0, -1), (1, 0), (-1, 0), (1, 1), (-1, 1), (1, -1), (-1, -1)], float)
_PADDING = 1.0  # points
_NARROWEST = 0.4  # the mean width of a name's letters, for each point of their size


class Lettering:
    """Writes beside the circles at `places`, on axes that have `scale` points to the unit."""

    def __init__(self, ax: Axes, scale: float, places: Floats, radii: Floats) -> None:
        self._ax, self._scale = ax, scale
        self._places, self._radii = places, radii
        self._written = np.empty((0, 4))  # each text's centre and half extent
        self._frame = np.array([ax.get_xlim(), ax.get_ylim()]).T

    def inside(self, circle: int, text: str, size: float, colour: Any, **style: Any) -> bool:
        """Write in the middle of a circle, if the text fits there."""
        longest = max(map(len, text.split("\n")))
        if longest * _NARROWEST * size > 2 * self._radii[circle] * self._scale:
            return False  # without measuring, which is slow
        half = self._half_extent(text, size)
        if np.hypot(half[0], half[1] * 0.6) - _PADDING / self._scale > self._radii[circle]:
            return False
        self._write(self._places[circle], half, text, literal(size, colour) | style)
        return True

    def beside(self, circle: int, text: str, size: float, *, insist: bool = False) -> None:
        """Write next to a circle. Where other text leaves no room, give up, or else `insist`."""
        half = self._half_extent(text, size)
        ways = _SIDES / np.hypot(*_SIDES.T)[:, None]
        spots = self._places[circle] + ways * self._radii[circle] + _SIDES * half * [1, 0.9]
        costs = self._costs(spots, half) + 1e-3 * np.arange(len(spots))
        if insist or np.isfinite(costs.min()):
            style = literal(size) | {"path_effects": halo()}
            self._write(spots[costs.argmin()], half, text, style)

    def around(self, outline: Floats, text: str, size: float, colour: Any, others: Any) -> None:
        """Write just outside a convex `outline`, as far as can be from the circles `others`."""
        half = self._half_extent(text, size)
        angles = np.linspace(0, 2 * np.pi, len(outline), endpoint=False)
        ways = np.column_stack([np.cos(angles), np.sin(angles)])
        spots = outline + ways * (np.abs(ways) @ half)[:, None]
        gaps = np.abs(spots.view(complex) - self._places[others].view(complex).T)
        nearest = gaps.min(axis=1) if gaps.size else ways[:, 1]
        costs = 100 * self._costs(spots, half) - nearest
        if np.isfinite(costs.min()):
            style = literal(size, colour) | {"weight": "bold", "path_effects": halo()}
            self._write(spots[costs.argmin()], half, text, style)

    def _costs(self, spots: Floats, half: Floats) -> Floats:
        """How much of the circles a text hides at each spot. Infinite if it cannot go there."""
        gaps = np.maximum(np.abs(spots[:, None] - self._places) - half, 0)
        # A text that comes near another circle could be taken for its name.
        depths = np.maximum(self._radii + half[1] - np.linalg.norm(gaps, axis=2), 0)
        apart = np.abs(spots[:, None] - self._written[:, :2]) >= half + self._written[:, 2:]
        framed = (spots - half >= self._frame[0]) & (spots + half <= self._frame[1])
        is_free = np.all(apart.any(axis=2), axis=1) & framed.all(axis=1)
        return np.where(is_free, (depths * self._radii).sum(axis=1), np.inf)

    def _half_extent(self, text: str, size: float) -> Floats:
        font = matplotlib("font_manager").FontProperties(family=literal(size)["family"], size=size)
        measure = matplotlib("textpath").text_to_path.get_text_width_height_descent
        widths = [measure(line, font, False)[0] for line in text.split("\n")]
        return (np.array([max(widths), size * len(widths)]) / 2 + _PADDING) / self._scale

    def _write(self, spot: Floats, half: Floats, text: str, style: dict[str, Any]) -> None:
        self._written = np.vstack([self._written, [*spot, *half]])
        middle = "center" if "\n" in text else "center_baseline"
        label = self._ax.text(*spot, text, ha="center", va=middle, zorder=5, **style)
        label.set(in_layout=False, clip_on=True)
