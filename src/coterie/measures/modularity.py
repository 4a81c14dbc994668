"""Modularity, in its cut form: Q = (m − cut − expected inside)/m."""

import math

import numpy as np

from coterie.graph.adjacency import Adjacency, row, weight_at
from coterie.graph.graph import Graph
from coterie.graph.groups import sum_by_label
from coterie.measures.nulls import NullModel
from coterie.runtime.arrays import Floats, Indices
from coterie.runtime.kernels import kernel
from coterie.runtime.threads import Team


def cut_weight(links: Adjacency, labels: Indices, team: Team) -> float:
    """The weight of the edges whose ends have different labels."""
    external = np.empty(links.n_nodes)
    team.run(_external_weights, links.n_nodes, links.offsets, links, labels, external)
    return float(external.sum()) / 2


def expected_inside(null: NullModel, labels: Indices) -> float:
    """The weight that `null` expects inside the communities."""
    volumes = sum_by_label(null.masses, labels, labels.size and int(labels.max()) + 1)
    return float(null.expected(volumes).sum())


def quality(graph: Graph, null: NullModel, labels: Indices, cut: float) -> float:
    """Q under `null`, given the labels' `cut_weight`. It is NaN without edges."""
    total = graph.total_weight
    return (total - cut - expected_inside(null, labels)) / total if total else math.nan


@kernel
def _external_weights(
    first: int, last: int, links: Adjacency, labels: Indices, external: Floats
) -> None:
    for node in range(first, last):
        own, total = labels[node], 0.0
        for entry in row(links, node):
            total += weight_at(links, entry) * (labels[links.neighbours[entry]] != own)
        external[node] = total
