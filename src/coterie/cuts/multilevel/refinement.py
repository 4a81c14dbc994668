"""Improving the parts of one stage: how long, how hot and how stiff the annealing is."""

import numpy as np

from coterie.cuts.multilevel.annealing import Nodes, Parts, Schedule, anneal, survey
from coterie.cuts.multilevel.coarsening import Stage, mean_link
from coterie.runtime.arrays import Floats, Indices
from coterie.runtime.kernels import kernel
from coterie.runtime.threads import Team

RIGID = 1e150  # a stiffness at which no gain pays for any overweight

_HOT, _COLD = 0.25, 0.1
_SOFT = 1.0
_HARD = 1.0
_SWEEPS = 100  # of the border, unless the stage's size allows fewer steps:
_STEPS_A_NODE, _STEPS_AN_ENTRY = 100, 2
_LEAST_STEPS = 2000
_SQUEEZES = 8  # how often the stiffness is doubled at the end to get under the limits
_SLICE = 2**24  # steps between returns to Python


def refine(
    stage: Stage,
    labels: Indices,
    most: Floats,
    seed: int,
    team: Team,
    *,
    length: float = 1.0,
    last: bool = False,
    rigid: bool = False,
) -> Indices:
    """Better labels than `labels`, or those again. Parts may end a little above their `most`.

    The `last` refinement tries harder to keep the limits, and a `rigid` one never breaks them.
    """
    links, n = stage.links, labels.size
    nodes, parts = Nodes.of(labels.copy()), Parts.of(stage, labels, most)
    strain_before = strain(parts)
    border = sum(team.run(survey, n, links.offsets, links, nodes))
    steps = min(_SWEEPS * border, _STEPS_A_NODE * n + _STEPS_AN_ENTRY * links.neighbours.size)
    total, link = float(stage.weights.sum()), mean_link(links)
    soft, hard = (
        (RIGID, RIGID)
        if rigid
        else stiffness_range(n, total, most.size, link * _HARD, border * _SOFT / _HARD)
    )

    def follow(schedule: Schedule, work: int) -> float:
        change = 0.0
        while work < schedule.budget:
            team.check()
            stop = min(work + max(_SLICE, 4 * n), schedule.budget)
            work, step = anneal(0, n, stage, nodes, parts, schedule, work, stop)
            change += step
        return change

    budget = int(length * steps) + _LEAST_STEPS
    change = follow(Schedule(budget, _HOT, _COLD, soft, hard, seed), 0)
    for _ in range(_SQUEEZES * last):
        if parts.excess.max() > 0:
            hard *= 2
            change += follow(Schedule(8 * budget, 0.0, 0.0, hard, hard, seed), 7 * budget)
    return nodes.labels if change + hard * (strain(parts) - strain_before) <= 0 else labels


def strain(parts: Parts) -> float:
    """The sum of the parts' squared overweights."""
    return float(np.square(parts.excess.clip(min=0)).sum())


@kernel
def stiffness_range(
    n: int, total: float, k: int, link: float, border: float
) -> tuple[float, float]:
    """The stiffness to start and to end with, for `n` nodes that weigh `total`, in `k` parts.

    At the start, a part that is a few percent over pays about what its border costs for that much
    weight. At the end, an average node too many costs an average `link`.
    """
    hard = link * (n / total) ** 2
    return min(link * (border + 1) * k / total**2, hard), hard
