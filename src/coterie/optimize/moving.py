"""Local moving: sweeps in which each node joins the community that gains the most.

On a small level a node moves as soon as it has chosen. On a large one, threads choose for a batch
of nodes against frozen communities, and then the moves are checked and made in order. The level's
size picks the schedule, so the number of threads cannot change the result.
"""

import functools
from collections.abc import Callable

import numpy as np

from coterie.graph.tally import Tallies
from coterie.optimize.choosing import STAY, Batch, commit, take_due, visit
from coterie.optimize.level import Communities, Level, communities_of
from coterie.optimize.order import N_BATCHES, is_batched
from coterie.runtime.arrays import Floats, Indices
from coterie.runtime.kernels import int64, kernel
from coterie.runtime.threads import Team

_MAX_SWEEPS = 100
_BUSY_SHARE = 0.1  # if more of a batch moves, revisit every node without asking which need it
_NO_CHOICES = np.empty(0, np.uint32), np.empty(0)


def move_nodes(
    level: Level,
    labels: Indices,
    order: Indices,
    min_gain: float,
    team: Team,
    tallies: Tallies,
    report: Callable[[int, int], None] = lambda sweep, done: None,
    *,
    eager: bool = False,
    max_sweeps: int = _MAX_SWEEPS,
) -> float:
    """Improve `labels` in place until a sweep gains at most `min_gain`. Return the total gain.

    Among equal links a node prefers the smallest community, so communities grow very slowly from
    singletons. An `eager` first sweep in batches judges each by the volume that it started with.
    """
    team.check()
    communities = communities_of(level, labels, labels.size)
    slack = np.where(level.due, -1.0, 0.0) if level.due.size else np.full(labels.size, -1.0)
    if not is_batched(level.links):
        report(1, 0)
        batch = Batch(np.empty_like(order), *_NO_CHOICES)
        return _sweep_in_turn(
            level, communities, order, batch, slack, tallies[0], min_gain, max_sweeps
        )

    sweeper = _BatchSweeper(level, communities, order, slack, team, tallies)
    total = 0.0
    for sweep in range(1, max_sweeps + 1):
        gain = sweeper.sweep(functools.partial(report, sweep), eager and sweep == 1)
        total += gain
        if gain <= min_gain:
            break
    return total


@kernel
def _sweep_in_turn(
    level: Level,
    communities: Communities,
    order: Indices,
    batch: Batch,
    slack: Floats,
    tally: Floats,
    min_gain: float,
    max_sweeps: int,
) -> float:
    total = 0.0
    for _ in range(max_sweeps):
        count = take_due(order, slack, batch.nodes)
        gain = visit(int64(0), count, level, communities, batch, slack, tally)
        total += gain
        if gain <= min_gain:
            break
    return total


class _BatchSweeper:
    """Sweeps in which threads choose for a batch of nodes, and then one thread moves them."""

    def __init__(
        self,
        level: Level,
        communities: Communities,
        order: Indices,
        slack: Floats,
        team: Team,
        tallies: Tallies,
    ) -> None:
        self._level, self._communities, self._order, self._slack = level, communities, order, slack
        self._team, self._tallies = team, tallies
        size = -(-order.size // N_BATCHES)
        self._batch = Batch(np.empty(size, np.uint32), np.empty(size, np.uint32), np.empty(size))
        self._work_per_node = 2 * (level.links.neighbours.size // order.size + 4)
        # How many batches to come must not trust the slack. None may, if some nodes are to wait.
        self._blind_batches = 0 if level.due.size else N_BATCHES

    def sweep(self, report: Callable[[int], None], eager: bool) -> float:
        level, batch, slack, size = self._level, self._batch, self._slack, self._batch.nodes.size
        seen = self._communities
        if eager:
            seen = seen._replace(volumes=seen.volumes.copy())

        def choose(worker: int, first: int, last: int) -> None:
            visit(first, last, level, seen, batch, slack, self._tallies[worker])

        gain = 0.0
        for first in range(0, self._order.size, size):
            report(first)
            count = self._fill(self._order[first : first + size])
            self._team.split(choose, count, count * self._work_per_node)
            movers = np.flatnonzero(batch.targets[:count] != STAY)
            busy = movers.size > _BUSY_SHARE * size and not level.due.size
            self._blind_batches = N_BATCHES if busy else self._blind_batches - 1
            gain += commit(movers, level, self._communities, batch, slack, not busy)
        return gain

    def _fill(self, candidates: Indices) -> int:
        """Put the candidates that need a visit in the batch, and return how many there are."""
        self._batch.targets[:] = STAY
        if self._blind_batches <= 0:
            return take_due(candidates, self._slack, self._batch.nodes)
        self._batch.nodes[: candidates.size] = candidates
        return candidates.size
