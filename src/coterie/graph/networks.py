"""Graphs from NetworkX's and igraph's, with their nodes in the same order. Neither is imported."""

from collections.abc import Iterator, Mapping
from itertools import chain, compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coterie.graph.edges import attribute_weights
from coterie.graph.entries import Entries
from coterie.graph.graph import Graph
from coterie.graph.nodes import attribute_array, node_array, refuse_repeats, shown
from coterie.graph.options import Options
from coterie.runtime.arrays import Indices
from coterie.runtime.errors import InputError


def from_networkx(network: Any, options: Options) -> Graph:
    """Any of NetworkX's four graph classes, or a view of one."""
    options.refuse_columns("a NetworkX graph", has_attributes=True)
    nodes, sources, targets, attributes = networkx_edges(network)
    key = options.attribute
    values = [] if options.binary else [edge.get(key) for edge in attributes]

    described = [each for _, each in network.nodes(data=True)]
    node_data = {
        str(name): attribute_array([each.get(name) for each in described])
        for name in dict.fromkeys(chain.from_iterable(described))
    }
    return from_attributes(
        nodes, sources, targets, values, node_data, network.is_directed(), "bipartite", options
    )


def networkx_edges(network: Any) -> tuple[NDArray[Any], Indices, Indices, Iterator[Any]]:
    """The nodes, and for each edge, parallel ones too, its ends' positions and its attributes."""
    nodes = node_array(network)
    position = dict(zip(network, range(nodes.size), strict=True))
    adjacency = dict(network.adjacency())  # plain dicts: far quicker than the edge view
    rows = adjacency.values()
    sources = np.repeat(
        np.fromiter(map(position.__getitem__, adjacency), np.uint32, nodes.size),
        np.fromiter(map(len, rows), np.int64, nodes.size),
    )
    neighbours = chain.from_iterable(rows)
    targets = np.fromiter(map(position.__getitem__, neighbours), np.uint32, sources.size)
    attributes: Iterator[Any] = chain.from_iterable(row.values() for row in rows)
    if not network.is_directed():
        once = sources <= targets
        sources, targets = sources[once], targets[once]
        attributes = compress(attributes, once.tolist())
    if network.is_multigraph():
        bundles = list(attributes)
        copies = np.fromiter(map(len, bundles), np.int64, len(bundles))
        sources, targets = sources.repeat(copies), targets.repeat(copies)
        attributes = chain.from_iterable(bundle.values() for bundle in bundles)
    return nodes, sources, targets, attributes


def from_igraph(network: Any, options: Options) -> Graph:
    """An `igraph.Graph`. Its nodes are the `name` attribute, or else the vertex numbers."""
    options.refuse_columns("an igraph graph", has_attributes=True)
    columns = {name: network.vs[name] for name in network.vs.attributes()}
    nodes = node_array(columns.pop("name", range(network.vcount())))
    refuse_repeats(nodes, "the graph", "make the names distinct, or delete the attribute")
    n_edges, key = network.ecount(), options.attribute
    ends = np.fromiter(chain.from_iterable(network.get_edgelist()), np.uint32, 2 * n_edges)
    has_values = key in network.es.attributes() and not options.binary
    values = network.es[key] if has_values else [None] * min(n_edges, 1)
    node_data = {name: attribute_array(column) for name, column in columns.items()}
    sources, targets = ends[::2], ends[1::2]
    return from_attributes(
        nodes, sources, targets, values, node_data, network.is_directed(), "type", options
    )


def from_attributes(
    nodes: NDArray[Any],
    sources: NDArray[Any],
    targets: NDArray[Any],
    values: list[Any],
    node_data: Mapping[str, NDArray[Any]],
    has_arcs: bool,
    side_attribute: str,
    options: Options,
) -> Graph:
    """The graph of a source that lists its nodes, and then each edge once, with attributes.

    `values` holds each edge's weight attribute, or `None` where it has none.
    """

    def place(edge: int) -> str:
        return f"the edge from {shown(nodes[sources[edge]])} to {shown(nodes[targets[edge]])}"

    entries = Entries(sources, targets, attribute_weights(values, options, place))
    if options.directed and not has_arcs:
        entries = entries.mirrored(sources != targets)
    sides = sides_from(node_data, side_attribute, nodes) if options.bipartite else None
    options = options.declaring(directed=has_arcs)
    return entries.build(nodes, options, sides=sides, node_data=node_data)


def sides_from(
    node_data: Mapping[str, NDArray[Any]], attribute: str, nodes: NDArray[Any]
) -> NDArray[np.int8]:
    """Each node's side, from an attribute that is 0 or 1."""
    values = node_data[attribute].tolist() if attribute in node_data else [None] * nodes.size
    for node, value in zip(nodes, values, strict=True):
        if value not in (0, 1):
            raise InputError(
                f"bipartite=True needs each node's {attribute!r} attribute to be 0 or 1, "
                f"but for node {shown(node)} it is {shown(value)}"
            )
    return np.array(values, np.int8)
