import networkx as nx
import pytest

import coterie as ct
from tests.cohesive import truth

LARGER = [
    nx.connected_watts_strogatz_graph(700, 4, 0.1, seed=1),  # searched a region at a time
    nx.gnp_random_graph(150, 0.02, seed=1),
    nx.les_miserables_graph(),
]


@pytest.mark.parametrize("k", [1, 2, 3])
def test_the_largest_equals_brute_force(k):
    for network, graph in truth.small_graphs():
        truth.assert_largest(ct.max_k_clique(graph, k), truth.within(network, k, confined=False))


@pytest.mark.parametrize(("k", "min_size"), [(1, 3), (2, 1), (2, 5), (3, 1)])
def test_cliques_and_clans_equal_brute_force(k, min_size):
    for network, graph in truth.small_graphs():
        cliques = truth.maximal(truth.within(network, k, confined=False), min_size)
        is_club = truth.within(network, k, confined=True)
        clans = [clique for clique in cliques if is_club[clique]]
        assert sorted(map(truth.mask_of, ct.k_cliques(graph, k, min_size=min_size))) == cliques
        assert sorted(map(truth.mask_of, ct.k_clans(graph, k, min_size=min_size))) == clans


@pytest.mark.parametrize("k", [2, 3])
@pytest.mark.parametrize("network", LARGER)
def test_equals_the_cliques_of_the_power_graph(network, k, unguided_by_distance):
    expected = sorted(map(sorted, nx.find_cliques(nx.power(network, k))))
    size = max(map(len, expected))
    assert sorted(map(sorted, ct.k_cliques(network, k))) == expected
    large = sorted(map(sorted, ct.k_cliques(network, k, min_size=size - 2)))
    assert large == [clique for clique in expected if len(clique) >= size - 2]
    [group] = {ct.max_k_clique(network, k, threads=threads) for threads in (1, 2, 5)}
    assert (group.size, group.optimal) == (size, True)
    assert sorted(group) in expected


def test_a_star_is_one_clique():
    assert [len(group) for group in ct.k_clans(nx.star_graph(3000), 2)] == [3001]


def test_a_region_past_the_limit_is_refused():
    with pytest.raises(ct.InputError, match="limit is 32,768"):
        ct.k_cliques([(0, leaf) for leaf in range(1, 33_000)], 2)
