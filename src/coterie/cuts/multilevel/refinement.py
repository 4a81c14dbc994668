"""Improving the parts of one stage: how long, how hot and how stiff the annealing is."""

import math

import numpy as np

from coterie.cuts.multilevel.annealing import START, Nodes, Parts, Schedule, anneal, survey
from coterie.cuts.multilevel.coarsening import Stage, mean_link
from coterie.runtime.arrays import Floats, Indices
from coterie.runtime.kernels import kernel
from coterie.runtime.threads import Team

RIGID = 1e150  # a stiffness at which no gain pays for any overweight

_HOT, _COLD = 0.3, 0.1
_SOFTNESS = 0.3
_SWEEPS = 100  # of the border; more gain next to nothing
_LEAST_STEPS = 2000
_SQUEEZES = 8  # how often the stiffness is doubled at the end, to get under the limits
_SLICE = 2**23  # steps between returns to Python


def allowance(stage: Stage, base: Stage, k: int) -> float:
    """The steps that refining `stage` may take on the way to `k` parts of `base`.

    It is linear in the graph's size. Coarse stages are cheap, so they get more than their share.
    """
    own, most = (40 * s.links.n_nodes + 2.5 * s.links.neighbours.size for s in (stage, base))
    return own**0.75 * most**0.25 * math.log2(k) ** 0.6


def refine(
    stage: Stage,
    labels: Indices,
    most: Floats,
    steps: float,
    seed: int,
    team: Team,
    *,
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
    budget = int(min(_SWEEPS * border, steps)) + _LEAST_STEPS
    soft = hard = RIGID
    if not rigid:
        total = float(stage.weights.sum())
        soft, hard = stiffness_range(n, total, most.size, mean_link(links), border)

    def follow(schedule: Schedule) -> float:
        place = START
        while place.work < budget:
            team.check()
            stop = min(place.work + _SLICE, budget)
            place = anneal(0, n, stage, nodes, parts, schedule, place, stop)
        return place.change

    change = follow(Schedule(budget, _HOT, _COLD, soft, hard, seed))
    for _ in range(_SQUEEZES * last):
        if parts.excess.max() > 0:
            hard *= 2
            change += follow(Schedule(budget, 0.0, 0.0, hard, hard, seed))
    return nodes.labels if change + hard * (strain(parts) - strain_before) <= 0 else labels


def strain(parts: Parts) -> float:
    """The sum of the parts' squared overweights."""
    return float(np.square(parts.excess.clip(min=0)).sum())


@kernel
def stiffness_range(n: int, total: float, k: int, link: float, border: int) -> tuple[float, float]:
    """The stiffness to start and to end with, for `n` nodes that weigh `total`, in `k` parts.

    At the start, the parts may be some percent over before that costs as much as their borders do.
    At the end, an average node too many costs an average `link`.
    """
    hard = link * (n / total) ** 2
    return min(_SOFTNESS * link * (border + 1) * k / total**2, hard), hard
