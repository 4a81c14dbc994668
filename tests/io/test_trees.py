import io
import re
import subprocess
import sys

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

import coterie as ct
from coterie.io.table_writers import write_delimited
from coterie.io.trees import merge_columns, merge_table, to_newick
from tests.support import edges

_TOKEN = re.compile(r"'(?:[^']|'')*'|[(),;]|:[^,)]+|[^\s()\[\]':;,]+")


def parse_newick(text):
    """Each clade's names, and each leaf's distance from the root."""
    tokens = _TOKEN.findall(text)
    assert "".join(tokens) + "\n" == text
    clades, open_clades, depths, last = [], [[]], {}, []
    for token in tokens:
        if token == "(":
            open_clades.append([])
        elif token == ")":
            last = open_clades.pop()
            clades.append(frozenset(last))
            open_clades[-1] += last
        elif token[0] == ":":
            depths.update((name, depths[name] + float(token[1:])) for name in last)
        elif token not in ",;":
            name = token[1:-1].replace("''", "'") if token[0] == "'" else token.replace("_", " ")
            last, depths[name] = [name], 0
            open_clades[-1].append(name)
    return clades, depths


@given(st.lists(st.text("ab_ '()[]:;,\"\n\té", min_size=1), min_size=2, max_size=8, unique=True))
def test_newick_holds_the_names_clusters_and_heights(names):
    tree = ct.paris(nx.path_graph(names))
    clades, depths = parse_newick(to_newick(tree))
    levels = [tree.cut(count).communities for count in range(1, len(names))]
    assert set(clades) == {frozenset(c) for level in levels for c in level if len(c) > 1}
    assert depths == pytest.approx(dict.fromkeys(names, tree.linkage[-1, 2]))


def test_newick_has_no_depth_limit():
    text = to_newick(ct.greedy_modularity(nx.star_graph(5000)))
    assert text.count("(") == text.count(")") == 5000
    assert text.endswith(")" + ":1.0)" * 4999 + ";\n")


def test_the_smallest_trees():
    assert to_newick(ct.paris(nx.Graph())) == ";\n"
    assert to_newick(ct.paris(nx.empty_graph([(1, 2)]))) == "'(1, 2)';\n"
    assert merge_table(ct.paris(nx.Graph())).num_rows == 0


def test_the_table_lists_the_merges():
    assert merge_table(ct.greedy_modularity(edges("ab:3 bc"))).to_pydict() == {
        "cluster": [3, 4],
        "left": [0, 2],
        "right": [1, 3],
        "height": [1.0, 2.0],
        "size": [2, 3],
        "left_node": ["a", "c"],
        "right_node": ["b", "a"],
    }
    assert merge_table(ct.paris([(7, 9)]))["right_node"].to_pylist() == [9]


def test_the_columns_suit_the_table_writers():
    stream = io.BytesIO()
    write_delimited(stream, merge_columns(ct.paris([("=x", "y,z")])), ",", verbatim=False)
    assert stream.getvalue().splitlines()[1] == b'2,0,1,0.5,2,\'=x,"y,z"'


@pytest.mark.subprocess
def test_the_table_needs_no_pandas():
    script = (
        "import sys, coterie; from coterie.io.trees import merge_table;"
        "merge_table(coterie.paris([('a', 'b')])); sys.exit('pandas' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
