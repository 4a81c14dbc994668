"""One pass down through ever coarser stages and back up.

On the way up the nodes lie in *blocks*. Block i will become the parts from `bounds[i]` up to
`bounds[i + 1]`, and is halved at the first stage that gives it enough nodes to choose from.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coterie.cuts.multilevel.annealing import Parts
from coterie.cuts.multilevel.coarsening import Stage, coarsened, lifted, loads_of, mean_link
from coterie.cuts.multilevel.refinement import allowance, refine, strain
from coterie.cuts.multilevel.splitting import bisect_blocks
from coterie.measures.modularity import cut_weight
from coterie.runtime.arrays import Flags, Floats, Indices, Offsets
from coterie.runtime.progress import Report, silent
from coterie.runtime.seeds import child_seed
from coterie.runtime.threads import Team

_BLOCK = 50  # nodes that a block needs to be halved
_COARSEST = 100  # nodes at which merging stops...
_COARSEST_PART = 10  # ...or nodes a part, if the parts are there already
_GROWTH, _DENSE_GROWTH = 5.0, 16.0  # a cluster's most weight, over that of an average node
_CHEAP_SHARE = 0.15  # the first stage with at most this share of the entries is solved twice


@dataclass(frozen=True)
class Cycle:
    """Passes that divide `base` into parts that weigh at most `most`, or very little more."""

    base: Stage
    most: Floats
    team: Team
    report: Report = silent

    def fresh(self, seed: int) -> Indices:
        """Labels found from nothing."""
        return self._solve(self.base, _GROWTH, seed)[0]

    def recombine(self, better: Indices, other: Indices, seed: int) -> Indices:
        """`better` improved, on stages that keep both its borders and those of `other`."""
        overlay = np.unique(better * np.int64(self.most.size) + other, return_inverse=True)[1]
        return self._improve(self.base, better, overlay.astype(np.uint32), _GROWTH, seed)

    def _solve(self, stage: Stage, growth: float, seed: int) -> tuple[Indices, Offsets]:
        """The labels and bounds of as many blocks as `stage` has nodes for."""
        coarse, clusters = self._coarsen(stage, growth, _COARSEST, None, seed)
        if coarse is stage:
            labels, bounds = np.zeros(stage.weights.size, np.uint32), np.array([0, self.most.size])
        else:
            is_cheap = _entries(coarse) <= _CHEAP_SHARE * _entries(self.base) < _entries(stage)
            solve = self._better_of_two if is_cheap else self._solve
            labels, bounds = solve(coarse, _next_growth(stage, coarse), child_seed(seed, "coarse"))
            labels = labels.take(clusters)
        self.report("Refining", stage.weights.size, self.base.weights.size)
        while (due := self._due(stage, bounds)).any():
            labels, bounds = self._halve(stage, labels, bounds, due, child_seed(seed, due.size))
        return self._refine(stage, labels, bounds, seed), bounds

    def _better_of_two(self, stage: Stage, growth: float, seed: int) -> tuple[Indices, Offsets]:
        """The first choices are the hardest to undo, and the cheapest to repeat."""
        stiffness = mean_link(stage.links) / stage.weights.mean() ** 2

        def energy(solution: tuple[Indices, Offsets]) -> float:
            labels, bounds = solution
            parts = Parts.of(stage, labels, self._limits(bounds[:-1], bounds[1:]))
            return cut_weight(stage.links, labels, self.team) + stiffness * strain(parts)

        solutions = [self._solve(stage, growth, child_seed(seed, turn)) for turn in range(2)]
        return min(solutions, key=energy)

    def _improve(
        self, stage: Stage, labels: Indices, apart: Indices, growth: float, seed: int
    ) -> Indices:
        """`labels` refined here and on coarser stages, which merge only within `apart`."""
        enough = _COARSEST_PART * self.most.size
        coarse, clusters = self._coarsen(stage, growth, enough, apart, seed)
        if coarse is not stage:
            above = lifted(labels, clusters, coarse), lifted(apart, clusters, coarse)
            growth, coarse_seed = _next_growth(stage, coarse), child_seed(seed, "coarse")
            labels = self._improve(coarse, *above, growth, coarse_seed).take(clusters)
        return self._refine(stage, labels, np.arange(self.most.size + 1), seed)

    def _coarsen(
        self, stage: Stage, growth: float, enough: int, apart: Indices | None, seed: int
    ) -> tuple[Stage, Indices]:
        """The next stage and each node's node in it, or `stage` again if it is the coarsest."""
        n = stage.weights.size
        if n <= enough:
            return stage, np.empty(0, np.uint32)
        self.report(f"Merging {n:,} nodes", 0, None)
        cap = self._total * min(growth / n, _GROWTH / enough)
        return coarsened(stage, cap, apart, seed, self.team)

    def _refine(self, stage: Stage, labels: Indices, bounds: Offsets, seed: int) -> Indices:
        if bounds.size == 2:
            return labels
        most, last = self._limits(bounds[:-1], bounds[1:]), stage is self.base
        steps = allowance(stage, self.base, self.most.size)
        return refine(stage, labels, most, steps, seed, self.team, last=last)

    def _due(self, stage: Stage, bounds: Offsets) -> Flags:
        """Which blocks to halve now."""
        first, middle, last = _halves(bounds)
        if stage is self.base:
            return middle > first
        nodes_before = self._room * (stage.weights.size / self._room[-1])
        left = nodes_before[middle] - nodes_before[first]
        right = nodes_before[last] - nodes_before[middle]
        return (4 * left * right >= _BLOCK**2) & (np.minimum(left, right) >= 4)

    def _halve(
        self, stage: Stage, labels: Indices, bounds: Offsets, due: Flags, seed: int
    ) -> tuple[Indices, Offsets]:
        first, middle, last = _halves(bounds)
        most = np.column_stack([self._limits(first, middle), self._limits(middle, last)])
        loads = loads_of(stage, labels, due.size)
        most *= np.maximum(loads / most.sum(axis=1), 1)[:, None]  # the halves share any overweight
        sides = bisect_blocks(stage, labels, most, due, seed, self.team)
        renamed = (np.arange(due.size) + due.cumsum() - due).astype(np.uint32)
        return renamed.take(labels) + sides, np.sort(np.concatenate([bounds, middle[due]]))

    def _limits(self, first: Offsets, last: Offsets) -> Floats:
        """What blocks may weigh. Some room is kept for the halvings that they have ahead."""
        ahead = np.log2(np.maximum(last - first, 1)) / math.log2(self.most.size)
        spare = 1 - self._total / self._room[-1]
        limits = (self._room[last] - self._room[first]) * (1 - spare * ahead)
        return np.where(last - first == 1, self.most[first], limits)  # free of rounding

    @cached_property
    def _room(self) -> Floats:
        """The total limit of the parts before each one, and of all."""
        return np.concatenate([[0], self.most.cumsum()])

    @cached_property
    def _total(self) -> float:
        return float(self.base.weights.sum())


def _halves(bounds: Offsets) -> tuple[Offsets, Offsets, Offsets]:
    return bounds[:-1], (bounds[:-1] + bounds[1:]) // 2, bounds[1:]


def _entries(stage: Stage) -> int:
    return stage.links.neighbours.size


def _next_growth(stage: Stage, coarse: Stage) -> float:
    """Where merging nodes removes few edges, as in social graphs, stages are dear: have fewer."""
    return _DENSE_GROWTH if _entries(coarse) > 0.6 * _entries(stage) else _GROWTH
