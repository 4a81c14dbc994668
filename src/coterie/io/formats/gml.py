"""GML files: `graph [ node [ id 1 ] edge [ source 1 target 1 ] ]`.

Reference: Himsolt, GML: A portable Graph File Format, University of Passau.
"""

from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pyarrow import compute

from coterie.graph.arrow import ArrowArray, flags_of, numbers_of
from coterie.graph.entries import Entries
from coterie.graph.graph import Graph
from coterie.graph.options import Options
from coterie.graph.validate import first_invalid, weight_problem
from coterie.io.blocks import checked_text
from coterie.io.cells import parse_numbers
from coterie.io.formats.gml_syntax import LIST, WORD, Pairs, split_pairs
from coterie.io.formats.listing import (
    Attributes,
    Listing,
    node_columns,
    number_or_text,
    unescaped,
    weight_notes,
)
from coterie.io.source import Source
from coterie.io.spelling import from_texts
from coterie.runtime.arrays import Flags, Floats, Indices, Offsets
from coterie.runtime.errors import InputError


class _Items(NamedTuple):
    """The graph's nodes, or its edges."""

    pairs: Pairs
    kind: str
    rows: Offsets  # the pair that opens each
    owners: NDArray[np.int32]  # for every pair, the item that it is inside, or -1
    is_field: Flags  # for every pair, whether it is a plain value directly inside an item

    def field(self, name: str) -> tuple[Offsets, NDArray[np.int32]]:
        """The pairs with this key, and their items. No item may have two."""
        rows = np.flatnonzero(self.is_field & self.pairs.have_key(name))
        owners = self.owners[rows]
        if (is_repeat := owners[1:] == owners[:-1]).any():
            problem = f"gives one {self.kind} a second {name!r}; remove it"
            raise self.pairs.fault(rows[is_repeat.argmax() + 1], problem)
        return rows, owners


def read_gml(source: Source, options: Options) -> Graph:
    """A file's first graph. Its weights are the edges' `weight`, or else their `value`."""
    options.refuse_columns("a GML file", has_attributes=True)
    with source.blocks() as blocks:
        pairs = split_pairs(checked_text(b"".join(blocks)))
    is_top = pairs.depths == 0
    graphs = np.flatnonzero(is_top & (pairs.kinds == LIST) & pairs.have_key("graph"))
    if not graphs.size:
        raise InputError("has no 'graph [ … ]'; name its format with format= (--format)")
    last = np.append(is_top[graphs[0] + 1 :], True).argmax() + graphs[0] + 1
    members = np.flatnonzero(pairs.depths[:last] == 1)
    members = members[members > graphs[0]]
    nodes, edges = (_items(pairs, members, last, kind) for kind in ("node", "edge"))

    id_rows, identified = nodes.field("id")
    known = pairs.values_of(id_rows)
    sources, targets = options.team.map(
        lambda _, end: identified[_ends(edges, end, known)], ["source", "target"]
    )
    ids = _ids(nodes, identified, known)
    weights, notes = _weights(edges, options)
    if graphs.size > 1:
        notes.append("only the file's first graph was read")
    flags = pairs.values_of(members[pairs.have_key("directed")[members]]).to_pylist()
    is_directed = any(flag.lower() not in ("0", "false") for flag in flags)
    node_data = node_columns(_attributes(nodes, id_rows), nodes.rows.size)
    entries = Entries(sources, targets, weights)
    return Listing(from_texts(ids), node_data, entries, is_directed, ["GML", *notes]).build(options)


def _items(pairs: Pairs, members: Offsets, last: int, kind: str) -> _Items:
    """The items of one kind among the graph's `members`, whose pairs end before row `last`."""
    is_item = (pairs.have_key(kind) & (pairs.kinds == LIST))[members]
    numbers = np.concatenate([[-1], np.where(is_item, is_item.cumsum() - 1, -1), [-1]])
    spans = np.diff(np.concatenate([[0], members, [last, pairs.keys.size]]))
    owners = numbers.astype(np.int32).repeat(spans)
    is_field = (owners >= 0) & (pairs.depths == 2) & (pairs.kinds != LIST)
    return _Items(pairs, kind, members[is_item], owners, is_field)


def _ids(nodes: _Items, identified: NDArray[np.int32], known: ArrowArray) -> list[str]:
    """A node needs no id if it has no edge. It then gets one such as #3, for the third."""
    ids = list(map(unescaped, known.to_pylist()))
    if len(ids) == nodes.rows.size:
        return ids
    given = dict(zip(identified.tolist(), ids, strict=True))
    return [given[node] if node in given else f"#{node + 1}" for node in range(nodes.rows.size)]


def _ends(edges: _Items, end: str, known: ArrowArray) -> Indices:
    """The position in `known` of each edge's source, or of its target."""
    rows, owners = edges.field(end)
    if rows.size < edges.rows.size:
        lacking = np.delete(edges.rows, owners)[0]
        raise edges.pairs.fault(lacking, f"has an edge without a {end}; add it")
    found = compute.index_in(edges.pairs.values_of(rows), known)
    if found.null_count:
        row = rows[flags_of(found.is_null()).argmax()]
        name = edges.pairs.values[row].as_py()[:40]
        raise edges.pairs.fault(row, f"has the {end} {name!r}, but no node has that id; add one")
    return numbers_of(found)


def _weights(edges: _Items, options: Options) -> tuple[Floats | None, list[str]]:
    if options.binary or not edges.rows.size:
        return None, []
    pairs = edges.pairs

    def keys_among(chosen: Flags) -> list[str]:
        return [pairs.names[key] for key in np.flatnonzero(np.bincount(pairs.keys[chosen]))]

    is_extra = edges.is_field & ~(pairs.have_key("source") | pairs.have_key("target"))
    present = keys_among(is_extra)
    numeric = [name for name in keys_among(is_extra & (pairs.kinds == WORD)) if name != "id"]
    name = options.weight_among(present)
    if name is None and options.weight == "auto" and "value" in numeric:
        name = "value"
    if name is None:
        return None, weight_notes(None, numeric, options)
    rows, owners = edges.field(name)
    given = parse_numbers(pairs.values_of(rows), "float64")
    if isinstance(given, int):
        raise pairs.fault(rows[given], weight_problem(pairs.values[rows[given]].as_py()))
    if (first := first_invalid(given)) is not None:
        raise pairs.fault(rows[first], weight_problem(given[first]))
    weights = np.ones(edges.rows.size)
    weights[owners] = given
    return weights, weight_notes(name, numeric, options)


def _attributes(nodes: _Items, id_rows: Offsets) -> Attributes:
    """A value inside a list is named as in `graphics.x`, and those of a repeated key are a list."""
    pairs = nodes.pairs
    is_attribute = (nodes.owners >= 0) & (pairs.depths > 1)
    is_attribute[id_rows] = False
    rows = np.flatnonzero(is_attribute)
    columns = nodes.owners[rows], pairs.keys[rows], pairs.kinds[rows], pairs.depths[rows]
    texts = pairs.values_of(rows).to_pylist()
    attributes: dict[str, dict[int, Any]] = defaultdict(dict)
    prefixes = {2: ""}
    for node, key, kind, depth, text in zip(*(c.tolist() for c in columns), texts, strict=True):
        name = prefixes[depth] + pairs.names[key]
        if kind == LIST:
            prefixes[depth + 1] = f"{name}."
            continue
        value, values = number_or_text(text) if kind == WORD else unescaped(text), attributes[name]
        if node not in values:
            values[node] = value
        elif isinstance(values[node], list):
            values[node].append(value)
        else:
            values[node] = [values[node], value]
    return attributes
