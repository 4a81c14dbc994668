import pytest

from coterie.optimize import order
from coterie.runtime import threads


@pytest.fixture(params=["in turn", "in batches"])
def schedule(request, monkeypatch):
    """Run a test under both schedules, slicing even small work between threads."""
    monkeypatch.setattr(threads, "_MIN_SLICE", 50)
    if request.param == "in batches":
        monkeypatch.setattr(order, "_BATCHED_ENTRIES", 1)
