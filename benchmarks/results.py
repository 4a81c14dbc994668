"""What was measured, and the figures that targets are made of. A missing figure is NaN."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import NamedTuple

from benchmarks.suite import Case, Contender


class Measurement(NamedTuple):
    seconds: float = math.nan  # the time cap, if it was stopped there
    quality: float = math.nan
    peak: float = math.nan  # bytes beyond the prepared input
    problem: str = ""


@dataclass
class Row:
    """One case's measurements: `row["igraph"].seconds`."""

    case: Case
    n_edges: int
    measurements: dict[str, Measurement] = field(default_factory=dict)

    def __getitem__(self, contender: str) -> Measurement:
        return self.measurements.get(contender, Measurement())


@dataclass
class Results:
    contenders: Sequence[Contender]
    threads: int
    rows: list[Row] = field(default_factory=list)

    @property
    def ours(self) -> str:
        return next(contender.name for contender in self.contenders if contender.ours)

    @property
    def peers(self) -> list[str]:
        return [contender.name for contender in self.contenders if not contender.ours]

    def where(self, keep: Callable[[Row], bool]) -> "Results":
        return replace(self, rows=[row for row in self.rows if keep(row)])

    def each(self, figure: Callable[[Row], float]) -> list[float]:
        """`figure` for each row that has one."""
        return _known(map(figure, self.rows))

    def speedups(self, *peers: str, ours: str | None = None) -> list[float]:
        """On each case, our speed over the fastest of `peers`, which by default are all."""
        return self.each(
            lambda row: (
                least(row[peer].seconds for peer in peers or self.peers)
                / row[ours or self.ours].seconds
            )
        )

    def speedup(self, *peers: str, ours: str | None = None) -> float:
        """The geometric mean of `speedups`."""
        return math.exp(mean(map(math.log, self.speedups(*peers, ours=ours))))

    def leads(self, peer: str, *, ours: str | None = None) -> list[float]:
        """On each case, our quality minus the peer's."""
        return self.each(lambda row: row[ours or self.ours].quality - row[peer].quality)


def mean(values: Iterable[float]) -> float:
    return fmean(_known(values) or [math.nan])


def least(values: Iterable[float]) -> float:
    return min(_known(values), default=math.nan)


def most(values: Iterable[float]) -> float:
    return max(_known(values), default=math.nan)


def _known(values: Iterable[float]) -> list[float]:
    return [value for value in values if not math.isnan(value)]
