"""Null models: the weight that chance would put between two nodes.

Each is a product of two node vectors, so one scorer and one optimiser serve them all. With `masses`
summed over a community into its volumes V, the weight expected inside it is `scale`·V[0]·V[-1].
"""

from typing import NamedTuple

import numpy as np

from coterie.graph.graph import Graph
from coterie.runtime.arrays import Floats, frozen
from coterie.runtime.errors import InputError, check_choice, check_number, warn
from coterie.runtime.threads import Team

NULLS = ("configuration", "bipartite", "erdos-renyi", "constant")


class NullModel(NamedTuple):
    name: str
    resolution: float
    masses: Floats  # a row for each node: two columns, or one where the two vectors are the same
    scale: float  # includes the resolution
    self_pairs: float = 0.0  # what the product expects between nodes and themselves, but P does not

    def at(self, resolution: float) -> "NullModel":
        """The same model at another resolution. Its own must not be 0."""
        factor = resolution / self.resolution
        scale, self_pairs = self.scale * factor, self.self_pairs * factor
        return NullModel(self.name, resolution, self.masses, scale, self_pairs)


def null_model(graph: Graph, name: str | None = None, resolution: float = 1.0) -> NullModel:
    """The null model `name` on `graph`. By default, declared sides select the bipartite one."""
    resolution = check_number("resolution", resolution)
    if name is None:
        name = "configuration" if graph.sides is None else "bipartite"
    if hasattr(name, "shape"):
        raise InputError("a null matrix can only score a partition; here, name a null model")
    check_choice("null", name, NULLS)
    if graph.directed and name != "configuration":
        warn(f"the {name} null has no directed form, so it reads each arc as an edge")
    degrees, n = graph.degrees, graph.n_nodes
    per_weight = resolution / (graph.total_weight or 1.0)

    if name == "bipartite":
        if graph.sides is None:
            raise InputError("the bipartite null needs two sides; read with bipartite=True")
        return _two_vectors(name, resolution, degrees * (graph.sides == 0), degrees, per_weight)
    if name == "configuration" and graph.directed:
        outgoing = graph.arcs.strengths(Team(1)) + graph.loops
        return _two_vectors(name, resolution, outgoing, degrees, per_weight)
    if name == "configuration":
        return NullModel(name, resolution, degrees.reshape(n, 1), per_weight / 4)

    density = 1.0 if name == "constant" else graph.total_weight / max(n * (n - 1) / 2, 1)
    scale = resolution * density / 2
    return NullModel(name, resolution, frozen(np.ones((n, 1))), scale, scale * n)


def _two_vectors(
    name: str, resolution: float, part: Floats, degrees: Floats, scale: float
) -> NullModel:
    """The model whose vectors are `part` of each degree, and the rest of it."""
    masses = np.column_stack([part, np.maximum(degrees - part, 0)])
    return NullModel(name, resolution, frozen(masses), scale)
