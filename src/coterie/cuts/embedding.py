"""Spectral coordinates for the nodes."""

import numpy as np

from coterie.graph.components import components
from coterie.graph.convert import GraphLike, as_graph
from coterie.graph.graph import undirected_for
from coterie.graph.groups import group_by
from coterie.runtime.arrays import Floats
from coterie.runtime.errors import check_count
from coterie.runtime.seeds import check_seed
from coterie.runtime.threads import Team


def embed(graph: GraphLike, *, dimensions: int = 2, seed: int = 0) -> Floats:
    """Coordinates that put joined nodes near each other: a row for each of `graph.nodes`.

    The columns solve Lx = λDx for the smallest λ above 0. Each component is embedded by itself,
    and the components are set apart along the first axis.
    """
    from scipy.sparse.linalg import eigsh

    dimensions, random = (
        check_count("dimensions", dimensions),
        np.random.default_rng(check_seed(seed)),
    )
    graph = undirected_for("embed", as_graph(graph))
    labels, count = components(graph.links, Team(1))
    offsets, members, _ = group_by(labels, count)
    points, matrix = np.zeros((graph.n_nodes, dimensions)), graph.to_scipy()
    matrix.setdiag(2 * graph.loops)
    for component in np.flatnonzero(np.diff(offsets) > 1):
        nodes = members[offsets[component] : offsets[component + 1]]
        scale = graph.degrees[nodes] ** -0.5
        walk = matrix[nodes][:, nodes] * scale * scale[:, None]
        if nodes.size <= max(500, 2 * dimensions):
            vectors = np.linalg.eigh(walk.toarray())[1]
        else:
            vectors = eigsh(walk, dimensions + 1, which="LA", v0=random.random(nodes.size))[1]
        vectors = vectors[:, -2::-1][:, :dimensions] * scale[:, None]
        points[nodes, : vectors.shape[1]] = vectors * graph.degrees[nodes].sum() ** 0.5
    points[:, 0] += labels * (5 * np.linalg.norm(points, axis=1).max(initial=1))
    return points
