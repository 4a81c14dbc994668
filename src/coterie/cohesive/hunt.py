"""What the exact searches share: the best group so far, the clock, and the sweep over seeds."""

import contextlib
import math
from collections.abc import Callable, Iterator
from itertools import chain
from typing import NamedTuple

import numpy as np

from coterie.graph.graph import Graph
from coterie.runtime.arrays import Indices
from coterie.runtime.deadline import Deadline
from coterie.runtime.errors import InputError, warn
from coterie.runtime.progress import Progress, Report, reporting
from coterie.runtime.threads import Team

MAX_MATRIX_NODES = 2**15  # a square matrix of bits then takes 128 MB
SLICE = 2_000_000  # a search returns to Python after about this many operations on words

# Why a search returned.
EXHAUSTED, PAUSED, FOUND, CRAMPED = range(4)

_RUNS_PER_THREAD = 4


class OutOfTime(Exception):
    """Ends a `hunting` block early, and quietly."""


class TooLarge(InputError):
    """Ends a `hunting` block with a warning, if a time limit shows that no proof is required."""


class Find(NamedTuple):
    """A group, and the seed that it was found from."""

    seed: int
    members: Indices


# Called with a worker and a range of seeds. Whenever it can pause, it yields the seed it is at.
Searcher = Callable[[int, int, int], Iterator[Find | int]]


class Hunt:
    """One call's search for a largest group. `best` and `bound` are valid at every moment."""

    def __init__(self, team: Team, deadline: Deadline, report: Report, bound: int) -> None:
        self.team, self.deadline, self.report = team, deadline, report
        self.best: Indices = np.empty(0, np.uint32)
        self.bound = bound

    @property
    def settled(self) -> bool:
        return self.best.size >= self.bound

    def offer(self, members: Indices) -> bool:
        """Keep this group if it is larger than the best, and say whether it was."""
        if larger := members.size > self.best.size:
            self.best = members
        return larger

    def limit(self, bound: int) -> None:
        """Note that no group beats both `best` and `bound`."""
        self.bound = max(self.best.size, min(self.bound, int(bound)))

    def tell(self, done: float = 0, total: float | None = None) -> None:
        self.report(f"Best {self.best.size:,}, bound {self.bound:,}", done, total)

    def tick(self, done: float = 0, total: float | None = None) -> None:
        """Report progress, and stop if time is up."""
        self.tell(done, total)
        self.check()

    def check(self) -> None:
        """Stop if time is up or the call was interrupted. Any thread may ask."""
        check_clock(self.deadline)
        self.team.check()

    def sweep(self, search: Searcher, first: int, last: int) -> Find | None:
        """The find from the earliest seed that has one.

        Threads search ahead, but a find or a refusal counts only once all earlier seeds have
        failed, so the answer is the one that a single thread would reach.
        """
        self.tick(first, last)
        # Most sweeps end within one slice of work, which does not pay for waking threads.
        outcome = next(search(0, first, last), None)
        if not isinstance(outcome, int):
            return outcome
        endings: dict[int, Find | TooLarge] = {}  # under the first seed of each run that has one

        def attempt(worker: int, run: tuple[int, int]) -> None:
            try:
                for outcome in chain(run[:1], search(worker, *run)):
                    if isinstance(outcome, Find):
                        endings[run[0]] = outcome
                    if isinstance(outcome, Find) or min(endings.copy(), default=last) < run[0]:
                        return
                    if worker == 0:
                        self.tell(outcome, last)
                    self.check()
            except TooLarge as refusal:
                endings[run[0]] = refusal

        self.team.map(attempt, list(_runs(outcome, last, self.team.size)))
        ending = endings[min(endings)] if endings else None
        if isinstance(ending, TooLarge):
            raise ending
        return ending


@contextlib.contextmanager
def hunting(graph: Graph, team: Team, deadline: Deadline, progress: Progress) -> Iterator[Hunt]:
    """A `Hunt` for the length of a block, which ends early if time runs out."""
    with reporting(progress) as report, contextlib.suppress(OutOfTime):
        try:
            yield Hunt(team, deadline, report, graph.n_nodes)
        except TooLarge as error:
            if deadline.remaining == math.inf:
                raise InputError(f"{error}, or set time_limit for an unproved answer") from None
            warn(f"the result is not proved the best: {error}")


def check_clock(deadline: Deadline) -> None:
    if deadline.passed:
        raise OutOfTime


def check_matrix(n_nodes: int, mend: str) -> None:
    """Refuse a neighbourhood that is too large to search."""
    if n_nodes > MAX_MATRIX_NODES:
        raise TooLarge(
            f"{n_nodes:,} nodes would have to be searched together, but the limit is "
            f"{MAX_MATRIX_NODES:,}; take a subgraph, or {mend}"
        )


def _runs(first: int, last: int, threads: int) -> Iterator[tuple[int, int]]:
    """Runs of seeds that are short at both ends of the range, where the hard seeds gather."""
    start = first
    while start < last:
        length = max(1, min(start - first, last - start) // (_RUNS_PER_THREAD * threads))
        yield start, start + length
        start += length
