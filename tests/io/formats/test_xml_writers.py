from dataclasses import replace

import igraph
import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import coterie as ct
from tests.graph.spelling import weights_of
from tests.support import BARBELL, edges, networks

FORMATS = pytest.mark.parametrize("format", ["graphml", "gexf"])
NAMES = ["<script>", 'a "b" & c', " two\r\nlines\t", "Zoë", "007", "7", "{0}", ""]


@FORMATS
def test_networkx_reads_the_communities_and_attributes(tmp_path, format):
    network = nx.les_miserables_graph()
    described = {"age": 2**40, "height": 1.5, "alive": False, "note": "<&>"}
    network.add_node("Valjean", **described)
    found = ct.leiden(network)
    ct.write(found, path := tmp_path / f"out.{format}")
    back = getattr(nx, f"read_{format}")(path)
    assert dict(back.nodes(data="community")) == found.membership
    assert repr([back.nodes["Valjean"][name] for name in described]) == repr([*described.values()])
    assert "age" not in back.nodes["Javert"]
    assert (nx.to_numpy_array(back) == nx.to_numpy_array(network)).all()


def test_igraph_reads_the_communities(tmp_path):
    found = ct.leiden(ct.as_graph(edges(f"{BARBELL} aa:2.5"), directed=True))
    ct.write(found, path := tmp_path / "out.graphml")
    back = igraph.Graph.Read_GraphML(str(path))
    assert dict(zip(back.vs["id"], back.vs["community"], strict=True)) == found.membership
    assert back.modularity(found.labels, "weight") == pytest.approx(found.modularity)


@FORMATS
@given(data=st.data(), directed=st.booleans(), names=st.sampled_from([range(8), NAMES]))
def test_a_graph_comes_back_as_it_was(tmp_path_factory, format, data, directed, names):
    network = data.draw(networks(0, 8, weighted=True, directed=directed, loops=True))
    network = nx.relabel_nodes(network, dict(enumerate(names)))
    nx.set_node_attributes(network, {node: f"the {node}" for node in network}, "label")
    graph, path = ct.as_graph(network), tmp_path_factory.getbasetemp() / f"out.{format}.gz"
    ct.write(graph, path)
    back = ct.read(path)
    assert (back.nodes.tolist(), back.directed) == (list(network), directed)
    assert weights_of(back) == weights_of(graph)
    assert list(back.node_data.get("label", [])) == [f"the {node}" for node in network]


@FORMATS
def test_sides_and_extreme_weights_come_back(tmp_path, format):
    graph = ct.as_graph([("a", "x", 1e-300), ("b", "x", 1e300)], bipartite=True)
    ct.write(graph, path := tmp_path / f"out.{format}")
    back = ct.read(path, bipartite=True)
    assert (back.sides.tolist(), weights_of(back)) == ([0, 0, 1], weights_of(graph))


def test_gephi_gets_the_layout(tmp_path):
    layout = {"x": np.array([0.5, 1]), "y": np.array([2, 3])}
    ct.write(replace(ct.as_graph(edges("ab")), node_data=layout), tmp_path / "out.gexf")
    position = nx.read_gexf(tmp_path / "out.gexf").nodes["a"]["viz"]["position"]
    assert position == {"x": 0.5, "y": 2, "z": 0}


def test_an_older_community_is_replaced_with_a_warning(tmp_path):
    graph = replace(ct.as_graph(edges("ab")), node_data={"community": np.array([5, 6])})
    with pytest.warns(ct.CoterieWarning, match="already have"):
        ct.write(ct.leiden(graph), tmp_path / "out.gexf")
    assert ct.read(tmp_path / "out.gexf").node_data["community"].tolist() == [0, 0]


@FORMATS
def test_refusals_leave_no_file(tmp_path, format):
    for result, message in [
        (ct.as_graph([("a", "\x07")]), "XML cannot hold"),
        (ct.as_graph([(7, "7")]), "would be the same text"),
        (replace(ct.leiden(edges("ab")), graph=None), "that a method found"),
    ]:
        with pytest.raises(ct.InputError, match=message):
            ct.write(result, tmp_path / f"out.{format}")
    assert not list(tmp_path.iterdir())
