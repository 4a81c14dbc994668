import pytest

from coterie.cohesive import club_hunt


@pytest.fixture
def unguided_by_distance(monkeypatch):
    """Leave k-cliques and k-clubs to the exact search, which good guesses would otherwise spare."""
    monkeypatch.setattr(club_hunt, "_try_balls", lambda *_: None)
    monkeypatch.setattr(club_hunt, "_drop_greedily", lambda reach, nodes, *_: nodes[:0])
