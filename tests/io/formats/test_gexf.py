import pytest

from coterie import InputError
from tests.graph.spelling import spell

SUFFIX = ".gexf"
NODES = '<node id="a"/><node id="b"/>'
CALLS = '<attributes class="edge"><attribute id="0" title="{}">{}</attribute></attributes>'
VALUE = '<attvalues><attvalue for="0" value="5"/></attvalues>'


def document(edges="", nodes=NODES, head="", fields=""):
    body = f"{head}<nodes>{nodes}</nodes>\n<edges>{edges}</edges>"
    return f"<gexf><graph {fields}>{body}</graph></gexf>"


def edge(fields="", inside=""):
    return f'<edge source="a" target="b" {fields}>{inside}</edge>'


@pytest.mark.parametrize(
    ("text", "options", "edges"),
    [
        (document(edge()), {}, "ab"),
        (document(edge('weight="2.5"'), fields='defaultedgetype="directed"'), {}, "a>b:2.5"),
        (document(edge('type="dir"')), {}, "a>b"),
        (document(edge('type="directed"') + edge('type="mutual"')), {}, "a>b:2 b>a"),
        (document(edge('weight="-1"')), {"weight": None}, "ab"),
        (document(edge("", VALUE), head=CALLS.format("Weight", "")), {}, "ab:5"),
        (document(edge('weight="2"', VALUE), head=CALLS.format("calls", "")), {}, "ab:2"),
        (
            document(
                edge("", VALUE) + edge('weight="2"'),
                head=CALLS.format("calls", "<default>7</default>"),
            ),
            {"weight": "calls"},
            "ab:12",
        ),
    ],
)
def test_edges(load, text, options, edges):
    assert spell(load(text, **options)) == edges


def test_attributes_layout_and_hierarchy(load):
    head = '<attributes class="node"><attribute id="0" title="age" type="integer">'
    head += "<default>9</default></attribute></attributes>"
    inner = '<nodes><node id="2" label="Bo"><viz:position x="1" y="2"/></node></nodes>'
    graph = load(document(nodes=f'<node id="1" label="Ada">{inner}{VALUE}</node>', head=head))
    assert graph.nodes.tolist() == ["Ada", "Bo"]
    columns = [graph.node_data[name].tolist() for name in ("age", "y", "parent", "original_id")]
    assert columns == [[5, 9], [None, 2], [None, "1"], [1, 2]]


def test_two_nodes_with_one_label(load):
    graph = load(document(nodes='<node id="1" label="a"/><node id="2" label="a"/>'))
    assert (graph.nodes.tolist(), graph.node_data["label"].tolist()) == ([1, 2], ["a", "a"])


def test_time_is_ignored_with_a_note(load):
    graph = load(document(edge('start="1" end="2"'), fields='mode="dynamic"'))
    assert spell(graph) == "ab"
    assert "time was ignored" in graph.notes[-1]


@pytest.mark.parametrize(
    ("edges", "message"),
    [
        (edge('type="up"'), "line 2 has type='up'; make it directed or undirected"),
        (edge('weight="1,5"'), "line 2 has weight '1,5'"),
        ('<edge source="a"/>', "line 2 has an element without the attribute 'target'"),
    ],
)
def test_refusals(load, edges, message):
    with pytest.raises(InputError, match=message):
        load(document(edges))
