import networkx as nx
import numpy as np
import pytest
from matplotlib.figure import Figure

import coterie as ct
from tests.support import BARBELL, edges

AWKWARD = {
    "empty": lambda: nx.Graph(),
    "one node": lambda: nx.empty_graph(1),
    "edgeless": lambda: nx.empty_graph(12),
    "only loops": lambda: edges("aa bb cc:2"),
    "disconnected": lambda: nx.disjoint_union_all(
        [nx.complete_graph(4), nx.path_graph(7), nx.empty_graph(3)]
    ),
    "star": lambda: nx.star_graph(60),
    "directed": lambda: ct.as_graph(edges("ab bc ca de ef fd cd dc"), directed=True),
    "bipartite": lambda: ct.as_graph(np.array([[1, 1, 0], [1, 0, 0], [0, 1, 2], [0, 0, 1]])),
    "light": lambda: [(a, b, 1e-300) for a, b, _ in edges(BARBELL)],
    "heavy": lambda: [(a, b, 1e300) for a, b, _ in edges(BARBELL)],
    "uneven": lambda: edges("ab:1e300 bc:1e-300 cd:1e300 de:1e-300 ef:1e-300 xy:1e-300"),
}


@pytest.fixture(params=AWKWARD)
def awkward(request):
    return ct.as_graph(AWKWARD[request.param]())


@pytest.fixture
def ax():
    return Figure(figsize=(8, 7), dpi=50).subplots()


@pytest.fixture(scope="session")
def karate():
    graph = ct.as_graph(nx.karate_club_graph(), weight=None)
    return graph, ct.leiden(graph)


@pytest.fixture(scope="session")
def marked_up():
    """A ring whose names would be markup in HTML, Jinja, TeX, Rich or a terminal."""
    names = ["<script>", "</script>", "<!--", "$x$", "$\\frac$", "[red]", "{{ 1 }}", "a&amp;b"]
    names += ['<b id="x">', "Zoë"]
    return ct.as_graph(list(zip(names, names[1:] + names[:1], strict=True)))
