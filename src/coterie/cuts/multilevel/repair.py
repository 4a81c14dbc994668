"""Making parts keep their limits, and leaving none of them empty, at little cost to the cut."""

import numpy as np

from coterie.cuts.multilevel.annealing import Nodes, Parts, best_move, shift, survey
from coterie.cuts.multilevel.coarsening import Stage
from coterie.cuts.multilevel.limits import Limits
from coterie.cuts.multilevel.packing import pack
from coterie.cuts.multilevel.refinement import RIGID, allowance, refine
from coterie.runtime.arrays import Floats, Indices
from coterie.runtime.kernels import kernel
from coterie.runtime.threads import Team

_FIRST_TURNS = 200  # of the search for a packing: a few seconds


def is_valid(labels: Indices, limits: Limits) -> bool:
    """Whether every part has a node, and none is over its limit."""
    k = limits.most.size
    fits = (np.bincount(labels, limits.weights, k) <= limits.most).all()
    return bool(fits and np.bincount(labels, minlength=k).all())


def repaired(
    stage: Stage, labels: Indices, limits: Limits, known: Indices | None, seed: int, team: Team
) -> Indices:
    """Valid labels near `labels`. If they are hard to find, `known` valid ones serve instead."""
    weights, most = limits.weights, limits.most
    nodes = Nodes.of(labels.copy())
    team.run(survey, labels.size, stage.links.offsets, stage.links, nodes)
    labels = nodes.labels
    cheapest = (nodes.slack / weights.clip(min=0.5)).argsort(kind="stable").astype(np.uint32)

    # A node fails to fit only if each of the k parts lacks room for it, which takes this weight.
    k, spare = most.size, most.sum() - weights.sum()
    is_heavy = weights[cheapest] * (k - 1) >= spare + k
    heavy, light = cheapest[is_heavy], cheapest[~is_heavy & (weights[cheapest] > 0)]
    turns = _FIRST_TURNS if known is None else 1
    packing = pack(weights[heavy], most, labels[heavy], turns, seed, team)
    if packing.labels is None:
        if known is not None:
            return known
        raise limits.refusal(_why_not(limits, heavy.size, packing.impossible))
    labels[heavy] = packing.labels

    parts = Parts.of(stage, labels, most)
    team.solo().run(_shed, light.size, stage.links.neighbours.size, light, stage, labels, parts)
    _fill_empty(labels, cheapest, weights, most)
    return refine(stage, labels, most, allowance(stage, stage, k) / 4, seed, team, rigid=True)


def _why_not(limits: Limits, n_heavy: int, proved: bool) -> str:
    most = limits.most
    equal = (most == most[0]).all()
    task = f"divide the {n_heavy:,} heaviest nodes among {most.size:,} parts of " + (
        f"weight at most {limits.shown(most[0])}" if equal else "these sizes"
    )
    if proved:
        return f"there is no way to {task}"
    return f"a long search found no way to {task}, though it could not rule one out"


@kernel
def _shed(
    first: int, last: int, light: Indices, stage: Stage, labels: Indices, parts: Parts
) -> None:
    """Move nodes out of overweight parts, in order, each to the best part that has room for it."""
    spare = 0
    for node in light[first:last]:
        if parts.excess[labels[node]] > 0:
            while parts.excess[spare] + stage.weights[node] > 0:
                spare = (spare + 1) % parts.excess.size
            target, _ = best_move(stage, labels, parts, node, spare, RIGID)
            shift(stage, labels, parts, node, target)


def _fill_empty(labels: Indices, cheapest: Indices, weights: Floats, most: Floats) -> None:
    """Give each empty part a node that fits it."""
    empty = np.flatnonzero(np.bincount(labels, minlength=most.size) == 0)
    if not empty.size:
        return
    _, keepers = np.unique(labels[cheapest[::-1]], return_index=True)
    donors = np.delete(cheapest, cheapest.size - 1 - keepers)[: empty.size]
    fits = weights[donors] <= most[empty]
    labels[donors[fits]] = empty[fits]

    # Under unequal limits, a node may have to leave a larger part empty, which is filled in turn.
    while not (counts := np.bincount(labels, minlength=most.size)).all():
        part = counts.argmin()
        movable = np.flatnonzero((counts[labels] > 1) | (most[labels] > most[part]))
        labels[movable[weights[movable].argmin()]] = part
