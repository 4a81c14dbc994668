"""Edges taken in bulk are the edges that the parser reports one by one."""

import re
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coterie import InputError, read
from coterie.io.formats import xml_reader, xml_stream
from tests.graph.spelling import weights_of

IDS = ["a", "é", "b c", "b\nc", "&amp;", "&#97;", ""]
NODES = """<node id="a"/><node label="x" id='é' pid="a"><data key="k">1 &lt;
2</data></node><node id="b c"><data key="k">\r\n</data><attvalue for="k" value="&#9;"/></node>
<node id="&amp;"><graph><node id="p"/><node id="q"/></graph></node><node id="r"/><node id=""
><attvalues><attvalue for="k" value="v"></attvalue></attvalues><data key="k"></data></node>"""
FILES = {
    "graphml": f'<graphml><key id="0" attr.name="weight"/><graph>{NODES}{{}}</graph></graphml>',
    "gexf": '<gexf><graph><attributes class="edge"><attribute id="0" title="weight"/></attributes>'
    f"<nodes>{NODES}</nodes><edges>{{}}</edges></graph></gexf>",
}
FORMS = [
    '<edge source="{0}" target="{1}"/>',
    '<edge target="{0}" source="{1}" />\r\n',
    '<edge id="{2}" source="{0}" target="{1}" directed="true" type="directed"></edge>\n',
    '<edge label=" source=" source="{0}" target="{1}" weight="{2}"/>\n',
    '<edge source="{0}" target="{1}">\n<data key="1">{0}</data><data key="0">{2}</data></edge>',
    '<edge source="{0}" target="{1}"><attvalues><attvalue for="0" value="{2}"/></attvalues></edge>',
    '<edge source="{0}" target="{1}" weight="7"><attvalue for="0" value="{2}"/></edge>',
    "<edge target = '{0}' type='mutual' directed='1' source='{1}'><data key='0'>{2}</data></edge>",
    '<edge source="{0}" target="{1}"><data key="0">&#49;{2}</data><other/></edge>',
    '<edge source="{0}" target="{1}"/><edge source="{0}" type="Dir" target="{1}" weight="{2}"/>',
]
SPLICES = [
    *(bytes([byte]) for byte in b"\0\1\xff\n <>/&='\"?"),
    *(b"", b"]]>", b"\xef\xbf\xbe", b' source="a"', b' x="" x=""', b"<attvalues>", b"</attvalues>"),
]
WRAPPERS = [*["{}"] * 5, "<!--{}-->", "<![CDATA[{}]]>", "<other>{}</other>"]


@pytest.fixture(autouse=True, scope="module")
def runs_in_small_files():
    with mock.patch.multiple(xml_reader, _PLAIN_STRETCH=0, _SMALL_FILE=0):
        yield


def outcome(path, **options):
    try:
        graph = read(path, **options)
    except InputError as error:
        return re.sub("the edge from .* not declared", "any undeclared end", str(error))
    attributes = {name: values.tolist() for name, values in graph.node_data.items()}
    return weights_of(graph), graph.directed, graph.notes, graph.nodes.tolist(), attributes


@pytest.mark.parametrize("format", FILES)
@settings(max_examples=200)
@given(random=st.randoms(use_true_random=True))
def test_runs_change_nothing(tmp_path_factory, format, random):
    def run():
        forms, ids = random.sample(FORMS, 2), random.choice([IDS[:3], IDS[:3], IDS])
        weights = random.choices(["1", "2.5", "3e1", " 4", "-1", "x"], [99, 99, 99, 9, 1, 1], k=6)
        edges = (random.choice(forms).format(*random.choices(ids, k=2), w) for w in weights)
        return random.choice(WRAPPERS).format("".join(edges))

    path = tmp_path_factory.getbasetemp() / f"runs.{format}"
    content = bytearray(FILES[format].format(run() + run() + run()).encode())
    if random.random() < 0.7:
        at = random.randrange(content.index(b"<node"), len(content))
        content[at : at + random.choice([0, 1])] = random.choice(SPLICES)
    path.write_bytes(content)
    weight = random.choice(["auto", "auto", None])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(xml_stream, "BLOCK_BYTES", random.choice([300, 2**21]))
        in_bulk = outcome(path, weight=weight)
        patch.setattr(xml_reader, "find_element", lambda *_: None)
        assert in_bulk == outcome(path, weight=weight)


@pytest.mark.parametrize(("format", "form"), [("graphml", FORMS[4]), ("gexf", FORMS[5])])
def test_a_run_makes_one_call(tmp_path, monkeypatch, format, form):
    calls, add_edge = [], xml_reader.XmlReader.add_edge
    monkeypatch.setattr(xml_reader.XmlReader, "add_edge", lambda *a: calls.append(add_edge(*a)))
    path = tmp_path / f"run.{format}"
    edges = "".join(form.format("a", "é", weight) for weight in range(100))
    path.write_bytes(FILES[format].format(edges).encode())
    assert (weights_of(read(path)), len(calls)) == ({("a", "é"): 4950}, 1)
