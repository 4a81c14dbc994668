import itertools

import networkx as nx
import numpy as np
import pytest

import coterie as ct
from coterie.cuts.branching import TailSearch
from tests.cuts import plain


def test_it_equals_enumeration_over_the_atlas():
    for number, network in enumerate(nx.graph_atlas_g()[2:]):
        n = len(network)
        size = 1 + number % (n - 1)
        found = ct.exact_bisection(network, sizes=(size, n - size))
        assert found.cut_size == found.bound == plain.least_cut(network, size)
        assert found.optimal


def random_case(seed):
    n, density = 8 + seed % 10, (0.2, 0.5, 0.9)[seed % 3]
    network = nx.gnp_random_graph(n, density, seed=seed)
    if seed % 2:
        plain.randomly_weighted(network, seed, decades=seed % 7)
    size = n // 2 if seed % 4 < 2 else 1 + seed % (n - 1)
    graph, sides = ct.as_graph(network), (np.arange(n) >= size).astype(np.uint32)
    search = TailSearch(graph.links, size, sides, ct.cut_size(graph, sides))
    return graph, size, search, plain.least_cut(network, size)


@pytest.mark.parametrize("seed", range(60))
def test_the_search_finds_the_least_cut_from_a_bad_start(seed):
    graph, size, search, least = random_case(seed)
    search.run(lambda: None)
    assert (search.sides == 0).sum() == size
    assert ct.cut_size(graph, search.sides) == pytest.approx(least, abs=1e-8)


@pytest.mark.parametrize("seed", range(5, 30))
def test_the_bound_holds_wherever_the_search_stops(seed):
    _, _, search, least = random_case(seed)
    bounds = []
    search.run(lambda: bounds.append(search.bound))
    assert all(a <= b <= least + 1e-8 for a, b in itertools.pairwise(bounds))


def test_known_optima():
    assert ct.exact_bisection(plain.karate()).cut_size == 10
    assert ct.exact_bisection(plain.grid(8, 8)).cut_size == 8
    assert ct.exact_bisection(nx.hypercube_graph(5)).cut_size == 16


@pytest.mark.parametrize("time_limit", [0, 0.2])
def test_out_of_time_it_gives_a_bisection_and_a_bound(time_limit):
    found = ct.exact_bisection(nx.gnp_random_graph(150, 0.3, seed=1), time_limit=time_limit)
    assert found.sizes.tolist() == [75, 75]
    assert 0 <= found.bound < found.cut_size
    assert not found.optimal


def test_a_large_graph_needs_a_time_limit():
    with pytest.raises(ct.InputError, match="up to 2,000 nodes"):
        ct.exact_bisection(plain.path(2001))
    found = ct.exact_bisection(plain.path(2001), time_limit=600)
    assert (found.cut_size, found.bound, found.optimal) == (1, 1, True)
