"""How a long search hands control back between slices of its work."""

import functools
from collections.abc import Callable

from coterie.runtime.progress import Report

Tick = Callable[[], None]  # may report progress, or raise to stop the search


def ticking(report: Report, stage: str) -> Tick:
    """The `Tick` that reports a `stage` whose length is unknown."""
    return functools.partial(report, stage, 0, None)
