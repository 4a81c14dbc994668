"""A graph and its nodes' attributes as GraphML or GEXF, for Gephi, Cytoscape and other programs."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping
from itertools import count
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coterie.graph.graph import Graph, edge_arrays
from coterie.io.formats.xml_reader import IDS_ARE_NAMES
from coterie.io.spelling import printed
from coterie.io.table_writers import row_batches
from coterie.runtime.errors import InputError

_PROLOGUE = f'<?xml version="1.0" encoding="UTF-8"?>\n<!--{IDS_ARE_NAMES}-->\n'
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}
_SPECIAL = re.compile(r'[&<>"\x00-\x1f\ud800-\udfff\ufffe\uffff]')


class _Attribute(NamedTuple):
    """In XML's spelling. A node that lacks the attribute has `None`."""

    name: str
    kind: str
    texts: list[str | None]


def write_graphml(stream: BinaryIO, graph: Graph, columns: Mapping[str, NDArray[Any]]) -> None:
    """`columns` are the nodes' attributes."""
    ids, attributes = _ids(graph), [_attribute(*column) for column in columns.items()]

    def node(position: int) -> str:
        data = _values(attributes, position, '<data key="d{}">{}</data>')
        return f'    <node id="{ids[position]}">{data}</node>\n'

    def lines() -> Iterator[Iterable[str]]:
        yield _PROLOGUE, '<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
        yield (
            f'  <key id="d{i}" for="node" attr.name="{name}" attr.type="{kind}"/>\n'
            for i, (name, kind, _) in enumerate(attributes)
        )
        if graph.weighted:
            yield ['  <key id="weight" for="edge" attr.name="weight" attr.type="double"/>\n']
        yield [f'  <graph id="G" edgedefault="{_direction(graph)}">\n']
        yield from (map(node, range(len(ids))[rows]) for rows in row_batches(len(ids)))
        ending = '><data key="weight">{3}</data></edge>' if graph.weighted else "/>"
        yield from _edges(graph, ids, f'    <edge source="{{1}}" target="{{2}}"{ending}\n')
        yield ["  </graph>\n</graphml>\n"]

    stream.writelines("".join(batch).encode() for batch in lines())


def write_gexf(stream: BinaryIO, graph: Graph, columns: Mapping[str, NDArray[Any]]) -> None:
    """Version 1.2, which more programs read than 1.3. `columns` are the nodes' attributes."""
    ids, others = _ids(graph), dict(columns)
    labels = _attribute("label", others.pop("label")).texts if "label" in others else ids
    attributes = [_attribute(*column) for column in others.items()]
    has_layout = all(axis in others and _is_coordinate(others[axis]) for axis in "xy")

    def node(position: int) -> str:
        values = _values(attributes, position, '<attvalue for="{}" value="{}"/>')
        inside = f"<attvalues>{values}</attvalues>" if values else ""
        if has_layout:
            x, y = others["x"][position], others["y"][position]
            inside += f'<viz:position x="{x}" y="{y}" z="0.0"/>'
        label = ids[position] if labels[position] is None else labels[position]
        return f'      <node id="{ids[position]}" label="{label}">{inside}</node>\n'

    def lines() -> Iterator[Iterable[str]]:
        space = "http://www.gexf.net/1.2draft"
        yield _PROLOGUE, f'<gexf xmlns="{space}" xmlns:viz="{space}/viz" version="1.2">\n'
        yield [f'  <graph mode="static" defaultedgetype="{_direction(graph)}">\n']
        yield ['    <attributes class="node">\n']
        yield (
            f'      <attribute id="{i}" title="{name}" type="{kind.replace("int", "integer")}"/>\n'
            for i, (name, kind, _) in enumerate(attributes)
        )
        yield ["    </attributes>\n    <nodes>\n"]
        yield from (map(node, range(len(ids))[rows]) for rows in row_batches(len(ids)))
        yield ["    </nodes>\n    <edges>\n"]
        weight = ' weight="{3}"' if graph.weighted else ""
        form = f'      <edge id="{{0}}" source="{{1}}" target="{{2}}"{weight}/>\n'
        yield from _edges(graph, ids, form)
        yield ["    </edges>\n  </graph>\n</gexf>\n"]

    stream.writelines("".join(batch).encode() for batch in lines())


def _direction(graph: Graph) -> str:
    return "directed" if graph.directed else "undirected"


def _ids(graph: Graph) -> list[str]:
    return list(map(_escaped, printed(graph.nodes)))


def _is_coordinate(column: NDArray[Any]) -> bool:
    return column.dtype.kind in "if" and bool(np.isfinite(column).all())


def _values(attributes: list[_Attribute], node: int, form: str) -> str:
    texts = (attribute.texts[node] for attribute in attributes)
    return "".join(form.format(i, text) for i, text in enumerate(texts) if text is not None)


def _edges(graph: Graph, ids: list[str], form: str) -> Iterator[Iterable[str]]:
    """Batches of `form`, filled in with each edge's number, source, target and weight."""
    sources, targets, weights = edge_arrays(graph)
    names = np.array(ids, object)
    for rows in row_batches(sources.size):
        ends = names[sources[rows]], names[targets[rows]]
        yield map(form.format, count(rows.start), *ends, weights[rows].tolist())


def _attribute(name: str, column: NDArray[Any]) -> _Attribute:
    """The narrowest type that holds every value. NaN is a blank, and the last resort is text."""
    values = [value.item() if isinstance(value, np.generic) else value for value in column.tolist()]
    values = [None if isinstance(value, float) and math.isnan(value) else value for value in values]
    given = [value for value in values if value is not None]
    kinds = set(map(type, given))
    largest = max((abs(value) for value in given if isinstance(value, int)), default=0)
    if kinds == {bool}:
        kind = "boolean"
    elif kinds == {int} and largest < 2**63:
        kind = "int" if largest < 2**31 else "long"
    else:
        kind = "double" if kinds <= {int, float} and largest <= 2**53 else "string"

    def spelled(value: Any) -> str:
        if kind == "string":
            return _escaped(str(value))
        return str(value).lower().replace("inf", "INF")

    return _Attribute(_escaped(name), kind, [v if v is None else spelled(v) for v in values])


def _escaped(text: str) -> str:
    def entity(match: re.Match[str]) -> str:
        if match[0] in "\t\n\r":
            return f"&#{ord(match[0])};"
        if match[0] not in _ENTITIES:
            raise InputError(f"XML cannot hold the text {text[:80]!r}; write JSON instead")
        return _ENTITIES[match[0]]

    return _SPECIAL.sub(entity, text)
