import datetime
from pathlib import Path

import networkx as nx
import pyarrow as pa
import pytest
from pyarrow import parquet

import coterie as ct


@pytest.fixture
def karate(coterie):
    nx.write_edgelist(nx.karate_club_graph(), "karate.txt", data=False)
    return nx.karate_club_graph()


@pytest.mark.parametrize(
    ("words", "k", "size"),
    [
        ("plex", 2, 6),
        ("plex -k 5", 5, 9),
        ("plex -k 5 -m ilp", 5, 9),
        ("clique", 1, 5),
        ("clique -k 2", 2, 18),
        ("club -k 3", 3, 25),
    ],
)
def test_the_known_sizes_are_found_and_proved(coterie, karate, words, k, size):
    facts = coterie(f"find {words} karate.txt --json")
    assert (facts["nodes"], facts["edges"], facts["k"], facts["found"]) == (34, 78, k, True)
    assert (facts["size"], facts["bound"], facts["optimal"]) == (size, size, True)
    assert len(facts["members"]) == size
    assert getattr(ct, f"is_k_{facts['kind']}")(karate, facts["members"], k)


def test_the_summary(coterie):
    text = coterie("find clique novel.csv")
    assert "The largest clique has 10 nodes" in text
    assert all(words in text for words in ["proved: none", "45 of its 45 pairs", "Enjolras, "])
    assert "and 17 more" in coterie("find club novel.csv -k 5")


def test_members_that_json_has_no_type_for_are_printed(coterie):
    days = [datetime.date(2020, 1, day) for day in (1, 2)]
    parquet.write_table(pa.table({"source": days[:1], "target": days[1:]}), "days.parquet")
    assert coterie("find clique days.parquet --json")["members"] == ["2020-01-01", "2020-01-02"]


def test_a_size_is_a_question(coterie, karate):
    assert "There is a 2-plex of 5 nodes" in coterie("find plex karate.txt --size 5")
    assert "No 2-plex of 7 nodes exists" in coterie("find plex karate.txt --size 7")
    facts = coterie("find plex karate.txt --size 7 --json")
    assert (facts["found"], facts["members"], facts["communities"]) == (False, [], 0)
    assert coterie("find plex karate.txt --size 7 -o -") == "node,community\n"


def test_a_search_that_runs_out_of_time_says_so(coterie):
    nx.write_edgelist(nx.gnp_random_graph(150, 0.7, seed=1), "hard.txt", data=False)
    assert "not proved the largest" in coterie("find plex hard.txt -k 4 --time-limit 0")
    facts = coterie("find plex hard.txt -k 4 --time-limit 0 --json")
    assert (facts["optimal"], facts["size"] < facts["bound"]) == (False, True)
    assert coterie("find plex hard.txt -k 4 --size 40 --time-limit 0 --json")["found"] is None


def test_a_dense_group(coterie, karate):
    facts = coterie("find dense g.csv -k 3 --around d --json")
    assert (facts["members"], facts["contrast"]) == (list("def"), pytest.approx(8 / 9))
    assert "contrast 0.8889" in coterie("find dense g.csv --size 3")
    assert {0, 33} < set(
        coterie("find dense karate.txt -k 4 --around 0 --around 33 --json")["members"]
    )
    assert "'z' is not in the graph" in coterie("find dense g.csv -k 3 --around z", 1)


def test_the_members_are_saved(coterie):
    assert coterie("find dense g.csv -k 3 --around a -o -") == "node,community\na,0\nb,0\nc,0\n"
    coterie("find club g.csv -o club.json")
    saved = ct.read_result("club.json")
    assert (saved.sizes.tolist(), saved.optimal) == ([4], True)
    coterie("find clique g.csv -o clique.graphml")
    assert nx.read_graphml("clique.graphml").number_of_edges() == 3


def test_names_stay_text_and_an_empty_graph_has_no_group(coterie):
    Path("odd.csv").write_text('source,target\n[red]x,"Smith, J."\n')
    assert '"Smith, J.", [red]x' in coterie("find clique odd.csv")
    Path("none.csv").write_text("source,target\n")
    assert "No clique exists" in coterie("find clique none.csv")


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("clan", "clan"),
        ("dense", "needs one size"),
        ("dense -k 1", "needs one size"),
        ("dense -k 3 --size 4", "needs one size"),
        ("club --size 3", "does not take --size"),
        ("plex --around a", "does not take --around"),
        ("plex --size 3 -m ilp", "with --size does not take --method"),
        ("plex -k 0", "-k"),
    ],
)
def test_bad_usage(coterie, words, message):
    assert message in coterie(f"find {words} g.csv", 2)
