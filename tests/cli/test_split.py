from pathlib import Path

import networkx as nx
import pytest

import coterie as ct
from tests.support import spelled

METHODS = ["multilevel", "kernighan-lin", "spectral", "exact"]


@pytest.fixture
def heavy_path(coterie):
    """A METIS file of a path whose first node weighs as much as the other five."""
    Path("path.graph").write_text("6 5 010\n5 2\n1 1 3\n1 2 4\n1 3 5\n1 4 6\n1 5\n")


@pytest.mark.parametrize("method", METHODS)
def test_each_method_halves_the_barbell(coterie, method):
    facts = coterie(f"split g.csv --parts 2 --method {method} --json -o parts.json")
    assert (facts["nodes"], facts["edges"], facts["communities"]) == (6, 7, 2)
    assert (facts["cut_size"], facts["sizes"], facts["method"]) == (1, [3, 3], method)
    assert facts["modularity"] == pytest.approx(5 / 14)
    assert spelled(ct.read_result("parts.json")) == "abc|def"


@pytest.mark.parametrize("method", METHODS)
def test_sizes_are_met_in_order(coterie, method):
    assert coterie(f"split g.csv --sizes 2,4 -m {method} --json")["sizes"] == [2, 4]


@pytest.mark.parametrize(
    "words", ["--sizes 1 2 3 g.csv", "g.csv --sizes 1, 2, 3", "--sizes 1,2,3 7"]
)
def test_sizes_may_have_spaces_or_commas(coterie, words):
    Path("7").write_bytes(Path("g.csv").read_bytes())
    assert coterie(f"split {words} --json")["sizes"] == [1, 2, 3]


def test_the_summary(coterie):
    text = coterie("split g.csv -m exact")
    assert "Exact bisection made 2 parts with a cut of 1" in text
    assert all(words in text for words in ["sizes: 3 | 3", "14.3% of the edges", "proved: no"])
    assert "not proved" in coterie("split g.csv -m exact --time-limit 0")


def test_many_parts_are_summarised(coterie):
    nx.write_edgelist(nx.path_graph(60), "long.txt", data=False)
    assert "sizes: from 3 to 3" in coterie("split long.txt -k 20 --imbalance 0 --effort 2 --seed 4")


@pytest.mark.parametrize("name", ["path.graph.part.2", "path.part"])
def test_a_metis_file_is_balanced_by_weight_and_answered_in_kind(coterie, heavy_path, name):
    facts = coterie(f"split path.graph --parts 2 --json -o {name}")
    assert facts["weights"] == [5, 5]
    assert "vertex weights" in facts["notes"][-1]
    assert Path(name).read_text() == "1\n0\n0\n0\n0\n0\n"


def test_vertex_weights_can_be_ignored_but_never_silently(coterie, heavy_path):
    assert coterie("split path.graph --parts 2 --no-node-weights --json")["sizes"] == [3, 3]
    assert "ignores the file's vertex weights" in coterie("split path.graph -m spectral")


def test_one_of_several_vertex_weights_is_balanced(coterie):
    Path("two.graph").write_text("4 3 010 2\n3 1 2\n1 1 1 3\n1 1 2 4\n1 1 3\n")
    assert "weight_1 (--node-weights picks another)" in coterie("split two.graph -k 2")
    assert coterie("split two.graph -k 2 --node-weights weight_2 --json")["sizes"] == [2, 2]


def test_a_partition_file_for_named_nodes_says_how_it_is_ordered(coterie):
    assert "names no nodes" in coterie("split g.csv -k 2 -o g.part")
    rows = coterie("split g.csv -k 2 -o -").split()[1:]
    assert Path("g.part").read_text().split() == [row[-1] for row in rows]


def test_kernighan_lin_improves_saved_parts(coterie):
    Path("old.csv").write_text("node,community\na,0\nb,0\nd,0\nc,1\ne,1\nf,1\n")
    assert coterie("split g.csv -m kernighan-lin --initial old.csv --json")["cut_size"] == 1


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        ("", 2, "needs --parts"),
        ("--parts 0", 2, "--parts"),
        ("--sizes 2,x", 2, "'x' is not a whole number"),
        ("--sizes 0,6", 2, "at least 1"),
        ("--parts 3 --sizes 2,4", 2, "--sizes lists 2"),
        ("--parts 3 -m exact", 2, "makes 2 parts"),
        ("-m spectral --imbalance 0.1", 2, "does not take --imbalance"),
        ("--sizes 2,4 --imbalance 0.1", 2, "give only one"),
        ("-k 2 --node-weights w --no-node-weights", 2, "contradict"),
        ("-k 2 -o parts.bin", 2, "cannot tell a format"),
        ("-k 2 -o nowhere/g.part", 1, "no folder"),
        ("--sizes 2,5", 1, "add up to the graph's 6 nodes"),
        ("--parts 7", 1, "-k must be at most the number of nodes"),
        ("-k 2 --node-weights w", 1, "node attributes"),
    ],
)
def test_bad_requests(coterie, options, code, message):
    assert message in coterie(f"split g.csv {options}", code)


@pytest.mark.parametrize(
    "options", ["leading-eigenvector", "leading-eigenvector --no-refine", "spectral -k 2"]
)
def test_detect_has_the_spectral_methods(coterie, options):
    assert coterie(f"detect g.csv --method {options} --json")["modularity"] == pytest.approx(5 / 14)


def test_spectral_clustering_needs_a_count(coterie):
    assert "--n-communities" in coterie("detect g.csv --method spectral", 2)
