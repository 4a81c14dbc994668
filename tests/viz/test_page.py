"""The report as a reader uses it, in a real browser."""

import shutil

import networkx as nx
import numpy as np
import pytest

import coterie as ct
from tests.viz.browser import browser

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")

pytestmark = [
    pytest.mark.skipif(CHROMIUM is None, reason="no chromium is on PATH"),
    pytest.mark.subprocess,
]


@pytest.fixture(scope="module")
def tab(tmp_path_factory):
    with browser(CHROMIUM, tmp_path_factory.mktemp("profile")) as tab:
        yield tab


@pytest.fixture
def show(tab, tmp_path):
    """Opens a report. By the end of the test it must have raised no error and fetched nothing."""
    path = tmp_path / "report.html"

    def show(graph, partition, **options):
        ct.viz.report(graph, partition, path, validate=False, **options)
        tab.open(path)

    yield show
    assert tab.complaints() == []
    assert {each["request"]["url"] for each in tab.heard("Network.requestWillBeSent")} == {
        path.as_uri()
    }


@pytest.fixture(scope="module")
def novel():
    graph = ct.as_graph(nx.les_miserables_graph())
    return graph, ct.leiden(graph)


def spot(tab, circle):
    """Where on the screen one of the page's dots or discs is."""
    return tab.value(
        f"""{{
            const [box, circle] = [canvas.getBoundingClientRect(), {circle}];
            [Math.round(box.x + screenX(circle.x)), Math.round(box.y + screenY(circle.y))];
        }}"""
    )


def dot(name):
    return f"dots.find(dot => nameOf(dot) === '{name}')"


def picture(tab):
    return tab.value("canvas.toDataURL()")


def test_sorting(tab, show, novel):
    show(*novel)
    assert tab.texts("tbody td:nth-child(2)") == [str(size) for size in novel[1].sizes]
    rising = [f"#{each}" for each in novel[1].summary().sort_values("internal_density").community]
    tab.click("th[data-key=density]")
    assert tab.texts("tbody td:first-child") == rising[::-1]
    tab.click("th[data-key=density]")
    assert tab.texts("tbody td:first-child") == rising
    assert tab.texts("th[aria-sort=ascending]") == ["Density"]


def test_a_row_shows_its_members(tab, show, novel):
    show(*novel)
    before = picture(tab)
    tab.click("tbody tr:nth-child(3)")
    assert tab.texts("#panel-title") == tab.texts("tr.chosen td:first-child") == ["#2"]
    assert set(tab.texts("#list .name")) == novel[1].communities[2]
    assert picture(tab) != before
    tab.press("Escape")
    assert tab.texts("#panel-title") == ["Communities"]


def test_pointing_at_a_node(tab, show, novel):
    show(*novel)
    tab.mouse("Moved", *(point := spot(tab, dot("Myriel"))))
    community = f"#{novel[1].membership['Myriel']}"
    assert tab.texts("#tip") == [f"Myriel\n{community}; weighted degree 31"]
    tab.click(point)
    assert tab.texts("#panel-title") == [community]
    assert tab.texts("#list .chosen .name") == ["Myriel"]


def test_search(tab, show, novel):
    show(*novel)
    tab.type("#search", "thenard")
    assert tab.texts("#list .name") == ["Thenardier", "MmeThenardier"]
    tab.press("Enter")
    assert tab.texts("#panel-title") == [f"#{novel[1].membership['Thenardier']}"]
    assert tab.texts("#list .chosen .name") == ["Thenardier"]
    tab.type("#search", "Quasimodo")
    assert tab.texts("#panel-title") == ["No match"]


def test_zooming_and_dragging(tab, show, novel):
    show(*novel)

    def spots():
        return np.array([spot(tab, dot("Valjean")), spot(tab, dot("Myriel"))])

    start, fitted = spots(), picture(tab)
    tab.mouse("Wheel", *start[0].tolist(), deltaX=0, deltaY=-280)
    zoomed = spots()
    assert zoomed[0] == pytest.approx(start[0], abs=2)
    assert zoomed[1] - zoomed[0] == pytest.approx(2 * (start[1] - start[0]), abs=8)
    assert picture(tab) != fitted
    tab.drag([400, 500], [450, 470])
    assert spots() - zoomed == pytest.approx(np.array([[50, -30]] * 2), abs=1)
    assert tab.texts("#panel-title") == ["Communities"]  # a drag is no click
    tab.click("#zoom-fit")
    assert (spots() == start).all()
    tab.click("#zoom-in")
    assert np.diff(spots(), axis=0) == pytest.approx(1.5 * np.diff(start, axis=0), abs=3)


def test_names_stay_text(tab, show, marked_up):
    show(marked_up, ["</script><i>"] * marked_up.n_nodes, title="<i>$x$</i>")
    assert tab.texts("h1") == ["<i>$x$</i>"]
    tab.click("tbody tr")
    assert tab.texts("#panel-title") == ["</script><i>"]
    assert set(tab.texts("#list .name")) == set(marked_up.nodes)
    for query, name in ("[red]", "[red]"), ("$x", "$x$"), ("</SCR", "</script>"), ("zoe", "Zoë"):
        tab.type("#search", query)
        assert tab.texts("#list .name") == [name]
    assert tab.value("document.querySelectorAll('i, #x').length") == 0


def test_a_large_graph(tab, show):
    labels = np.maximum(np.arange(6000) // 20 - 49, 0)  # one of 1,000 nodes, and 250 of 20
    show(nx.cycle_graph(6000), labels)
    assert len(tab.texts("tbody tr")) == 25
    tab.click(spot(tab, "discs[0]"))
    assert len(tab.texts("#list li")) == 200
    tab.click("#more-names")
    assert len(tab.texts("#list li")) == 400

    tab.type("#search", "5999")
    tab.press("Enter")
    assert tab.texts("#panel-title") == ["#250"]
    tab.click(spot(tab, dot("5990")))  # the map has zoomed in far enough to show members
    assert tab.texts("#list .chosen .name") == ["5990"]

    tab.type("#search", "999")
    tab.press("Enter")
    assert tab.texts("#list .chosen span") == ["999", "1,000"]


def test_a_cover(tab, show):
    show(nx.path_graph("abcdef"), ct.Cover.from_communities([set("abc"), set("cde")]))
    tab.type("#search", "c")
    assert sorted(tab.texts("#list .faint")) == ["#0", "#1"]
    tab.type("#search", "f")
    tab.press("Enter")
    assert tab.texts("#panel-title") == ["No community"]


def test_awkward_graphs(tab, show, awkward):
    show(awkward, found := ct.leiden(awkward))
    assert len(tab.texts("tbody tr")) == len(found)
    assert not any("NaN" in text or "undefined" in text for text in tab.texts("td"))
