import itertools
import types

import pytest

from coterie.optimize import order
from coterie.runtime import deadline, threads


@pytest.fixture(params=["in turn", "in batches"])
def schedule(request, monkeypatch):
    """Run a test under both schedules, slicing even small work between threads."""
    monkeypatch.setattr(threads, "_MIN_SLICE", 50)
    if request.param == "in batches":
        monkeypatch.setattr(order, "_BATCHED_ENTRIES", 1)


@pytest.fixture
def ticking_clock(monkeypatch):
    """Make each look at a deadline take one second, so that a time limit is a count of looks."""
    clock = types.SimpleNamespace(monotonic=itertools.count().__next__)
    monkeypatch.setattr(deadline, "time", clock)
    return clock
