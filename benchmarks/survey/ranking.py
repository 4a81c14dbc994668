"""The survey's figures: each case's distance from the best peer and from the growth expected."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from benchmarks.report import duration
from benchmarks.results import Results, Row, mean
from benchmarks.suite import Suite
from benchmarks.survey.shapes import kind_of

SMALL_EDGES = 3000  # up to here, a case counts as small

_SAME_QUALITY = 0.01  # as a share of our score
_NOTICEABLE_SECONDS = 0.005  # growth below this is mostly the caches


class Gap(NamedTuple):
    factor: float
    feature: str
    case: str
    text: str


def best_peer(row: Row, ours: str) -> str | None:
    """The fastest peer whose answer is as good as ours, or else the fastest."""
    timed = [name for name in row.measurements if name != ours and row[name].seconds > 0]
    floor = row[ours].quality - _SAME_QUALITY * abs(row[ours].quality)
    return min(timed, key=lambda name: (row[name].quality < floor, row[name].seconds), default=None)


def gaps(suite: Suite, results: Results) -> Iterator[Gap]:
    """Each way in which a case fails, loses to a peer or outgrows the next smaller of its kind."""
    smaller: dict[str, Row] = {}
    for row in sorted(results.rows, key=lambda row: row.n_edges):
        ours, where = row[results.ours], (suite.title, row.case.name)
        if ours.problem:
            yield Gap(math.inf, *where, ours.problem)
            continue
        peer = best_peer(row, results.ours)
        if peer and row[peer].seconds < ours.seconds:
            text = f"{duration(ours.seconds)}; {peer} takes {duration(row[peer].seconds)}"
            yield Gap(ours.seconds / row[peer].seconds, *where, text + _scores(row, peer))
        for name, theirs in row.measurements.items():
            if theirs.quality > ours.quality + _SAME_QUALITY * abs(ours.quality) + 1e-9:
                yield Gap(1, *where, f"{name}'s answer is better{_scores(row, name)}")
        before = smaller.get(kind_of(row.case.graph))
        smaller[kind_of(row.case.graph)] = row
        if before and ours.seconds > _NOTICEABLE_SECONDS:
            expected = before[results.ours].seconds * (row.n_edges / before.n_edges) ** suite.power
            if ours.seconds > 1.5 * expected:
                text = f"{duration(ours.seconds)}; {before.case.name} predicts {duration(expected)}"
                yield Gap(ours.seconds / expected, *where, text)


def _scores(row: Row, peer: str) -> str:
    ours, theirs = row["coterie"].quality, row[peer].quality
    return "" if math.isnan(ours) else f" (scores {ours:.4g} and {theirs:.4g})"


def summary(suite: Suite, results: Results) -> list[str]:
    """The best peers; our speed over them on small cases, large ones and the worst; our growth."""
    races = [
        (row[peer].seconds / row[results.ours].seconds, row, peer)
        for row in results.rows
        if (peer := best_peer(row, results.ours)) and row[results.ours].seconds > 0
    ]
    peers = [peer for _, _, peer in races]
    cells = [suite.title, ", ".join(sorted(set(peers), key=peers.count, reverse=True)) or "none"]
    for is_small in (True, False):
        logs = [math.log(ratio) for ratio, row, _ in races if _is_small(row) == is_small]
        cells.append(_times(math.exp(mean(logs))) if logs else "")
    ratio, row, _ = min(races, key=lambda race: race[0], default=(math.nan, None, None))
    cells.append(f"{_times(ratio)}, {row.case.name}" if row else "")
    return [*cells, *_largest(results)]


def _is_small(row: Row) -> bool:
    return row.n_edges <= SMALL_EDGES


def _largest(results: Results) -> list[str]:
    """The longest time at the largest size, and the steepest last step in size."""
    kinds: dict[str, list[Row]] = {}
    for row in sorted(results.rows, key=lambda row: row.n_edges):
        if row[results.ours].seconds > 0:
            kinds.setdefault(kind_of(row.case.graph), []).append(row)
    steps = [rows[-2:] for rows in kinds.values() if len(rows) > 1]
    if not steps:
        return ["", ""]
    slowest = max((last for _, last in steps), key=lambda row: row[results.ours].seconds)
    growth = max(last[results.ours].seconds / first[results.ours].seconds for first, last in steps)
    return [f"{duration(slowest[results.ours].seconds)}, {slowest.case.name}", _times(growth)]


def _times(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 10 else f"{ratio:.2g}x"
