import dataclasses
import pickle

import pytest

import coterie as ct


def test_a_group_acts_as_its_nodes():
    group = ct.Group(("b", "a"), 3, False)
    assert (group.nodes, group.size, len(group), list(group)) == ({"a", "b"}, 2, 2, ["b", "a"])
    assert "a" in group
    assert group.to_frame().to_dict("list") == {"node": ["b", "a"]}


def test_a_group_is_immutable_and_pickles():
    group = ct.Group((1, 2), 0.75, False, 0.5)
    assert {pickle.loads(pickle.dumps(group))} == {group}
    with pytest.raises(dataclasses.FrozenInstanceError):
        group.bound = 2


@pytest.mark.parametrize(
    ("group", "text"),
    [
        (ct.Group((1,), 1, True), "<Group: 1 node, optimal>"),
        (ct.Group((1, 2), 1200, False), "<Group: 2 nodes, bound 1,200>"),
        (ct.Group((1, 2), 0.75, False, 0.5), "<Group: 2 nodes, contrast 0.5000, bound 0.7500>"),
    ],
)
def test_repr(group, text):
    assert repr(group) == text
