from pathlib import Path

import networkx as nx
import pytest

import coterie as ct


@pytest.mark.parametrize(("words", "k"), [("", 3), ("-k 5", 5), ("--clique-size 4", 4)])
def test_clique_percolation(coterie, words, k):
    facts = coterie(f"detect novel.csv -m clique-percolation {words} -o cover.csv --json")
    expected = set(nx.community.k_clique_communities(nx.les_miserables_graph(), k))
    assert set(map(frozenset, ct.read_result("cover.csv").communities)) == expected
    assert (facts["communities"], facts["clique_size"]) == (len(expected), k)
    assert facts["uncovered"] == 77 - len(frozenset().union(*expected))


def test_the_summary_names_the_shared_nodes(coterie):
    Path("bow.csv").write_text("source,target\na,b\nb,c\na,c\nc,d\nd,e\nc,e\n")
    text = coterie("detect bow.csv -m overlapping")
    assert "found 2 communities" in text
    assert "1 node is in several communities: c (2)" in text
    text = coterie("detect bow.csv -m clique-percolation -k 4")
    assert all(words in text for words in ["found 0 communities", "5 nodes are in none"])


@pytest.mark.parametrize("suffix", ["csv", "json", "parquet"])
@pytest.mark.parametrize("method", ["overlapping", "clique-percolation"])
def test_a_saved_cover_can_be_scored_and_compared(coterie, method, suffix):
    found = coterie(f"detect novel.csv -m {method} -o c.{suffix} --json")
    scored = coterie(f"score novel.csv c.{suffix} --json")
    for name in "communities", "modularity", "shared", "uncovered":
        assert scored[name] == pytest.approx(found[name])
    assert scored["connected"] == found["communities"]
    assert "quality" in coterie(f"score novel.csv c.{suffix} --resolution 2")

    same = coterie(f"compare c.{suffix} c.{suffix} --json")
    assert (same["onmi"], same["omega"]) == pytest.approx((1, 1))
    coterie("detect novel.csv -o p.csv")
    assert "omega index" in coterie(f"compare p.csv c.{suffix}")


def test_a_cover_without_communities_can_be_scored(coterie):
    coterie("detect g.csv -m clique-percolation -k 4 -o c.csv")
    assert "6 nodes are in none" in coterie("score g.csv c.csv")


def test_a_table_that_repeats_nodes(coterie):
    Path("t.csv").write_text("name,group\na,x\nb,x\nc,x\nc,y\nd,y\n")
    assert "--overlapping" in coterie("score g.csv t.csv", 1)
    facts = coterie("score g.csv t.csv --overlapping --json")
    assert (facts["communities"], facts["shared"], facts["uncovered"]) == (2, 1, 2)
    assert coterie("compare t.csv t.csv --overlapping --json")["omega"] == 1


def test_planted_overlap_is_generated_and_found_again(coterie):
    made = coterie("generate lfr --mean-degree 20 --overlap 0.1 -o e.csv --truth t.csv --json")
    assert (made["shared"], made["mixing"]) == (100, pytest.approx(0.2, abs=0.01))
    coterie("detect e.csv -m overlapping -o c.csv")
    assert coterie("compare t.csv c.csv --json")["onmi"] > 0.9


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("overlapping -k 3", "does not take --n-communities"),
        ("overlapping --validate", "tests a partition"),
        ("clique-percolation --n-communities 3", "does not take --n-communities"),
        ("clique-percolation -k 1", "at least 2"),
        ("leiden --clique-size 3", "does not take --clique-size"),
    ],
)
def test_bad_usage(coterie, words, message):
    assert message in coterie(f"detect g.csv -m {words}", 2)
