import pytest


@pytest.fixture(autouse=True)
def threads_for_small_graphs(monkeypatch):
    """Otherwise these tests' graphs would be too small to be given a second thread."""
    monkeypatch.setattr("coterie.validate.runs._PARALLEL_ITEMS", 0)
