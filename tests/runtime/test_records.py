"""Nothing that a graph or a result hands out can change it."""

import copy
import json
import pickle

import networkx as nx
import pytest

import coterie as ct

KARATE = nx.karate_club_graph()


@pytest.mark.parametrize("method", [ct.leiden, lambda graph: ct.soft_membership(graph, [0] * 34)])
def test_a_result_keeps_its_communities(method):
    found = method(KARATE)
    communities, membership = copy.deepcopy((found.communities, found.membership))
    found.communities.clear()
    grown = found.communities[0]
    grown |= {"new"}
    for change in found.communities[0].clear, found.communities[0].pop, found.membership.popitem:
        with pytest.raises(TypeError, match="copy"):
            change()
    with pytest.raises(TypeError, match="copy"):
        found.membership[0] = 7
    assert (found.communities, found.membership) == (communities, membership)
    assert grown == communities[0] | {"new"}


def test_the_parts_pass_for_plain_sets_and_dicts():
    found = ct.leiden([("a", "b")])
    (community,), membership = found.communities, found.membership
    assert json.dumps(membership) == '{"a": 0, "b": 0}'
    assert repr(community) in ("{'a', 'b'}", "{'b', 'a'}")
    for part, kind in (community, set), (membership, dict):
        assert isinstance(part, kind)
        assert type(part.copy()) is type(pickle.loads(pickle.dumps(part))) is kind


def test_node_data_is_read_only_however_the_graph_came():
    graph = ct.as_graph(KARATE)
    for each in graph, graph.subgraph([0, 1]), pickle.loads(pickle.dumps(graph)):
        with pytest.raises(TypeError):
            del each.node_data["club"]
        with pytest.raises(ValueError, match="read-only"):
            each.node_data["club"][0] = "other"
