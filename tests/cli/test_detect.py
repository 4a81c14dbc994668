import json
import os
import typing
from pathlib import Path

import networkx as nx
import pytest
from rich.cells import cell_len

import coterie as ct
from coterie.cli import methods, run
from coterie.cli.options import Source
from coterie.graph.builder import REPEATS
from coterie.measures.nulls import NULLS
from tests.support import BARBELL, spelled

EXAMPLE = Path(__file__).parents[2] / "examples" / "les-miserables.csv"


class Outcome(typing.NamedTuple):
    code: int
    out: str
    err: str


@pytest.fixture
def detect(capsys, tmp_path, monkeypatch):
    """Runs `coterie detect` in a folder where g.csv holds `text`, by default the barbell."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "200")
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    barbell = "source,target\n" + "".join(f"{a},{b}\n" for a, b in BARBELL.split())

    def detect(*options, text=barbell, file="g.csv"):
        Path("g.csv").write_bytes(text if isinstance(text, bytes) else text.encode())
        with pytest.raises(SystemExit) as stop:
            run(["detect", str(file), *options])
        return Outcome(stop.value.code, *capsys.readouterr())

    return detect


def facts(outcome):
    assert outcome.code == 0, outcome.err
    return json.loads(outcome.out, parse_constant=pytest.fail)


def test_the_example_is_networkxs_and_is_scored_as_networkx_does(detect):
    network = nx.les_miserables_graph()
    assert nx.utils.graphs_equal(ct.read(EXAMPLE).to_networkx(), network)
    code, out, _ = detect("-o", "found.csv", file=EXAMPLE)
    communities = ct.read_result("found.csv").communities
    assert code == 0
    assert "77 nodes, 254 edges, undirected, weighted" in out
    assert f"modularity {nx.community.modularity(network, communities):.4f}" in out
    assert "Valjean, " in out


@pytest.mark.parametrize("method", [name for name in methods.METHODS if name != "spectral"])
def test_json_is_one_object(detect, method):
    found = facts(detect("--json", "--method", method))
    assert (found["nodes"], found["edges"], found["communities"]) == (6, 7, 2)
    assert (found["modularity"], found["method"]) == (pytest.approx(5 / 14), method)


@pytest.mark.parametrize(("rows", "nodes"), [("", 0), ("a,b,0\n", 2)])
def test_a_graph_without_edges_has_no_modularity(detect, rows, nodes):
    text = "source,target,weight\n" + rows
    found = facts(detect("--json", text=text))
    assert (found["communities"], found["modularity"]) == (nodes, None)
    assert "no modularity" in detect(text=text).out


def test_a_dash_prints_only_csv(detect):
    assert detect("-o", "-").out == "node,community\na,0\nb,0\nc,0\nd,1\ne,1\nf,1\n"


def test_a_saved_result_records_the_settings(detect):
    detect("-o", "p.json", "--seed", "4", "--resolution", "0.5", "--max-size", "3")
    settings = json.loads(Path("p.json").read_text())["settings"]
    assert settings.items() >= {"method": "leiden", "seed": 4, "max_size": 3}.items()
    assert ct.read_result("p.json").quality == pytest.approx(17 / 28)


CALLS = "x,y,calls\na,b,5\nb,c,1\nb,c,3\n"


@pytest.mark.parametrize(
    ("options", "text", "expected"),
    [
        ("--weight calls --max-size 1", CALLS, {"cut_size": 9}),
        ("--weight 3 --repeats max --max-size 1", CALLS, {"cut_size": 8}),
        ("--no-weight", CALLS, {"weighted": False}),
        ("--source calls --target x", CALLS, {"nodes": 5}),
        ("--directed", CALLS, {"directed": True}),
        ("--undirected", "source,target,type\na,b,Directed\n", {"directed": False}),
        ("--bipartite", CALLS, {"nodes": 4, "null": "bipartite"}),
        ("--header", "p,q\na,b\n", {"nodes": 2}),
        ("--no-header", "p,q\na,b\n", {"nodes": 4}),
        ("--sep :", "from:to\na:b\n", {"nodes": 2}),
        (r"--sep \t", "from\tto\na,x\tb\n", {"nodes": 2}),
        ("--encoding latin-1", b"from,to\nZo\xeb,b\n", {"nodes": 2}),
        ("--format metis", "3 2\n2\n1 3\n2\n", {"nodes": 3, "edges": 2}),
        ("--null constant --resolution 9 --iterations stable", CALLS, {"communities": 3}),
        ("-k 3", CALLS, {"communities": 3}),
        ("--iterations 2 --threads 1", CALLS, {"iterations": 2}),
    ],
)
def test_options_reach_the_library(detect, options, text, expected):
    found = facts(detect("--json", *options.split(), text=text))
    assert {key: found[key] for key in expected} == expected


def test_fixed_nodes_keep_their_initial_grouping(detect):
    Path("start.csv").write_text("node,community\na,0\nb,1\nc,1\nd,2\ne,2\nf,0\n")
    Path("fixed.txt").write_text("a\r\nf\n\n")
    assert detect("--initial", "start.csv", "--fixed", "fixed.txt", "-o", "p.csv").code == 0
    found = ct.read_result("p.csv").membership
    assert found["a"] == found["f"]
    detect("--initial", "start.csv", "-o", "p.csv")
    assert spelled(ct.read_result("p.csv")) == "abc|def"


def test_the_summary_names_an_unused_column(detect):
    assert "--weight calls" in detect(text=CALLS).out
    assert "--weight calls" in detect("-o", "-", text=CALLS).err


def test_names_stay_text(detect):
    text = 'from,to\n[red]a[/x],:smile:\n"\x1b[2Jb\u202e",=SUM(A1)\n'
    out = detect("-o", "p.csv", text=text).out
    assert all(name in out for name in ["[red]a[/x]", ":smile:", r"\x1b[2Jb\u202e", "=SUM(A1)"])
    assert "1 name written with a leading '" in out
    assert "'=SUM" in Path("p.csv").read_text()
    assert "'=SUM" not in detect("-o", "-", "--verbatim", text=text).out


@pytest.mark.parametrize("width", [20, 40, 80])
def test_the_summary_fits_the_terminal(detect, monkeypatch, width):
    monkeypatch.setenv("COLUMNS", str(width))
    text = "from,to\n" + "".join(f"{'東京' * 30}{i},b{i}\n" for i in range(12))
    out = detect(text=text).out
    assert max(map(cell_len, out.splitlines())) <= width
    assert "and 2 more with 4 nodes" in " ".join(out.split())


def test_a_warning_is_one_note(detect):
    code, _, err = detect("--directed", "--null", "constant")
    assert (code, err.count("note: the constant null")) == (0, 1)


@pytest.mark.parametrize(
    ("options", "details", "message"),
    [
        ([], {"file": "absent.csv"}, "absent.csv"),
        ([], {"file": "."}, "cannot be read"),
        ([], {"text": "from,to,weight\na,b,-1\n"}, "line 2"),
        ([], {"text": b"from,to\nZo\xeb,b\n"}, "--encoding"),
        ([], {"text": "p,q\na,b\n"}, "--no-header"),
        (["--null", "bipartite"], {}, "two sides"),
        (["--initial", "absent.csv"], {}, "absent.csv"),
        (["-o", "absent/p.csv"], {"file": "also-absent.csv"}, "no folder"),
        (["-o", "./g.csv"], {}, "also an input"),
    ],
)
def test_bad_input_exits_with_1(detect, options, details, message):
    code, out, err = detect(*options, **details)
    assert (code, out) == (1, "")
    assert message in err.splitlines()[-1]
    assert err.splitlines()[-1].startswith("error: ")


def test_the_input_is_not_overwritten_through_a_link(detect):
    Path("g.csv").touch()
    os.link("g.csv", "same.csv")
    assert detect("-o", "same.csv").code == 1
    assert Path("g.csv").read_text().startswith("source,target")


@pytest.mark.parametrize(
    "options",
    [
        "--method none",
        "--resolution nan",
        "--resolution -1",
        "--iterations 0",
        "--seed -1",
        "--threads 0",
        "--format none",
        "--weight w --no-weight",
        "--fixed g.csv",
        "-k 2 --resolution 1",
        "--json -o -",
        "-o p.doc",
    ],
)
def test_bad_usage_exits_with_2(detect, options):
    assert detect(*options.split())[:2] == (2, "")


def test_a_method_is_one_entry_and_takes_only_its_own_options(detect, monkeypatch):
    monkeypatch.setattr(ct, "plain", lambda graph: ct.leiden(graph), raising=False)
    monkeypatch.setitem(methods.METHODS, "louvain", methods.Method("Plain", "plain"))
    assert "Plain found 2 communities" in detect("-m", "louvain", "--threads", "1").out
    code, _, err = detect("-m", "louvain", "--max-size", "3")
    assert code == 2
    assert "louvain does not take --max-size" in err


def test_choices_are_the_librarys():
    """They are spelled out in the command, since importing the library would slow its help."""
    assert typing.get_args(typing.get_type_hints(Source)["repeats"]) == REPEATS
    assert typing.get_type_hints(methods.Tuning)["null"] == typing.Literal[*NULLS] | None
