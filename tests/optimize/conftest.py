import itertools
import types

import pytest

from coterie.optimize import lanes, order
from coterie.runtime import deadline, threads


@pytest.fixture(params=["one lane", "two lanes", "batches"])
def schedule(request, monkeypatch):
    """Run a test under every schedule, slicing even small work between threads."""
    monkeypatch.setattr(threads, "_MIN_SLICE", 50)
    if request.param == "two lanes":
        monkeypatch.setattr(lanes, "_TWO_LANE_WORK", 1)
        monkeypatch.setattr(lanes, "_CALL_WORK", 1)
    if request.param == "batches":
        monkeypatch.setattr(order, "_BATCHED_ENTRIES", 1)


@pytest.fixture
def ticking_clock(monkeypatch):
    """Make each look at a deadline take one second, so that a time limit is a count of looks."""
    clock = types.SimpleNamespace(monotonic=itertools.count().__next__)
    monkeypatch.setattr(deadline, "time", clock)
    return clock
