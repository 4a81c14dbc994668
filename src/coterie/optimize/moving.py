"""Local moving: sweeps in which each node joins the community that gains the most.

The level's size picks the schedule, so the number of threads cannot change the result.
"""

from collections.abc import Callable

from coterie.graph.tally import Tallies
from coterie.optimize.batches import move_in_batches
from coterie.optimize.lanes import move_in_lanes
from coterie.optimize.level import Level
from coterie.optimize.order import is_batched
from coterie.runtime.arrays import Indices
from coterie.runtime.threads import Team

_MAX_SWEEPS = 100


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
    if is_batched(level.links):
        return move_in_batches(
            level, labels, order, min_gain, max_sweeps, team, tallies, report, eager
        )
    return move_in_lanes(level, labels, order, min_gain, max_sweeps, team, tallies, report)
