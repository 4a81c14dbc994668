"""What GraphML and GEXF share: declared attributes, and nodes and edges gathered one by one."""

import math
from array import array
from collections import defaultdict
from collections.abc import Mapping
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from coterie.graph.entries import Entries
from coterie.graph.graph import Graph
from coterie.graph.options import Options
from coterie.graph.validate import weight_problem
from coterie.io.formats.listing import (
    Listing,
    node_columns,
    number_or_text,
    weight_notes,
)
from coterie.io.formats.xml_stream import Fields, Scope, walk
from coterie.io.source import Source
from coterie.io.spelling import from_texts
from coterie.runtime.errors import InputError

IDS_ARE_NAMES = " Each node's id is its name. "  # a comment in the files that we write

_INTEGERS = ("int", "integer", "long", "short", "byte", "biginteger")
_FLOATS = ("float", "double", "bigdecimal")
_TRUTHS = {"true": True, "1": True, "false": False, "0": False}


class Key(NamedTuple):
    """The declaration of an attribute of nodes or edges."""

    name: str
    kind: str = "string"

    @property
    def is_numeric(self) -> bool:
        return self.kind in _INTEGERS or self.kind in _FLOATS

    def value(self, text: str) -> Any:
        """`text` as the declared type. What does not fit that type stays text."""
        if not self.is_numeric and self.kind != "boolean":
            return text
        if not text.strip():
            return None
        if self.kind == "boolean":
            return _TRUTHS.get(text.strip().lower(), text)
        try:
            return float(text) if self.kind in _FLOATS else number_or_text(text)
        except ValueError:
            return text


class XmlReader:
    """Gathers a graph while a subclass's scopes walk its file."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.ids: list[str] = []
        self.attributes: dict[str, dict[int, Any]] = defaultdict(dict)
        self.defaults: dict[str, Any] = {}
        self.keys: dict[str, dict[str, Key]] = {"node": {}, "edge": {}}
        self.weight_keys: dict[str, Key] = {}
        self.default_weight = 1.0
        self.is_directed: bool | None = None  # until a graph opens
        self.notes: dict[str, None] = {}
        # An edge may come before its nodes, so ids are numbered as they are first mentioned.
        self._mentions: dict[str, int] = defaultdict(count().__next__)
        self._ends, self._weights, self._is_arc = array("I"), array("d"), bytearray()
        self._ids_are_names = False

    def declare(self, domain: str, id: str, key: Key) -> None:
        self.keys[domain][id] = key
        if domain == "edge" and self.options.is_weight(key.name):
            self.weight_keys[id] = key

    def set_default(self, domain: str, id: str, text: str) -> None:
        if not text.strip():
            return
        if domain == "node":
            key = self.keys["node"][id]
            self.defaults[key.name] = key.value(text)
        elif id in self.weight_keys:
            self.default_weight = _weight(text)

    def add_node(self, fields: Fields, parent: int | None) -> int:
        self.ids.append(fields["id"])
        if parent is not None:
            self.attributes["parent"][len(self.ids) - 1] = self.ids[parent]
            self.notes["nested nodes were read as plain ones, each with a 'parent'"] = None
        return len(self.ids) - 1

    def set_attribute(self, node: int, id: str, text: str) -> None:
        key = self.keys["node"].get(id) or Key(id)
        self.attributes[key.name][node] = key.value(text)

    def add_edge(self, fields: Fields, is_arc: bool) -> None:
        self._ends.append(self._mentions[fields["source"]])
        self._ends.append(self._mentions[fields["target"]])
        self._weights.append(self.default_weight)
        self._is_arc.append(is_arc)

    def set_weight(self, text: str) -> None:
        """Of the latest edge."""
        self._weights[-1] = _weight(text)

    def read(self, source: Source, format: str, root: Scope) -> Graph:
        """The graph in a file whose root element is named after its `format`."""
        self.options.refuse_columns(f"a {format} file", has_attributes=True)
        walk(source, format.lower(), root, self._take_comment)
        if self.is_directed is None:
            raise InputError("has no <graph> element; check that it is the file you meant")
        sources, targets = self._positions()
        used = next((key.name for key in self.weight_keys.values()), None)
        numeric = [key.name for key in self.keys["edge"].values() if key.is_numeric]
        weights = np.frombuffer(self._weights)
        listing = Listing(
            from_texts(self.ids),
            node_columns(self.attributes, len(self.ids), self.defaults),
            Entries(sources, targets, None if (weights == 1).all() else weights),
            np.frombuffer(self._is_arc, bool) if self._is_arc else self.is_directed,
            [format, *weight_notes(used, [*dict.fromkeys(numeric)], self.options), *self.notes],
            ids_are_names=self._ids_are_names,
        )
        return listing.build(self.options)

    def _take_comment(self, text: str) -> None:
        self._ids_are_names |= text == IDS_ARE_NAMES

    def _positions(self) -> Any:
        """Each edge's source and target, as positions in `ids`."""
        declared = np.fromiter(map(self._mentions.__getitem__, self.ids), np.int64, len(self.ids))
        positions = np.full(len(self._mentions), -1)
        positions[declared] = np.arange(declared.size)
        ends = np.frombuffer(self._ends, np.uint32).reshape(-1, 2)
        if (positions < 0).any():
            names, unknown = list(self._mentions), positions.argmin()
            source, target = ends[(ends == unknown).any(axis=1).argmax()]
            raise InputError(
                f"the edge from {names[source][:40]!r} to {names[target][:40]!r} names the node "
                f"{names[unknown][:40]!r}, which is not declared; add it, or remove the edge"
            )
        return positions.astype(np.uint32)[ends.T]


def chosen(fields: Fields, name: str, meanings: Mapping[str, bool], default: bool) -> bool:
    """The meaning of the field `name`, or `default` if there is none."""
    if name not in fields:
        return default
    if (word := fields[name].strip().lower()) not in meanings:
        raise InputError(f"has {name}={word[:40]!r}; make it {' or '.join([*meanings][:2])}")
    return meanings[word]


def _weight(text: str) -> float:
    try:
        weight = float(text)
    except ValueError:
        raise InputError(weight_problem(text.strip())) from None
    if not 0 <= weight < math.inf:
        raise InputError(weight_problem(weight))
    return weight
