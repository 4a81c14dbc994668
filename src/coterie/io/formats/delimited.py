"""Edge lists in delimited text: CSV, TSV, SNAP, KONECT, Gephi's tables and NetworkX's lists."""

import contextlib
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import NamedTuple

import numpy as np

from coterie.graph.arrow import ArrowArray, first_blank, numbers_of
from coterie.graph.columns import Layout, Roles, assign_roles, check_not_timestamps, describe_roles
from coterie.graph.edges import EdgeColumns, ParsedTable
from coterie.graph.graph import Graph
from coterie.graph.ids import Chunk
from coterie.graph.options import Options
from coterie.graph.tables import arc_flags
from coterie.graph.text_ids import as_integers, as_texts
from coterie.io.blocks import LineError, checked_head, parse_blocks
from coterie.io.cells import Lines, Marks, check_marks, parse_cells, parse_normalised, parse_weights
from coterie.io.dialect import Dialect, is_number, recurs, sniff
from coterie.io.formats.grid import find_grid, read_grid
from coterie.io.normalise import Shape, normalise
from coterie.io.source import Source
from coterie.runtime.arrays import Flags, Floats, Indices
from coterie.runtime.errors import InputError

_ROW = re.compile(rb"(?:^|[\r\n])[ \t]*(?:[^\s#%,;|]|[#%]\S)")
_USUALLY_HEADED = (".csv", ".xlsx", ".xlsm", ".xls", ".ods")
_KONECT = re.compile(r"\s*%\s*(sym|asym|bip)\b")

# How other formats open. Their lines could pass for edges when no suffix tells, as in a pipe.
_OPENING_LETTERS = 20_000
_OTHER_FORMATS = {
    "mtx": ("Matrix Market", r"%*MatrixMarket"),
    "dimacs": ("DIMACS", r"\s*+(c.*+\s++)*+p[ \t]+(edges?|col|clq)[ \t]+\d+[ \t]+\d"),
    "pajek": ("Pajek", r"\s*+((%|\*network).*+\s++)*+\*vertices\s"),
    "gml": ("GML", r"\s*+((#|creator\s|version\s).*+\s++)*+graph\s*\["),
    "graphml": ("GraphML", r"\s*(<[?!][^<]*+)*+<graphml[\s>]"),
    "gexf": ("GEXF", r"\s*(<[?!][^<]*+)*+<gexf[\s>]"),
}


class _Rows(NamedTuple):
    """The edges of one block."""

    sources: Chunk
    targets: Chunk
    weights: Floats | None
    marks: Marks
    is_arc: Flags | None
    n_comments: int = 0


def read_delimited(source: Source, options: Options) -> Graph:
    """The graph of an edge list, or of an adjacency matrix that was saved as one would be."""
    with source.blocks() as blocks:
        return read_blocks(blocks, source, options)


def read_blocks(blocks: Iterator[bytes], source: Source, options: Options) -> Graph:
    """`read_delimited`, for text that is already in blocks of whole rows."""
    head = head_of(blocks)
    if grid := find_grid(head.decode(), source, options):
        return read_grid(grid, head, blocks, options)
    return parse_edge_list(head, blocks, source, options).build()


def head_of(blocks: Iterator[bytes]) -> bytes:
    """Take the first blocks, from which the dialect is decided."""
    head = checked_head(blocks, _ROW.search)
    _refuse_other_formats(head.decode())
    return head


def parse_edge_list(
    head: bytes, blocks: Iterator[bytes], source: Source, options: Options
) -> ParsedTable:
    """The edges in `head` and in the `blocks` that follow it."""
    named = [options.source, options.target, options.weight if options.names_weight else None]
    wanted = [name for name in named if name is not None]
    dialect = sniff(head.decode(), source.sep, source.header, wanted)
    if konect := _KONECT.match(dialect.preamble):
        options = options.declaring(directed=konect[1] == "asym", bipartite=konect[1] == "bip")
    layout, parser = _plan(dialect, source, options)
    preamble = dialect.preamble.encode()
    body = chain([head[len(preamble) :]], blocks)
    parsed = parse_blocks(parser, body, len(preamble.splitlines()), options.team)

    notes = [f"{'KONECT ' if konect else ''}edge list, {dialect.describe()}"]
    notes += [f"skipped the title {title[:60]!r}" for title in dialect.titles]
    if n_comments := sum(rows.n_comments for rows, _ in parsed):
        notes.append(f"skipped {n_comments:,} comment{'s' * (n_comments > 1)} among the rows")
    notes += describe_roles(layout, parser.roles, options)
    notes += check_marks([(rows.marks, above) for rows, above in parsed], dialect.separator)
    columns = _join([rows for rows, _ in parsed], options)
    parsed.clear()
    if dialect.header is None and source.header is None:
        notes += _doubt_first_row(dialect, columns, source)
    if dialect.header is None and not options.names_weight and not konect:
        check_not_timestamps(columns.weights, layout)
    return ParsedTable(columns, options, notes, layout, parser.roles)


def _refuse_other_formats(head: str) -> None:
    for format, (name, opening) in _OTHER_FORMATS.items():
        if re.match(opening, head[:_OPENING_LETTERS], re.IGNORECASE):
            raise InputError(f"this is a {name} file; pass format={format!r} (--format {format})")


def _plan(dialect: Dialect, source: Source, options: Options) -> tuple[Layout, "_BlockParser"]:
    names: list[str] = dialect.header or [str(column + 1) for column in range(dialect.width)]
    is_networkx = dialect.header is None and dialect.separator == " " and dialect.width == 3
    is_networkx = is_networkx and all(row[-1].startswith("{") for row in dialect.sample)
    if is_networkx:
        names = [*names[:2], str(options.attribute)]
    numeric = [*dialect.numeric[:2], True] if is_networkx else dialect.numeric
    layout = Layout(names, numeric, dialect.header is not None, in_file=True)
    roles = assign_roles(layout, options)
    if roles.direction is not None:
        cells = [row[roles.direction] for row in dialect.sample if roles.direction < len(row)]
        if 2 * sum(arc_flags([cell]) is None for cell in cells if cell) >= sum(map(bool, cells)):
            roles = roles._replace(direction=None) if any(cells) else roles
    attribute = names[2] if is_networkx else None
    return layout, _BlockParser(dialect, roles, attribute, options.binary, bool(source.header))


@dataclass(frozen=True)
class _BlockParser:
    """Turns any one block of a file into edges, apart from the others."""

    dialect: Dialect
    roles: Roles
    attribute: str | None  # where the third cell is a dict, the key of the weight
    binary: bool
    is_header_given: bool

    def __call__(self, block: bytes) -> tuple[_Rows, int]:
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

    def _as_it_is(self, block: bytes) -> _Rows | None:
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
    ) -> _Rows:
        weights, marks, is_arc = None, Marks(), None
        if self.roles.weight is not None:
            texts = cells[2] if self.attribute is None else _attribute(cells[2], self.attribute)
            weights, marks = parse_weights(texts, lines, self.dialect.separator)
        if self.roles.direction is not None:
            is_arc = _directions(cells[-1], lines)
        return _Rows(sources, targets, weights, marks, is_arc)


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


def _join(blocks: Sequence[_Rows], options: Options) -> EdgeColumns:
    """The blocks as one table, whose ids are integers only if every block's are."""
    blocks = [rows for rows in blocks if len(rows.sources)]
    sources, targets = [rows.sources for rows in blocks], [rows.targets for rows in blocks]
    if not all(isinstance(ids, np.ndarray) for ids in sources + targets):
        sources = options.team.map(lambda _, ids: as_texts(ids), sources)
        targets = options.team.map(lambda _, ids: as_texts(ids), targets)
    is_arc = [rows.is_arc for rows in blocks if rows.is_arc is not None]
    return EdgeColumns(sources, targets, [rows.weights for rows in blocks], is_arc)


def _doubt_first_row(dialect: Dialect, columns: EdgeColumns, source: Source) -> list[str]:
    """Refuse a .csv whose first row may as well be a header, and note it in any other file."""
    if not dialect.sample or not columns.sources:
        return []
    row, below = dialect.sample[0], dialect.sample[1:]
    if any(map(is_number, row)) or recurs(row, below) or _first_ends_recur(columns):
        return []
    doubt = f"the first row, {row[0]!r} and {row[1]!r}, names nodes that never recur"
    if source.suffix in _USUALLY_HEADED:
        raise InputError(
            f"{doubt}, so it is ambiguous; pass header=True (--header) if it is a header, "
            "or header=False (--no-header) if it is an edge"
        )
    return [f"{doubt}; it was read as an edge, so pass --header if it is a header"]


def _first_ends_recur(columns: EdgeColumns) -> bool:
    import pyarrow.compute as pc

    ends = [columns.sources[0][0], columns.targets[0][0]]
    others = [columns.sources[0][1:], columns.targets[0][1:]]
    others += columns.sources[1:] + columns.targets[1:]
    if isinstance(others[0], np.ndarray):
        return True  # options picked other columns, and integers are no header
    return any(pc.equal(ids, end).true_count for ids in others for end in ends)
