import pytest

from coterie.cohesive import club_hunt, hunt


@pytest.fixture(autouse=True)
def threads_at_once(monkeypatch):
    """Let the shortest searches use threads too."""
    monkeypatch.setattr(hunt, "_ALONE_SECONDS", -1)


@pytest.fixture
def unguided_by_distance(monkeypatch):
    """Leave k-cliques and k-clubs to the exact search, which good guesses would otherwise spare."""
    monkeypatch.setattr(club_hunt, "_try_balls", lambda *_: None)
    monkeypatch.setattr(club_hunt, "_drop_greedily", lambda reach, nodes, *_: nodes[:0])
