"""The maximum k-plex as an integer program: a check on the search that shares none of its rules."""

import math

import numpy as np
from scipy import sparse

from coterie.cohesive.hunt import Hunt
from coterie.graph.adjacency import Adjacency
from coterie.runtime.highs import Program

_TOLERANCE = 1e-6


def solve_plex_program(links: Adjacency, k: int, hunt: Hunt) -> None:
    """Maximise t = Σ xᵢ, where each i has Σ_{j ∉ N[i]} xⱼ ≤ (k − 1)·xᵢ + d̄ᵢ·(1 − xᵢ).

    d̄ᵢ counts i's non-neighbours. The sum over them is t − xᵢ − Σ_{j ∈ N(i)} xⱼ, which keeps the
    program as sparse as the graph.
    """
    n = links.n_nodes
    strangers = n - 1.0 - links.counts()
    program = Program(np.append(np.zeros(n), 1), maximise=True, integral=True)
    program.set_bounds([n], 0, n)
    program.add_rows([np.append(np.ones(n), -1)], lower=0, upper=0)
    own = sparse.diags_array(strangers - k) - links.unweighted().to_scipy()
    program.add_rows(sparse.hstack([own, np.ones((n, 1))]), upper=strangers)
    values, bound, _ = program.solve(hunt.deadline, tick=hunt.tell)
    if values is not None:
        hunt.offer(np.flatnonzero(values[:n] > 0.5).astype(np.uint32))
    hunt.limit(math.floor(min(bound, n) + _TOLERANCE))
