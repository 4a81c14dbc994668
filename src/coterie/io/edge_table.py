"""A graph as a table of edges that `read` turns back into the same graph."""

from typing import NoReturn

import numpy as np

from coterie.graph.graph import Graph
from coterie.graph.nodes import shown
from coterie.io.spelling import arrow_texts, formulas, is_text, printed
from coterie.io.table_writers import Column, Table
from coterie.runtime.arrays import Floats, Indices
from coterie.runtime.errors import InputError, warn


def edge_arrays(graph: Graph) -> tuple[Indices, Indices, Floats]:
    """The source, target and weight of each edge, once, with the loops last."""
    sources, targets, weights = graph.arcs.owners(), graph.arcs.neighbours, graph.arcs.weights
    once = slice(None) if graph.directed else sources < targets
    sources, targets = sources[once], targets[once]
    weights = weights[once] if weights.size else np.ones(sources.size)
    return _with_loops(sources, targets, weights, np.flatnonzero(graph.loops), graph.loops)


def edge_table(graph: Graph, format: str, *, verbatim: bool) -> Table:
    """A node without edges is a loop of weight 0, and direction is Gephi's `type` column."""
    _refuse_losses(graph, format, verbatim)
    if graph.node_data:
        warn(
            f"an edge table has no room for {', '.join(map(shown, graph.node_data))} of the nodes; "
            "JSON, GraphML and GEXF keep node attributes"
        )
    sources, targets, weights = edge_arrays(graph)
    is_isolated = np.ones(graph.n_nodes, bool)
    is_isolated[sources] = is_isolated[targets] = False
    isolated = np.flatnonzero(is_isolated)
    sources, targets, weights = _with_loops(sources, targets, weights, isolated, graph.loops)

    table = {"source": Column(graph.nodes, sources), "target": Column(graph.nodes, targets)}
    if graph.weighted or isolated.size:
        table["weight"] = Column(weights)
    if graph.directed:
        table["type"] = Column(np.array(["Directed"], object), np.zeros(sources.size, np.uint8))
    return table


def _with_loops(
    sources: Indices, targets: Indices, weights: Floats, nodes: np.ndarray, loops: Floats
) -> tuple[Indices, Indices, Floats]:
    if not nodes.size:
        return sources, targets, weights
    ends = nodes.astype(np.uint32)
    return np.append(sources, ends), np.append(targets, ends), np.append(weights, loops[nodes])


def _refuse_losses(graph: Graph, format: str, verbatim: bool) -> None:
    def refuse(reason: str, alternative: str = "") -> NoReturn:
        raise InputError(f"{reason}; write JSON instead{alternative}")

    if graph.sides is not None:
        refuse(
            "an edge table cannot say that a graph is bipartite",
            ", or drop the sides with as_graph(graph, bipartite=False)",
        )
    if graph.directed and not graph.n_nodes:
        refuse("an edge table without rows cannot say that it is directed")
    if graph.nodes.dtype.kind in "iu":
        return
    if format == "parquet" and not is_text(graph.nodes):
        refuse("a Parquet edge table's names must be all text or all 64-bit integers")
    names = printed(graph.nodes)
    if "" in names:
        refuse("an edge table reads a node named '' as a missing end")
    if format != "parquet" and not verbatim and (risky := formulas(names, arrow_texts(names))):
        refuse(
            f"a spreadsheet would run the name {shown(names[risky[0]])}, and guarding it would "
            "change the graph",
            ", or Parquet, or pass verbatim=True (--verbatim)",
        )
