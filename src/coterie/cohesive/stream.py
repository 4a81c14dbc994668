"""Enumerations as lazy streams of node sets, under a time limit and with progress."""

from collections.abc import Callable, Hashable, Iterator

from coterie.cohesive.hunt import OutOfTime, check_clock
from coterie.graph.graph import Graph
from coterie.runtime.arrays import Indices
from coterie.runtime.deadline import Deadline
from coterie.runtime.errors import warn
from coterie.runtime.progress import Progress, reporting

Stream = Iterator[frozenset[Hashable]]
Tick = Callable[[float], None]  # to be called every few milliseconds with the share of work done


def streamed(
    graph: Graph,
    groups: Callable[[Tick], Iterator[Indices]],
    deadline: Deadline,
    progress: Progress,
) -> Stream:
    """The nodes of `groups(tick)` by name, until they or the time run out."""

    def stream() -> Stream:
        with reporting(progress) as report:

            def tick(done: float) -> None:
                report("Listing groups", done, 1)
                check_clock(deadline)

            try:
                for members in groups(tick):
                    check_clock(deadline)
                    yield frozenset(graph.nodes[members].tolist())
            except OutOfTime:
                warn("time_limit was reached, so the list of groups may be incomplete")

    with reporting(progress):  # refuse a bad option now, not when the first group is asked for
        return stream()
