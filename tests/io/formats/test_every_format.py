"""What holds for every format: other programs' files read right, and damaged ones fail cleanly."""

import io
import re
import sys

import igraph
import networkx as nx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from coterie import InputError, as_graph, read
from tests.graph.spelling import weights_of
from tests.support import networks

SAMPLES = {
    "clq": "c x\np edge 3 2\nn 1 5\ne 1 2\ne 2 3 1.5\n",
    "gml": '# x\ngraph [ directed 1\nnode [ id 1 label "&#65;" at [ x 1.5 ] ] node [ id 2 ]\n'
    "edge [ source 1 target 2 weight 2 ] ]\n",
    "net": '*Network n\n*Vertices 3 1\n1 "a b" 0.5 1 box ic Red\n*Arcs\n1 2 2 c Blue\n'
    "*Edgeslist\n1 2 3\n*Matrix\n0 1\n*Partition p\n*Vertices 3\n1\n2\n2\n",
    "graphml": '<?xml version="1.0" encoding="UTF-8"?><graphml><key id="w" attr.name="weight" '
    'attr.type="int"><default>2</default></key><graph edgedefault="directed"><node id="1">'
    '<data key="w">1</data><graph><node id="2"/></graph></node><edge source="1" target="2">'
    '<data key="w">3</data></edge></graph></graphml>',
    "gexf": '<gexf><graph><attributes class="node"><attribute id="0" type="float"/></attributes>'
    '<nodes><node id="1" label="a"><attvalues><attvalue for="0" value="1"/></attvalues></node>'
    '</nodes><edges><edge source="1" target="1" weight="2" type="mutual"/></edges></graph></gexf>',
}
SPLICES = [*(bytes([byte]) for byte in b'\0\xff\r\n "[]<>/&*%#-.09e'), b"9" * 30, b"1e999", b""]
PLACE = re.compile(r"line \d|edge from|node .* is listed|nodes are|has no |cannot be read|declares")


def sample(suffix):
    if suffix in SAMPLES:
        return SAMPLES[suffix].encode()
    sparse.save_npz(file := io.BytesIO(), sparse.csr_array([[0, 2], [2, 1]]))
    return file.getvalue()


def check_reads_or_names_the_place(path, content):
    path.write_bytes(content)
    try:
        graph, message = read(path), None
    except InputError as error:
        message = str(error)
    if message is None:
        assert all(values.shape == graph.nodes.shape for values in graph.node_data.values())
        assert (graph.arcs.neighbours < graph.n_nodes).all()
    else:
        assert PLACE.search(message), message
    return message is None


@pytest.mark.parametrize("suffix", [*SAMPLES, "npz"])
def test_every_truncation(tmp_path, suffix):
    whole, path = sample(suffix).rstrip(b"\n"), tmp_path / f"graph.{suffix}"
    reads = [check_reads_or_names_the_place(path, whole[:end]) for end in range(len(whole) + 1)]
    assert reads[-1]
    assert not any(reads[:-1]) or suffix in ("clq", "net")  # nothing marks the end of these


@pytest.mark.parametrize("suffix", [*SAMPLES, "npz"])
@settings(max_examples=200)
@given(random=st.randoms(use_true_random=True))
def test_mutations(tmp_path_factory, suffix, random):
    content = bytearray(sample(suffix))
    for _ in range(random.randint(1, 3)):
        at, other = random.randrange(len(content)), random.randrange(len(content))
        splice = random.choice([*SPLICES, *[content[other : other + 12]] * 5])
        content[at : at + random.choice([0, 1, 5, len(splice)])] = splice
    check_reads_or_names_the_place(tmp_path_factory.getbasetemp() / f"graph.{suffix}", content)


def write_with_igraph(network, path):
    copy = igraph.Graph.from_networkx(network, vertex_attr_hashable="name")
    copy.write(str(path))


@pytest.mark.parametrize(
    ("suffix", "write"),
    [
        ("gml", nx.write_gml),
        ("graphml", nx.write_graphml),
        ("gexf", nx.write_gexf),
        ("net", nx.write_pajek),
        *((suffix, write_with_igraph) for suffix in ("gml", "graphml", "net")),
    ],
)
@settings(max_examples=20)
@given(data=st.data(), directed=st.booleans())
def test_what_other_programs_write(tmp_path_factory, suffix, write, data, directed):
    network = data.draw(networks(weighted=True, directed=directed, loops=True))
    network = nx.relabel_nodes(network, lambda node: f"Zoë & {node}")
    write(network, path := tmp_path_factory.getbasetemp() / f"graph.{suffix}")
    graph = read(path)
    assert graph.nodes.tolist() == list(network)
    assert weights_of(graph) == weights_of(as_graph(network))


@pytest.mark.parametrize("suffix", SAMPLES)
def test_a_piped_file_is_never_taken_for_an_edge_list(monkeypatch, suffix):
    def piped(**options):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(sample(suffix))))
        return read("-", **options)

    with pytest.raises(InputError, match="this is a") as refusal:
        piped()
    assert piped(format=re.search(r"--format (\w+)", str(refusal.value))[1]).n_edges
