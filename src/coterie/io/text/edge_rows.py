"""From one block of an edge list to its edges."""

import contextlib
import re
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from coterie.graph.arrow import ArrowArray, first_blank, numbers_of
from coterie.graph.columns import (
    Roles,
)
from coterie.graph.ids import Chunk
from coterie.graph.tables import arc_flags
from coterie.graph.text_ids import as_integers
from coterie.io.text.blocks import LineError
from coterie.io.text.cells import (
    Lines,
    Marks,
    parse_cells,
    parse_normalised,
    parse_weights,
)
from coterie.io.text.dialect import Dialect
from coterie.io.text.normalise import Shape, normalise
from coterie.runtime.arrays import Flags, Floats, Indices


class EdgeRows(NamedTuple):
    """The edges of one block."""

    sources: Chunk
    targets: Chunk
    weights: Floats | None
    marks: Marks
    is_arc: Flags | None
    n_comments: int = 0


@dataclass(frozen=True)
class BlockParser:
    """Turns any one block of a file into edges, apart from the others."""

    dialect: Dialect
    roles: Roles
    attribute: str | None  # where the third cell is a dict, the key of the weight
    binary: bool
    is_header_given: bool

    def __call__(self, block: bytes) -> tuple[EdgeRows, int]:
        if (rows := self._as_it_is(block)) is not None:
            return rows, len(rows.sources)
        kept, width = max(self._columns) + 1, self.dialect.width
        if self.binary and self.dialect.header is None and self._has_numeric_ids:
            width = len(block)  # whatever follows two numbers is ignored
        numeric = np.array(self.dialect.numeric)
        tidy = normalise(block, Shape(ord(self.dialect.separator), kept, width, numeric))
        cells = parse_normalised(tidy, kept, self._columns)
        blanks = [row for ids in cells[:2] if (row := first_blank(ids)) is not None]
        if blanks:
            raise LineError(tidy.lines[min(blanks)], "lacks a node; fill it in, or remove the row")
        self._refuse_second_header(cells, tidy.lines)
        sources, targets = (self._typed(ids) for ids in cells[:2])
        rows = self._finish(sources, targets, cells, tidy.lines)
        return rows._replace(n_comments=tidy.n_comments), tidy.n_lines

    @property
    def _columns(self) -> list[int]:
        return [column for column in self.roles if column is not None]

    @property
    def _has_numeric_ids(self) -> bool:
        return all(self.dialect.numeric[column] for column in self.roles[:2])

    def _as_it_is(self, block: bytes) -> EdgeRows | None:
        """The edges, if the ids are bare integers and nothing needs normalising."""
        separator = self.dialect.separator
        hazards = [b'"', b"#", b"%", *([b"\t", b"{"] if separator == " " else [])]
        if not self._has_numeric_ids or any(hazard in block for hazard in hazards):
            return None
        cells = parse_cells(block, separator, self.dialect.width, self._columns)
        if cells is None:
            return None
        sources, targets = as_integers(cells[0]), as_integers(cells[1])
        if sources is None or targets is None:
            return None
        with contextlib.suppress(LineError):
            return self._finish(sources, targets, cells, range(sources.size))
        return None

    def _typed(self, ids: ArrowArray) -> Chunk:
        could_be_integers = len(ids) and ids[0].as_py().removeprefix("-").isdecimal()
        integers = as_integers(ids) if could_be_integers else None
        return ids if integers is None else integers

    def _refuse_second_header(self, cells: list[ArrowArray], lines: Indices) -> None:
        """Files that were joined with their headers would gain two nodes, and ids of text."""
        if self.dialect.header is None or self.is_header_given or not len(cells[0]):
            return
        names = tuple(self.dialect.header[column] for column in self.roles[:2])
        if all(names[i].encode() in bytes(cells[i].buffers()[2]) for i in (0, 1)):
            ends = list(zip(cells[0].to_pylist(), cells[1].to_pylist(), strict=True))
            if names in ends:
                raise LineError(
                    lines[ends.index(names)],
                    "repeats the header; remove it, or if it is an edge pass header=True",
                )

    def _finish(
        self, sources: Chunk, targets: Chunk, cells: list[ArrowArray], lines: Lines
    ) -> EdgeRows:
        weights, marks, is_arc = None, Marks(), None
        if self.roles.weight is not None:
            texts = cells[2] if self.attribute is None else _attribute(cells[2], self.attribute)
            weights, marks = parse_weights(texts, lines, self.dialect.separator)
        if self.roles.direction is not None:
            is_arc = _directions(cells[-1], lines)
        return EdgeRows(sources, targets, weights, marks, is_arc)


def _attribute(dicts: ArrowArray, key: str) -> ArrowArray:
    """The value of `key` in each cell such as `{'weight': 2}`, or 1 where there is none."""
    import pyarrow.compute as pc

    value = rf"^\{{(?:.*, ?)?[\x22']{re.escape(key)}[\x22']: ?(?:np\.\w+\()?([^,)}}]*).*"
    return pc.replace_substring_regex(
        pc.replace_substring_regex(dicts, value, r"\1"), r"^\{.*", "1"
    )


def _directions(cells: ArrowArray, lines: Lines) -> Flags:
    encoded = cells.dictionary_encode()
    words, indices = encoded.dictionary.to_pylist(), numbers_of(encoded.indices)
    if (is_arc := arc_flags(words)) is not None:
        return is_arc[indices]
    odd = next(i for i, word in enumerate(words) if arc_flags([word]) is None)
    raise LineError(
        lines[int((indices == odd).argmax())],
        f"has the type {words[odd]!r}; make it Directed or Undirected, or decide for every edge "
        "with directed= (--directed or --undirected)",
    )
