"""The `time_limit=` option."""

import math
import time

from coterie.runtime.errors import check_number


class Deadline:
    """The moment `time_limit` seconds from now; never, if that is `None`."""

    def __init__(self, time_limit: float | None) -> None:
        seconds = math.inf if time_limit is None else check_number("time_limit", time_limit)
        self._end = time.monotonic() + seconds

    @property
    def remaining(self) -> float:
        """The seconds left: zero once passed, infinite without a limit."""
        return max(0.0, self._end - time.monotonic())

    @property
    def passed(self) -> bool:
        return self.remaining == 0
