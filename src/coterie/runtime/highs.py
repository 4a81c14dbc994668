"""Linear and integer programs on HiGHS: quiet, repeatable, under a deadline and open to Ctrl-C."""

import math
import threading
from collections.abc import Callable
from typing import Any, NamedTuple

import highspy
import numpy as np
from numpy.typing import ArrayLike

from coterie.runtime.arrays import Floats
from coterie.runtime.deadline import Deadline

_OPTIONS = {"output_flag": False, "threads": 1, "random_seed": 0, "mip_rel_gap": 0.0}
_POLL_SECONDS = 0.05
_GRACE_SECONDS = 0.5  # how long a solver that was told to stop is waited for


class Solution(NamedTuple):
    """What a solve found.

    Attributes:
        values: The best feasible point, or `None` if none is known.
        bound: A value that the objective cannot beat, within HiGHS's tolerances. It is infinite on
            the hopeful side if nothing is known, and on the other if the program is infeasible.
        finished: Whether `values` is proved the best, or the program infeasible.
    """

    values: Floats | None
    bound: float
    finished: bool


class Program:
    """A linear objective over variables in [0, 1]. Rows may be added between solves.

    `options` are HiGHS's own. For anything else, such as duals, use the `highs` attribute after a
    finished solve. An unfinished solve is the program's last.

    >>> program = Program([3, 2, 2], maximise=True, integral=True)
    >>> program.add_rows([[1, 1, 0], [1, 0, 1]], upper=1)
    >>> solution = program.solve(Deadline(None))
    >>> solution.values.astype(int).tolist(), solution.bound, solution.finished
    ([0, 1, 1], 4.0, True)
    """

    def __init__(
        self, costs: ArrayLike, *, maximise: bool, integral: ArrayLike = False, **options: Any
    ) -> None:
        costs = np.asarray(costs, np.float64)
        self.highs = highspy.Highs()
        for name, value in (_OPTIONS | options).items():
            _accepted(self.highs.setOptionValue(name, value), f"the option {name}")
        self._columns = np.arange(costs.size, dtype=np.int32)
        self._no_bound = math.inf if maximise else -math.inf
        self.highs.addVars(costs.size, np.zeros(costs.size), np.ones(costs.size))
        _accepted(self.highs.changeColsCost(costs.size, self._columns, costs), "the costs")
        if maximise:
            self.highs.changeObjectiveSense(highspy.ObjSense.kMaximize)
        self.make_integral(integral)

    def make_integral(self, which: ArrayLike = True) -> None:
        """Require whole values of all variables, of none, or of those that a mask marks."""
        mask = np.broadcast_to(which, self._columns.shape).astype(np.uint8)
        self._integral = bool(mask.any())
        self.highs.changeColsIntegrality(mask.size, self._columns, mask)

    def set_bounds(self, columns: ArrayLike, lower: ArrayLike, upper: ArrayLike) -> None:
        """Confine some variables to a range other than [0, 1], or fix them."""
        columns = np.asarray(columns, np.int32)
        limits = _spread(lower, columns.size), _spread(upper, columns.size)
        _accepted(self.highs.changeColsBounds(columns.size, columns, *limits), "the bounds")

    def add_rows(
        self, matrix: Any, *, lower: ArrayLike = -math.inf, upper: ArrayLike = math.inf
    ) -> None:
        """Require `lower ≤ matrix @ x ≤ upper`, for a dense or sparse matrix."""
        from scipy import sparse

        rows = sparse.csr_array(matrix, dtype=np.float64)
        count = rows.shape[0]
        limits = _spread(lower, count), _spread(upper, count)
        entries = rows.indptr[:-1].astype(np.int32), rows.indices.astype(np.int32), rows.data
        _accepted(self.highs.addRows(count, *limits, rows.nnz, *entries), "the rows")

    def solve(
        self,
        deadline: Deadline,
        *,
        start: ArrayLike | None = None,
        tick: Callable[[], None] = lambda: None,
    ) -> Solution:
        """Optimise, from the feasible point `start` if given, and call `tick` while waiting."""
        if deadline.passed:
            return Solution(None, self._no_bound, False)
        if start is not None:
            values = np.asarray(start, np.float64)
            self.highs.setSolution(values.size, self._columns, values)
        run = _Run(self.highs, deadline, self._no_bound)
        try:
            run.start()
            while not run.ended.wait(_POLL_SECONDS) and not deadline.passed:
                tick()
        finally:
            run.stop()
        return self._outcome() if run.ended.is_set() else run.latest

    def _outcome(self) -> Solution:
        status, info = self.highs.getModelStatus(), self.highs.getInfo()
        statuses = highspy.HighsModelStatus
        if status == statuses.kModelEmpty:
            return Solution(np.empty(0), 0.0, True)
        if status == statuses.kInfeasible:
            return Solution(None, -self._no_bound, True)
        if status not in (statuses.kOptimal, statuses.kTimeLimit, statuses.kInterrupt):
            raise RuntimeError(f"HiGHS failed: {self.highs.modelStatusToString(status)}")
        finished = status == statuses.kOptimal
        feasible = info.primal_solution_status == highspy.kSolutionStatusFeasible
        values = np.array(self.highs.getSolution().col_value) if feasible else None
        if self._integral and info.mip_node_count >= 0 and math.isfinite(info.mip_dual_bound):
            return Solution(values, info.mip_dual_bound, finished)
        bound = info.objective_function_value if finished else self._no_bound
        return Solution(values, bound, finished)


class _Run(threading.Thread):
    """One solve, on a thread of its own, so that the caller stays free to take signals.

    A new thread also gets a new HiGHS scheduler, which no other solve or earlier fork has touched.
    """

    def __init__(self, highs: Any, deadline: Deadline, no_bound: float) -> None:
        super().__init__(name="coterie-highs", daemon=True)
        self.ended = threading.Event()
        self.latest = Solution(None, no_bound, False)
        self._highs = highs
        self._stopping = False
        # HiGHS's clock runs on from one solve to the next.
        highs.setOptionValue("time_limit", highs.getRunTime() + deadline.remaining)

    def run(self) -> None:
        try:
            self._highs.cbMipInterrupt.subscribe(self._note_bound)
            self._highs.cbMipImprovingSolution.subscribe(self._note_point)
            self._highs.run()
        finally:
            self._highs.clearCallbacks()
            self.ended.set()

    def stop(self) -> None:
        """Tell HiGHS to stop. In some phases it listens rarely, and is then left to end alone."""
        if not self.ended.is_set():
            self._stopping = True
            self._highs.setOptionValue("time_limit", 0.0)
            self.ended.wait(_GRACE_SECONDS)

    def _note_bound(self, event: Any) -> None:
        if math.isfinite(event.data_out.mip_dual_bound):
            self.latest = self.latest._replace(bound=event.data_out.mip_dual_bound)
        event.interrupt(self._stopping)

    def _note_point(self, event: Any) -> None:
        self.latest = self.latest._replace(values=np.array(event.data_out.mip_solution))


def _spread(values: ArrayLike, count: int) -> Floats:
    return np.full(count, values, np.float64)


def _accepted(status: Any, what: str) -> None:
    if status == highspy.HighsStatus.kError:
        raise RuntimeError(f"HiGHS refused {what}")
