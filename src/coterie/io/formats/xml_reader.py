"""What GraphML and GEXF share: declared attributes, and nodes and edges gathered one by one."""

import math
from array import array
from collections import defaultdict
from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyarrow import compute

from coterie.graph.arrow import ArrowArray, flags_of, numbers_of
from coterie.graph.entries import Entries
from coterie.graph.graph import Graph
from coterie.graph.options import Options
from coterie.graph.validate import first_invalid, weight_problem
from coterie.io.cells import parse_numbers
from coterie.io.formats.listing import (
    Listing,
    node_columns,
    number_or_text,
    weight_notes,
)
from coterie.io.formats.xml_runs import Run, find_edge, run_after
from coterie.io.formats.xml_stream import Fields, Scope, XmlStream
from coterie.io.source import Source
from coterie.io.spelling import arrow_texts, from_texts
from coterie.runtime.errors import InputError

IDS_ARE_NAMES = " Each node's id is its name. "  # a comment in the files that we write

_PLAIN_STRETCH = 2**16  # the bytes between tries at a run, where runs are short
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
        self.weight_name: str | None = None
        self.weight_keys: set[str] = set()  # NetworkX declares one for each type of number
        self.default_weight = 1.0
        self.is_directed: bool | None = None  # until a graph opens
        self.notes: dict[str, None] = {}
        # An edge may come before its nodes, so the ids at its ends are looked up last.
        self._ends: list[ArrowArray] = []
        self._latest_ends: list[str] = []
        self._weights, self._is_arc = array("d"), bytearray()

    def weight_openings(self) -> list[str]:
        """The texts that come just ahead of an edge's weight."""
        raise NotImplementedError

    def declare(self, domain: str, id: str, key: Key) -> None:
        self.keys[domain][id] = key
        rivals = [self.weight_name or key.name, key.name]
        if domain == "edge" and self.options.weight_among(rivals) == key.name:
            if key.name != self.weight_name:
                self.weight_name, self.weight_keys, self.default_weight = key.name, set(), 1.0
            self.weight_keys.add(id)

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
        self._latest_ends += fields["source"], fields["target"]
        self._weights.append(self.default_weight)
        self._is_arc.append(is_arc)

    def set_weight(self, text: str) -> None:
        """Of the latest edge."""
        self._weights[-1] = _weight(text)

    def read(self, source: Source, format: str, root: Scope) -> Graph:
        """The graph in a file whose root element is named after its `format`."""
        self.options.refuse_columns(f"a {format} file", has_attributes=True)
        stream = XmlStream(source, format.lower(), root)
        stream.read(partial(self._feed, stream))
        if self.is_directed is None:
            raise InputError("has no <graph> element; check that it is the file you meant")
        sources, targets = self._positions()
        numeric = [key.name for key in self.keys["edge"].values() if key.is_numeric]
        notes = weight_notes(self.weight_name, [*dict.fromkeys(numeric)], self.options)
        weights = np.frombuffer(self._weights)
        listing = Listing(
            from_texts(self.ids),
            node_columns(self.attributes, len(self.ids), self.defaults),
            Entries(sources, targets, None if (weights == 1).all() else weights),
            np.frombuffer(self._is_arc, bool) if self._is_arc else self.is_directed,
            [format, *notes, *self.notes],
            ids_are_names=IDS_ARE_NAMES in stream.comments,
        )
        return listing.build(self.options)

    def _feed(self, stream: XmlStream, block: bytes) -> None:
        """Parse a block, and take its runs of edges in bulk."""
        done = resume = 0
        while stream.is_utf8 and (edge := find_edge(block, resume)):
            stream.parse(block[done : edge.start()])
            n_edges = len(self._is_arc)
            stream.parse(edge[0])
            done, resume = edge.end(), edge.end() + _PLAIN_STRETCH
            if len(self._is_arc) == n_edges:  # it lies in a comment, or in what is skipped
                break
            if (run := run_after(edge, self.weight_openings())) and self._add_run(run):
                stream.check(block[done : run.stop])
                done, resume = run.stop, max(run.stop, resume)
        stream.parse(block[done:])
        self._store_ends()

    def _add_run(self, run: Run) -> bool:
        """Add edges like the latest. If one has a bad weight, leave them to be read one by one."""
        count = len(run.ends) // 2
        weights = np.full(count, self._weights[-1])
        if len(run.weights):
            parsed = parse_numbers(run.weights, "float64")
            if isinstance(parsed, int) or first_invalid(parsed) is not None:
                return False
            weights = parsed
        self._store_ends()
        self._ends.append(run.ends)
        self._weights.frombytes(weights.tobytes())
        self._is_arc += self._is_arc[-1:] * count
        return True

    def _store_ends(self) -> None:
        self._ends.append(arrow_texts(self._latest_ends))
        self._latest_ends.clear()

    def _positions(self) -> Any:
        """Each edge's source and target, as positions in `ids`."""
        ends, known = pa.chunked_array(self._ends, pa.large_string()), arrow_texts(self.ids)
        half = len(ends) // 2
        halves = self.options.team.map(
            lambda _, part: compute.index_in(part, known).chunks, [ends[:half], ends[half:]]
        )
        found = pa.concat_arrays([pa.nulls(0, pa.int32()), *halves[0], *halves[1]])
        if found.null_count:
            at = int(flags_of(found.is_null()).argmax())
            source, target, unknown = (ends[i].as_py()[:40] for i in (at & ~1, at | 1, at))
            raise InputError(
                f"the edge from {source!r} to {target!r} names the node {unknown!r}, which is not "
                "declared; add it, or remove the edge"
            )
        return numbers_of(found).reshape(-1, 2).T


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
