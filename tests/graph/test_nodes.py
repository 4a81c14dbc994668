import numpy as np
import pytest

from coterie import InputError
from coterie.graph.nodes import ABSENT, NodeIndex, node_array, two_sides


def test_only_integers_that_fit_are_stored_as_such():
    assert node_array([1, np.int8(2)]).dtype == np.int64
    for names in [1, 2**70], [True, False], [(1, 2), (3, 4)], [1, "a"]:
        assert node_array(names).dtype == object
        assert node_array(names).tolist() == names


def test_names_match_by_value_and_then_by_print():
    assert NodeIndex(node_array([9, 7])).find([7, 8, 10]).tolist() == [1, ABSENT, ABSENT]
    assert NodeIndex(node_array([9, 7])).find(["7", "07"]).tolist() == [1, ABSENT]
    assert NodeIndex(node_array(["7", 7, "8"])).find([7, "7", 8]).tolist() == [1, 0, 2]


@pytest.mark.parametrize("nodes", [[9, 7], [9, 10**12], [2**63 - 1, 2**63 - 3], [-(2**63)]])
def test_integers_are_found_however_far_apart(nodes):
    names = [*nodes, -(2**63), -1, 0, 6, 8, 10, 2**63 - 2, 2**63 - 1]
    expected = [nodes.index(name) if name in nodes else ABSENT for name in names]
    assert NodeIndex(node_array(nodes)).find(names).tolist() == expected


@pytest.mark.parametrize(
    ("names", "message"),
    [(["x"], "'x' is not in the graph"), ("a", "collection of nodes"), ([[1]], "not hashable")],
)
def test_a_name_that_finds_no_node(names, message):
    with pytest.raises(InputError, match=message):
        NodeIndex(node_array(["a"])).positions(names)


def test_only_names_on_both_sides_gain_a_prefix():
    nodes, sides = two_sides(node_array([1, 2]), node_array([2, 3]))
    assert (nodes.tolist(), sides.tolist()) == ([1, "left:2", "right:2", 3], [0, 0, 1, 1])


@pytest.mark.parametrize("form", [np.array, list])
def test_a_mask_is_not_taken_for_nodes_0_and_1(form):
    with pytest.raises(InputError, match=r"graph\.nodes\[flags\]"):
        NodeIndex(np.arange(4)).positions(form([False, False, True, True]))
