"""Modularity, in its cut form: Q = (m − cut − expected inside)/m."""

import math

import numpy as np

from coterie.graph.adjacency import Adjacency, row
from coterie.graph.graph import Graph
from coterie.graph.groups import sum_by_label
from coterie.measures.nulls import NullModel
from coterie.runtime.arrays import Floats, Indices
from coterie.runtime.kernels import kernel, uint32
from coterie.runtime.threads import Team

_BLOCK = 64  # nodes that are summed together, however the threads share the blocks


def cut_weight(links: Adjacency, labels: Indices, team: Team) -> float:
    """The weight of the edges whose ends have different labels."""
    blocks = -(-links.n_nodes // _BLOCK)
    sums = np.empty(blocks)
    team.run(_cut_by_block, blocks, links.neighbours.size + links.n_nodes, links, labels, sums)
    return float(sums.sum()) / 2


def expected_inside(null: NullModel, labels: Indices) -> float:
    """The weight that `null` expects inside the communities."""
    volumes = sum_by_label(null.masses, labels, labels.size and int(labels.max()) + 1)
    return float(null.expected(volumes).sum())


def quality(graph: Graph, null: NullModel, labels: Indices, cut: float) -> float:
    """Q under `null`, given the labels' `cut_weight`. It is NaN without edges."""
    total = graph.total_weight
    return (total - cut - expected_inside(null, labels)) / total if total else math.nan


@kernel
def _cut_by_block(first: int, last: int, links: Adjacency, labels: Indices, sums: Floats) -> None:
    for block in range(first, last):
        count, weight = 0, 0.0  # counting is quicker, where there are no weights
        for node in range(block * _BLOCK, min((block + 1) * _BLOCK, labels.size)):
            own, nodes_weight = labels[uint32(node)], 0.0
            for entry in row(links, uint32(node)):
                is_cut = labels[links.neighbours[entry]] != own
                if links.weights.size:
                    nodes_weight += links.weights[entry] * is_cut
                else:
                    count += is_cut
            weight += nodes_weight
        sums[block] = count + weight
