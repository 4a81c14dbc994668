import pickle

import networkx as nx
import pytest
from hypothesis import given

from coterie import InputError, as_graph
from tests.graph.spelling import spell, weights_of
from tests.support import edges, networks

ANY_NETWORK = networks(weighted=True, loops=True) | networks(directed=True, loops=True)


@given(ANY_NETWORK)
def test_counts_degrees_and_matrix_agree_with_networkx(network):
    graph = as_graph(network)
    assert (graph.n_nodes, graph.n_edges) == (len(network), network.number_of_edges())
    assert graph.degrees == pytest.approx([d for _, d in network.degree(weight="weight")])
    assert graph.total_weight == pytest.approx(network.size("weight"))
    assert (graph.to_scipy().toarray() == nx.to_numpy_array(network)).all()
    assert (nx.to_numpy_array(graph.to_networkx()) == nx.to_numpy_array(network)).all()


@given(ANY_NETWORK)
def test_subgraph_agrees_with_networkx(network):
    kept = list(network)[::2]
    subgraph = as_graph(network).subgraph(reversed(kept))
    assert subgraph.nodes.tolist() == kept
    assert (subgraph.to_scipy().toarray() == nx.to_numpy_array(network, kept)).all()


def test_opposite_arcs_become_one_edge_of_their_sum():
    assert spell(as_graph(edges("ab:2 ba bc"), directed=True).to_undirected()) == "ab:3 bc"


def test_a_graph_is_immutable_and_pickles():
    graph = as_graph(edges("ab:2 bb"))
    copy = pickle.loads(pickle.dumps(graph))
    assert weights_of(copy) == weights_of(graph)
    assert not any(array.flags.writeable for array in (copy.nodes, copy.loops, *copy.arcs))
    with pytest.raises(AttributeError):
        graph.directed = True


def test_weights_whose_total_overflows_are_refused():
    with pytest.raises(InputError, match="rescale"):
        as_graph(edges("ab:1e308 bc:1e308")).degrees.sum()
