"""Small graphs, and slow but plain definitions to test against."""

import networkx as nx
from hypothesis import strategies as st

BARBELL = "ab ac bc cd de df ef"


def edges(text):
    """Edges from text such as "ab bc:4", where a colon gives the weight."""
    return [(word[0], word[1], float(word[3:] or 1)) for word in text.split()]


def spelled(partition):
    """One-letter nodes' communities as text such as "abc|def"."""
    return "|".join(sorted("".join(sorted(community)) for community in partition.communities))


def all_partitions(items):
    """Every way to divide `items` into sets."""
    if not items:
        yield []
        return
    first, *rest = items
    for partition in all_partitions(rest):
        yield [{first}, *partition]
        for i, community in enumerate(partition):
            yield [*partition[:i], community | {first}, *partition[i + 1 :]]


@st.composite
def networks(draw, min_nodes=1, max_nodes=12, *, weighted=False, directed=False, loops=False):
    """A NetworkX graph on the nodes 0, 1, 2…, which may be disconnected or have no edges."""
    n = draw(st.integers(min_nodes, max_nodes))
    density = draw(st.sampled_from([0.15, 0.3, 0.5, 0.8]))
    random = draw(st.randoms(use_true_random=True))
    network = nx.gnp_random_graph(n, density, seed=random, directed=directed)
    if loops:
        network.add_edges_from((node, node) for node in range(n) if random.random() < 0.2)
    if weighted:
        for *_, attributes in network.edges(data=True):
            attributes["weight"] = random.choice([0.1, 0.5, 1, 2, 3, 7.25])
    return network
