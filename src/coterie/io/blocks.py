"""Parsing a stream of blocks on every thread, with errors that name the line in the whole file."""

import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from coterie.graph.entries import Entries
from coterie.runtime.arrays import offsets_of
from coterie.runtime.errors import InputError
from coterie.runtime.threads import Team

Parsed = TypeVar("Parsed")


class LineError(Exception):
    """A fault in a block. `line` counts from 0 there, and `problem` completes "line 7 …"."""

    def __init__(self, line: int, problem: str) -> None:
        self.line, self.problem = int(line), problem

    def after(self, lines_before: int) -> InputError:
        return InputError(f"line {lines_before + self.line + 1} {self.problem}")


def parse_blocks(
    parse: Callable[[bytes], tuple[Parsed, int]],
    blocks: Iterator[bytes],
    lines_before: int,
    team: Team,
) -> list[tuple[Parsed, int]]:
    """Each block's result, in order, with the number of lines before it.

    `parse` returns its result and how many lines the block has. Threads take turns to read, so
    only one block each is in memory, and decompression overlaps with parsing.
    """
    numbered, turn = enumerate(blocks), threading.Lock()
    results: dict[int, tuple[Parsed, int]] = {}
    faults: dict[int, LineError] = {}

    def work(worker: int, _: int) -> None:
        while not faults:
            team.check()
            with turn:
                index, block = next(numbered, (0, None))
            if block is None:
                return
            try:
                check_text(block)
                results[index] = parse(block)
            except LineError as fault:
                faults[index] = fault

    team.map(work, range(team.size))
    placed = []
    for index in range(len(results) + len(faults)):
        if index in faults:
            raise faults[index].after(lines_before)
        parsed, n_lines = results[index]
        placed.append((parsed, lines_before))
        lines_before += n_lines
    return placed


def joined(parts: Sequence[NDArray[Any]], team: Team) -> NDArray[Any]:
    """`np.concatenate` on every thread, for arrays of one type."""
    starts = offsets_of(np.array([part.size for part in parts]))
    whole = np.empty(starts[-1], parts[0].dtype)
    team.map(lambda _, i: np.copyto(whole[starts[i] : starts[i + 1]], parts[i]), range(len(parts)))
    return whole


def joined_entries(parts: Sequence[Entries], team: Team) -> Entries:
    """The parts end to end. Where only some have weights, the others' edges weigh 1."""
    parts = parts or [Entries(np.empty(0, np.uint32), np.empty(0, np.uint32), None)]
    rows, columns = joined([p.rows for p in parts], team), joined([p.columns for p in parts], team)
    if all(part.weights is None for part in parts):
        return Entries(rows, columns, None)
    weights = [np.ones(part.rows.size) if part.weights is None else part.weights for part in parts]
    return Entries(rows, columns, joined(weights, team))


def check_text(block: bytes) -> None:
    """Refuse bytes that are not UTF-8 text. UTF-16 would pass but for its zero bytes."""
    fault = block.find(0)
    if not block.isascii():
        try:
            block.decode()
        except UnicodeDecodeError as error:
            fault = error.start
    if fault >= 0:
        raise LineError(
            len(block[: fault + 1].splitlines()) - 1,
            "is not UTF-8 text; name its encoding, as in encoding='cp1252' (--encoding cp1252) "
            "or 'utf-16', or else its format with format= (--format)",
        )


def checked_head(blocks: Iterator[bytes], has_row: Callable[[bytes], object]) -> bytes:
    """The blocks up to the first that has a row, and one more, since that one may end early."""
    taken = []
    for block in blocks:
        taken.append(block)
        if has_row(block):
            taken.append(next(blocks, b""))
            break
    return checked_text(b"".join(taken))


def checked_text(text: bytes, lines_before: int = 0) -> bytes:
    try:
        check_text(text)
    except LineError as fault:
        raise fault.after(lines_before) from None
    return text
