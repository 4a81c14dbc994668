"""The whole search: one multilevel pass, or with more effort a population bred from many."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from coterie.cuts.multilevel.coarsening import Stage
from coterie.cuts.multilevel.cycle import Cycle
from coterie.cuts.multilevel.limits import Limits
from coterie.cuts.multilevel.refinement import refine
from coterie.cuts.multilevel.repair import is_valid, repaired
from coterie.graph.adjacency import Adjacency
from coterie.measures.modularity import cut_weight
from coterie.runtime.arrays import Indices
from coterie.runtime.progress import Report, silent
from coterie.runtime.seeds import child_seed
from coterie.runtime.threads import Team

_LIGHTEST_LINK = 1e-100  # as a share of the heaviest; less would underflow in products
_TINY_ENTRIES, _TINY_EFFORT = 2**9, 8  # such a graph gets that many times the passes
_LENGTH = 2.0
_FOUNDERS = 0.4
_SIZE = 1.0
_BROOD = 8  # passes that can run at once, whatever the number of threads


class _Candidate(NamedTuple):
    cut: float
    labels: Indices


def find_parts(
    links: Adjacency, limits: Limits, effort: int, seed: int, team: Team, report: Report = silent
) -> Indices:
    """Labels of a small cut that keep to `limits`, from `effort` passes."""
    if limits.most.size == 1:
        return np.zeros(links.n_nodes, np.uint32)
    if links.weights.size:
        scaled = (links.weights / links.weights.max()).clip(min=_LIGHTEST_LINK)
        links = Adjacency.of(links.offsets, links.neighbours, scaled)
    base = Stage(links, limits.weights)
    if links.n_nodes + links.neighbours.size <= _TINY_ENTRIES:
        effort *= _TINY_EFFORT

    def finished(labels: Indices, known: Indices | None, seed: int, team: Team) -> _Candidate:
        if not is_valid(labels, limits):
            labels = repaired(base, labels, limits, known, seed, team)
            labels = refine(base, labels, limits.most, seed, team, rigid=True)
        return _Candidate(cut_weight(links, labels, team), labels)

    def breed(population: list[_Candidate], worker: int, turn: int) -> _Candidate:
        own_seed, solo = child_seed(seed, turn), team.solo()
        cycle = Cycle(base, limits.most, solo, _LENGTH)
        if turn < founders:
            labels = cycle.fresh(own_seed)
        else:
            pair = np.random.default_rng(own_seed).choice(
                len(population), min(2, len(population)), replace=False
            )
            labels = cycle.recombine(
                population[pair.min()].labels, population[pair.max()].labels, own_seed
            )
        return finished(labels, population[0].labels, own_seed, solo)

    first = Cycle(base, limits.most, team, report=report).fresh(seed)
    population = [finished(first, None, seed, team)]
    founders = math.ceil(effort * _FOUNDERS)
    size = math.ceil(_SIZE * math.sqrt(effort))
    done = 1
    while done < effort and population[0].cut:
        report("Breeding partitions", done, effort)
        end = min(done + _BROOD, founders if done < founders else effort)
        brood = team.map(partial(breed, population), range(done, end))
        by_cut = {candidate.cut: candidate for candidate in population + brood}
        population, done = [by_cut[cut] for cut in sorted(by_cut)[:size]], end
    return population[0].labels
