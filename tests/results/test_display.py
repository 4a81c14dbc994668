from xml.etree import ElementTree

import networkx as nx
import pytest

import coterie as ct
from tests.support import BARBELL, edges

NAMES = ["<script>", "$x$", "a&b", "\\(y\\)"]
CLIQUE = ct.as_graph(nx.complete_graph(NAMES))


def parsed(result):
    return ElementTree.fromstring(result._repr_html_())


def rows(result):
    return [["".join(cell.itertext()) for cell in row] for row in parsed(result).iter("tr")]


def test_a_partition_lists_its_best_connected_members():
    found = ct.leiden(edges(BARBELL))
    assert rows(found)[1:] == [["0", "3", "", "c, a, b"], ["1", "3", "", "d, e, f"]]
    assert "Partition: 6 nodes in 2 communities, modularity 0.3571" in "".join(
        parsed(found).itertext()
    )


def test_a_cover_without_a_graph():
    cover = ct.Cover.from_communities([{1, 2}, set(range(2, 9))])
    assert rows(cover)[1:] == [["1", "7", "", "2, 3, 4, 5, 6, …"], ["0", "2", "", "1, 2"]]


def test_a_tree_shows_its_best_level():
    tree = ct.paris(edges(BARBELL))
    assert rows(tree) == rows(tree.best())


@pytest.mark.parametrize(
    "find",
    [ct.leiden, ct.paris, lambda g: ct.clique_percolation(g, 3), lambda g: ct.max_k_plex(g, 1)],
)
def test_names_stay_text(find):
    page = parsed(find(CLIQUE))
    assert all(name in "".join(page.itertext()) for name in NAMES)
    assert not any("$x" in piece or "\\(" in piece for piece in page.itertext())  # no formula


def test_a_hierarchy_has_a_row_for_each_level():
    found = ct.nested(edges(BARBELL), max_size=2)
    assert rows(found)[1] == ["0", "2", "3", "0.3571"]
    assert len(rows(found)) == 1 + len(found.levels) > 2


def test_a_large_result_is_compact():
    found = ct.leiden(nx.empty_graph(5000))
    assert len(found._repr_html_()) < 3000
    assert "and 4,992 more" in found._repr_html_()


def test_an_empty_result():
    assert rows(ct.leiden(nx.Graph())) == rows(ct.paris(nx.Graph())) == []
