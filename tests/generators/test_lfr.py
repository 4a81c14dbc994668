import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import coterie as ct
from coterie.generators import lfr

CLASSIC = {"max_degree": 50, "degree_exponent": 2, "size_exponent": 1}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("n", "mean", "mixing", "options"),
    [
        (500, 12, 0.2, {}),
        (500, 12, 0, {}),
        (500, 12, 1, {}),
        (1000, 20, 0.1, {**CLASSIC, "min_size": 10, "max_size": 50}),
        (1000, 20, 0.8, {**CLASSIC, "min_size": 20, "max_size": 100}),
        (1000, 10, 0.4, {"min_size": 500, "max_size": 500}),
        (128, 16, 0.25, {"max_degree": 16, "min_size": 32, "max_size": 32}),
    ],
)
def test_it_gives_what_was_asked_for(n, mean, mixing, options, seed):
    graph, truth = lfr(n, mean_degree=mean, mixing=mixing, seed=seed, **options)
    assert graph.degrees.mean() == pytest.approx(mean, rel=0.01)
    assert truth.cut_size / graph.n_edges == pytest.approx(mixing, rel=0.02)
    assert not graph.weighted  # a repeat would have been summed
    assert not graph.loops.any()
    assert graph.degrees.max() <= options.get("max_degree", 50)
    assert options.get("min_size", 1) <= truth.sizes.min()
    assert truth.sizes.max() <= options.get("max_size", n)
    external = ct.node_degrees(graph, truth)["external"]
    assert (abs(external - mixing * graph.degrees) <= 1).mean() > 0.9


def test_degrees_and_sizes_follow_their_power_laws():
    graph, truth = lfr(40_000, max_degree=80, degree_exponent=3, min_size=20, max_size=320)
    degrees = np.histogram(graph.degrees, [9.5, 19.5, 39.5])[0]
    tails = np.array([9.5, 19.5, 39.5]) ** -2
    assert degrees[0] / degrees[1] == pytest.approx(np.divide(*np.diff(tails)), rel=0.05)
    sizes = np.histogram(truth.sizes, [20, 80, 320])[0]
    assert sizes[0] / sizes[1] == pytest.approx(4**0.5, rel=0.25)


def test_one_seed_gives_one_graph():
    one, two, other = (lfr(20_000, seed=s, threads=t)[0].arcs for s, t in [(1, 1), (1, 3), (2, 1)])
    assert np.array_equal(one.neighbours, two.neighbours)
    assert not np.array_equal(one.neighbours, other.neighbours)


@given(st.integers(2, 60), st.floats(1, 20), st.floats(0, 1), st.none() | st.integers(1, 60))
def test_any_options_give_a_simple_graph_or_a_refusal(n, mean, mixing, min_size):
    try:
        graph, truth = lfr(n, mean_degree=mean, mixing=mixing, min_size=min_size)
    except ct.InputError:
        return
    assert not graph.weighted
    assert not graph.loops.any()
    assert abs(graph.n_edges - n * mean / 2) <= 0.02 * n * mean + len(truth) / 2 + 1


@pytest.mark.parametrize(
    ("n", "options", "message"),
    [
        (12, {"mean_degree": 4, "mixing": 0.5, "min_size": 12, "max_size": 12}, "too few outside"),
        (1000, {"max_degree": 100, "max_size": 20}, "can hold only 20"),
        (1000, {"min_size": 300, "max_size": 310}, "add up to 1,000"),
        (1000, {"min_size": 50, "max_size": 40}, "min_size"),
        (1000, {"max_degree": 5}, "max_degree"),
        (1000, {"mixing": 1.5}, "mixing"),
    ],
)
def test_refusals(n, options, message):
    with pytest.raises(ct.InputError, match=message):
        lfr(n, **options)
